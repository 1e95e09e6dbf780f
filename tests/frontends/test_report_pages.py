"""The web pages of a backtest and of a discovery."""

import re
from pathlib import Path

from support import CARD, NOT_EMPTY, export, shop_runs, write

from evalsmith.common.display import Facts
from evalsmith.discovery.discoverer import Discoverer
from evalsmith.discovery.requests import Cluster, Observation
from evalsmith.settings import Settings
from evalsmith.sources import open_source
from evalsmith.traces.transcript import Passage
from evalsmith.views import page as pages
from evalsmith.views.discovery_page import discovery_page

WRONG_CASE = "- {expect: fail, why: Only a shrug, inputs: {question: Where is it}, outputs: {answer: Who knows}}\n"


def backtest_page(cli, runs, *options, code=NOT_EMPTY):
    cli("backtest", write("mine.py", code), "--traces", export(runs), "--html", "report.html", *options)
    return Path("report.html").read_text(encoding="utf-8")


def sections_of(page):
    return dict(re.findall(r"<section [^>]+>\s*<h2>(.*?)</h2>(.*?)</section>", page, re.DOTALL))


def test_the_verdict_comes_first_then_the_mistakes_then_the_flagged_runs(cli):
    runs = shop_runs(15)
    runs[1]["outputs"]["answer"] += " It is on its way." * 500 + " The <b>end</b>\x1b\ud83d."
    write("mine.cases.yaml", WRONG_CASE)
    labels = write("labels.csv", f"run_id,label\n{runs[0]['id']},pass\n{runs[1]['id']},fail\n{runs[5]['id']},fail\n")
    page = backtest_page(cli, runs, "--labels", labels)
    assert page.index("Wrong: ") < page.index("Agreement on 3 labels") < page.index("<section")
    sections = sections_of(page)
    assert list(sections) == [
        "Cases that it got wrong (1)",
        "Failures that it missed (1)",
        "False alarms (1)",
        "Other runs that it flagged (2)",
    ]
    case, missed, alarm, flagged = sections.values()
    assert "Only a shrug" in case and "Who knows" in case.partition("<details>")[2]
    assert runs[0]["id"] in alarm and runs[0]["id"] not in flagged and runs[10]["id"] in flagged
    transcript = missed.partition("<details>")[2]
    assert transcript.count("It is on its way.") == 500 and r"The &lt;b&gt;end&lt;/b&gt;\x1b" in transcript
    assert CARD not in page and "Left out" not in page


def test_a_large_backtest_says_what_it_leaves_out(cli):
    flagged = sections_of(backtest_page(cli, shop_runs(300)))["Runs that it flagged (60)"]
    assert flagged.count("<details>") == 50 and "Left out: 10." in flagged


def test_scores_with_no_threshold_come_lowest_first(cli):
    code = 'def perform_eval(run):\n    return {"length": len(run["outputs"]["answer"])}\n'
    scored = sections_of(backtest_page(cli, shop_runs(4), code=code))["Scores, the lowest first (4)"]
    assert re.findall(r"scored \((\d+)\)", scored)[:3] == ["0", "27", "27"]


def test_very_long_runs_are_shortened_and_fewer_are_shown():
    run = pages.folded(Facts(facts={}), [Passage(part="assistant", text="word " * 100_000)])
    page = pages.page_of("Long", [], [pages.section_of("Runs", [run] * 40, 40)])
    assert len(page) < 1_300_000 and "Left out: " in page
    assert "more characters)" in page and "Whole transcript" not in page


def test_a_discovery_highlights_each_quotation_and_keeps_text_as_text():
    runs = shop_runs(12)
    runs[1]["outputs"]["answer"] = f"<script>alert(1)</script> It comes <i>on Friday</i> for sure. {CARD}"
    settings = Settings.load()
    discoverer = Discoverer(settings, open_source(settings, None, export(runs), None))
    claim = discoverer.claim(runs[1]["id"], Observation(problem="A <u>guess</u>", quote="comes <i>on friday"))
    mode = Cluster(name="<img src=x> Promises", description="It names <a>a day</a>.", claims=[1])
    discoverer.keep([run["id"] for run in runs], [claim], [mode])
    page = discovery_page(discoverer, discoverer.standing())
    assert "8% (" in page.partition("<section")[0]
    shown = sections_of(page)["&lt;img src=x&gt; Promises (1)"]
    assert "A &lt;u&gt;guess" in shown and "It <mark>comes &lt;i&gt;on Friday</mark>&lt;/i&gt; for sure." in shown
    assert CARD not in page and not re.search("<(script|img|u>|i>|a>)", page)


def test_discover_writes_its_page_with_the_findings_that_fit_no_mode(cli, model):
    def reader(body):
        if "Group them" in body["messages"][-1]["content"]:
            return {"modes": [{"name": "Promises", "description": "It names a day.", "claims": [1, 2]}]}
        return {"failures": [{"problem": "No tool gave that day.", "quote": "arrives on Friday"}]}

    model.otherwise = reader
    assert cli("discover", "--traces", export(shop_runs(5)), "--html", "modes.html").code == 0
    page = Path("modes.html").read_text(encoding="utf-8")
    assert list(sections_of(page)) == ["Promises (2)", "In no mode (2)"]
    assert page.count("<mark>arrives on Friday</mark>") == 4 and "Dropped 1 claim" in page
