"""How much is asked of LangSmith: how many requests, how many at once, and how many bytes."""

import threading
from types import SimpleNamespace

import pytest
from support import NOT_EMPTY, multiply, only, shop_runs, write

from evalsmith import api
from evalsmith.common.together import side_by_side
from evalsmith.practice.rate_limits import RateLimits
from evalsmith.settings import Settings
from evalsmith.workspace import pacing, weighing
from evalsmith.workspace.api import Api
from evalsmith.workspace.run_query import QUERY_PATH
from evalsmith.workspace.runs import feedback


@pytest.fixture
def many(workspace, cli):
    assert cli("upload", write("e.py", NOT_EMPTY), "--project", "shop", "--sample-rate", 1, "--yes").code == 0
    multiply(workspace.store, 19)
    workspace.requests.clear()
    return workspace


def test_an_audit_reads_each_log_once_and_shares_its_run_queries(many, cli):
    cli("audit")
    paths = [request.path for request in many.requests]
    assert sum(path.endswith("/logs/v2") for path in paths) == 20
    assert paths.count(QUERY_PATH) < 15  # the first eight rules may all ask at once


def test_the_workspace_is_not_listed_for_each_evaluator(many, cli):
    for command in (("pull", "all"), ("pull", "all"), ("apply", "all", "--check")):
        many.requests.clear()
        assert cli(*command).code == 0
        assert sum(not request.path.endswith("/feedback") for request in many.requests) <= 6


def test_a_report_waits_for_several_rules_at_once(many):
    meeting, places = threading.Barrier(2, timeout=60), threading.Semaphore(2)

    def first_two_together(request, serve):
        if request.path.endswith("/logs/v2") and places.acquire(blocking=False):
            meeting.wait()
        return serve()

    many.intercept = first_two_together
    assert (len(api.report("shop").evaluators), meeting.broken) == (20, False)


def test_the_earliest_error_is_the_one_raised():
    later_failed = threading.Event()

    def fail(number):
        if number == 0:
            later_failed.wait(10)
        later_failed.set()
        raise ValueError(number)

    with pytest.raises(ValueError, match="0"):
        side_by_side(fail, range(2))


@pytest.mark.parametrize(("rows", "most"), [(99, 2000), (400, 2000), (950, 2000), (950, 250)])
def test_pages_read_ahead_give_each_row_once_and_in_order(workspace, rows, most):
    run, client = next(iter(workspace.store.runs.values())), Api(Settings.load())
    for number in range(rows):
        workspace.store.add_feedback(run, key="k", score=number)
    pages = [client.get("/api/v1/feedback", limit=100, offset=offset) for offset in range(0, rows, 100)]
    workspace.requests.clear()
    assert feedback(client, most) == [row for page in pages for row in page][:most]
    assert all(int(only(request.query["offset"])) < most for request in workspace.requests)


def test_a_burst_of_queries_is_never_refused(workspace, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    clock.monotonic = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(pacing, "time", clock)
    workspace.rate_limits, client = RateLimits(clock=clock.monotonic), Api(Settings.load())
    for _ in range(320):
        client.send("POST", QUERY_PATH, {"project_ids": [workspace.project], "page_size": 1})  # with no retry
    assert clock.now == 10


def test_a_project_of_large_runs_is_read_only_as_far_as_there_is_room(workspace, monkeypatch):
    monkeypatch.setattr(weighing, "MOST_WEIGHT", 8_000_000)
    large = [run | {"outputs": {"answer": "Yes.", "page": "word " * 20_000}} for run in shop_runs(200)]
    workspace.store.add_runs(workspace.store.add_project("large"), large)
    assert 30 < api.inspect("large").root_runs <= 40
    assert max(request.body["page_size"] for request in workspace.requests if request.body) <= 80


def test_changed_rules_share_one_reading_of_the_runs_and_each_write_is_checked_afresh(workspace, cli):
    def queries_to_apply(count, comment):
        write("checks/e.py", NOT_EMPTY.replace("checked", comment))
        entries = (f"- {{file: e.py, name: e{number}, project: shop, sampling_rate: 1}}\n" for number in range(count))
        write("checks/rules.yaml", "".join(entries))
        workspace.requests.clear()
        assert cli("apply", "checks", "--yes").code == 0
        return sum(request.path == QUERY_PATH for request in workspace.requests)

    assert queries_to_apply(1, "first") == queries_to_apply(3, "second") == queries_to_apply(3, "third")
    for place, request in enumerate(workspace.requests):
        if request.method == "PATCH":
            assert {each.path for each in workspace.requests[place - 2 : place]} == {request.path, "/api/v2/runs/rules"}


def test_an_unchanged_evaluators_scores_are_not_searched_for_corrections(workspace, cli):
    write("checks/e.py", NOT_EMPTY), write("checks/rules.yaml", "- {file: e.py, project: shop, sampling_rate: 1}")
    cli("apply", "checks", "--yes")
    for run in list(workspace.store.runs.values()) * 20:
        workspace.store.add_feedback(run, key="not-empty", score=1)

    def pages_read(*options):
        workspace.requests.clear()
        cli("apply", "checks", *options)
        return sum(request.path.endswith("/feedback") for request in workspace.requests)

    assert pages_read("--check") == 3
    write("checks/e.py", NOT_EMPTY.replace("checked", "looked"))
    assert pages_read("--dry-run") > 8
