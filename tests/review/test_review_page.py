"""The page, by keyboard, in a real browser. Skipped where Chromium or Chrome is not on the PATH."""

import json
import shutil
from pathlib import Path

import pytest
from support import NOT_EMPTY, export, shop_runs, write

from evalsmith.backtest.labels import read_labels
from evalsmith.discovery.discoverer import Discoverer
from evalsmith.discovery.notebook import Claim, Mode
from evalsmith.settings import Settings
from evalsmith.sources import open_source

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium or Chrome")
expect.set_options(timeout=30_000)

MARKUP = [
    "<script>document.title = 'ran'</script>",
    "<img src=/picture onerror=\"document.title = 'ran'\">",
    "![picture](/picture)",
    "[here](javascript:document.title='ran')",
    "[hidden]: /address",
    "</div></main><style>body{display:none}</style>",
    "&lt;b&gt;",
]


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def press(page, key, then):
    page.keyboard.press(key)
    expect(page.locator("#place")).to_contain_text(then)


def stored(name):
    return read_labels(Path(f".evalsmith/labels/{name}.csv")).given


def test_a_round_with_a_note_an_undo_and_a_second_look(serve, page):
    review = serve("--traces", export(shop_runs(60)), "--evaluator", write("mine.py", NOT_EMPTY))
    page.goto(review.url)
    expect(page.locator("#place")).to_contain_text("Run 1 of 20")
    assert "checked" not in page.content()
    press(page, "p", "Run 2 of")
    expect(page.locator("#status")).to_contain_text("Its comment: checked")
    press(page, "u", "Run 1 of")
    assert stored("not-empty") == {}
    expect(page.locator("#revealed")).to_be_empty()
    page.keyboard.type("nspoke of stuff\n")
    for number in range(1, 21):
        expect(page.locator("#place")).to_contain_text(f"Run {number} of")
        is_empty = "(empty)" in page.inner_text("main")
        is_mistaken = number == 7
        page.keyboard.press("f" if is_empty != is_mistaken else "p")
    expect(page.locator("main")).to_contain_text("Agreement on 20 labels")
    assert [label.note for label in stored("not-empty").values() if label.note] == ["spoke of stuff"]
    press(page, "a", "Disagreement 1 of 1")
    expect(page.locator("#revealed")).to_contain_text("not-empty said")
    page.keyboard.press("f" if "(empty)" in page.inner_text("main") else "p")
    expect(page.locator("main")).to_contain_text("0 false alarms")
    page.keyboard.press("q")
    result = json.loads(review.communicate(timeout=30)[0])
    assert (review.returncode, len(result["labels"]), result["disagreements"]) == (0, 20, [])


def test_markup_in_a_trace_stays_text(serve, page):
    text = "\n\n".join([*MARKUP, "**bold** and half a \ud83d\n\n| a |\n|--:|\n| 1 |"])
    call = {"id": "1", "type": "function", "function": {"name": MARKUP[1], "arguments": json.dumps({"q": text})}}
    messages = [
        {"role": "user", "content": text},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": text},
        {"role": "assistant", "content": text},
    ]
    run = {"id": MARKUP[1], "name": "a", "inputs": {"messages": messages[:1]}, "outputs": {"messages": messages}}
    review, requests, complaints = serve("--traces", export([run])), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(review.url)
    expect(page.locator(".assistant strong")).to_have_text("bold")
    expect(page.locator(".tool .body")).to_be_hidden()
    page.keyboard.press("t")
    for part in (".user", ".tool", ".assistant"):
        assert [markup for markup in MARKUP if markup not in page.inner_text(part)] == []
    assert page.locator("body :is(script, img, a, style)").count() == 0
    assert all(url.startswith(review.url) for url in requests) and complaints == []
    page.keyboard.press("r")
    expect(page.locator(".assistant")).to_contain_text("**bold**")


def test_a_modes_quotation_is_highlighted_and_the_ruling_kept(serve, page):
    runs = shop_runs(5)
    runs[2]["outputs"]["answer"] = "Sorry. You get a **full refund** today. Bye."
    settings = Settings.load()
    notebook = Discoverer(settings, open_source(settings, traces=export(runs))).notebook
    claim = Claim(run_id=runs[2]["id"], quote="get a **full refund** today", problem="No refund was made.")
    with notebook.editing():
        notebook.modes.append(Mode(name="Empty promise", description="It promises.", claims=[claim]))
    page.goto(serve("--traces", "runs.jsonl", "--mode", "empty promise").url)
    expect(page.locator("mark")).to_have_text(["get a", "full refund", "today"])
    page.keyboard.type("nnever ours to offer\nf")
    expect(page.locator("main")).to_contain_text("1 of 1 labelled")
    with notebook.editing():
        ruling = notebook.modes[0].rulings[claim.run_id]
    assert (ruling.is_failure, ruling.note) == (True, "never ours to offer")


def test_a_label_that_cannot_be_saved_brings_its_run_back(serve, page):
    review = serve("--traces", export(shop_runs(5)))
    page.goto(review.url)
    expect(page.locator("#place")).to_contain_text("Run 1 of")
    press(page, "s", "Run 2 of")
    review.kill()
    review.wait()
    page.keyboard.press("f")
    expect(page.locator("#error")).to_contain_text("Not saved")
    expect(page.locator("#place")).to_contain_text("Run 2 of")
    expect(page.locator("#tally")).to_contain_text("0 of 5")


def test_quitting_goes_back_to_a_note_that_has_no_label(serve, page):
    page.goto(serve("--traces", export(shop_runs(3))).url)
    expect(page.locator("#place")).to_contain_text("Run 1 of 3")
    page.keyboard.type("nkeep me\n")
    press(page, "s", "Run 2 of")
    page.keyboard.press("d")
    expect(page.locator("main")).to_contain_text("0 of 3 labelled")
    press(page, "q", "Run 1 of")
    expect(page.locator("#note")).to_have_value("keep me")
    expect(page.locator("#error")).to_contain_text("saved with its run's label")
