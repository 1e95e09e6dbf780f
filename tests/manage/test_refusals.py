"""What is refused before a write, and what is noticed after one."""

from dataclasses import replace
from pathlib import Path

import pytest
from chats import GOAL
from support import NOT_EMPTY, only, write, writes

from evalsmith.errors import BadInput, InfrastructureError
from evalsmith.evaluators.files import load
from evalsmith.evaluators.spec import CodeEvaluator, Judge
from evalsmith.manage.applying import of_folder
from evalsmith.manage.examples_plan import ExamplesPlan
from evalsmith.manage.idle_plan import IdlePlan
from evalsmith.manage.plan import NotApproved, Plan
from evalsmith.manage.queue_plan import QueuePlan
from evalsmith.manage.references import read_references
from evalsmith.manage.switch_plan import SwitchPlan
from evalsmith.practice.server import Response
from evalsmith.settings import Settings
from evalsmith.workspace.api import Api, Refused
from evalsmith.workspace.evaluators import create_evaluator
from evalsmith.workspace.routing_rules import QUEUE
from evalsmith.workspace.run_query import QUERY_PATH
from evalsmith.workspace.targets import Target, find_target

UPLOAD = ["upload", "checks/e.py", "--project", "shop", "--sampling-rate", "0.5", "--yes"]
ROUTE = ["route", "not-empty", "--project", "shop", "--queue", "Review", "--yes"]
CODE = CodeEvaluator(name="k", source="")
DATASET = Target(kind="dataset", id="1", name="sums")
WEBHOOK = {"webhooks": [{"url": "http://127.0.0.1/unused"}]}


@pytest.fixture(autouse=True)
def api(workspace):
    write("checks/e.py", NOT_EMPTY)
    write("checks/rules.yaml", "- {file: e.py, project: shop, sampling_rate: 0.25}")
    return Api(Settings.load())


@pytest.fixture
def shop(api):
    return find_target(api, "project", "shop")


@pytest.fixture
def rule(workspace, cli):
    assert cli(*UPLOAD).code == 0
    workspace.requests.clear()
    return only(workspace.store.rules)


def after_creating_a_rule(workspace, act):
    def intercept(request, serve):
        response = serve()
        if request.method == "POST" and request.path.endswith("/runs/rules"):
            act(response.body)
        return response

    workspace.intercept = intercept


def test_a_plan_needs_a_project_and_a_name(api, shop):
    for plan, arguments, cause in [
        (QueuePlan, (DATASET, CODE, "Review"), "Only a project's failures"),
        (QueuePlan, (shop, CODE, " "), "needs a name"),
        (QueuePlan, (shop, CODE, "a\nb"), "on one line"),
        (ExamplesPlan, (shop, " ", []), "needs a name"),
        (IdlePlan, (DATASET, 300), "Only a project"),
    ]:
        with pytest.raises(BadInput, match=cause):
            plan.of(api, *arguments)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("id,answer\na,x", "holds no references"),
        ("run_id,reference\nb,x", "No reference in"),
        ("run_id,reference\na,x\na,y", "two different references"),
    ],
)
def test_references_that_cannot_be_meant_are_refused(sheet, cause):
    with pytest.raises(BadInput, match=cause):
        read_references(Path(write("references.csv", sheet)), ["a"])


def test_a_run_that_changed_after_approval_is_not_saved(workspace, api, shop):
    run = next(iter(workspace.store.runs.values()))
    plan = ExamplesPlan.of(api, shop, "failures", [run["id"]])
    run["inputs"] = {"question": "Something that nobody was shown"}
    with pytest.raises(BadInput, match="changed meanwhile"):
        plan.write(api, plan.fingerprint)
    assert not writes(workspace)


def test_a_rule_with_an_automation_is_never_changed_or_deleted(workspace, cli, api, shop, rule):
    rule |= WEBHOOK
    assert "also runs an automation" in cli("delete", "not-empty", "--yes").text
    pause = SwitchPlan.of(api, shop, rule["id"], enabled=False)
    with pytest.raises(BadInput, match="also runs an automation"):
        pause.write(api, pause.fingerprint)
    assert not writes(workspace)


def test_routing_that_someone_has_built_on_or_is_ambiguous_is_left_alone(workspace, cli, rule):
    cli(*ROUTE)
    routing, queue = (
        only([each for each in workspace.store.rules.values() if each.get(QUEUE)]),
        only(workspace.store.queues),
    )
    workspace.requests.clear()
    workspace.store.queues["twin"] = queue | {"id": "twin"}
    assert "2 annotation queues are named" in cli(*ROUTE).text
    routing |= WEBHOOK
    assert "another action" in cli("route", "not-empty", "--project", "shop", "--stop", "--yes").text
    assert not writes(workspace)


def test_code_that_scores_under_another_key_gets_no_queue(workspace, cli):
    entry = "{file: e.py, name: other, verbatim: yes, project: shop, sampling_rate: 1, queue: Review}"
    write("checks/rules.yaml", f"- {entry}")
    assert "gives no score of that name" in cli("apply", "checks", "--yes").text and not writes(workspace)


def test_a_refused_key_is_not_blamed_on_a_categorys_filter(workspace, api, shop):
    workspace.intercept = lambda request, serve: Response(403, {}) if request.path == QUERY_PATH else serve()
    judge = Judge(
        name="k", rubric="Sort.", variables={"a": "output.a"}, score="category", categories=["a", "b"], failing=["a"]
    )
    with pytest.raises(Refused):
        QueuePlan.of(api, shop, judge, "Review")


def test_a_pause_that_langsmith_ignores_is_reported(workspace, api, shop, rule):
    workspace.intercept = lambda request, serve: Response(200, {}) if request.method == "PATCH" else serve()
    pause = SwitchPlan.of(api, shop, rule["id"], enabled=False)
    with pytest.raises(InfrastructureError, match="is still ON"):
        pause.write(api, pause.fingerprint)


def test_a_rule_that_was_switched_off_for_its_settings_cannot_just_be_resumed(workspace, cli, api, shop):
    after_creating_a_rule(workspace, lambda made: workspace.store.rules[made["id"]].update(sampling_rate=1))
    assert cli(*UPLOAD).code == 3
    with pytest.raises(BadInput, match="Attach it again"):
        SwitchPlan.of(api, shop, only(workspace.store.rules)["id"], enabled=True)


@pytest.mark.parametrize(
    ("lost", "said"), [("rules", "does not list it"), ("evaluators", "no longer has its evaluator")]
)
def test_what_langsmith_accepts_and_loses_is_not_called_attached(workspace, cli, lost, said):
    def lose(request, serve):
        is_read = request.method == "GET" and f"/{lost}" in request.path
        if is_read and workspace.store.rules:
            return Response(200, {"items": []}) if lost == "rules" else Response(404, {})
        return serve()

    workspace.intercept = lose
    ran = cli(*UPLOAD)
    assert ran.code == 3 and said in ran.text


def test_routing_that_langsmith_accepts_and_loses_is_reported(workspace, cli, rule):
    after_creating_a_rule(workspace, lambda made: workspace.store.rules.pop(made["id"]))
    ran = cli(*ROUTE)
    assert ran.code == 3 and "does not list it" in ran.text


def test_another_jobs_rule_is_kept(workspace, cli):
    def theirs_came_first(made):
        earlier = {"id": "theirs", "sampling_rate": 0.1, "created_at": "2001-01-01T00:00:00Z"}
        workspace.store.rules["theirs"] = workspace.store.rules[made["id"]] | earlier

    after_creating_a_rule(workspace, theirs_came_first)
    assert "Another job has just attached" in cli(*UPLOAD).text
    assert (only(workspace.store.rules)["sampling_rate"], only(workspace.store.rules)["is_enabled"]) == (0.1, True)


def test_another_jobs_evaluator_is_kept(api, shop):
    definition = only(of_folder(api.settings, Path("checks"), dry_run=False)).plan.definition
    create_evaluator(api, definition, shop)
    with pytest.raises(BadInput, match="Another job has just created"):
        create_evaluator(api, definition.model_copy(update={"code": NOT_EMPTY + "# mine"}), shop)


def test_a_rule_is_written_only_for_its_evaluators_unit(workspace, api):
    plan = only(of_folder(api.settings, Path("checks"), dry_run=False)).plan
    held = plan.write_evaluator(api, plan.evaluator_fingerprint, [])
    plan = replace(plan, rule=plan.rule.model_copy(update={"unit": "thread"}))
    with pytest.raises(NotApproved, match="another unit"):
        plan.write_rule(api, plan.fingerprint, held)


def test_a_thread_judge_cannot_read_statistics(api, shop):
    judge, _ = load(Path(write("goal.yaml", GOAL)))
    judge = judge.model_copy(update={"variables": judge.variables | {"tokens": "run.total_tokens"}})
    with pytest.raises(BadInput, match="extended statistics"):
        Plan.of(api, api.settings, judge, shop, "any")


def test_pull_names_what_it_cannot_write(workspace, cli, rule):
    assert "is a file" in cli("pull", "checks/e.py").text
    only(workspace.store.evaluators)["code_evaluator"]["code"] = ""
    assert "gives no code" in cli("pull", "pulled").text


def test_pull_leaves_out_what_apply_would_change(workspace, cli, rule):
    only(workspace.store.evaluators)["metadata"][f"evalsmith_approved_{rule['id']}"] = {"extend_retention": True}
    rule["is_enabled"] = False
    assert "applying it would change" in cli("pull", "pulled").text


def test_pull_leaves_out_a_rule_whose_project_shares_its_name(workspace, cli, rule):
    twin = workspace.store.add_project("twin")
    workspace.store.projects[twin]["name"] = "shop"
    workspace.store.rules["other"] = rule | {"id": "other", "session_id": twin}
    assert "do not single it out" in cli("pull", "pulled").text
