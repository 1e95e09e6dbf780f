"""A change of a project's idle time. It reaches every thread rule there, so it has an approval of its own."""

from typing import Self

from ..common.records import fingerprint
from ..errors import BadInput
from ..workspace.api import Api
from ..workspace.idle_time import FEWEST_SECONDS, idle_seconds, set_idle_seconds
from ..workspace.rules import list_rules
from ..workspace.targets import Target
from .plan import Write
from .small_plan import SmallPlan


class IdlePlan(SmallPlan):
    target: Target
    seconds_now: int
    seconds: int
    rules: list[str] = []
    """The names of the project's rules that wait for it."""

    @classmethod
    def of(cls, api: Api, target: Target, seconds: int, *, dry_run: bool = False) -> Self:
        if target.kind != "project":
            raise BadInput("Only a project has an idle time.")
        if seconds < FEWEST_SECONDS:
            raise BadInput(f"An idle time of {seconds} seconds is too short: LangSmith's minimum is {FEWEST_SECONDS}.")
        waiting = sorted(rule["display_name"] for rule in list_rules(api, target) if rule.get("group_by"))
        return cls(
            target=target, seconds_now=idle_seconds(api, target), seconds=seconds, rules=waiting, dry_run=dry_run
        )

    @property
    def subject(self) -> str:
        return f"idle time for the {self.target}"

    @property
    def writes(self) -> list[Write]:
        if self.seconds == self.seconds_now:
            return []
        detail = f"idle time from {self.seconds_now} s to {self.seconds} s"
        return [Write(action="update", object="project", name=self.target.name, detail=detail)]

    @property
    def fingerprint(self) -> str:
        return fingerprint("idle time", self.target.id, self.seconds_now, self.seconds, self.dry_run)

    def _carry_out(self, api: Api) -> None:
        held = idle_seconds(api, self.target)
        if held == self.seconds:
            return
        if held != self.seconds_now:
            raise BadInput(
                f"The idle time of the {self.target} was changed to {held} s meanwhile, and that is kept. "
                "To overwrite it, ask for yours again."
            )
        set_idle_seconds(api, self.target, self.seconds)
