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
    watch.given(48, 465, None)
    assert watch.outage is None
    watch.given(47, 1, None)
    assert watch.outage == "stopped", "491 runs are too many for that"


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


def audited(cli, *arguments):
    ran = cli("audit", *arguments, "--json")
    return ran.code, [finding["problem"] for finding in ran.json["findings"] if finding["kind"] == "outage"]


@pytest.mark.parametrize("rate", [0.9, 0.01])
@pytest.mark.parametrize("writes_nothing", [False, True])
def test_saving_the_rule_does_not_excuse_runs_that_it_was_given(watch, cli, rate, writes_nothing):
    watch.given(101, 1)
    watch.given(100, 30)
    for run in watch.traffic(50, 30):
        if writes_nothing:
            log = {"rule_id": watch.live["id"], "run_id": run["id"], "end_time": run["end_time"]}
            watch.store.rule_logs.append(log | {"evaluators": {"outcome": "success"}})
        else:
            watch.score(watch.live, run, None)
    assert watch.outage == "stopped"
    assert "30 runs matched its rule" in only(audited(cli, "--project", "app")[1])
    watch.live.update(sampling_rate=rate, updated_at=datetime.now(UTC).isoformat())
    assert watch.outage == "stopped"
    assert "it ran on at least 30 runs" in only(audited(cli)[1])
    watch.given(0.1, 1)
    assert watch.outage is None and not audited(cli)[1]


def test_sampling_is_not_blamed_for_runs_that_it_passed_over(watch, cli):
    watch.given(101, 3, None)
    watch.given(100, 1)
    watch.given(50, 3, None)
    ran = cli("report", "--project", "app")
    assert ran.code == 0 and "it did not apply to the 3 runs" in ran.text
    assert "sampling" not in ran.text and "audit" not in ran.text


def filtered(watch, days_ago, *, a_day=12, others=30):
    """The rule's application ran and was scored on these days. Since then, only runs of another name have come."""
    watch.live["filter"] = 'eq(name, "parcelbot")'
    for ago in days_ago:
        for run in watch.traffic(24 * ago, a_day, name="parcelbot"):
            watch.score(watch.live, run, 1)
    watch.traffic(5, others, name="parcelbot2")


def test_a_filter_that_matches_nothing_any_more_is_named_by_report_and_audit(watch, cli):
    filtered(watch, range(4, 14))
    ran = cli("report", "--project", "app")
    assert ran.code == 1
    assert 'its filter eq(name, "parcelbot") has matched no run since' in ran.text and "30 traces" in ran.text
    code, problems = audited(cli, "--project", "app")
    assert code == 1 and 'Its filter eq(name, "parcelbot")' in only(problems)


@pytest.mark.parametrize(
    ("days_ago", "traffic", "outage"),
    [
        pytest.param(range(4, 14), {"others": 5}, None, id="the whole project is quiet"),
        pytest.param(range(4, 14), {"a_day": 1}, None, id="too rare to tell"),
        pytest.param([3, 4, 5, 6, 7, 10, 11, 12, 13], {}, None, id="a weekend"),
        pytest.param([4, 5, 6, 7, 8, 11, 12, 13], {}, None, id="a long weekend"),
        pytest.param([10, 11, 12, 13, 14, 17, 18, 19], {}, "stopped", id="far longer than a weekend"),
        pytest.param([6, 13, 20], {}, None, id="a weekly job"),
        pytest.param([5], {}, None, id="one batch"),
        pytest.param([half / 2 for half in range(5, 14)], {}, None, id="its first weekend"),
        pytest.param([half / 2 for half in range(7, 16)], {}, "stopped", id="longer than a first weekend"),
        pytest.param([half / 2 for half in range(4, 24)], {}, "stopped", id="it never rests"),
    ],
)
def test_one_application_of_several_may_rest_as_it_often_does(watch, days_ago, traffic, outage):
    filtered(watch, days_ago, **traffic)
    assert watch.outage == outage


def test_the_first_report_counts_runs_that_the_practice_workspace_has_yet_to_score(watch):
    for _ in range(5):
        watch.run(0)
    assert watch.watched(brief=True).scored == 5


def test_threads_are_counted_once_each_and_given_time_to_end(watch):
    watch.chats(50, threads=2, turns=10)
    watch.chats(5, threads=10, turns=1)
    watch.traffic(50, 10)
    assert watch.outage is None
    watch.chats(40, threads=2, turns=1)
    assert watch.outage == "stopped"


@pytest.mark.parametrize(
    ("errors", "scores", "passed_over", "outage"),
    [(3, 0, 0, "erroring"), (2, 0, 0, None), (20, 5, 0, "erroring"), (10, 20, 0, None), (5, 0, 20, "stopped")],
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
    watch.live["updated_at"] = at(1)  # so that only its results can tell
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
