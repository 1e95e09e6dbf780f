"""The manual says what the program does."""

import importlib
import re
import runpy
import shlex
from pathlib import Path

import pytest
from docs.reference import PAGE, reference
from support import export, shop_runs, write

from evalsmith.backtest.sandbox import score_runs
from evalsmith.evaluators.catalogue import BY_NAME, entries
from evalsmith.evaluators.rules_file import RuleEntry, read_rules
from evalsmith.frontends.review.server import ReviewServer
from evalsmith.frontends.script import KEYS
from evalsmith.practice.samples import open_samples
from evalsmith.practice.two_weeks import pass_two_weeks
from evalsmith.steps.intents import EditCases, EditLabels, intent_of
from evalsmith.steps.questions import Answer
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.run import normalise

PAGES = {path: path.read_text(encoding="utf-8") for path in [PAGE.parents[1] / "README.md", *PAGE.parent.glob("*.md")]}
MANUAL = "\n".join(PAGES.values())
COMMANDS_AND_OUTPUT = re.compile(r"^```sh\n([^`]*)```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
IDS_DATES_AND_PORTS = re.compile(
    r"""[0-9a-f]{8}-[0-9a-f-]{27}  # a run's id
    | (?<=_)[0-9a-f]{8}(?=\])      # a placeholder's tag
    | \d{4}-\d\d-\d\d
    | (?<=127\.0\.0\.1:)\d+""",
    re.VERBOSE,
)
FIGURES = re.compile(r"\d[\d,.]*( (h|d)\b)?")


def page(name):
    return PAGES[PAGE.with_name(f"{name}.md")]


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def anchors(text):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)$", text, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.fixture
def readers_folder(workspace):
    """The practice workspace, an export of it, and every file that the manual shows."""
    open_samples(workspace)
    for name, text in re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', MANUAL, re.DOTALL | re.MULTILINE):
        write(name, text)
    roots = [run for run in workspace.store.runs.values() if run["name"] == "support_agent"]
    export([{key: run.get(key) for key in ("id", "name", "inputs", "outputs", "error")} for run in roots])
    write("labels.csv", "run_id,label\n" + "".join(f"{run['id']},pass\n" for run in roots))


def test_the_command_reference_is_the_programs_help():
    assert page("commands") == reference()


def without_what_varies(text, name):
    """Prices and reports also depend on the hour at which the test is run."""
    text = IDS_DATES_AND_PORTS.sub("*", text)
    if name in ("prices", "live"):
        text = FIGURES.sub("*", text)
    return " ".join(text.split())


def assert_quoted_in_order(quoted, printed, name):
    printed, place = without_what_varies(printed, name), 0
    for piece in quoted.split("…"):
        piece = without_what_varies(piece, name)
        assert piece in printed[place:], printed
        place = printed.index(piece, place) + len(piece)


def follow(name, cli, monkeypatch):
    """Runs a page's commands in order, and holds each to the output that is shown under it."""
    monkeypatch.setenv("COLUMNS", "88")
    examples = COMMANDS_AND_OUTPUT.findall(page(name))
    assert examples
    for commands, quoted in examples:
        for line in commands.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if arguments[0] in ("upload", "delete", "pull", "route", "save"):
                arguments.append("--yes")
            ran = cli(*arguments)
            expected_code = 1 if arguments[0] == "report" else 0  # the page's report shows a rise
            assert (program, ran.code) == ("evalsmith", expected_code), ran.text
        assert_quoted_in_order(quoted, ran.out, name)


@pytest.mark.parametrize(
    "name",
    [
        "traces",
        "evaluators",
        "backtests",
        "evidence",
        "threads-and-steps",
        "prices",
        "scripts",
        "ide",
        "datasets",
        "managing",
        "data",
    ],
)
def test_a_pages_commands_print_what_it_shows(readers_folder, cli, monkeypatch, name):
    follow(name, cli, monkeypatch)


def test_the_commands_of_the_conversations_page_reach_a_question(readers_folder, cli):
    lines = "".join(blocks("sh", page("conversation"))).splitlines()
    assert lines
    for line in lines:  # with no keyboard, each stops there
        assert "evalsmith chat --resume" in cli(*shlex.split(line, comments=True)[1:]).text


def test_the_commands_of_the_review_page(readers_folder, cli, monkeypatch):
    serve = ReviewServer.serve

    def finish_at_once(server):
        server.stop()
        serve(server)

    monkeypatch.setattr(ReviewServer, "serve", finish_at_once)
    follow("review", cli, monkeypatch)


def test_the_commands_of_the_discover_page(readers_folder, cli, monkeypatch, model):
    model.otherwise = lambda _: {"failures": []}
    follow("discover", cli, monkeypatch)
    assert len(model.requests) > 1


def test_the_commands_of_the_second_week(readers_folder, cli, monkeypatch, workspace):
    write("answers.yaml", Path("answers.yaml").read_text().replace("25%", "100%"))
    assert cli("chat", "--script", "answers.yaml", "--yes").code == 0
    pass_two_weeks(workspace)
    follow("live", cli, monkeypatch)


def test_the_python_example_runs(readers_folder, capsys):
    runpy.run_path("example.py")
    assert "object='rule'" in capsys.readouterr().out


def test_the_judge_example_resolves(readers_folder, cli):
    assert cli("backtest", "on-topic.yaml", "--project", "support-bot", "--json").json["problems"] == []


def test_the_cases_example_agrees_with_its_evaluator(readers_folder, cli):
    report = cli("backtest", "has-reply.py", "--json").json
    assert report["results"] == []
    assert [case["result"]["outcome"] for case in report["cases"]] == ["fail", "pass"]


@pytest.mark.parametrize(("section", "intent"), [("Cases", EditCases), ("Labels", EditLabels)])
def test_the_phrases_that_edit_evidence_are_understood(section, intent):
    text = page("evidence").split(f"## {section}\n")[1].split("\n## ")[0]
    phrases = re.findall(r"`((?:add case|dismiss|label RUN_ID|relabel|sample|share)[^`]*)`", text)
    assert len(phrases) >= 4
    assert [phrase for phrase in phrases if not isinstance(intent_of(Answer(text=phrase)), intent)] == []


def test_the_rules_example_shows_every_key():
    [entry] = read_rules(Path(write("rules.yaml", blocks("yaml", page("managing"))[0])))
    assert entry.model_fields_set == set(RuleEntry.model_fields) - {"dataset"}


def test_every_script_key_is_listed_and_every_evaluator_listed_exists():
    assert [key for key in KEYS if f"`{key}`" not in page("scripts")] == []
    listed = re.findall(r"`([\w-]+)`", "".join(re.findall(r"^\| (?:Code|Judge) \|.*", page("conversation"), re.M)))
    assert listed and set(listed) <= set(BY_NAME)


def test_the_catalogue_example_needs_no_other_file(readers_folder, monkeypatch):
    monkeypatch.setattr(entries, "__path__", [*entries.__path__, str(Path.cwd())])
    entry = importlib.import_module(f"{entries.__name__}.no_shouting").NO_SHOUTING
    runs = [normalise(run) for run in shop_runs(3)]
    runs[2]["outputs"]["answer"] = entry.examples[-1].answer
    results = score_runs(entry.build(entry.name, Reader(runs), 0), runs)
    assert [result.outcome for result in results] == ["not_applicable", "pass", "fail"]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[path]):
        target = (path.parent / file).resolve() if file else path
        assert target.exists()
        assert not anchor or anchor in anchors(PAGES[target])
