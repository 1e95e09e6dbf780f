"""A revision is held to the runs that people corrected."""

import pytest
from support import NOT_EMPTY, only, write

from evalsmith.api import Conversation
from evalsmith.backtest.agreement import measure
from evalsmith.backtest.labels import LOCAL_CORRECTION, Label
from evalsmith.backtest.results import Report, Result
from evalsmith.backtest.verdict import decide
from evalsmith.practice.queueing import correct


def excusing(parcel):
    return NOT_EMPTY.replace("bool(answer.strip())", f'bool(answer.strip()) or "parcel {parcel}?" in str(run)')


@pytest.mark.parametrize(
    ("kind", "is_revision", "on_corrected", "verdict"),
    [
        ("code", True, ["fail"] * 5, "passed"),
        ("code", True, ["fail"] * 9 + ["pass"], "wrong"),
        ("code", True, ["not_applicable"], "wrong"),
        ("code", False, ["pass"], "passed"),
        ("judge", True, ["fail"] * 4 + ["pass"], "untested"),
        ("judge", True, ["fail"] * 3 + ["pass"], "wrong"),
    ],
)
def test_the_verdict_where_these_runs_were_corrected_to_fail(kind, is_revision, on_corrected, verdict):
    labelled = [(outcome, Label(outcome)) for outcome in ["pass", "fail"] * 10]
    labelled += [(outcome, Label("fail", origin=LOCAL_CORRECTION)) for outcome in on_corrected]
    results = [Result(run_id=str(number), outcome=outcome) for number, (outcome, _) in enumerate(labelled)]
    labels = {str(number): label for number, (_, label) in enumerate(labelled)}
    report = Report(
        name="mine", kind=kind, is_revision=is_revision, results=results, agreement=measure(results, labels)
    )
    decide(report)
    assert report.verdict == verdict


def test_neither_apply_nor_the_visit_replaces_the_live_version_until_it_is_fixed(workspace, cli):
    file = write("evaluators/not-empty.py", NOT_EMPTY)
    write("evaluators/rules.yaml", "- {file: not-empty.py, project: shop, sampling_rate: 1}\n")
    assert cli("apply", "evaluators", "--yes").code == 0
    store = workspace.store
    run = only([run for run in store.runs.values() if "parcel 5?" in run["inputs"]["question"]])
    store.add_feedback(run, key="not-empty", score=0, feedback_source={"type": "auto_eval"})
    correct(store, run["id"], "not-empty", 1)
    assert cli("apply", "evaluators", "--yes").code == 0

    write(file, excusing(10))
    refused = cli("apply", "evaluators", "--yes")
    assert (refused.code, "gets 1 of 1 corrected run wrong" in refused.text) == (1, True)
    conversation = Conversation.start("shop")
    conversation.answer("fix it")
    assert "It is wrong" in conversation.answer(file).question.text
    assert "parcel" not in str(store.evaluators)

    write(file, excusing(5))
    assert conversation.answer(file).question.key == "approve_config"
    conversation.answer("yes")
    assert "parcel 5" in str(store.evaluators)
