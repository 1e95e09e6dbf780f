"""What evalsmith assumes of LangSmith. With EVALSMITH_LIVE=1 it asks the account; otherwise the practice workspace."""

import os
import time
import uuid
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from langsmith import Client
from support import NOT_EMPTY, ScriptedModel

from evalsmith.evaluators.spec import CodeEvaluator, Judge
from evalsmith.practice.server import PracticeServer
from evalsmith.settings import Settings
from evalsmith.workspace import attachment, evaluators, prompts, rules
from evalsmith.workspace.api import Api, Refused
from evalsmith.workspace.definitions import define
from evalsmith.workspace.models import missing_secrets
from evalsmith.workspace.rule_filters import safe_filter
from evalsmith.workspace.runs import feedback, recent_runs
from evalsmith.workspace.targets import find_target
from evalsmith.workspace.validation import validate_judge

# Read now, because each test starts without the developer's keys.
ACCOUNT = Settings.load() if os.environ.get("EVALSMITH_LIVE") == "1" else None
PATIENCE_SECONDS = 300 if ACCOUNT else 20
QUESTION = "Is 1 < 2 & 3 > 2?"


class Scratch:
    """A project of its own. Whatever is made in it is deleted, also when a test fails."""

    def __init__(self, settings, undo):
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
        evaluator_id = evaluators.create_evaluator(self.api, definition, self.project)
        self.undo.callback(self.api.delete, f"{evaluators.PATH}/{evaluator_id}", delete_run_rules=True)
        safe = {"sampling_rate": 1, "filter": safe_filter(skips_errors=evaluator.calls_model)}
        plan = rules.RulePlan(name=evaluator.name, target=self.project, **safe | settings)
        return evaluator_id, attachment.attach(self.api, evaluator_id, plan)[0]

    def code(self, source, **settings):
        return self.attach(CodeEvaluator(name=self.name, source=source.replace("not-empty", self.name)), **settings)

    def send(self, answer="Yes."):
        run_id, now = str(uuid.uuid4()), datetime.now(UTC)
        place = {"trace_id": run_id, "dotted_order": f"{now:%Y%m%dT%H%M%S%fZ}{run_id}", "project_name": self.name}
        times = {"start_time": now, "end_time": now}
        self.client.create_run(
            "app", {"question": QUESTION}, "chain", id=run_id, outputs={"answer": answer}, **place, **times
        )
        self.client.flush()
        return run_id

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
        with ExitStack() as undo:
            yield Scratch(server.settings(Path.cwd()), undo)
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
