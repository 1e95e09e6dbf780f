"""What one score is of: a run, a whole thread, or a trajectory with its child steps."""

from dataclasses import dataclass
from typing import Literal

type UnitName = Literal["run", "thread", "trajectory"]


@dataclass(frozen=True)
class Unit:
    name: UnitName
    """Also the noun that counts them."""
    group_by: str | None = None
    """How its rule groups runs, on the wire."""
    sources: tuple[str, ...] = ()
    """What a judge's variables may be, in LangSmith's names. A run's judge has paths instead."""


RUN = Unit("run")
THREAD = Unit("thread", "thread_id", ("all_messages", "human_ai_pairs", "first_human_last_ai"))
TRAJECTORY = Unit("trajectory", "trajectory_id", ("trajectory",))
UNITS: dict[UnitName, Unit] = {unit.name: unit for unit in (RUN, THREAD, TRAJECTORY)}
