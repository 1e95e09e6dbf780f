"""Brings a stored conversation's state up to the present format."""

from copy import deepcopy

from pydantic import TypeAdapter

from ..backtest.results import Report
from ..backtest.verdict import decide
from ..common.records import Json, fingerprint
from ..evaluators.spec import Evaluator
from ..manage.plan import Plan
from ..workspace.definitions import Definition
from ..workspace.rules import RulePlan
from ..workspace.targets import Target

FORMAT = 2


def upgraded(state: Json) -> Json:
    """Format 1 did not state its version, but its `work` always has the key `evaluator_id`."""
    if "evaluator_id" not in (state.get("work") or {}):
        return state
    old, work = state["work"], deepcopy(state["work"])
    live_rule = old.get("live_rule", {})
    work["rule"], work["was_live"] = old["plan"], bool(live_rule)
    work["chose_retention"] = bool(old["plan"] and old["plan"]["extend_retention"])
    if old["evaluator_id"]:
        rule = RulePlan.model_validate(old["plan"]).settings if old["rule_id"] else live_rule
        work["held"] = {"id": old["evaluator_id"], "fingerprint": old["hosted_fingerprint"], "rule": rule}
    if draft := work["draft"]:
        draft["definition"]["kind"] = draft["evaluator"]["kind"]
        plan = _plan_of(state, work)
        work |= _approvals_that_hold(state, plan)
        if work["built"] == draft["evaluator"] or plan.definition.fingerprint == old["hosted_fingerprint"]:
            work["hosted_draft"] = draft
    if work["report"]:
        # Format 1 planted defects that it guessed from a name, which are no evidence.
        report = Report.model_validate(work["report"] | {"planted": [], "problems": old["faults"]})
        decide(report)
        work["report"] = report.model_dump(mode="json")
        decided = {"verdict": report.verdict, "reason": report.reason}
        built = [each | decided if each["name"] == report.name else each for each in state.get("evaluators", [])]
        state = state | {"evaluators": built}
    return state | {"work": work}


def _plan_of(state: Json, work: Json) -> Plan:
    return Plan(
        TypeAdapter(Evaluator).validate_python(work["draft"]["evaluator"]),
        TypeAdapter(Definition).validate_python(work["draft"]["definition"]),
        Target.model_validate(state["target"]),
        rule=work["rule"] and RulePlan.model_validate(work["rule"]),
        dry_run=state["dry_run"],
    )


def _approvals_that_hold(state: Json, plan: Plan) -> Json:
    """An approval carries over only if it was of the configuration in hand, by format 1's own fingerprints."""
    old = state["work"]
    config = fingerprint(old["draft"], state["target"], state["dry_run"])
    return {
        "approved_config": plan.evaluator_fingerprint if old["approved_config"] == config else None,
        "approved_rule": plan.fingerprint if old["approved_rule"] == fingerprint(config, old["plan"]) else None,
    }
