"""Every write against every fault."""

import errno
import os
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import httpx2
import pytest
import yaml
from chats import ANY_TEXT, FEW_TOKENS, GOAL, add_chat
from support import ANSWERS, ON_TOPIC, PROGRAM, advance, only, script, spawn, write, writes

from evalsmith.api import Conversation
from evalsmith.manage.idle_plan import IdlePlan
from evalsmith.practice.server import Response
from evalsmith.settings import Settings
from evalsmith.workspace.api import Api
from evalsmith.workspace.targets import find_target

TOO_LATE = "X-Too-Late"
FAULTS = {
    "reply lost": lambda serve: serve() and None,
    "request lost": lambda serve: None,
    "500 before": lambda serve: Response(500, {"detail": "oops"}),
    "500 after": lambda serve: serve() and Response(500, {"detail": "oops"}),
    "429": lambda serve: Response(429, {"detail": "slow down"}, {"Retry-After": "0"}),
    "time-out after": lambda serve: serve() and Response(200, {}, {TOO_LATE: "yes"}),
    "not JSON after": lambda serve: serve() and Response(502, b"<html>", {"Content-Type": "text/html"}),
}
LIFE = {
    "create": ["upload", "mine.yaml", "--project", "shop", "--sampling-rate", "0.5", "--yes"],
    "update": ["upload", "changed.yaml", "--project", "shop", "--sampling-rate", "0.1", "--replace", "--yes"],
    "delete": ["delete", "on-topic", "--yes"],
}
WRITES_IN_A_LIFE = 9  # prompt, commit, evaluator, rule; commit, evaluator, rule; rule, evaluator


@pytest.fixture(autouse=True)
def files(isolated):
    write("mine.yaml", ON_TOPIC)
    write("changed.yaml", ON_TOPIC.replace("addresses", "answers"))


def standing(store):
    commits = [len(repo["commits"]) for repo in store.repos.values()]
    return commits, len(store.evaluators), [rule["sampling_rate"] for rule in store.rules.values()]


def time_out_when_told(monkeypatch):
    """A short time limit would also catch sound requests on a busy machine."""
    receive = httpx2.HTTPTransport.handle_request

    def unless_too_late(transport, request):
        response = receive(transport, request)
        if TOO_LATE in response.headers:
            response.close()
            raise httpx2.ReadTimeout("timed out", request=request)
        return response

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", unless_too_late)


def test_a_server_that_never_answers_is_given_up_on(workspace, cli, monkeypatch):
    monkeypatch.setattr("evalsmith.workspace.api.TIMEOUT_SECONDS", 0.05)
    over = threading.Event()
    workspace.intercept = lambda *_: over.wait(60) and None
    ran = cli("list")
    over.set()
    assert ran.code == 3 and "timed out" in ran.err


def live_a_life(workspace, cli, monkeypatch, fault_of):
    time_out_when_told(monkeypatch)
    numbers = count()

    def intercept(request, serve):
        fault = fault_of(next(numbers)) if request.is_write else None
        return FAULTS[fault](serve) if fault else serve()

    workspace.intercept = intercept
    for command, expected in zip(LIFE.values(), [([1], 1, [0.5]), ([2], 1, [0.1]), ([2], 0, [])], strict=True):
        ran = cli(*command)
        assert (ran.code, standing(workspace.store)) == (0, expected), ran.err
    return next(numbers)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("victim", range(WRITES_IN_A_LIFE))
def test_each_write_happens_exactly_once(workspace, cli, monkeypatch, victim, fault):
    sent = live_a_life(workspace, cli, monkeypatch, lambda number: fault if number == victim else None)
    assert sent in (WRITES_IN_A_LIFE, WRITES_IN_A_LIFE + 1)


@pytest.mark.parametrize("seed", range(8))
def test_combinations_of_faults(workspace, cli, monkeypatch, seed):
    chance = random.Random(seed)
    live_a_life(workspace, cli, monkeypatch, lambda number: number % 3 != 2 and chance.choice([None, *FAULTS]))


def fail_each_write_once(workspace, monkeypatch, fault):
    """Gives the set of the writes that have met the fault. Clearing it arms them again."""
    time_out_when_told(monkeypatch)
    hit = set()

    def intercept(request, serve):
        if not request.is_write or (request.method, request.path) in hit:
            return serve()
        hit.add((request.method, request.path))
        return FAULTS[fault](serve)

    workspace.intercept = intercept
    return hit


@pytest.mark.parametrize("fault", FAULTS)
def test_a_thread_rule_is_made_once(workspace, cli, monkeypatch, fault):
    add_chat(workspace)
    fail_each_write_once(workspace, monkeypatch, fault)
    assert cli("upload", write("goal.yaml", GOAL), "--project", "chat", "--sampling-rate", "1", "--yes").code == 0
    assert (standing(workspace.store), only(workspace.store.rules)["group_by"]) == (([1], 1, [1]), "thread_id")


@pytest.mark.parametrize("fault", FAULTS)
def test_statistics_and_notes_are_written_through_a_fault(workspace, cli, monkeypatch, fault):
    add_chat(workspace)
    entry = {"file": "cheap.py", "project": "chat", "sampling_rate": 1}
    hit = fail_each_write_once(workspace, monkeypatch, fault)
    for code, grading, expected in ((ANY_TEXT, {}, 2), (FEW_TOKENS, {}, 2), (FEW_TOKENS, {"pass_at": 1}, 1)):
        hit.clear()
        write("set/cheap.py", code), write("set/rules.yaml", yaml.safe_dump([entry | grading]))
        assert (cli("apply", "set", "--yes").code, len(hit)) == (0, expected)
    metadata = only(workspace.store.evaluators)["metadata"]
    assert (metadata["version"], metadata["evalsmith_scores"]["pass_at"]) == (2, 1)
    assert only(workspace.store.rules)["include_extended_stats"]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("version", [(0, 17), (0, 18)])
def test_the_idle_time_is_set_through_a_fault(workspace, monkeypatch, version, fault):
    workspace.store.version, project = version, workspace.store.projects[workspace.project]
    project["extra"] = {"owner": "support"}
    hit = fail_each_write_once(workspace, monkeypatch, fault)
    api = Api(Settings.load())
    plan = IdlePlan.of(api, find_target(api, "project", "shop"), 300)
    plan.write(api, plan.fingerprint)
    assert hit and project["extra"] == {"owner": "support", "thread_idle_seconds": 300}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_conversation_rides_out_a_fault_on_every_write(workspace, cli, monkeypatch, fault):
    fail_each_write_once(workspace, monkeypatch, fault)
    answers = script(after_backtest="save", approve_examples="yes", choice=[1, "mine.yaml"], review=["next", "approve"])
    assert cli("chat", "--script", answers, "--yes").code == 0
    assert (standing(workspace.store), len(workspace.store.examples)) == (([1], 2, [0.25, 0.25]), 6)


@pytest.mark.parametrize("served", [False, True], ids=["before", "after"])
def test_killed_at_every_write_and_then_resumed(workspace, served):
    hit = set()

    def intercept(request, serve):
        if not request.is_write or request.path in hit:
            return serve()
        hit.add(request.path)
        response = serve() if served else None
        process.kill()
        process.wait()
        return response

    workspace.intercept = intercept
    command, codes = [*PROGRAM, "chat", "--script", script(choice="mine.yaml"), "--yes"], []
    while not codes or codes[-1] == -9:
        process = subprocess.Popen(command + ["--resume"] * bool(codes), stdout=subprocess.DEVNULL)
        codes.append(process.wait())
    assert (codes, standing(workspace.store)) == ([-9, -9, -9, -9, 0], ([1], 1, [0.25]))


class Killed(BaseException):
    """Ends the command with no chance to tidy up."""


def test_cut_off_between_any_two_requests(workspace, cli, monkeypatch):
    send, sent = Api.send, []

    def send_then_die(self, *arguments, **query):
        reply = send(self, *arguments, **query)
        sent.append(arguments)
        if len(sent) == last:
            raise Killed
        return reply

    monkeypatch.setattr(Api, "send", send_then_die)
    command = ["chat", "--script", script(choice="mine.yaml"), "--yes"]
    for last in count(1):
        sent.clear()
        try:
            cli(*command)
            break
        except Killed:
            assert (cli(*command, "--resume").code, standing(workspace.store)) == (0, ([1], 1, [0.25])), last
        for table in (workspace.store.repos, workspace.store.evaluators, workspace.store.rules):
            table.clear()
    assert last > 20


@pytest.mark.parametrize("status", [401, 503])
def test_a_lasting_fault_says_what_exists_and_resuming_finishes(workspace, cli, status):
    def intercept(request, serve):
        return (
            Response(status, {"detail": workspace.api_key}) if request.is_write and "rules" in request.path else serve()
        )

    workspace.intercept = intercept
    ran = cli("chat", "--script", script(), "--yes")
    assert ran.code == 3 and only(workspace.store.evaluators)["id"] in ran.err and "--resume" in ran.err
    assert workspace.api_key not in ran.text and "PATCH" not in {request.method for request in workspace.requests}
    workspace.intercept = None
    assert (cli("chat", "--script", "script.yaml", "--yes", "--resume").code, standing(workspace.store)) == (
        0,
        ([], 1, [0.25]),
    )


def test_an_unreachable_endpoint(workspace, cli):
    workspace.intercept = lambda *_: None
    ran = cli("list")
    assert ran.code == 3 and "cannot be reached" in ran.err


def test_a_full_disk_stops_before_any_write(workspace, cli, monkeypatch):
    answers, write_text = script(), Path.write_text

    def full(path, *arguments, **options):
        if "evaluators" in path.parts:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write_text(path, *arguments, **options)

    monkeypatch.setattr(Path, "write_text", full)
    ran = cli("chat", "--script", answers, "--yes")
    assert (ran.code, writes(workspace)) == (3, []) and "No space" in ran.err and "--resume" in ran.err


def test_dropping_a_half_built_evaluator_offers_to_remove_it(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "approve_remove", choice="mine.yaml", approve_attach="no")
    assert standing(workspace.store) == ([1], 1, [])
    conversation.answer("yes")
    assert standing(workspace.store) == ([], 0, [])


def test_two_processes_in_one_folder(workspace):
    scripts = [write(f"{name}.yaml", yaml.safe_dump(ANSWERS | {"prefix": name})) for name in ("one", "two")]
    with ThreadPoolExecutor() as pool:
        assert [ran.code for ran in pool.map(lambda name: spawn("chat", "--script", name), scripts)] == [0, 0]
    entries = yaml.safe_load(Path("evaluators/rules.yaml").read_text())
    assert sorted(entry["name"] for entry in entries) == ["one-has-answer", "two-has-answer"]
