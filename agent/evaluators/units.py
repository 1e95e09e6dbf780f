"""What one score is of: a run, a whole thread, or a trajectory with its child steps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

type UnitName = Literal["run", "thread", "trajectory"]


@dataclass(frozen=True)
class Unit:
    name: UnitName
    """Also the noun that counts them."""
    plural: str
    group_by: str | None = None
    """How its rule groups runs, on the wire."""
    sources: tuple[str, ...] = ()
    """What a judge's variables may be, in LangSmith's names. A run's judge has paths instead."""

    def counted(self, number: int) -> str:
        return f"{number:,} {self.name if number == 1 else self.plural}"

    def mapping_fault(self, variables: Mapping[str, str]) -> str | None:
        """Why LangSmith would refuse these variables on this unit, or leave one blank."""
        for variable, path in variables.items():
            needed = unit_of([path])
            if self.sources and path not in self.sources:
                return f"with `unit: {self.name}`, {variable} must be {' or '.join(self.sources)}, and not {path}"
            if needed is not self:
                return f"{variable} is {path}, which needs `unit: {needed.name}`"
            if self is TRAJECTORY and variable != path:
                return f"LangSmith requires the variable to be called trajectory, and not {variable}"
        return None


RUN = Unit("run", "runs")
THREAD = Unit("thread", "threads", "thread_id", ("all_messages", "human_ai_pairs", "first_human_last_ai"))
TRAJECTORY = Unit("trajectory", "trajectories", "trajectory_id", ("trajectory",))
UNITS: dict[UnitName, Unit] = {unit.name: unit for unit in (RUN, THREAD, TRAJECTORY)}


def unit_of(paths: Iterable[str]) -> Unit:
    """What a judge with this mapping scores."""
    return next((unit for path in paths for unit in UNITS.values() if path in unit.sources), RUN)
