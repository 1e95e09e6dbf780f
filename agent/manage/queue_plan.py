"""Sending an evaluator's failures to an annotation queue, by a second rule that has no evaluator."""

from typing import Self

from ..common.records import Data, Json, fingerprint
from ..errors import BadInput
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, UnitName
from ..workspace import queues, routing_rules
from ..workspace.api import NO_SUCH_ROUTE, Api, Refused
from ..workspace.failure_filter import CATEGORY_FIELD, failure_filter
from ..workspace.routing_rules import QUEUE
from ..workspace.rule_filters import keeps_to_roots
from ..workspace.rules import delete_rule, is_on
from ..workspace.runs import recent_runs
from ..workspace.targets import Target
from .plan import Write
from .small_plan import SmallPlan


class Routing(Data):
    """What a rule of ours does."""

    queue: str
    queue_id: str | None
    """None for a queue that does not exist."""
    filter: str | None
    enabled: bool = True
    extends_retention: bool = False


class QueuePlan(SmallPlan):
    target: Target
    name: str
    """The evaluator's."""
    unit: UnitName = "run"
    wanted: Routing | None = None
    """None stops the routing. The queue stays, with what is in it."""
    standing: Routing | None = None
    rule_ids: list[str] = []
    adds_config: bool = False
    adds_question: bool = False
    asks_under_same_key: bool = False
    """The queue already has reviewers answer under the evaluator's own key."""

    @classmethod
    def of(
        cls,
        api: Api,
        target: Target,
        evaluator: Evaluator,
        queue: str,
        *,
        rule_filter: str | None = None,
        resumes: bool = False,
        dry_run: bool = False,
    ) -> Self:
        """`rule_filter` is that of the evaluator's own rule. Routing that was paused stays so, unless it `resumes`."""
        if target.kind != "project":
            raise BadInput(f"Only a project's failures can go to an annotation queue, and not those of the {target}.")
        if not (queue := queue.strip()) or not queue.isprintable():
            raise BadInput("An annotation queue needs a name, on one line.")
        rules = _our_rules(api, target, evaluator.name)
        standing = _routing_of(api, target, rules[0]) if rules else None
        matching = failure_filter(evaluator, on_roots=evaluator.scope is not RUN or keeps_to_roots(rule_filter))
        if CATEGORY_FIELD in matching and not (standing and standing.filter == matching):
            _require_readable(api, target, evaluator.name, matching)
        found, key = _queue_named(api, queue), queues.review_key(evaluator.name)
        is_paused = bool(rules) and routing_rules.is_paused(rules[0])
        adds_question = not queues.asks_for(found, key)
        return cls(
            target=target,
            name=evaluator.name,
            unit=evaluator.scope.name,
            wanted=Routing(queue=queue, queue_id=found.get("id"), filter=matching, enabled=resumes or not is_paused),
            standing=standing,
            rule_ids=[rule["id"] for rule in rules],
            adds_config=adds_question and not queues.has_config(api, key),
            adds_question=adds_question,
            asks_under_same_key=queues.asks_for(found, evaluator.feedback_key),
            dry_run=dry_run,
        )

    @classmethod
    def following(
        cls, api: Api, target: Target, evaluator: Evaluator, *, rule_filter: str | None = None, dry_run: bool = False
    ) -> Self:
        """Keeps any routing in step with what is now a failure. Not needed where there is none."""
        rules = routing_rules.routing_rules(api, target, evaluator.name) if target.kind == "project" else []
        if rules and (queue := queues.get_queue(api, rules[0][QUEUE])):
            return cls.of(api, target, evaluator, queue["name"], rule_filter=rule_filter, dry_run=dry_run)
        return cls(target=target, name=evaluator.name, dry_run=dry_run)

    @classmethod
    def removal(cls, api: Api, target: Target, name: str, *, dry_run: bool = False) -> Self:
        rules = _our_rules(api, target, name)
        standing = _routing_of(api, target, rules[0]) if rules else None
        return cls(target=target, name=name, standing=standing, rule_ids=[r["id"] for r in rules], dry_run=dry_run)

    @property
    def review_key(self) -> str:
        return queues.review_key(self.name)

    @property
    def subject(self) -> str:
        return f"routing of the failures of {self.name}"

    @property
    def writes(self) -> list[Write]:
        rule = routing_rules.rule_name(self.name)
        if not self.wanted:
            return [Write(action="delete", object="rule", name=rule, detail=f"on {self.target}") for _ in self.rule_ids]
        queue, writes = self.wanted.queue, []
        if self.adds_config:
            writes.append(Write(action="create", object="feedback config", name=self.review_key, detail="pass or fail"))
        if self.adds_question:
            action = "update" if self.wanted.queue_id else "create"
            writes.append(Write(action=action, object="queue", name=queue, detail=f"asks for {self.review_key}"))
        if self.wanted != self.standing or len(self.rule_ids) > 1:
            detail = f"on {self.target}, to the queue {queue}, filter {self.wanted.filter}"
            writes.append(
                Write(action="update" if self.standing else "create", object="rule", name=rule, detail=detail)
            )
        return writes

    @property
    def fingerprint(self) -> str:
        wanted = self.wanted and (self.wanted.queue, self.wanted.filter, self.wanted.enabled)
        return fingerprint("routing", self.target.id, self.name, wanted, self.dry_run)

    def _carry_out(self, api: Api) -> None:
        if not self.is_needed:
            return
        # An approval can wait for days, so whose rules they are is checked again.
        rules = _our_rules(api, self.target, self.name)
        if not self.wanted:
            for rule in rules:
                delete_rule(api, rule["id"])
            return
        if self.adds_config:
            queues.ensure_config(api, self.review_key)
        queue = queues.ensure_queue(api, self.wanted.queue, self.name)
        queues.ensure_question(api, queue, self.name)
        was_paused_meanwhile = self.standing and self.standing.enabled and any(map(routing_rules.is_paused, rules))
        enabled = self.wanted.enabled and not was_paused_meanwhile
        routing_rules.route(api, self.target, self.name, queue["id"], self.wanted.filter or "", enabled=enabled)


def _our_rules(api: Api, target: Target, name: str) -> list[Json]:
    rules = routing_rules.routing_rules(api, target, name)
    if rule := next(filter(routing_rules.has_other_actions, rules), None):
        raise BadInput(
            f"Someone has given the rule {rule['display_name']} ({rule['id']}) another action, which evalsmith never "
            "touches. Change it in LangSmith, or rename it there to make it theirs."
        )
    return rules


def _routing_of(api: Api, target: Target, rule: Json) -> Routing:
    queue = queues.get_queue(api, rule[QUEUE]) or {}
    return Routing(
        queue=queue.get("name") or rule[QUEUE],
        queue_id=queue.get("id"),
        filter=rule.get("filter"),
        enabled=is_on(rule),
        extends_retention=routing_rules.adds_retention(rule, target),
    )


def _queue_named(api: Api, name: str) -> Json:
    """Empty if there is none."""
    found = queues.queues_named(api, name)
    if len(found) > 1:
        raise BadInput(f"{len(found)} annotation queues are named {name!r}. Rename one in LangSmith, or name another.")
    return (queues.get_queue(api, found[0]["id"]) or {}) if found else {}


def _require_readable(api: Api, target: Target, name: str, matching: str) -> None:
    """LangSmith documents no filter on a category, and would only switch off a rule whose filter it cannot read."""
    try:
        recent_runs(api, target, 1, matching=matching)
    except Refused as refusal:
        if refusal.status not in NO_SUCH_ROUTE:
            raise
        raise BadInput(
            f"{name} fails by category, and this LangSmith cannot filter on one ({CATEGORY_FIELD}), so its failures "
            "cannot be routed. Have it give true or false, or save its failures to a dataset."
        ) from None
