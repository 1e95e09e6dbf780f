"""One way to read a group's runs, found once from a sample of them."""

from collections.abc import Sequence
from functools import cached_property

from ...errors import BadInput
from ..records import Layout, Run
from .layout import layout_from
from .places import Place
from .roles import Reading
from .settlement import Settlement


class Reader:
    """`answer_path` is the field that the person chose, where the traces left that open."""

    def __init__(self, runs: Sequence[Run], answer_path: str | None = None) -> None:
        self.runs, self.answer_path = runs, answer_path
        self._settlement = Settlement(runs, answer_path)

    def read(self, run: Run) -> Reading:
        """Any run, in the sample or not."""
        return Reading(run, self._settlement)

    @cached_property
    def readings(self) -> list[Reading]:
        return [self.read(run) for run in self.runs]

    def places(self, role: str) -> list[Place]:
        """Where the role is read from. The first that holds something counts."""
        return self._settlement.places(role)

    @cached_property
    def layout(self) -> Layout:
        layout = layout_from(self._settlement)
        if self._settlement.answer_path and not layout.answer:
            raise BadInput(f"No run has an answer at {self._settlement.answer_path}.")
        return layout
