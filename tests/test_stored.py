"""What a released version stored must open in every later one. The samples in stored/ are never edited."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import export, said, shop_runs

from evalsmith.api import BadInput, Conversation
from evalsmith.backtest.label_store import LabelStore
from evalsmith.backtest.labels import Label, read_labels
from evalsmith.evaluators.cases import read_cases
from evalsmith.evaluators.files import load
from evalsmith.monitoring.history import History

SAMPLES = Path(__file__).with_name("stored") / "1"
SAMPLES_2 = SAMPLES.with_name("2")
CONVERSATION = Path(".evalsmith/conversations/00000001.sqlite")


@pytest.fixture(autouse=True)
def restored(isolated):
    shutil.copytree(SAMPLES / "evaluators", "evaluators")
    shutil.copytree(SAMPLES / "labels", ".evalsmith/labels")
    CONVERSATION.parent.mkdir()
    CONVERSATION.write_bytes(gzip.decompress((SAMPLES / "conversation.sqlite.gz").read_bytes()))


def test_a_conversation_goes_on_from_its_open_question():
    conversation = Conversation.resume()
    assert conversation.question.key == "review"
    assert "12 labels" in conversation.question.model_dump_json()
    turn = conversation.answer("approve")
    assert turn.finished
    built = [(each.name, each.kind, each.sampling_rate, bool(each.rule_id)) for each in turn.evaluators]
    assert built == [("acme-has-answer", "code", 0.25, True), ("acme-on-topic", "judge", 0.1, True)]


def test_a_conversation_of_format_2_goes_on_from_its_open_question():
    stored = gzip.decompress((SAMPLES_2 / "conversation-392e7ea4.sqlite.gz").read_bytes())
    CONVERSATION.with_stem("392e7ea4").write_bytes(stored)
    shutil.copytree(SAMPLES_2 / "evaluators", "evaluators", dirs_exist_ok=True)
    conversation = Conversation.resume("392e7ea4")
    assert conversation.question.key == "review"
    assert "16 of 16 failures (3 cases, 10 planted, 3 labelled)" in conversation.question.model_dump_json()
    turn = conversation.answer("approve")
    assert turn.finished
    built = [(each.name, each.verdict, each.sampling_rate, bool(each.rule_id)) for each in turn.evaluators]
    assert built == [("shop-has-answer", "passed", 0.25, True)]


def test_cases_open_whole_and_test_their_evaluator_with_no_traces(cli):
    shutil.copytree(SAMPLES_2 / "evaluators", "evaluators", dirs_exist_ok=True)
    cases = read_cases(Path("evaluators/shop-has-answer.cases.yaml"))
    assert [(case.expect, case.outputs["answer"]) for case in cases] == [
        ("pass", "It arrives on Friday."),
        ("pass", "0"),
        ("fail", ""),
        ("fail", " \n"),
        ("fail", "\u00a0"),
        ("pass", "Soon."),
    ]
    assert all(case.why and case.inputs["question"] for case in cases)
    assert cli("backtest", "evaluators/shop-has-answer.py", "--json").json["verdict"] == "passed"


def test_dismissed_cases_open():
    [case] = read_cases(SAMPLES_2 / "dismissed" / "shop-has-answer.cases.yaml")
    assert (case.expect, case.why, case.outputs) == ("pass", "One word is a reply", {"answer": "No"})


def test_shared_labels_open_with_their_draws():
    labels = read_labels(SAMPLES_2 / "evaluators" / "shop-has-answer.labels.csv")
    assert sorted(labels.by_run.values()) == ["fail"] * 3 + ["pass"] * 9
    assert all(label.draws == {"random"} for label in labels.given.values())


def test_a_conversation_from_a_later_version_is_refused_and_left_alone():
    with closing(sqlite3.connect(CONVERSATION)) as database:
        database.execute("PRAGMA user_version = 99")
    before = CONVERSATION.read_bytes()
    with pytest.raises(BadInput, match="newer evalsmith"):
        Conversation.resume()
    assert CONVERSATION.read_bytes() == before


def store():
    return LabelStore(Path(), load(Path("evaluators/acme-on-topic.yaml"))[0].declaring("Relevance"))


def test_labels_open():
    assert sorted(store().read().by_run.values()) == ["fail"] * 4 + ["pass"] * 8


def test_labels_of_format_1_move_whole_to_format_2_and_claim_no_draw():
    before = store().read().given
    store().keep({"new": Label("fail")})
    Path(".evalsmith/labels/acme-on-topic.csv").unlink()
    assert Path(".evalsmith/labels/relevance.csv").read_text().startswith("# evalsmith labels format 2\n")
    after = store().read().given
    assert after.pop("new").verdict == "fail" and after == before
    assert not any(label.draws for label in after.values())


def test_labels_of_format_2_open_with_their_draws(cli):
    shutil.copytree(SAMPLES_2 / "labels", ".evalsmith/labels", dirs_exist_ok=True)
    runs = [run | {"id": f"run-{number}"} for number, run in enumerate(shop_runs(100))]
    ran = cli("backtest", "evaluators/acme-has-answer.py", "--traces", export(runs), "--json")
    assert ran.json["agreement"]["rate_labels"] == 20
    assert ran.json["agreement"]["failure_rate"] == pytest.approx(0.2)


def test_labels_from_a_later_version_are_refused_and_left_alone():
    path = Path(".evalsmith/labels/relevance.csv")
    path.write_text(text := "# evalsmith labels format 3\nrun_id,label\na,pass\n")
    with pytest.raises(BadInput, match="newer evalsmith"):
        store().keep({"b": Label("fail")})
    assert path.read_text() == text


def test_evaluator_files_and_rules_apply(workspace, cli):
    assert cli("apply", "evaluators", "--yes").code == 0
    rules = {rule["display_name"]: rule for rule in workspace.store.rules.values()}
    assert {name: rule["sampling_rate"] for name, rule in rules.items()} == {
        "acme-has-answer": 0.25,
        "acme-on-topic": 0.1,
    }
    assert rules["acme-on-topic"]["spend_limit"]["limit_usd"] == 20
    results = cli("backtest", "evaluators/acme-has-answer.py", "--traces", export(shop_runs(6)), "--json").json[
        "results"
    ]
    assert [result["outcome"] for result in results] == ["fail", "pass", "pass", "pass", "pass", "fail"]


@pytest.fixture
def visited(workspace):
    """What a report and a return visit left, about one project."""
    shutil.copytree(SAMPLES_2 / "visit", ".evalsmith", dirs_exist_ok=True)
    project_id = workspace.store.add_project("visited", id="2e35f9b5-5989-417b-8f3c-881e64c549c5")
    workspace.store.add_runs(project_id, shop_runs())
    return project_id


def test_what_was_said_of_a_project_is_remembered(visited):
    conversation = Conversation.start("visited")
    assert "Answers billing questions" in said(conversation.turn)
    assert conversation.answer("Refusals").question.default == "Leaking a card"


def test_a_reports_daily_counts_open_whole(visited):
    [days] = History.read(Path(), visited).counts.values()
    assert len(days) >= 14 and sum(day.scored for day in days) > 750


def test_a_correction_keeps_its_origin_and_its_reason(visited):
    [label] = read_labels(Path(".evalsmith/labels/empty-answers.csv")).given.values()
    assert (label.verdict, label.is_correction, label.note) == ("pass", True, "it handed over")
