"""What would be written to LangSmith for one evaluator on one target, for chat, `upload` and `apply` alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..common.display import percent
from ..common.records import Data, Json, fingerprint
from ..common.together import together
from ..errors import BadInput, EvaluatorFault
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN
from ..settings import Settings
from ..traces.records import Run
from ..traces.thread import MESSAGES_NEEDED
from ..workspace import evaluators, rules
from ..workspace.api import Api
from ..workspace.attachment import ask_for_statistics, attach
from ..workspace.definitions import define, saved_definition
from ..workspace.models import require_usable
from ..workspace.rules import EXTENDED_STATS
from ..workspace.snapshot import one_snapshot
from ..workspace.targets import Target
from .difference import Difference
from .folder_mark import marks_for
from .ownership import Claim, Holding, find_holding, require_claim, require_own_prompt
from .unit_limits import require_place, require_settings


class Write(Data):
    action: str
    object: str
    name: str
    detail: str = ""


class NotApproved(RuntimeError):
    """A write was reached without approval of that exact configuration, which is a fault in evalsmith."""


@dataclass(frozen=True)
class Plan(Difference):
    """The evaluator and the rule are approved and written apart, since a chat backtests between the two."""

    @classmethod
    def of(cls, api: Api | None, settings: Settings, evaluator: Evaluator, target: Target, claim: Claim) -> Self:
        """Raises NameTaken. With no account, nothing stands in the way."""
        found = find_holding(api, evaluator.name, evaluator.kind, target) if api else None
        held, previous = found or (None, None)
        require_place(api, evaluator, target, held)
        definition = define(api, settings, evaluator, previous)
        if api:
            require_claim(api, definition, held, target, claim)
        return cls(evaluator, definition, target, held, previous=previous)

    @property
    def writes(self) -> list[Write]:
        name, writes = self.definition.name, []
        if self.edits_evaluator:
            if self.definition.has_prompt:
                writes.append(Write(action="push", object="prompt", name=name, detail=self.definition.model_name))
            action = "update" if self.held and not self.makes_copy else "create"
            writes.append(Write(action=action, object="evaluator", name=name, detail=self.evaluator.kind))
        elif self.edits_notes:
            writes.append(Write(action="update", object="evaluator", name=name, detail="what its scores mean"))
        if self.rule and (self.rule_edits or self.makes_copy or not self.live_rule):
            detail = f"on {self.target} at {percent(self.rule.sampling_rate)}"
            if self.rule.scope != RUN:
                detail += f", for each {self.rule.unit}"
            if self.rule.extended_stats:
                detail += ", with extended statistics"
            if not self.rule.enabled:
                detail += ", paused"
            if self.rule.filter:
                detail += f", filter {self.rule.filter}"
            writes.append(
                Write(action="update" if self.live_rule else "create", object="rule", name=name, detail=detail)
            )
        return writes

    # What an approval is of

    @property
    def evaluator_fingerprint(self) -> str:
        parts = (self.definition.fingerprint, self.evaluator.pass_at, self.target.id, self.dry_run)
        return fingerprint(*parts, *self.notes.unusual.items())

    @property
    def fingerprint(self) -> str:
        rule = self.rule and (self.rule.settings, self.rule.backfill_from)
        return fingerprint(self.evaluator_fingerprint, rule)

    # Writing. Each step may be repeated after a fault, and makes no duplicate.

    def write_evaluator(self, api: Api | None, approved: str | None, runs: Sequence[Run]) -> Holding | None:
        """What LangSmith then holds. `runs` are some that it may try a judge on first."""
        if not (api := self._writer(api, approved == self.evaluator_fingerprint)):
            return self.held
        hosted = self._check_again(api)
        if self.edits_evaluator:
            self._require_no_blanks(api, runs)
        if self.held and hosted and not self.makes_copy:
            return self._update(api, self.held, hosted)
        evaluator_id = evaluators.create_evaluator(
            api, self.definition, self.target, self.held.id if self.held else None, self.notes, self._origin(api)
        )
        if self.makes_copy:
            moved: Json = {"evaluator_id": evaluator_id}
            if self.evaluator.needs_statistics:
                moved[EXTENDED_STATS] = True
            rules.update_rule(api, self.live_rule, moved, retention_locked=self.target.extends_retention)
        return Holding(id=evaluator_id, fingerprint=self.definition.fingerprint)

    def write_rule(self, api: Api | None, approved: str | None, evaluator: Holding | None) -> tuple[str, str] | None:
        """The rule's id, and the server's time of the last change."""
        if not (api := self._writer(api, approved == self.fingerprint)):
            return None
        if not (self.rule and evaluator and evaluator.fingerprint == self.definition.fingerprint):
            raise NotApproved(f"LangSmith does not hold the version of {self.definition.name} that was approved.")
        if self.rule.scope != self.evaluator.scope:
            raise NotApproved(f"The rule that was approved for {self.definition.name} is for another unit.")
        require_settings(self.rule, self.live_rule)
        self._unedited(api, evaluator)
        if self.rule.extend_retention and self.chose_retention:
            evaluators.mark_retention_chosen(api, evaluator.id)
        was_on = bool(self.live_rule) and rules.is_on(self.live_rule)
        return attach(api, evaluator.id, self.rule, keeps_a_pause=was_on)

    @one_snapshot()
    def _check_again(self, api: Api) -> Json | None:
        """An approval can wait for days, so what was true of the name is read afresh. Gives what it holds."""
        if not (held := self.held):
            found = find_holding(api, self.definition.name, self.definition.kind, self.target)
            standing = found[0] if found else None
            require_claim(api, self.definition, standing, self.target, "identical")
            require_place(api, self.evaluator, self.target, standing)
            return None
        hosted, _ = together(
            lambda: self._unedited(api, held), lambda: require_place(api, self.evaluator, self.target, held)
        )
        if self.edits_evaluator:
            require_own_prompt(api, self.definition)
        return hosted

    def _require_no_blanks(self, api: Api, runs: Sequence[Run]) -> None:
        unit = self.evaluator.scope
        if blanks := self.definition.blanks_on_server(api, self.target, runs, unit):
            fix = "Map the field by another path." if unit == RUN else MESSAGES_NEEDED
            raise EvaluatorFault(
                f"LangSmith resolves {', '.join(blanks)} to a blank on a {unit.name} where there is a value, so "
                f"{self.definition.name} would grade nothing. It was not written. {fix}"
            )

    def _update(self, api: Api, held: Holding, hosted: Json) -> Holding:
        if self.edits_evaluator and self.evaluator.needs_statistics:
            ask_for_statistics(api, held.id)
        evaluators.update_evaluator(api, hosted, self.definition, self.target, self.notes, self._origin(api))
        rule = held.rule | {EXTENDED_STATS: True} if self.starts_statistics else held.rule
        return held.model_copy(update={"fingerprint": self.definition.fingerprint, "notes": self.notes, "rule": rule})

    def _origin(self, api: Api) -> Json:
        return marks_for(self.folder and api.settings.folder / self.folder)

    def _writer(self, api: Api | None, is_approved: bool) -> Api | None:
        """The gate before every write. None in a dry run."""
        if not is_approved:
            raise NotApproved(f"This configuration of {self.definition.name} was not approved.")
        if self.report:
            self.report.raise_for_verdict()
        if self.dry_run or api is None:
            return None
        require_usable(api, self.definition.model)
        return api

    def _unedited(self, api: Api, held: Holding) -> Json | None:
        """The evaluator as it is now; None if it has been deleted."""
        hosted = evaluators.get_evaluator(api, held.id)
        if hosted and saved_definition(api, hosted).fingerprint not in (held.fingerprint, self.definition.fingerprint):
            raise BadInput(
                f"{self.definition.name} was edited in LangSmith meanwhile, and that edit is kept. "
                "To see it and overwrite it, run `evalsmith upload FILE --replace`."
            )
        return hosted
