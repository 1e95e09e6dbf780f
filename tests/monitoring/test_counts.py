import json
from datetime import timedelta

import pytest
from monitoring.traffic import Scene, at, day
from support import CARD, only, write, writes

from evalsmith.errors import BadInput
from evalsmith.monitoring.history import History
from evalsmith.monitoring.live import LiveRule
from evalsmith.monitoring.reporting import recent_failures
from evalsmith.monitoring.tally import KeyTally
from evalsmith.traces.run import moment
from evalsmith.workspace.feedback import GivenScore
from evalsmith.workspace.links import ProjectLinks, site_of
from evalsmith.workspace.score_notes import ScoreNotes


@pytest.fixture(params=["rows", "statistics"])
def scene(request, workspace, monkeypatch):
    """Both ways of counting must give the same figures."""
    if request.param == "statistics":
        monkeypatch.setattr("evalsmith.monitoring.counting.BUSY_ABOVE_ROWS", 0)
    return Scene(workspace)


def counts(watched):
    return [(each.date, each.scored, each.failed) for each in watched.daily]


def test_scores_given_today_fall_on_the_days_of_their_runs(scene):
    rule = scene.rule()
    scene.days(rule, [40, 3], scored=4, failed=1)
    scene.days(rule, [1], scored=5, failed=2)
    scene.server.requests.clear()
    watched = scene.watched()
    assert counts(watched) == [(day(3), 4, 1), (day(1), 5, 2)]
    assert [failure.date for failure in watched.failures] == [day(1), day(1), day(3)]
    assert (watched.change, watched.cost.usd, writes(scene.server)) == (None, 0, [])


def test_only_the_evaluators_latest_word_on_a_run_counts(scene):
    rule = scene.rule()
    passed, rescored, unscored = scene.run(1), scene.run(1), scene.run(1)
    scene.score(rule, passed, 1)
    scene.score(rule, passed, 0, feedback_source={"type": "app"})
    scene.score(rule, unscored, 0, feedback_source={"type": "api"})
    scene.score(rule, rescored, 0)
    scene.score(rule, rescored, 1)
    assert counts(scene.watched()) == [(day(1), 2, 0)]


def test_two_rules_with_one_key_are_told_apart(scene):
    first, second = scene.rule(), scene.rule("twin")
    run = scene.run(1)
    scene.score(first, run, 1)
    scene.score(second, run, 0, key="not-empty")
    scene.score(first, scene.run(2), 1)
    scene.score(second, scene.run(2), 0, key="not-empty")
    found = [(each.name, each.scored, each.failed) for each in scene.report().evaluators]
    assert found == [("not-empty", 2, 0), ("twin", 2, 2)]


@pytest.mark.parametrize(
    ("notes", "results", "failed"),
    [
        (ScoreNotes(better="lower"), [1, 0, 0], 1),
        (ScoreNotes(pass_at=3, range=(1, 5)), [1, 2, 3], 2),
        (ScoreNotes(pass_at=0.2, better="lower"), [0, 0.2, 0.7], 1),
        (ScoreNotes(failing=["other"]), ["billing", "other", "billing"], 1),
        (None, [0, 0.5, 1], None),
        (ScoreNotes(range=(1, 5)), [1, 1, 1], None),
        (None, ["billing", "other", "billing"], None),
    ],
)
def test_each_kind_of_score(scene, notes, results, failed):
    rule = scene.rule(notes=notes)
    for result in results:
        score, value = (None, result) if isinstance(result, str) else (result, None)
        scene.score(rule, scene.run(1), score, value=value)
    watched = scene.watched()
    assert (counts(watched), watched.failed, len(watched.failures)) == ([(day(1), 3, failed)], failed, failed or 0)
    if failed is None:
        with pytest.raises(BadInput, match="no pass or fail"):
            recent_failures(scene.api, scene.target, "not-empty")


def test_each_key_has_its_own_line_and_direction(scene):
    rule = scene.rule("safety", code='def perform_eval(run):\n    return {"polite": 1, "toxic": 0}\n')
    config = {"feedback_key": "toxic", "feedback_config": {"type": "continuous"}, "is_lower_score_better": True}
    scene.api.send("POST", "/api/v1/feedback-configs", config)
    run = scene.run(1)
    scene.store.rule_logs.append({"rule_id": rule["id"], "run_id": run["id"], "backfill": False})
    scene.score(rule, run, 1, key="polite")
    scene.score(rule, run, 1, key="toxic")
    scene.score(rule, scene.run(1), None, error=True, comment="KeyError: 'answer'")
    found = [(each.name, each.failed, each.errors.count) for each in scene.report().evaluators]
    assert found == [("safety: polite", 0, 1), ("safety: toxic", 1, 1)]
    assert len(recent_failures(scene.api, scene.target, "safety: toxic")) == 1


def test_errors_and_runs_that_do_not_apply_are_not_failures(scene):
    rule = scene.rule(notes=ScoreNotes(pass_at=3, range=(1, 5)))
    scene.score(rule, scene.run(1), 4)
    scene.score(rule, scene.run(1), 0)
    scene.score(rule, scene.run(1), None, comment="Nothing to check.")
    scene.score(rule, scene.run(1), None, error=True, comment=f"ValueError: {CARD}")
    watched = scene.watched()
    assert (counts(watched), watched.errors.count) == ([(day(1), 1, 0)], 2)
    assert any(example.startswith("ValueError") for example in watched.errors.examples)
    assert CARD not in watched.model_dump_json()


def test_a_failure_is_masked_linked_and_marked_once_corrected(scene):
    rule = scene.rule()
    run = scene.run(0, outputs={"answer": f"Your card is {CARD}."})
    scene.score(rule, run, 0, comment=f"It repeats {CARD}.", correction={"score": 1})
    [failure] = recent_failures(scene.api, scene.target, "not-empty")
    assert (failure.request, failure.is_corrected) == ("Where is it?", True)
    assert failure.link.endswith(f"/o/{scene.store.workspace_id}/projects/p/{scene.project}/r/{run['id']}?poll=true")
    assert CARD not in failure.model_dump_json()
    assert "correct" in " ".join(scene.watched().notes)


def test_counts_outlive_their_traces(scene):
    rule = scene.rule()
    scene.days(rule, [20, 14, 2], scored=4, failed=1)
    before = counts(scene.watched())
    scene.report(days=1)
    del scene.store.feedback[:6]
    assert counts(scene.watched()) == before
    [kept] = (scene.settings.folder / ".evalsmith" / "reports").iterdir()
    kept.write_text(json.dumps({"format": 2}))
    with pytest.raises(BadInput, match="newer evalsmith"):
        scene.report()
    kept.write_text("{")
    with pytest.raises(BadInput, match="damaged"):
        scene.report()
    kept.unlink()
    assert counts(scene.watched()) == [(day(14), 2, 0), (day(2), 4, 1)]


def test_a_short_report_keeps_the_days_that_it_did_not_read(scene):
    scene.days(scene.rule(), [5], scored=4, failed=1)
    scene.report()
    assert counts(scene.watched(days=2)) == []
    assert [each.date for each in only(History.read(scene.settings.folder, scene.project).counts)] == [day(5)]


def test_a_folder_that_cannot_be_written_still_gets_its_report(scene):
    scene.days(scene.rule(), [1], scored=4, failed=1)
    write(".evalsmith", "A file is in the way.")
    watched = scene.watched()
    assert watched.failed == 1 and "could not be kept" in watched.notes[-1]


def test_a_threads_failure_links_to_it_unless_its_id_is_private(scene):
    rule = scene.rule()
    rule["group_by"] = "thread_id"
    scene.score(rule, scene.run(2), 0, feedback_thread_id="ann@example.com")
    scene.score(rule, {"session_id": scene.project}, 0, feedback_thread_id="chat 7")
    watched = scene.watched()
    assert (watched.unit, counts(watched)) == ("thread", [(day(2), 1, 1), (day(0), 1, 1)])
    assert watched.failures[0].link.endswith("peekedConversationId=chat%207")
    assert "example.com" not in watched.model_dump_json()
    assert "peekedConversationId" not in watched.failures[1].link


def test_busy_rules_share_one_pass_over_the_runs(workspace):
    scene = Scene(workspace)
    rules = [scene.rule(name, code="def perform_eval(run):\n    return True\n") for name in "abc"]
    for number in range(700):
        run = scene.run(number % 10)
        for rule in rules:
            scene.score(rule, run, number >= 100)
    workspace.requests.clear()
    assert [(each.scored, each.failed) for each in scene.report(brief=True).evaluators] == [(700, 100)] * 3
    assert len(workspace.requests) < 20


@pytest.mark.parametrize(
    ("endpoint", "site"),
    [
        ("https://api.smith.langchain.com", "https://smith.langchain.com"),
        ("https://eu.api.smith.langchain.com/api/v1", "https://eu.smith.langchain.com"),
        ("https://me:secret@ls.example:8443/tools/api/v1/", "https://ls.example:8443/tools"),
    ],
)
def test_the_site_of_an_endpoint(endpoint, site):
    assert site_of(endpoint) == site
    assert ProjectLinks(endpoint, "w", "p").thread("a&b").endswith("peekedConversationId=a%26b")


def test_a_category_that_was_corrected_is_marked(scene):
    rule = scene.rule(notes=ScoreNotes(failing=["other"]))
    scene.score(rule, scene.run(1), None, value="other", correction={"value": "billing", "score": 0})
    scene.score(rule, scene.run(2), None, value="other", correction={"value": "other", "score": 1})
    assert [failure.is_corrected for failure in scene.watched().failures] == [True, False]


def test_each_evaluator_is_shown_its_own_failures_though_they_are_fetched_together(scene):
    first, second = scene.rule("first"), scene.rule("second")
    shared = scene.run(1)
    scene.score(first, shared, 0, comment="Too short.")
    scene.score(second, shared, 0, comment="Too rude.")
    scene.score(second, scene.run(2, outputs={"answer": "Go away."}), 0, comment="Ruder.")
    found = [[(each.comment, each.answer) for each in watched.failures] for watched in scene.report().evaluators]
    assert found == [[("Too short.", "On its way.")], [("Too rude.", "On its way."), ("Ruder.", "Go away.")]]


def test_a_modest_rise_is_told_sooner_while_the_rule_is_new(workspace):
    scene = Scene(workspace)
    rule = scene.rule()
    scene.days(rule, range(8, 4, -1), scored=20, failed=1)
    scene.days(rule, range(4, 0, -1), scored=20, failed=4)
    scene.days(rule, [1], scored=1, failed=1)
    assert scene.watched(brief=True).change is None
    rule["created_at"] = at(8)
    assert scene.watched(brief=True).change.since == day(4)


@pytest.mark.parametrize(
    ("ago", "days_later", "notes", "is_kept"),
    [
        (20, 0, ScoreNotes(), True),
        (3, 0, ScoreNotes(), False),
        (20, 400, ScoreNotes(), False),
        (20, 0, ScoreNotes(better="lower"), False),
    ],
    ids=["expired", "deleted", "ancient", "graded otherwise"],
)
def test_which_counts_are_kept_once_their_scores_are_gone(ago, days_later, notes, is_kept):
    history, live, tally = History(), LiveRule({"id": "r"}, {}, None, {"k"}, []), KeyTally(ScoreNotes(), 0)
    tally.add(GivenScore("run", moment(at(ago)), "k", 1))
    history.completed(live, "k", tally, day(30), day(0))
    today = day(0) + timedelta(days_later)
    assert bool(history.completed(live, "k", KeyTally(notes, 0), today - timedelta(30), today)) == is_kept


def test_a_logged_error_counts_once_within_the_days_and_shows_no_key(workspace):
    scene = Scene(workspace)
    rule, twice = scene.rule(), scene.run(1)
    scene.score(rule, twice, None, error=True, comment="KeyError")
    failed = {"outcome": "error", "payload": {"error": f"Refused {workspace.api_key}"}}
    for run, ago in ((twice, 1), (scene.run(1), 1), (scene.run(40), 40)):
        log = {"rule_id": rule["id"], "run_id": run["id"], "end_time": at(ago), "backfill": False}
        scene.store.rule_logs.append(log | {"evaluators": failed})
    errors = scene.watched().errors
    assert errors.count == 2 and "Refused" in str(errors) and workspace.api_key not in str(errors)


def test_categories_are_masked_and_bounded(scene):
    rule = scene.rule()
    for number in range(60):
        scene.score(rule, scene.run(1), None, value=f"Topic {number}, card {CARD}")
    categories = scene.watched().categories
    assert (len(categories), categories["(others)"], CARD in str(categories)) == (51, 10, False)


def test_a_dataset_has_no_report(workspace):
    scene = Scene(workspace)
    scene.target = scene.target.model_copy(update={"kind": "dataset"})
    with pytest.raises(BadInput, match="is a dataset"):
        scene.report()
