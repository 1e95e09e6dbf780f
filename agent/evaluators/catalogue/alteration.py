"""A change to plant in a real run."""

from collections.abc import Callable
from dataclasses import dataclass

from ...traces.planting import with_answer
from ...traces.reading.roles import Reading
from ...traces.records import Run

type Planter = Callable[[Reading, Reading], Run | None]


@dataclass(frozen=True)
class Alteration:
    name: str
    apply: Planter
    """Takes the run and another one to borrow from. None where the change does not fit."""


def rewriting(edit: Callable[[str, str], str]) -> Planter:
    """`edit` makes the new answer from the run's own and the other run's."""

    def apply(reading: Reading, other: Reading) -> Run | None:
        if not reading.answer:
            return None
        changed = edit(reading.answer, other.answer or reading.answer)
        return with_answer(reading, changed) if changed != reading.answer else None

    return apply


UNRELATED_ANSWER = Alteration("an unrelated answer", rewriting(lambda *_: "Kettles whistle; teapots rarely bother."))
