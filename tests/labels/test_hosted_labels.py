"""What people say in LangSmith becomes labels."""

from pathlib import Path

import pytest
from support import NOT_EMPTY, write

from evalsmith.backtest.hosted_labels import gather
from evalsmith.backtest.label_store import LabelStore
from evalsmith.backtest.labels import Label
from evalsmith.evaluators.spec import CodeEvaluator
from evalsmith.practice.queueing import correct, give_feedback
from evalsmith.settings import Settings
from evalsmith.workspace.api import Api
from evalsmith.workspace.targets import find_target

KEY, REVIEW = "not-empty", "not-empty-review"
EVALUATOR = CodeEvaluator(name=KEY, source=NOT_EMPTY)
LABELS = LabelStore(Path(), EVALUATOR)


@pytest.fixture
def ids(workspace):
    for run in workspace.store.runs.values():
        source = {"type": "auto_eval"}
        workspace.store.add_feedback(run, key=KEY, score=bool(run["outputs"]["answer"]), feedback_source=source)
    return list(workspace.store.runs)


def collected():
    api = Api(Settings.load())
    return gather(api, find_target(api, "project", "shop"), EVALUATOR, LABELS).new


@pytest.mark.parametrize("more_scores", [0, 250])
def test_each_kind_of_answer_becomes_a_label_that_was_not_drawn(workspace, ids, more_scores):
    store = workspace.store
    correct(store, ids[0], KEY, 1)
    give_feedback(store, ids[1], KEY, score=0)
    give_feedback(store, ids[2], REVIEW, score=0, value="fail")
    for run_id in ids[3:5]:
        for score in (0, 1):
            give_feedback(store, run_id, REVIEW, score=score)
    give_feedback(store, ids[4], f"{REVIEW}.final", score=1)
    for _ in range(more_scores):
        store.add_feedback(store.runs[ids[9]], key=KEY, score=1, feedback_source={"type": "auto_eval"})
    assert collected() == 4
    assert sum(request.path.endswith("/feedback") for request in workspace.requests) == (10 if more_scores else 1)
    assert LABELS.read().by_run == {ids[0]: "pass", ids[1]: "fail", ids[2]: "fail", ids[4]: "pass"}
    assert collected() == 0 and not any(label.draws for label in LABELS.read().given.values())


def test_the_later_word_wins_and_a_forgotten_label_stays_forgotten(workspace, ids):
    LABELS.keep({ids[0]: Label("fail")})
    for run_id in ids[0:15:5]:
        correct(workspace.store, run_id, KEY, 1)
    LABELS.keep({ids[5]: Label("fail")})
    assert collected() == 2
    LABELS.forget(ids[10])
    assert (collected(), LABELS.read().by_run) == (0, {ids[0]: "pass", ids[5]: "fail"})


def test_a_backtest_tests_corrected_runs_and_is_not_condemned_by_them(workspace, ids, cli):
    for run_id in ids[15::5]:
        correct(workspace.store, run_id, KEY, 1)
    ran = cli("backtest", write("e.py", NOT_EMPTY), "--project", "shop", "--limit", 10, "--json")
    assert (ran.code, ran.json["agreement"]["false_alarms"], ran.json["agreement"]["interval"]) == (0, 3, None)
    assert "3 of 3 labels came from" in ran.text and "still gets 3 corrected runs wrong" in ran.text


def test_a_withdrawn_correction_is_no_label(workspace, ids):
    correct(workspace.store, ids[0], KEY, 1)
    assert collected() == 1
    workspace.store.feedback[0]["correction"] = None
    assert (collected(), LABELS.read().by_run) == (0, {})


def test_a_new_dimension_takes_them_afresh(workspace, ids):
    correct(workspace.store, ids[0], KEY, 1)
    api = Api(Settings.load())
    for evaluator in map(EVALUATOR.declaring, ("blanks", "silence")):
        assert gather(api, find_target(api, "project", "shop"), evaluator, LabelStore(Path(), evaluator)).new == 1
