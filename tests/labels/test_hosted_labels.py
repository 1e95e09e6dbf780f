"""What people say in LangSmith becomes labels."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import CARD, NOT_EMPTY, write

from evalsmith.backtest.hosted_labels import gather
from evalsmith.backtest.label_store import LabelStore
from evalsmith.backtest.labels import Label
from evalsmith.evaluators.spec import CodeEvaluator
from evalsmith.practice.queueing import correct, give_feedback
from evalsmith.practice.wire import Response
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


def gathered(**options):
    api = Api(Settings.load())
    return gather(api, find_target(api, "project", "shop"), EVALUATOR, LABELS, **options)


def collected():
    return gathered().new


def bury(store, run_id, count, hours_ago=0):
    """Under this many more scores, on another run."""
    given = {"key": KEY, "score": 1, "feedback_source": {"type": "auto_eval"}}
    for _ in range(count):
        store.add_feedback(store.runs[run_id], **given)["created_at"] = ago(hours_ago)


def ago(hours):
    return (datetime.now(UTC) - timedelta(hours=hours, minutes=1)).isoformat()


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
    assert sum(request.path.endswith("/feedback") for request in workspace.requests) == (6 if more_scores else 1)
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


def test_a_correction_under_thousands_of_newer_scores_is_found(workspace, ids):
    correct(workspace.store, ids[1], KEY, 0)
    bury(workspace.store, ids[9], 2100)
    assert (gathered(), LABELS.read().by_run) == ((1, []), {ids[1]: "fail"})


@pytest.mark.parametrize(
    ("most_failures", "hours_ago", "searched"),
    [
        (
            100,
            0,
            "among 200 of the scores given in the last 24 hours, and on every run that LangSmith lists as failing",
        ),
        (2, 60, "among the newest 200 scores, with all those of the last 48 hours, and on the newest 2 runs that"),
    ],
)
def test_of_too_many_scores_the_failures_are_still_searched_and_it_says_so(
    workspace, ids, monkeypatch, most_failures, hours_ago, searched
):
    monkeypatch.setattr("evalsmith.workspace.corrections.MOST_SCORES", 200)
    monkeypatch.setattr("evalsmith.workspace.corrections.MOST_FAILURES", most_failures)
    store = workspace.store
    for row in store.feedback:
        row["created_at"] = ago(200)
    give_feedback(store, ids[2], REVIEW, value="pass")["modified_at"] = ago(100)
    give_feedback(store, ids[3], KEY, score=0)["created_at"] = ago(200)
    for run_id, score in ((ids[5], 1), (ids[1], 0), (ids[2], 0)):
        correct(store, run_id, KEY, score)
    store.runs[ids[5]]["start_time"] = ago(0)  # the newest failure
    bury(store, ids[9], 250, hours_ago)
    [remark] = gathered().remarks
    assert searched in remark.message
    assert LABELS.read().by_run == {ids[5]: "pass", ids[2]: "fail", ids[3]: "fail"}


def test_a_few_runs_or_the_answers_alone_take_no_search(workspace, ids):
    correct(workspace.store, ids[0], KEY, 1)
    give_feedback(workspace.store, ids[2], REVIEW, value="fail")
    bury(workspace.store, ids[9], 1000)
    assert (gathered(seeks_corrections=False).new, LABELS.read().by_run) == (1, {ids[2]: "fail"})
    assert (gathered(run_ids=ids[:2]).new, LABELS.read().by_run) == (1, {ids[2]: "fail", ids[0]: "pass"})
    assert sum(request.path.endswith("/feedback") for request in workspace.requests) == 5


def test_what_programs_send_and_text_in_a_correction_are_no_labels(workspace, ids):
    store = workspace.store
    store.add_feedback(store.runs[ids[1]], key=KEY, score=0, feedback_source={"type": "api"})
    store.add_feedback(store.runs[ids[2]], key=REVIEW, score=0, feedback_source={"type": "model"})
    store.feedback[3]["correction"] = "Too curt."
    store.feedback[4]["correction"] = {"note": "Too curt."}
    assert collected() == 0


def test_a_refusal_is_told_and_stops_nothing(workspace, ids):
    workspace.intercept = lambda request, serve: Response(403, {}) if request.path.endswith("/feedback") else serve()
    [remark] = gathered().remarks
    assert "could not be read (403)" in remark.message


def test_a_correction_is_read_on_the_live_scale(workspace, ids, cli):
    cli("upload", write("e.py", NOT_EMPTY), "--project", "shop", "--sample-rate", 1, "--yes")
    correct(workspace.store, ids[0], KEY, 1)
    api, turned_round = Api(Settings.load()), EVALUATOR.with_grading(better="lower")
    gather(api, find_target(api, "project", "shop"), turned_round, LABELS)
    assert LABELS.read().by_run == {ids[0]: "pass"}


def test_a_persons_reason_is_kept_masked_and_the_evaluators_comment_is_not(workspace, ids):
    give_feedback(workspace.store, ids[1], KEY, score=0, comment=f"It repeats {CARD}.")
    workspace.store.feedback[0]["comment"] = "The answer is empty."
    correct(workspace.store, ids[0], KEY, 1)
    collected()
    given = LABELS.read().given
    assert not given[ids[0]].note and "It repeats" in given[ids[1]].note and CARD not in given[ids[1]].note


@pytest.mark.parametrize(("most_scores", "remarks"), [(200, 0), (100, 1)])
def test_a_search_claims_only_what_it_read(workspace, ids, monkeypatch, most_scores, remarks):
    """Here it is the answers that make the rows too many, and the failures cannot be listed."""
    monkeypatch.setattr("evalsmith.workspace.corrections.MOST_SCORES", most_scores)
    monkeypatch.setattr("evalsmith.backtest.hosted_labels.failure_filter", lambda *_, **__: "unreadable(")
    bury(workspace.store, ids[9], 100)
    for _ in range(100):
        give_feedback(workspace.store, ids[2], REVIEW, value="fail")
    found = gathered()
    assert (found.new, len(found.remarks), "failing" in str(found.remarks)) == (1, remarks, False)


def test_a_namesake_on_another_project_does_not_set_the_scale(workspace, ids, cli):
    workspace.store.add_project("other")
    upload = ("upload", write("e.py", NOT_EMPTY), "--project", "other", "--sample-rate", 1, "--better", "lower")
    assert cli(*upload, "--yes").code == 0
    correct(workspace.store, ids[0], KEY, 1)
    assert (collected(), LABELS.read().by_run) == (1, {ids[0]: "pass"})
