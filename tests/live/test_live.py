"""What evalsmith assumes of LangSmith. With EVALSMITH_LIVE=1 it asks the account; otherwise the practice workspace."""

import os
import time
import uuid
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

import pytest
from chats import verdict_of_any_type
from langsmith import Client
from support import NOT_EMPTY, ScriptedModel

from evalsmith.evaluators.paths import resolve
from evalsmith.evaluators.spec import CodeEvaluator, Judge
from evalsmith.evaluators.units import THREAD, TRAJECTORY
from evalsmith.manage.queue_plan import QueuePlan
from evalsmith.practice.server import PracticeServer
from evalsmith.settings import Settings
from evalsmith.traces.thread import threads_of
from evalsmith.workspace import attachment, evaluators, prompts, queues, rules
from evalsmith.workspace.api import Api, Refused
from evalsmith.workspace.corrections import FeedbackSearch
from evalsmith.workspace.definitions import define
from evalsmith.workspace.features import supports
from evalsmith.workspace.idle_time import FEWEST_SECONDS, idle_seconds, set_idle_seconds
from evalsmith.workspace.models import missing_secrets
from evalsmith.workspace.rule_filters import project_filter, safe_filter
from evalsmith.workspace.runs import feedback, recent_runs
from evalsmith.workspace.score_notes import ScoreNotes, configured_notes, notes_on
from evalsmith.workspace.scores import first_scores
from evalsmith.workspace.targets import find_target, row_by_id
from evalsmith.workspace.validation import validate_judge

# Read now, because each test starts without the developer's keys.
ACCOUNT = Settings.load() if os.environ.get("EVALSMITH_LIVE") == "1" else None
PATIENCE_SECONDS = 300 if ACCOUNT else 20
QUESTION = "Is 1 < 2 & 3 > 2?"


class Scratch:
    """A project of its own. Whatever is made in it is deleted, also when a test fails."""

    def __init__(self, settings, undo, wait=lambda span: time.sleep(span.total_seconds())):
        self.wait = wait
        self.api, self.undo, self.name = Api(settings), undo, f"evalsmith-scratch-{uuid.uuid4().hex[:8]}"
        account = {"api_key": settings.api_key, "workspace_id": settings.workspace_id}
        self.client = undo.enter_context(closing(Client(settings.endpoint, **account)))
        undo.callback(self.client.delete_project, project_id=str(self.client.create_project(self.name).id))
        self.project = find_target(self.api, "project", self.name)

    def attach(self, evaluator, **settings):
        definition = define(self.api, self.api.settings, evaluator)
        if missing := missing_secrets(self.api, definition.model):
            pytest.skip(f"the workspace lacks {missing}")
        if definition.has_prompt:
            self.undo.callback(prompts.delete_prompt, self.api, evaluator.name)
        evaluator_id = evaluators.create_evaluator(self.api, definition, self.project, notes=ScoreNotes.of(evaluator))
        self.undo.callback(self.api.delete, f"{evaluators.PATH}/{evaluator_id}", delete_run_rules=True)
        safe = {
            "sampling_rate": 1,
            "filter": project_filter(None, skips_errors=evaluator.calls_model, unit=evaluator.scope),
            "unit": evaluator.scope.name,
            "extended_stats": evaluator.needs_statistics,
        }
        plan = rules.RulePlan(name=evaluator.name, target=self.project, **safe | settings)
        return evaluator_id, attachment.attach(self.api, evaluator_id, plan)[0]

    def code(self, source, **settings):
        return self.attach(CodeEvaluator(name=self.name, source=source.replace("not-empty", self.name)), **settings)

    def send(self, answer="Yes."):
        return self.trace({"question": QUESTION}, {"answer": answer})[0]

    def turn(self, thread, said, reply, **options):
        """`said` is what the turn takes in: the user and the assistant by turns."""
        roles = cycle(["user", "assistant"])
        inputs = {"messages": [{"role": next(roles), "content": text} for text in said]}
        outputs = {"messages": [{"role": "assistant", "content": reply}]}
        return self.trace(inputs, outputs, extra={"metadata": {"thread_id": thread}}, **options)[0]

    def trace(self, inputs, outputs, child=None, **fields):
        """The ids of the root and of its child, a model call that gave `child`."""
        root_id, child_id, now = str(uuid.uuid4()), str(uuid.uuid4()), datetime.now(UTC)
        stamp = f"{now:%Y%m%dT%H%M%S%fZ}"
        fields |= {"trace_id": root_id, "project_name": self.name, "start_time": now, "end_time": now}
        self.client.create_run(
            "app", inputs, "chain", id=root_id, outputs=outputs, dotted_order=stamp + root_id, **fields
        )
        if child:
            place = {"id": child_id, "parent_run_id": root_id, "dotted_order": f"{stamp}{root_id}.{stamp}{child_id}"}
            self.client.create_run("model", inputs, "llm", outputs=child, **place, **fields)
        self.client.flush()
        return root_id, child_id

    def fall_quiet(self):
        self.wait(timedelta(seconds=idle_seconds(self.api, self.project) + 5))

    def judge(self, **fields):
        return Judge(name=self.name, rubric="The user is told when the parcel comes.", **fields)

    def feedback_on(self, run_id):
        return eventually(lambda: feedback(self.api, 10, run=run_id))


def eventually(look):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, "LangSmith showed nothing in time"
        time.sleep(PATIENCE_SECONDS / 60)
    return found


@pytest.fixture
def scratch():
    if ACCOUNT:
        with ExitStack() as undo:
            yield Scratch(replace(ACCOUNT, folder=Path.cwd()), undo)
        return
    with ScriptedModel() as model, PracticeServer(Settings(model_key=model.api_key, model_url=model.url)) as server:
        model.otherwise = verdict_of_any_type
        with ExitStack() as undo:
            yield Scratch(server.settings(Path.cwd()), undo, server.store.let_time_pass)
        store = server.store
        assert not (store.projects or store.evaluators or store.rules or store.repos)


def test_key_score_and_comment_become_one_feedback_and_false_is_kept(scratch):
    scratch.code(NOT_EMPTY)
    for run_id, score in {scratch.send(): 1, scratch.send(""): 0}.items():
        rows = [(row["key"], row["score"], row["comment"]) for row in scratch.feedback_on(run_id)]
        assert rows == [(scratch.name, score, "checked")]


def test_a_score_of_none_is_neither_an_error_nor_a_number(scratch):
    _, rule_id = scratch.code(NOT_EMPTY.replace("bool(answer.strip())", "None"))
    run_id = scratch.send()
    [log] = eventually(lambda: rules.rule_logs(scratch.api, rule_id))
    assert rules.logged_error(log) is None
    assert [row for row in feedback(scratch.api, 10, run=run_id) if row.get("score") is not None] == []


def test_code_is_passed_the_keys_that_we_rely_on(scratch):
    scratch.code("import sys\n" + NOT_EMPTY.replace('"checked"', 'f"{sorted(run)} on Python {sys.version}"'))
    [row] = scratch.feedback_on(scratch.send())
    print("Code is passed", row["comment"])
    assert "'inputs'" in row["comment"] and "'outputs'" in row["comment"]


def test_a_judge_scores_under_its_name_with_singular_roots(scratch):
    variables = {"question": "input.question", "reply": "output.answer"}
    judge = Judge(name=scratch.name, rubric="The reply answers the question.", variables=variables)
    scratch.attach(judge)
    [row] = scratch.feedback_on(scratch.send())
    assert row["key"] == scratch.name and row["score"] in (0, 1) and row["comment"]
    runs = recent_runs(scratch.api, scratch.project, 5, matching=safe_filter(skips_errors=True))
    definition = define(scratch.api, scratch.api.settings, judge)
    assert runs and validate_judge(scratch.api, definition.prompt, definition.model, scratch.project, runs) == []


def test_an_update_keeps_the_other_settings_and_our_mark(scratch):
    evaluator_id, _ = scratch.code(NOT_EMPTY)
    rules.update_rule(scratch.api, *rules.rules_of(scratch.api, evaluator_id), {"sampling_rate": 0.5})
    [rule] = rules.rules_of(scratch.api, evaluator_id)
    assert (rule["sampling_rate"], rule["filter"]) == (0.5, "eq(is_root, true)")
    assert rule["extend_evaluator_trace_retention"] is False
    assert evaluators.our_mark(evaluators.get_evaluator(scratch.api, evaluator_id))


def test_a_backfill_scores_earlier_runs(scratch):
    since, run_id = datetime.now(UTC).isoformat(), scratch.send()
    eventually(lambda: recent_runs(scratch.api, scratch.project, 1))
    scratch.code(NOT_EMPTY, backfill_from=since)
    assert scratch.feedback_on(run_id)[0]["score"] == 1


def test_a_second_evaluator_of_one_name_is_allowed_or_refused_as_a_conflict(scratch):
    first, _ = scratch.code(NOT_EMPTY)
    namesake = define(scratch.api, scratch.api.settings, CodeEvaluator(name=scratch.name, source=NOT_EMPTY))
    try:  # sent as it is, since create_evaluator would find the first
        reply = scratch.api.send("POST", evaluators.PATH, {"name": scratch.name, **namesake.wire_fields(scratch.api)})
    except Refused as error:
        print("Duplicate names are refused:", error)
        assert error.status == 409
    else:
        print("Duplicate names are allowed.")
        second = (reply.get("evaluator") or reply)["id"]
        scratch.undo.callback(scratch.api.delete, f"{evaluators.PATH}/{second}")
        assert first != second


def test_the_idle_time_is_a_key_of_extra_and_its_neighbours_stay(scratch):
    scratch.client.update_project(scratch.project.id, metadata={"owner": "support"})
    set_idle_seconds(scratch.api, scratch.project, FEWEST_SECONDS)
    extra = row_by_id(scratch.api, "project", scratch.project.id)["extra"]
    assert (extra["thread_idle_seconds"], extra["metadata"]["owner"]) == (FEWEST_SECONDS, "support")


@pytest.mark.parametrize("history", [[], ["Where is it?", "In Leeds."]], ids=["new messages", "whole history"])
def test_a_thread_is_assembled_with_each_message_once(scratch, history):
    scratch.turn("t", ["Where is it?"], "In Leeds.")
    scratch.turn("t", [*history, "And when?"], "On Friday.")
    eventually(lambda: len(recent_runs(scratch.api, scratch.project, 5)) == 2)
    judge = scratch.judge(unit="thread", variables={source: source for source in THREAD.sources})
    definition = define(scratch.api, scratch.api.settings, judge)
    if missing := missing_secrets(scratch.api, definition.model):
        pytest.skip(f"the workspace lacks {missing}")
    replies, query = [], scratch.api.query
    scratch.api.query = lambda path, body: replies.append(query(path, body)) or replies[-1]
    assert validate_judge(scratch.api, definition.prompt, definition.model, scratch.project, [], THREAD) == []
    theirs = replies[-1][0]["inputs"]
    [ours] = threads_of(recent_runs(scratch.api, scratch.project, 5))
    for source in THREAD.sources:
        print(f"{source} in LangSmith:", theirs[source], "and here:", resolve(source, ours), sep="\n")
        for text in ("Where is it?", "In Leeds.", "And when?", "On Friday."):
            assert str(theirs[source]).count(text) == resolve(source, ours).count(text)


def test_a_thread_is_scored_once_on_its_latest_root_and_found_by_its_key(scratch):
    set_idle_seconds(scratch.api, scratch.project, FEWEST_SECONDS)
    since = datetime.now(UTC).isoformat()
    _, rule_id = scratch.attach(scratch.judge(unit="thread", variables={"conversation": "all_messages"}))
    scratch.turn("t", ["Where is it?"], "In Leeds.")
    latest = scratch.turn("t", ["And when?"], "On Friday.")
    scratch.fall_quiet()
    assert [row["key"] for row in scratch.feedback_on(latest)] == [scratch.name]
    plan = rules.RulePlan(name=scratch.name, target=scratch.project, sampling_rate=1, unit="thread")
    assert first_scores(scratch.api, rule_id, plan, since=since).count == 1
    # A price takes a resumed thread to be scored again, which is the dearer reading.
    resumed = scratch.turn("t", ["Morning or evening?"], "Morning.")
    scratch.fall_quiet()
    scratch.wait(timedelta(minutes=3))
    print("Scores after the thread was resumed:", len(feedback(scratch.api, 10, run=resumed)))


def test_a_trajectory_rule_with_a_filter_on_roots_scores(scratch):
    if supports(scratch.api, TRAJECTORY) is False:
        pytest.skip("this server has no trajectory rules")
    set_idle_seconds(scratch.api, scratch.project, FEWEST_SECONDS)
    scratch.attach(scratch.judge(unit="trajectory", variables={"trajectory": "trajectory"}))
    child = {"choices": [{"message": {"role": "assistant", "content": "On Friday."}}]}
    root = scratch.turn("t", ["When does it come?"], "On Friday.", child=child)
    scratch.fall_quiet()
    assert [row["key"] for row in scratch.feedback_on(root)] == [scratch.name]


def test_a_rule_on_a_child_scores_only_that_child(scratch):
    scratch.code(NOT_EMPTY, filter=project_filter('eq(name, "model")', skips_errors=True))
    root, child = scratch.trace({"question": QUESTION}, {"answer": ""}, child={"answer": "Yes."})
    assert ([row["score"] for row in scratch.feedback_on(child)], feedback(scratch.api, 10, run=root)) == ([1], [])


def test_a_judges_category_is_a_value_with_no_score_and_our_notes_are_kept(scratch):
    judge = scratch.judge(
        score="category", categories=["told", "untold"], failing=["untold"], variables={"reply": "output.answer"}
    )
    evaluator_id, _ = scratch.attach(judge)
    [row] = scratch.feedback_on(scratch.send())
    assert row.get("score") is None and row["value"] in judge.categories
    assert notes_on(evaluators.get_evaluator(scratch.api, evaluator_id)) == ScoreNotes(failing=["untold"])
    print("The feedback config that saving it made:", configured_notes(scratch.api, scratch.name))


def test_codes_category_is_a_value_with_no_score(scratch):
    scratch.code(NOT_EMPTY.replace('"score": bool(answer.strip())', '"value": "short"'))
    [row] = scratch.feedback_on(scratch.send())
    assert (row["key"], row.get("score"), row["value"]) == (scratch.name, None, "short")


def test_extended_statistics_count_the_tokens_of_children(scratch):
    scratch.code(NOT_EMPTY.replace("bool(answer.strip())", 'run.get("total_tokens")'))
    usage = {"usage_metadata": {"input_tokens": 30, "output_tokens": 12, "total_tokens": 42}}
    root, _ = scratch.trace({"question": QUESTION}, {"answer": "Yes."}, child=usage)
    assert [row["score"] for row in scratch.feedback_on(root)] == [42]


BY_CATEGORY = """def perform_eval(run, example=None):
    return {"key": "not-empty", "value": "fine" if run["outputs"]["answer"] else "empty"}
"""


def routed(scratch, evaluator, rule_filter):
    """Gives a function that lists the queued runs."""
    api, project = scratch.api, scratch.project
    plan = QueuePlan.of(api, project, evaluator, scratch.name, rule_filter=rule_filter)

    def tidy():
        removal = QueuePlan.removal(api, project, evaluator.name)
        removal.write(api, removal.fingerprint)
        for queue in queues.queues_named(api, scratch.name):
            api.delete(f"{queues.PATH}/{queue['id']}")
        api.delete(queues.CONFIGS_PATH, feedback_key=plan.review_key)

    scratch.undo.callback(tidy)
    plan.write(api, plan.fingerprint)
    assert not QueuePlan.following(api, project, evaluator, rule_filter=rule_filter).is_needed
    path = f"/api/v1/platform/annotation-queues/{queues.queues_named(api, scratch.name)[0]['id']}/items"
    return lambda: [item["run_id"] for item in api.get(path, status="needs_my_review")["items"]]


@pytest.mark.parametrize(
    ("source", "failing"), [(NOT_EMPTY, None), (BY_CATEGORY, ["empty"])], ids=["score", "category"]
)
def test_a_later_score_sends_its_run_to_the_queue(scratch, source, failing):
    evaluator = CodeEvaluator(name=scratch.name, source=source, failing=failing)
    queued = routed(scratch, evaluator, safe_filter(skips_errors=False))
    scratch.code(source)
    scratch.feedback_on(scratch.send())
    bad = scratch.send("")
    assert eventually(queued) == [bad]


def test_a_score_on_a_child_step_sends_that_step_to_the_queue(scratch):
    step = 'eq(name, "model")'
    queued = routed(scratch, CodeEvaluator(name=scratch.name, source=NOT_EMPTY), step)
    scratch.code(NOT_EMPTY, filter=step)
    _, child = scratch.trace({"question": "When?"}, {"answer": "Friday."}, child={"answer": ""})
    assert eventually(queued) == [child]


def test_a_score_on_a_thread_sends_its_latest_turn_to_the_queue(scratch):
    fields = {"unit": "thread", "variables": {"conversation": "all_messages"}}
    judge = Judge(name=scratch.name, rubric="The assistant says that it comes on Friday.", better="lower", **fields)
    queued = routed(scratch, judge, None)
    scratch.attach(judge)
    scratch.turn("one", ["Hello."], "Hello.")
    latest = scratch.turn("one", ["When does it come?"], "It comes on Friday.")
    scratch.fall_quiet()
    assert eventually(queued) == [latest]


def test_a_correction_is_listed_beside_the_score(scratch):
    scratch.code(NOT_EMPTY)
    [row] = scratch.feedback_on(scratch.send(""))
    scratch.client.update_feedback(row["id"], correction={"score": 1})

    def corrected():
        rows = FeedbackSearch(scratch.api, scratch.project, scratch.name, scratch.name).everywhere(lambda: None).rows
        return [each for each in rows if each.get("correction")]

    [now] = eventually(corrected)
    assert (now["score"], now["correction"]["score"]) == (0, 1) and now["modified_at"] > row["modified_at"]


def test_a_queue_is_not_made_twice_under_one_id(scratch):
    routed(scratch, CodeEvaluator(name=scratch.name, source=NOT_EMPTY), None)
    [queue] = queues.queues_named(scratch.api, scratch.name)
    with pytest.raises(Refused) as refusal:
        scratch.api.send("POST", queues.PATH, {"id": queue["id"], "name": scratch.name})
    assert refusal.value.status == 409
