"""A blind evaluator fails the nightly job, and a silence that has an innocent cause does not."""

from datetime import UTC, datetime, timedelta

import pytest
from monitoring.traffic import Scene, at
from support import only

from evalsmith.api import Conversation


class Watch(Scene):
    """A rule that is on, and that gets only the scores which the test gives it."""

    def __init__(self, server):
        super().__init__(server)
        self.live = self.rule() | {"is_enabled": True}
        self.store.rules[self.live["id"]] = self.live

    def traffic(self, hours_ago, count, **fields):
        start = datetime.now(UTC) - timedelta(hours=hours_ago)
        times = [(start + timedelta(milliseconds=number)).isoformat() for number in range(count)]
        runs = [self.run(0, **{"start_time": time, "end_time": time} | fields) for time in times]
        self.store.new_runs.clear()
        return runs

    def given(self, hours_ago, count, score=1, **fields):
        for run in self.traffic(hours_ago, count):
            self.score(self.live, run, score, **fields)

    def errors(self, hours_ago, count):
        self.given(hours_ago, count, None, error=True, comment="KeyError")

    def chats(self, hours_ago, threads, turns):
        self.live["group_by"] = "thread_id"
        for number in range(threads):
            self.traffic(hours_ago, turns, metadata={"thread_id": f"chat-{hours_ago}-{number}"})

    @property
    def outage(self):
        outage = self.watched(brief=True).outage
        return outage and outage.state


@pytest.fixture
def watch(workspace):
    return Watch(workspace)


@pytest.fixture
def stopped(watch):
    watch.given(100, 20)
    watch.traffic(50, 20)
    return watch


def test_a_stop_fails_the_job_and_opens_the_visit(stopped, cli):
    ran = cli("report", "--project", "app", "--json")
    assert (ran.code, only(ran.json["evaluators"])["status"]) == (1, "stopped")
    assert "though at least 20 runs matched its rule" in ran.text
    assert "0 of 1 evaluator got worse" in ran.text and "1 is not scoring" in ran.text
    assert "given no score since" in str(Conversation.start("app").turn.shown)


@pytest.mark.parametrize(
    ("settings", "outage"),
    [
        ({"is_enabled": False}, None),
        ({"is_enabled": False, "disabled_reason": "invalid_filter"}, "stopped"),
        ({"sampling_rate": 0.5}, "stopped"),
        ({"sampling_rate": 0.3}, None),
        ({"sampling_rate": 0}, None),
        ({"filter": 'eq(name, "another")'}, None),
        ({"trace_filter": 'eq(name, "another")'}, None),
        ({"tree_filter": 'eq(name, "another")'}, None),
        ({"filter": "unreadable("}, None),
    ],
)
def test_the_rule_may_explain_a_silence(stopped, settings, outage):
    stopped.live.update(settings)
    assert stopped.outage == outage


def test_runs_from_before_a_rule_was_resumed_were_not_due(stopped):
    stopped.live["updated_at"] = (datetime.now(UTC) - timedelta(hours=40)).isoformat()
    assert stopped.outage is None


def test_nor_are_the_newest_runs_or_unfinished_ones(watch):
    watch.given(100, 20)
    watch.traffic(0.5, 20)
    for run in watch.traffic(5, 20):
        run["end_time"] = None
    watch.traffic(5, 2)
    assert watch.outage is None
    watch.traffic(4, 1)
    assert watch.outage == "stopped"


def test_one_that_has_never_scored(watch):
    assert watch.outage is None
    watch.traffic(50, 20)
    assert watch.outage == "stopped"
    watch.given(49, 5, None)
    assert watch.outage is None, "it runs, and has had nothing that it applies to"


@pytest.mark.parametrize(("scored", "hours_ago", "outage"), [(30, 100, "stopped"), (2, 100, None), (30, 20, None)])
def test_one_that_no_longer_applies_to_anything(watch, scored, hours_ago, outage):
    watch.given(hours_ago + 2, 1)
    watch.given(hours_ago + 1, 20, None)
    watch.given(hours_ago, scored)
    watch.given(5, 30, None)
    assert watch.outage == outage


def test_one_that_writes_nothing_where_it_does_not_apply(watch):
    watch.given(102, 1)
    watch.traffic(101, 40)
    watch.given(100, 1)
    run = watch.traffic(50, 20)[-1]
    log = {"rule_id": watch.live["id"], "run_id": run["id"], "end_time": run["end_time"], "backfill": False}
    watch.store.rule_logs.append(log | {"evaluators": {"outcome": "success"}})
    assert watch.outage is None


def test_threads_are_counted_once_each_and_given_time_to_end(watch):
    watch.chats(50, threads=2, turns=10)
    watch.chats(5, threads=10, turns=1)
    watch.traffic(50, 10)
    assert watch.outage is None
    watch.chats(40, threads=2, turns=1)
    assert watch.outage == "stopped"


@pytest.mark.parametrize(
    ("errors", "scores", "passed_over", "outage"),
    [(3, 0, 0, "erroring"), (2, 0, 0, None), (20, 5, 0, "erroring"), (10, 20, 0, None), (5, 0, 20, None)],
)
def test_errors(watch, errors, scores, passed_over, outage):
    watch.days(watch.live, [5], scored=50, failed=0)
    for result, count in (
        ({"score": None, "error": True}, errors),
        ({"score": None}, passed_over),
        ({"score": 1}, scores),
    ):
        for _ in range(count):
            watch.score(watch.live, watch.run(2), **result)
    watch.store.new_runs.clear()
    watch.live["updated_at"] = at(1)  # so that only the errors can tell
    assert watch.outage == outage


def test_errors_fail_the_job_until_it_is_edited_or_scores_again(watch, cli):
    watch.errors(100, 10)
    ran = cli("report", "--project", "app", "--json")
    assert (ran.code, only(ran.json["evaluators"])["status"]) == (1, "erroring")
    watch.live["updated_at"] = at(1)
    hosted = only(watch.store.evaluators)
    hosted["updated_at"] = at(1)
    assert watch.outage is None
    hosted["created_at"] = at(1)
    assert watch.outage == "erroring", "a backfill's errors are of runs older than the evaluator"
    watch.given(50, 5)
    assert watch.outage is None
