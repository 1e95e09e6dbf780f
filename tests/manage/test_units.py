"""Rules on threads, trajectories and child runs, and what their scores mean."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from chats import ANY_TEXT, FEW_TOKENS, GOAL, STEPS, add_chat, chat_runs, verdict_of_any_type
from support import ON_TOPIC, multiply, only, write, writes

from evalsmith.errors import BadInput
from evalsmith.evaluators.files import load
from evalsmith.manage.applying import of_folder
from evalsmith.manage.idle_plan import IdlePlan
from evalsmith.manage.plan import NotApproved, Plan
from evalsmith.practice.server import Response
from evalsmith.settings import Settings
from evalsmith.views.rules import scores_line
from evalsmith.workspace.api import Api
from evalsmith.workspace.rule_filters import project_filter
from evalsmith.workspace.score_notes import ScoreNotes
from evalsmith.workspace.scores import first_scores
from evalsmith.workspace.targets import find_target

STORED = Path(__file__).parents[1] / "stored" / "2" / "units"
ON_STEP = "name: step\nrubric: The booking went through.\nvariables: {state: output.state}\n"


@pytest.fixture(autouse=True)
def chat(workspace, model):
    model.otherwise = verdict_of_any_type
    return add_chat(workspace)


@pytest.fixture
def api(workspace):
    return Api(Settings.load())


@pytest.fixture
def upload(cli):
    def run(text, *options, place=("--project", "chat", "--sampling-rate", "1")):
        file = write("mine.py" if "def " in text else "mine.yaml", text)
        return cli("upload", file, *place, "--yes", *options)

    return run


@pytest.fixture
def apply(cli):
    def run(text, **entry):
        file = Path(write("set/mine.py" if "def " in text else "set/mine.yaml", text))
        write("set/rules.yaml", yaml.safe_dump([{"file": file.name, "project": "chat", "sampling_rate": 1} | entry]))
        return cli("apply", "set", "--yes", "--json")

    return run


def plan_of(api, text):
    evaluator, _ = load(Path(write("mine.yaml", text)))
    return Plan.of(api, api.settings, evaluator, find_target(api, "project", "chat"), "any")


def audited(cli, which="findings"):
    return sorted(finding["kind"] for finding in cli("audit", "--json").json[which])


def roots(workspace, chat):
    return [run for run in workspace.store.runs.values() if run["session_id"] == chat and not run.get("parent_run_id")]


@pytest.mark.parametrize(("text", "group_by"), [(GOAL, "thread_id"), (STEPS, "trajectory_id")])
def test_a_grouped_rule_is_shown_tried_written_and_listed(workspace, chat, cli, upload, text, group_by):
    workspace.store.projects[chat]["extra"] = {"thread_idle_seconds": 900}
    ran = upload(text)
    rule, unit = only(workspace.store.rules), group_by.removesuffix("_id")
    assert (ran.code, rule["group_by"], rule["filter"]) == (0, group_by, "eq(is_root, true)")
    assert rule["extend_evaluator_trace_retention"] is False
    assert all(fact in ran.text for fact in (f"each {unit}", "900 s", "7 days", "500 threads"))
    trial = only([request.body for request in workspace.requests if request.path.endswith("/validate")])
    assert trial["group_by"] == group_by and "test_inputs" not in trial
    assert trial["test_thread_id"] in {run["extra"]["metadata"]["thread_id"] for run in roots(workspace, chat)}
    assert only(only(cli("list", "--json").json["evaluators"])["rules"])["unit"] == unit
    assert audited(cli) == []
    workspace.requests.clear()
    assert (upload(text, "--replace").code, writes(workspace)) == (0, [])
    assert (cli("delete", rule["display_name"], "--yes").code, workspace.store.rules) == (0, {})


def test_a_thread_that_langsmith_assembles_to_nothing_stops_the_write(workspace, upload):
    blank = Response(200, [{"inputs": {"conversation": ""}, "outputs": {}}])
    workspace.intercept = lambda request, serve: blank if request.path.endswith("/validate") else serve()
    ran = upload(GOAL)
    assert (ran.code, writes(workspace)) == (1, []) and "`messages`" in ran.text


def test_a_server_that_ignores_the_grouping_has_the_rule_switched_off(workspace, upload):
    def intercept(request, serve):
        if request.is_write:
            request.body.pop("group_by", None)
        return serve()

    workspace.intercept = intercept
    assert (upload(GOAL).code, only(workspace.store.rules)["is_enabled"]) == (3, False)


@pytest.mark.parametrize("server", [{"version": (0, 16)}, {"has_smithdb": False}, {"is_byoc": True}], ids=str)
def test_without_trajectories_the_route_by_a_child_is_named(workspace, upload, server):
    vars(workspace.store).update(server)
    ran = upload(STEPS)
    assert ran.code and "child run" in ran.text
    # BYOC does not say what it is, so only the rule's refusal shows it.
    assert (workspace.store.rules, len(workspace.store.evaluators)) == ({}, "is_byoc" in server)


def test_a_dataset_takes_no_thread_judge(workspace, upload):
    workspace.store.add_dataset("golden", [{"inputs": {"question": "Why?"}}])
    ran = upload(GOAL, place=("--dataset", "golden"))
    assert (ran.code, writes(workspace)) == (2, []) and "a dataset's rule scores single runs" in ran.err


@pytest.mark.parametrize(
    ("text", "entry", "named"),
    [
        (STEPS, {"trace_filter": 'eq(name, "assistant")'}, "no trace filter"),
        (GOAL, {"filter": 'eq(feedback_key, "stars")'}, "filter on feedback"),
        (GOAL, {"better": "lower"}, "its own file"),
    ],
)
def test_a_refused_setting_costs_no_call_and_no_write(workspace, model, apply, text, entry, named):
    ran = apply(text, **entry)
    assert (ran.code, writes(workspace), model.requests) == (2, [], []) and named in ran.text


def test_a_backfill_added_to_a_planned_trajectory_rule_is_refused(workspace, api):
    plan = plan_of(api, STEPS).with_rule(sampling_rate=1)
    held = plan.write_evaluator(api, plan.evaluator_fingerprint, [])
    plan.rule.backfill_from = "2026-12-30T00:00:00+00:00"
    with pytest.raises(BadInput, match="no backfill"):
        plan.write_rule(api, plan.fingerprint, held)
    assert workspace.store.rules == {}


@pytest.mark.parametrize("other", [STEPS.replace("steps", "goal"), ON_TOPIC.replace("on-topic", "goal")])
def test_a_live_rule_keeps_its_unit(workspace, upload, other):
    upload(GOAL)
    workspace.requests.clear()
    ran = upload(other, "--replace")
    assert (ran.code, writes(workspace)) == (2, []) and "cannot switch" in ran.text


def test_the_eleventh_is_refused_and_the_ten_can_still_be_edited(workspace, upload):
    upload(GOAL)
    multiply(workspace.store, 9)
    workspace.requests.clear()
    ran = upload(STEPS)
    assert (ran.code, writes(workspace)) == (2, []) and "limit of 10" in ran.text
    assert upload(GOAL.replace("came", "asked"), "--replace").code == 0


def test_a_key_that_a_run_rule_uses_is_refused(workspace, chat, api, upload):
    schema = {"title": "t", "type": "object", "properties": {"goal": {"type": "boolean"}}}
    judge = {"prompt": [["human", "{{a}}"]], "schema": schema, "model": plan_of(api, GOAL).definition.model}
    rule = {"display_name": "theirs", "session_id": chat, "sampling_rate": 1, "evaluators": [{"structured": judge}]}
    api.send("POST", "/api/v1/runs/rules", rule)
    workspace.requests.clear()
    ran = upload(GOAL)
    assert (ran.code, writes(workspace)) == (2, []) and "run rule theirs" in ran.text


def test_a_judge_on_a_child_is_tested_on_it_and_leaves_out_errors(workspace, model, cli, apply):
    ran = apply(ON_STEP, filter='eq(name, "book")')
    assert (ran.code, only(workspace.store.rules)["filter"]) == (0, 'and(eq(name, "book"), eq(status, "success"))')
    assert any("full" in request["messages"][-1]["content"] for request in model.requests)
    assert apply(ON_STEP, filter='eq(name, "book")').json["changes"] == []
    assert (audited(cli), audited(cli, "notes")) == ([], ["child_runs"])
    only(workspace.store.rules)["filter"] = 'eq(name, "book")'  # as an earlier version wrote it
    assert apply(ON_STEP, filter='eq(name, "book")').json["changes"] == []


def test_a_judge_may_be_aimed_at_errors():
    aimed = 'and(eq(name, "book"), eq(status, "error"))'
    assert project_filter(aimed, skips_errors=True) == aimed


def test_the_price_is_of_threads_or_children_and_not_of_roots(api, workspace, chat):
    more = chat_runs()
    for run in more:
        run["children"] *= 3
    workspace.store.add_runs(chat, more)
    write("set/goal.yaml", GOAL), write("set/step.yaml", ON_STEP), write("set/root.py", ANY_TEXT)
    entries = [{"file": "root.py"}, {"file": "goal.yaml"}, {"file": "step.yaml", "filter": 'eq(name, "book")'}]
    write("set/rules.yaml", yaml.safe_dump([{"project": "chat", "sampling_rate": 1} | each for each in entries]))
    root, thread, child = (each.economics.runs_per_day for each in of_folder(api.settings, Path("set"), dry_run=True))
    assert (thread, child) == (pytest.approx(root / 3, rel=0.01), pytest.approx(root * 2, rel=0.05))


def test_statistics_are_asked_for_before_the_edit_that_reads_them(workspace, upload):
    upload(ANY_TEXT)
    assert not only(workspace.store.rules).get("include_extended_stats")
    workspace.requests.clear()
    assert upload(FEW_TOKENS, "--replace").code == 0
    first, second = writes(workspace)
    assert first.body["include_extended_stats"] and "total_tokens" in second.body["code_evaluator"]["code"]


def test_the_edit_stays_out_if_the_rule_does_not_take_statistics(workspace, upload):
    upload(ANY_TEXT)
    workspace.intercept = lambda request, serve: Response(200, {}) if "rules/" in request.path else serve()
    ran = upload(FEW_TOKENS, "--replace")
    assert ran.code == 3 and "total_tokens" not in only(workspace.store.evaluators)["code_evaluator"]["code"]


def test_audit_finds_statistics_that_the_rule_does_not_ask_for(workspace, cli, upload):
    assert (upload(FEW_TOKENS).code, audited(cli)) == (0, [])
    only(workspace.store.rules)["include_extended_stats"] = False
    assert audited(cli) == ["no_statistics"]
    assert (upload(FEW_TOKENS, "--replace").code, audited(cli)) == (0, [])


@pytest.mark.parametrize("fault", ["no messages", "no thread id", "not grouped"])
def test_audit_finds_a_thread_judge_that_grades_blanks(workspace, chat, cli, upload, fault):
    upload(GOAL)
    if fault == "not grouped":
        only(workspace.store.rules)["group_by"] = None
    else:
        for run in roots(workspace, chat):
            run.update({"outputs": {"answer": "Done."}} if fault == "no messages" else {"extra": {}})
    assert audited(cli) == ["grades_blanks"]


def test_audit_finds_a_thread_rule_that_scores_nothing(workspace, cli, upload):
    upload(GOAL)
    only(workspace.store.rules)["created_at"] = "2020-01-01T00:00:00"
    workspace.intercept = lambda request, serve: Response(200, []) if request.path.endswith("/feedback") else serve()
    assert "no_scores" in audited(cli)


def test_the_stored_sample_applies_and_the_workspace_alone_says_what_its_scores_mean(workspace, cli):
    shutil.copytree(STORED, "evaluators")
    ran = cli("apply", "evaluators", "--yes")
    assert ran.code == 0, ran.text
    assert cli("apply", "evaluators", "--yes", "--json").json["changes"] == []
    shutil.rmtree("evaluators")
    report = cli("audit", "--json").json
    assert report["findings"] == []
    assert {rule["name"]: (rule["unit"], ScoreNotes(**rule["meaning"])) for rule in report["rules"]} == {
        "chat-topic": ("thread", ScoreNotes(failing=["other"])),
        "rudeness": ("trajectory", ScoreNotes(better="lower", range=(1, 5), pass_at=2)),
        "tokens": ("run", ScoreNotes(better="lower", pass_at=900)),
        "booking": ("run", ScoreNotes(failing=["refused"])),
    }


def test_a_change_of_direction_alone_is_written_and_then_kept(workspace, cli, apply):
    code = (STORED / "tokens.py").read_text()
    apply(code)
    workspace.requests.clear()
    assert apply(code, better="lower").code == 0
    assert list(only(writes(workspace)).body) == ["metadata"]
    assert apply(code + "# again\n").code == 0
    assert only(cli("audit", "--json").json["rules"])["meaning"]["better"] == "lower"


def test_a_direction_in_a_comment_goes_with_the_comment(cli, upload):
    code = (STORED / "tokens.py").read_text()
    for text, better in (("# better: lower\n" + code, "lower"), (code, "higher")):
        assert upload(text, "--replace").code == 0
        assert only(cli("audit", "--json").json["rules"])["meaning"]["better"] == better


def test_an_approval_is_of_the_direction_too(api):
    plan = plan_of(api, GOAL)
    other = replace(plan, evaluator=plan.evaluator.model_copy(update={"better": "lower"}))
    with pytest.raises(NotApproved):
        other.write_evaluator(api, plan.evaluator_fingerprint, [])


def test_zeros_are_no_failures_where_a_feedback_config_says_that_lower_is_better(workspace, api, cli, upload):
    upload(GOAL)
    only(workspace.store.evaluators)["metadata"] = None  # as if another tool had made it
    for number, run in enumerate(list(workspace.store.runs.values())[-30:]):
        workspace.store.add_feedback(run, key="goal", score=number == 0)
    assert audited(cli, "notes") == ["fails_nearly_all"]
    config = {"feedback_key": "goal", "feedback_config": {"type": "continuous"}, "is_lower_score_better": True}
    api.send("POST", "/api/v1/feedback-configs", config)
    assert audited(cli, "notes") == []


@pytest.mark.parametrize("declared", ["range: [1, 5]\n", ""])
def test_categories_are_counted_and_a_score_outside_the_range_is_named(workspace, chat, api, cli, upload, declared):
    text = GOAL + "score: int\n" + declared
    upload(text)
    plan, runs = plan_of(api, text).with_rule(), roots(workspace, chat)
    replies = [{"score": 4}, {"score": 98989}, {"value": "billing"}, {"value": "billing", "comment": "A TypeError"}]
    for run, reply in zip(runs, replies, strict=False):
        workspace.store.add_feedback(run, key="goal", **reply)
    scores = first_scores(api, only(workspace.store.rules)["id"], plan.rule, since="2020-01-01", notes=plan.notes)
    assert (scores.values, scores.categories, scores.errors) == ([4], {"billing": 2}, [])
    assert f"98989 on the run {runs[1]['id']}" in scores_line(scores)
    report = cli("audit", "--json").json
    assert [finding["kind"] for finding in report["findings"]] == ["out_of_range"]
    rule = only(report["rules"])
    assert (rule["categories"], list(rule["trend"]["goal"].values())) == ({"billing": 2}, [4])


@pytest.mark.parametrize("version", [(0, 17), (0, 18)])
def test_the_idle_time_needs_its_own_approval_and_keeps_other_metadata(workspace, chat, api, version):
    workspace.store.version, project = version, workspace.store.projects[chat]
    project["extra"] = {"owner": "support"}
    target = find_target(api, "project", "chat")
    plan, dry = IdlePlan.of(api, target, 120), IdlePlan.of(api, target, 120, dry_run=True)
    for approved in (None, IdlePlan.of(api, target, 121).fingerprint, dry.fingerprint):
        with pytest.raises(NotApproved):
            plan.write(api, approved)
    dry.write(api, dry.fingerprint)
    assert writes(workspace) == []
    plan.write(api, plan.fingerprint)
    assert project["extra"] == {"owner": "support", "thread_idle_seconds": 120}
    with pytest.raises(BadInput, match="minimum is 120"):
        IdlePlan.of(api, target, 119)


def test_an_idle_time_changed_since_the_approval_is_kept(workspace, chat, api):
    plan = IdlePlan.of(api, find_target(api, "project", "chat"), 120)
    workspace.store.projects[chat]["extra"] = {"thread_idle_seconds": 3600}
    with pytest.raises(BadInput, match="3600 s meanwhile"):
        plan.write(api, plan.fingerprint)
    assert writes(workspace) == []


def test_a_score_from_before_the_range_was_set_is_no_fault(workspace, chat, cli, upload):
    workspace.store.add_feedback(roots(workspace, chat)[0], key="goal", score=9)
    upload(GOAL + "score: int\nrange: [1, 5]\n")
    assert audited(cli) == []


def test_another_tools_thread_judge_is_tested_and_priced(workspace, chat, api, cli):
    judge = {
        "prompt": [["human", "What is this about? {{chat}}"]],
        "template_format": "mustache",
        "variable_mapping": {"chat": "human_ai_pairs"},
        "schema": {"title": "t", "type": "object", "properties": {"intent": {"type": "string", "enum": ["a", "b"]}}},
        "model": plan_of(api, GOAL).definition.model,
    }
    rule = {"display_name": "theirs", "session_id": chat, "sampling_rate": 1, "group_by": "thread_id"}
    rule |= {"extend_evaluator_trace_retention": False, "evaluators": [{"structured": judge}]}
    api.send("POST", "/api/v1/runs/rules", rule)
    report = cli("audit", "--json").json
    assert (report["findings"], report["notes"]) == ([], []) and only(report["rules"])["monthly_usd"] > 0
    roots(workspace, chat)[0]["outputs"] = {}
    assert (audited(cli), len(audited(cli, "notes"))) == ([], 1)
    for run in roots(workspace, chat):
        run["inputs"] = {"question": "Why?"}
    assert audited(cli) == ["grades_blanks"]
