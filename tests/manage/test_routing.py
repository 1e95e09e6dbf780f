"""Failures reach an annotation queue or a dataset."""

from datetime import timedelta
from pathlib import Path

import pytest
from chats import add_chat, chat_runs
from support import NOT_EMPTY, advance, only, script, shop_runs, write, writes
from test_faults import FAULTS, fail_each_write_once

from evalsmith.api import Conversation
from evalsmith.errors import BadInput
from evalsmith.evaluators.spec import CodeEvaluator, Judge
from evalsmith.manage.examples_plan import ExamplesPlan
from evalsmith.manage.plan import NotApproved
from evalsmith.manage.queue_plan import QueuePlan
from evalsmith.practice.queueing import route_scored_runs
from evalsmith.practice.server import Response
from evalsmith.settings import Settings
from evalsmith.workspace.api import Api, Refused
from evalsmith.workspace.routing_rules import QUEUE, QUEUE_RETENTION
from evalsmith.workspace.targets import find_target

CODE = CodeEvaluator(name="k", source="")
ROUTE = ["route", "not-empty", "--project", "shop", "--yes"]


def judge(**fields):
    return Judge(name="k", rubric="Good.", variables={"reply": "output.answer"}, **fields)


def connected(project="shop"):
    api = Api(Settings.load())
    return api, find_target(api, "project", project)


def carry_out(make, *arguments, project="shop", **options):
    api, target = connected(project)
    plan = make(api, target, *arguments, **options)
    plan.write(api, plan.fingerprint)
    return plan


def empty_ids(store):
    return [run["id"] for run in store.runs.values() if not run["outputs"]["answer"]]


def attach(cli):
    assert cli("upload", write("e.py", NOT_EMPTY), "--project", "shop", "--sampling-rate", 1, "--yes").code == 0


@pytest.mark.parametrize(
    ("evaluator", "given", "failing"),
    [
        (CODE, [0, 1, 0.4, None], [0]),
        (CODE.with_grading(better="lower"), [0, 1, None], [1]),
        (CODE.with_grading(pass_at=0.5), [0.49, 0.5, 1], [0.49]),
        (judge(), [0, 1], [0]),
        (judge(score="int", range=(1, 5), pass_at=2, better="lower"), [1, 2, 3, 9], [3]),
        (judge(score="category", categories=['A "b"', "c"], failing=['a "B"']), ['A "b"', "c"], ['A "b"']),
    ],
)
def test_only_failures_are_queued(workspace, evaluator, given, failing):
    carry_out(QueuePlan.of, evaluator, "review")
    store, said = workspace.store, {}
    for run, result in zip(store.runs.values(), given, strict=False):
        store.add_feedback(run, key="k", **{"value" if isinstance(result, str) else "score": result})
        store.add_feedback(run, key="other", score=0)
        said[run["id"]] = result
    route_scored_runs(store)
    assert [said[item["run_id"]] for item in store.queue_items] == failing
    assert not any(run.get("trace_tier") for run in store.runs.values())


@pytest.mark.parametrize("evaluator", [judge(score="float"), judge(score="category", categories=["a", "b"])])
def test_a_score_with_no_failures_is_refused(workspace, evaluator):
    with pytest.raises(BadInput, match="failure"):
        carry_out(QueuePlan.of, evaluator, "review")


def test_the_commands_from_attaching_to_stopping(workspace, cli):
    attach(cli)
    store, before = workspace.store, len(writes(workspace))
    assert (cli(*ROUTE[:-1]).code, cli(*ROUTE, "--dry-run").code, len(writes(workspace))) == (2, 0, before)
    assert [cli(*ROUTE, "--json").json["written"] for _ in range(2)] == [True, False]
    store.add_runs(workspace.project, shop_runs(10, age=timedelta(0)))
    saved = cli("save", "not-empty", "--project", "shop", "--yes")
    assert (saved.code, len(store.examples), len(store.queue_items)) == (0, 2, 2), saved.text
    assert only(only(store.queues)["rubric_items"])["feedback_key"] == "not-empty-review"
    assert cli(*ROUTE, "--stop").code == 0
    assert only(store.rules)["evaluator_id"] and len(store.queue_items) == 2


def test_it_follows_a_threshold_keeps_a_pause_and_leaves_other_rules_alone(workspace):
    store = workspace.store
    carry_out(QueuePlan.of, CODE.with_grading(pass_at=0.5), "review")
    ours = only(store.rules)
    theirs = ours | {"id": "theirs", "display_name": "k failures"}
    store.rules["theirs"], ours["is_enabled"] = dict(theirs), False
    carry_out(QueuePlan.following, CODE.with_grading(pass_at=0.8))
    assert "0.8" in ours["filter"] and not ours["is_enabled"]
    carry_out(QueuePlan.removal, "k")
    assert only(store.rules) == theirs


@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_key_that_cannot_decline_retention_never_starts_the_rule(workspace, cli, is_ignored):
    attach(cli)
    store = workspace.store
    store.missing_permissions, store.ignores_forbidden_settings = {"rules:configure-retention"}, is_ignored
    ran = cli(*ROUTE)
    assert ran.code == 3 and "rules:configure-retention" in ran.text
    assert not any(request.body.get("is_enabled") for request in writes(workspace) if QUEUE in request.body)
    store.missing_permissions = set()
    assert cli(*ROUTE).code == 0
    rule = only([rule for rule in store.rules.values() if rule[QUEUE]])
    assert (rule["is_enabled"], rule[QUEUE_RETENTION]) == (True, False)


def test_nothing_is_written_without_approval(workspace):
    api, target = connected()
    for plan in QueuePlan.of(api, target, CODE, "q"), ExamplesPlan.of(api, target, "d", empty_ids(workspace.store)):
        with pytest.raises(NotApproved):
            plan.write(api, "another")
    assert writes(workspace) == []


@pytest.mark.parametrize("fault", FAULTS)
def test_every_write_happens_once_through_a_fault(workspace, monkeypatch, fault):
    store, hit = workspace.store, fail_each_write_once(workspace, monkeypatch, fault)
    carry_out(QueuePlan.of, CODE, "review")
    assert only(store.rules)["is_enabled"]
    carry_out(QueuePlan.removal, "k")
    carry_out(QueuePlan.of, CodeEvaluator(name="second", source=""), "review")
    assert (len(only(store.queues)["rubric_items"]), only(store.rules)["is_enabled"]) == (2, True)
    failing = empty_ids(store)
    carry_out(ExamplesPlan.of, "bad", failing)
    carry_out(ExamplesPlan.of, "bad", failing, references={failing[0]: "Friday."})
    assert [example["outputs"] for example in store.examples.values()] == [{"answer": "Friday."}, *[None] * 5]
    assert len(hit) == 10


def test_a_file_saves_each_input_once_with_no_rule(workspace, cli):
    store = workspace.store
    store.add_runs(workspace.project, shop_runs())
    store.add_dataset("bad", [{"inputs": {"question": "Where is parcel 5?"}, "outputs": {"answer": "Theirs."}}])
    first, fifth = empty_ids(store)[:2]
    sheet = write("right.csv", f'run_id,reference\n{first},"Friday, at 9."\n{fifth},Mine.\n')
    command = ["save", write("e.py", NOT_EMPTY), "--project", "shop", "--to", "bad", "--references", sheet]
    reports = [cli(*command, "--yes", "--json").json for _ in range(2)]
    assert [(each["written"], each["plan"]["unused_references"]) for each in reports] == [
        (True, [fifth]),
        (False, [fifth]),
    ]
    answers = sorted(each["outputs"]["answer"] for each in store.examples.values() if each["outputs"])
    assert (len(store.examples), answers, store.rules) == (6, ["Friday, at 9.", "Theirs."], {})


def test_a_thread_is_saved_as_its_conversation_and_a_step_as_its_own_inputs(workspace):
    store, runs = workspace.store, chat_runs(threads=1)
    add_chat(workspace, runs)
    carry_out(ExamplesPlan.of, "threads", [runs[1]["id"]], unit="thread", project="chat")
    assert [message["role"] for message in only(store.examples)["inputs"]["messages"]] == ["user", "assistant", "user"]
    store.examples.clear()
    step = next(run for run in store.runs.values() if run["name"] == "book")
    carry_out(ExamplesPlan.of, "steps", [step["id"]], project="chat")
    assert only(store.examples)["inputs"] == step["inputs"]


def test_references_are_typed_in_the_chat(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "reference", after_backtest="save", references="each")
    for said in ("It arrives on Friday.", "", "done", "yes"):
        assert not conversation.answer(said).rejected
    outputs = [example["outputs"] for example in workspace.store.examples.values()]
    assert outputs == [{"answer": "It arrives on Friday."}, *[None] * 5]


def test_a_script_names_a_sheet_beside_it(workspace, cli):
    write("plans/right.csv", f"Run ID,Reference\n{empty_ids(workspace.store)[0]},Friday.\n")
    answers = Path(script(after_backtest="save", references="right.csv", approve_examples="yes"))
    assert cli("chat", "--script", answers.rename("plans/script.yaml"), "--yes").code == 0
    assert next(iter(workspace.store.examples.values()))["outputs"] == {"answer": "Friday."}


def test_routing_that_is_cut_off_after_any_write_is_finished_by_a_repeat(workspace):
    store = workspace.store
    for allowed in range(1, 4):
        workspace.requests.clear()
        workspace.intercept = lambda request, serve, allowed=allowed: (
            Response(401, {}) if len(writes(workspace)) > allowed else serve()
        )
        with pytest.raises(Refused):
            carry_out(QueuePlan.of, CODE, "review")
        workspace.intercept = None
        carry_out(QueuePlan.of, CODE, "review")
        assert only(store.rules)["is_enabled"] and only(store.rules)[QUEUE] == only(store.queues)["id"]
        for table in (store.rules, store.queues, store.feedback_configs):
            table.clear()
