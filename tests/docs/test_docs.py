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
from evalsmith.frontends.script import KEYS
from evalsmith.practice.samples import open_samples
from evalsmith.steps.intents import EditCases, EditLabels, intent_of
from evalsmith.steps.questions import Answer
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.run import normalise

PAGES = {path: path.read_text(encoding="utf-8") for path in [PAGE.parents[1] / "README.md", *PAGE.parent.glob("*.md")]}
MANUAL = "\n".join(PAGES.values())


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


@pytest.mark.parametrize(
    "name", ["conversation", "traces", "backtests", "scripts", "ide", "datasets", "managing", "threads-and-steps"]
)
def test_the_commands_on_a_page_run(readers_folder, cli, name):
    commands = [shlex.split(line, comments=True) for block in blocks("sh", page(name)) for line in block.splitlines()]
    assert commands
    for program, *arguments in commands:
        ran = cli(*arguments, *["--yes"] * (arguments[:1] in (["upload"], ["delete"], ["pull"])))
        if name == "conversation":  # with no keyboard, it stops at its first question
            assert "evalsmith chat --resume" in ran.text
        else:
            assert (program, ran.code) == ("evalsmith", 0), ran.text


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
    text = page("backtests").split(f"## {section}\n")[1].split("\n## ")[0]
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
