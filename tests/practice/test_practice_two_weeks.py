"""Two weeks of the sample agent's traffic, scored by the rules that are attached."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.monitoring.rise import Day, find_rise
from evalsmith.practice import sample_app
from evalsmith.practice.releases import BAD_RELEASE
from evalsmith.practice.samples import open_samples
from evalsmith.practice.server import PracticeServer
from evalsmith.practice.two_weeks import DAYS, TRACES_A_DAY, pass_two_weeks
from evalsmith.settings import Settings
from evalsmith.traces.filter import metadata_of
from evalsmith.traces.reading.reader import Reader

HAS_TEXT = "def perform_eval(run):\n    return {'text': bool(run['outputs']['messages'][-1]['content'])}"


@pytest.fixture
def practice(model):
    with PracticeServer(Settings.load()) as server:
        open_samples(server)
        yield server


def attach(practice, typed, **evaluator):
    project_id = typed.sessions.list_v2(name=sample_app.PROJECT).items[0].id
    rule = {"display_name": "text", "sampling_rate": 1, "session_id": project_id, "filter": "eq(is_root, true)"}
    evaluator = evaluator or {"code_evaluators": [{"language": "python", "code": HAS_TEXT}]}
    return typed.evaluators.create_rule(**rule, **evaluator).id


def days_ago(moment):
    return (datetime.now(UTC).date() - datetime.fromisoformat(moment).date()).days


def test_all_that_was_there_is_older_and_each_day_has_real_scores(practice, typed):
    store = practice.store
    rule_id = attach(practice, typed)
    sample_app.send_traffic(practice, 3)
    before = [*store.rules.values(), *store.evaluators.values(), *store.feedback]
    made = [datetime.fromisoformat(record["created_at"]) for record in before]
    weeks = pass_two_weeks(practice)
    assert [datetime.fromisoformat(record["created_at"]) + timedelta(days=DAYS) for record in before] == made
    since = store.feedback[3:]
    assert Counter(days_ago(row["created_at"]) for row in since) == dict.fromkeys(range(DAYS), TRACES_A_DAY)
    for row in since:
        run = store.runs[row["run_id"]]
        assert row["start_time"] == run["start_time"]
        assert row["score"] == (None if run["error"] else bool(run["outputs"]["messages"][-1]["content"]))
        assert (metadata_of(run)["version"] == BAD_RELEASE) == (days_ago(run["start_time"]) <= 3)
    assert days_ago(weeks.released_on.isoformat()) == 3
    assert {row["score"] for row in since if row["run_id"] in weeks.handovers} == {0}
    typed.get(f"/api/v1/runs/rules/{rule_id}/logs/v2", cast_to=object)
    assert len(store.feedback) == 3 + weeks.traces, "looking at an old rule brings no traffic"


def daily(store, key):
    rows = [row for row in store.feedback if row["key"] == key and row["score"] is not None]
    scored = Counter(row["start_time"][:10] for row in rows)
    failed = Counter(row["start_time"][:10] for row in rows if not row["score"])
    return [Day(date=day, scored=scored[day], failed=failed[day]) for day in sorted(scored)]


@pytest.mark.parametrize("bad_release", [True, False])
def test_only_a_bad_release_raises_the_checks_and_only_those_that_it_harms(practice, typed, bad_release):
    harmed = {"has-answer", "no-error", "no-failed-tools", "no-false-success", "no-refusal", "no-repeated-calls"}
    names = [*harmed, "no-personal-data"]
    reader = Reader([run for run in practice.store.runs.values() if not run["parent_run_id"]])
    for name in names:
        source = BY_NAME[name].build(name, reader, 0).source
        attach(practice, typed, code_evaluators=[{"language": "python", "code": source}])
    weeks = pass_two_weeks(practice, bad_release=bad_release)
    rises = {name: rise for name in names if (rise := find_rise(daily(practice.store, name)))}
    assert set(rises) == (harmed if bad_release else set())
    assert all(abs((rise.since - weeks.released_on).days) <= 1 for rise in rises.values())


def test_a_rule_samples_the_same_requests_every_time():
    def sampled():
        with PracticeServer() as server:
            store = server.store
            evaluator = store.record(type="code", code_evaluator={"language": "python", "code": HAS_TEXT})
            rule = store.record(display_name="text", sampling_rate=0.1, filter="eq(is_root, true)")
            rule |= {"session_id": store.add_project(sample_app.PROJECT), "evaluator_id": evaluator["id"]}
            store.evaluators[evaluator["id"]], store.rules[rule["id"]] = evaluator, rule
            pass_two_weeks(server)
            return [store.runs[row["run_id"]]["inputs"] for row in store.feedback]

    first = sampled()
    assert 55 < len(first) < 115
    assert first == sampled()


def test_a_revised_rule_soon_scores_the_release_that_is_running(practice, typed):
    rule_id = attach(practice, typed)
    weeks = pass_two_weeks(practice)
    [evaluator_id] = practice.store.evaluators
    typed.patch(f"/api/v1/platform/evaluators/{evaluator_id}", body={"name": "revised"}, cast_to=object)
    typed.get(f"/api/v1/runs/rules/{rule_id}/logs/v2", cast_to=object)
    fresh = [practice.store.runs[row["run_id"]] for row in practice.store.feedback[weeks.traces :]]
    assert {metadata_of(run)["version"] for run in fresh} == {BAD_RELEASE}


@pytest.mark.parametrize("allowed", [0, 14])
def test_a_judge_is_called_only_as_often_as_allowed(practice, typed, model, allowed):
    judge = {
        "prompt": [["human", "{{{said}}}"]],
        "variable_mapping": {"said": "output"},
        "schema": {"title": "verdict", "properties": {"good": {"type": "boolean"}}},
        "model": practice.store.model_configurations[0]["settings"],
    }
    attach(practice, typed, evaluators=[{"structured": judge}])
    pass_two_weeks(practice, **({"most_judged": allowed} if allowed else {}))
    assert len(model.requests) == allowed
    assert sorted(days_ago(row["start_time"]) for row in practice.store.feedback) == list(range(allowed))
