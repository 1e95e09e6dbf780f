"""The rules that score a project, with their evaluators and feedback keys."""

from dataclasses import dataclass, field
from datetime import datetime

from ..common.records import Json
from ..common.together import side_by_side, together
from ..evaluators.units import Unit
from ..manage.audited import Audited, live_definition
from ..traces.run import moment
from ..workspace.definitions import Definition
from ..workspace.evaluators import evaluators_by_id
from ..workspace.feedback import ProjectFeedback, is_from_an_evaluator, rule_named_in
from ..workspace.rules import list_rules, rule_logs, unit_of
from ..workspace.runs import EVERY_RUN

RUNS_ASKED_FOR_KEYS = 10


@dataclass
class LiveRule:
    rule: Json
    hosted: Json
    """Empty for an evaluator that exists only inside its rule."""
    definition: Definition
    keys: set[str]
    logs: list[Json]
    """The latest hundred."""
    other_rule_ids: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        return str(self.rule["id"])

    @property
    def name(self) -> str:
        return str(self.rule["display_name"])

    @property
    def unit(self) -> Unit:
        return unit_of(self.rule)

    @property
    def match(self) -> Json:
        """Its filters, as a query for runs takes them."""
        return {"filter": self.rule.get("filter") or EVERY_RUN, "trace_filter": self.rule.get("trace_filter") or None}

    def was_edited_after(self, time: datetime) -> bool:
        saved = self.hosted.get("updated_at")
        return saved is not None and saved != self.hosted.get("created_at") and moment(saved) > time

    def gave(self, row: Json) -> bool:
        """Feedback that names no rule, or one that this has replaced, is known by its key."""
        return row["key"] in self.keys and is_from_an_evaluator(row) and rule_named_in(row) not in self.other_rule_ids


def live_rules(feedback: ProjectFeedback) -> list[LiveRule]:
    """Paused ones too. A rule that only feeds a queue, a dataset or a webhook is left out."""
    api = feedback.api
    rules = list_rules(api, feedback.project)
    saved = evaluators_by_id(api) if rules else {}

    def as_live(rule: Json) -> LiveRule | None:
        hosted = saved.get(rule.get("evaluator_id"), {})
        definition = live_definition(api, rule, hosted)
        if not definition:
            return None
        keys = Audited(api, rule, hosted, definition, None).keys
        others = {other["id"] for other in rules} - {rule["id"]}
        return LiveRule(rule, hosted, definition, keys, rule_logs(api, rule["id"]), others)

    found = [live for live in side_by_side(as_live, rules) if live]
    _add_keys_in_use(feedback, found)
    return sorted(found, key=lambda live: live.name)


def _add_keys_in_use(feedback: ProjectFeedback, rules: list[LiveRule]) -> None:
    """Code may work out its keys as it runs, so only its feedback shows them all."""
    code = {live.id: live for live in rules if not live.definition.score_keys}
    if not code:
        return
    logs = [log for live in code.values() for log in live.logs[:RUNS_ASKED_FOR_KEYS]]
    run_ids = sorted({log["run_id"] for log in logs if log.get("run_id")})
    any_rows, their_rows = together(feedback.one_page, lambda: list(feedback.rows_on(run_ids)))
    for row in [*any_rows, *their_rows]:
        if live := code.get(rule_named_in(row) or ""):
            live.keys.add(row["key"])
