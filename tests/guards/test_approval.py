"""Nothing is written but the exact configuration that a person approved."""

from dataclasses import replace

import pytest
from support import NOT_EMPTY, advance, only, script, write, writes

from evalsmith.api import Conversation, Settings
from evalsmith.evaluators.spec import CodeEvaluator
from evalsmith.manage.ownership import Holding
from evalsmith.manage.plan import NotApproved, Plan
from evalsmith.workspace.connection import connect
from evalsmith.workspace.targets import find_target

EVALUATOR = CodeEvaluator(name="not-empty", source=NOT_EMPTY)


@pytest.fixture
def api(workspace):
    workspace.store.add_project("staging")
    return connect(Settings.load())


def plan_for(api, project="shop", dry_run=False, **changes):
    plan = Plan.of(api, api.settings, EVALUATOR.model_copy(update=changes), find_target(api, "project", project), "any")
    return replace(plan, dry_run=dry_run).with_rule(sampling_rate=0.25)


@pytest.mark.parametrize(
    "other",
    [
        {"source": NOT_EMPTY + "# more\n"},
        {"name": "other"},
        {"pass_at": 0.5},
        {"project": "staging"},
        {"dry_run": True},
    ],
    ids=lambda other: only(list(other)),
)
def test_the_approval_of_one_evaluator_writes_no_other(workspace, api, other):
    approved, plan = plan_for(api, **other), plan_for(api)
    with pytest.raises(NotApproved):
        plan.write_evaluator(api, approved.evaluator_fingerprint, [])
    assert writes(workspace) == []
    held = plan.write_evaluator(api, plan.evaluator_fingerprint, [])
    with pytest.raises(NotApproved):
        plan.write_rule(api, approved.fingerprint, held)
    assert workspace.store.rules == {}


@pytest.mark.parametrize(
    "other",
    [
        {"sampling_rate": 1},
        {"filter": None},
        {"trace_filter": 'eq(name, "shop_agent")'},
        {"weekly_limit": 5},
        {"extend_retention": True},
        {"backfill_from": "2024-01-15T00:00:00+00:00"},
        {"enabled": False},
    ],
    ids=lambda other: only(list(other)),
)
def test_the_approval_of_one_rule_writes_no_other(workspace, api, other):
    plan = plan_for(api)
    held = plan.write_evaluator(api, plan.evaluator_fingerprint, [])
    workspace.requests.clear()
    with pytest.raises(NotApproved):
        plan.with_rule(**{"sampling_rate": 0.25} | other).write_rule(api, plan.fingerprint, held)
    assert writes(workspace) == []


def test_a_rule_needs_its_own_approval_and_the_approved_evaluator(workspace, api):
    plan = plan_for(api)
    with pytest.raises(NotApproved):
        plan.write_evaluator(api, None, [])
    held = plan.write_evaluator(api, plan.evaluator_fingerprint, [])
    older = [Holding(id=held.id, fingerprint=fingerprint) for fingerprint in ("0", "z")]
    attempts = [
        (None, held),
        (plan.evaluator_fingerprint, held),
        *((plan.fingerprint, each) for each in [None, *older]),
    ]
    for approved, evaluator in attempts:
        with pytest.raises(NotApproved):
            plan.write_rule(api, approved, evaluator)
    assert workspace.store.rules == {}
    assert plan.write_rule(api, plan.fingerprint, held)[0] == only(workspace.store.rules)["id"]


def test_an_approved_dry_run_writes_nothing_though_it_has_an_account(workspace, api):
    plan = plan_for(api, dry_run=True)
    held = Holding(id="any", fingerprint=plan.definition.fingerprint)
    assert plan.write_evaluator(api, plan.evaluator_fingerprint, []) is None
    assert plan.write_rule(api, plan.fingerprint, held) is None
    assert writes(workspace) == []


@pytest.mark.parametrize("key", ["approve_config", "approve_attach", "approve_remove"])
def test_only_a_persons_plain_yes_approves(workspace, key):
    conversation = Conversation.start("shop")
    answers = {"choice": write("mine.py", NOT_EMPTY), "backtest": "no", "review": "drop"}
    advance(conversation, key, **answers)
    workspace.requests.clear()
    for text, by in [("yes", "assistant"), ("", "person"), ("ok", "person"), ("yes?", "person")]:
        assert conversation.answer(text, by=by).question.key == key
    assert writes(workspace) == []
    conversation.answer("yes")
    assert writes(workspace)


def test_an_assistant_neither_sets_the_rate_nor_changes_the_rule(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "sampling_rate", backtest="no")
    assert conversation.answer("1", by="assistant").question.key == "sampling_rate"
    advance(conversation, "approve_attach")
    for change in ("rate 100%", "extend retention"):
        assert conversation.answer(change, by="assistant").rejected
    conversation.answer("rate 10%")
    conversation.answer("yes")
    rule = only(workspace.store.rules)
    assert (rule["sampling_rate"], rule["extend_evaluator_trace_retention"]) == (0.1, False)


@pytest.mark.parametrize(("answer", "left"), [("no", 1), ("yes", 0)])
def test_a_declined_rule_is_not_made_and_its_evaluator_goes_only_on_a_yes(workspace, answer, left):
    advance(Conversation.start("shop"), backtest="no", approve_attach="no", approve_remove=answer, another="no")
    assert (len(workspace.store.evaluators), workspace.store.rules) == (left, {})


def test_a_declined_revision_leaves_the_live_evaluator_as_it_was(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "review", backtest="no")
    workspace.requests.clear()
    conversation.answer("revise")
    assert conversation.answer("make it stricter").question.key == "approve_config"
    assert (conversation.answer("no").question.key, writes(workspace)) == ("review", [])


def test_a_scripts_answers_are_used_up_one_by_one(workspace):
    conversation = Conversation.start("shop", by="script")
    assert conversation.answer("A shop", by="script").script_answers == {"application": 1}
    assert conversation.answer("Empty replies").script_answers == {"application": 1}


def test_a_datasets_rule_scores_every_experiment_run(workspace, api):
    workspace.store.add_dataset("sums", [])
    rule = Plan.of(api, api.settings, EVALUATOR, find_target(api, "dataset", "sums"), "any").with_rule().rule
    assert (rule.sampling_rate, rule.filter) == (1, None)


def test_what_a_script_declines_is_not_listed_as_a_planned_write(workspace, cli):
    ran = cli("chat", "--script", script(backtest="no", approve_attach="no"), "--json")
    assert (ran.code, ran.json["planned_writes"], writes(workspace)) == (0, [], [])
