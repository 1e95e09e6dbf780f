"""What an evaluator can be aimed at in one application, and the fields that it would find there."""

from dataclasses import dataclass
from functools import cached_property

from ..errors import BadInput
from ..traces.child_steps import ChildStep, steps_of
from ..traces.reading.reader import Reader
from ..traces.records import Group, Role
from ..traces.thread import why_blank
from .catalogue.scanning import inspect_runs
from .fields import Fields, fields_of
from .units import RUN, THREAD, UNITS, Unit, UnitName


@dataclass
class Aim:
    """Root runs, their threads or trajectories, or one step inside them."""

    reader: Reader
    """Of the step's runs, or else of the roots."""
    unit: Unit = RUN
    step: ChildStep | None = None
    known_group: Group | None = None

    @property
    def label(self) -> str:
        return self.step.label if self.step else f"each {self.unit.name}"

    @cached_property
    def group(self) -> Group:
        return self.known_group or inspect_runs(self.reader.runs)[0].groups[0]

    @cached_property
    def fields(self) -> Fields:
        if self.unit is RUN:
            return fields_of(self.reader)
        return {source: Role(path=source, expression="", judge_path=source) for source in self.unit.sources}

    @property
    def paths(self) -> list[str]:
        """All that a proposal may say that it reads."""
        seen = [field.path for field in self.group.fields] if self.unit is RUN else []
        return list(dict.fromkeys([*(role.path for role in self.fields.values()), *seen]))


@dataclass
class Aims:
    root: Aim
    is_dataset: bool = False
    server_has_trajectories: bool = True

    def at(self, unit: UnitName) -> Aim:
        """Whether or not these runs allow it, which a backtest will say."""
        return self.root if unit == "run" else Aim(self.root.reader, UNITS[unit], known_group=self.root.group)

    def named(self, unit: UnitName, step: str) -> Aim:
        """Raises BadInput, with the reason, unless these runs allow it."""
        if not step:
            if obstacle := self.obstacle(UNITS[unit]):
                raise BadInput(obstacle)
            return self.at(unit)
        if unit != "run":
            raise BadInput(f"A {unit} has no step: give one or the other.")
        if aim := next((each for each in self.steps if each.step and each.step.name == step), None):
            return aim
        names = ", ".join(each.step.name for each in self.steps if each.step)
        raise BadInput(f"No trace has a step named {step[:80]!r}. The steps are: {names or 'none'}.")

    @cached_property
    def steps(self) -> list[Aim]:
        roots = self.root.reader
        return [] if self.is_dataset else [Aim(Reader(step.runs_in(roots.runs)), step=step) for step in steps_of(roots)]

    @property
    def model_call(self) -> Aim | None:
        """The one that gives the answer. It was sent the instructions, the documents and the tools' results."""
        return next((aim for aim in self.steps if aim.step and aim.step.run_type == "llm"), None)

    def obstacle(self, unit: Unit) -> str | None:
        """Why no rule could score this unit here."""
        if unit is RUN:
            return None
        if self.is_dataset:
            return f"A dataset has no {unit.name} to score: LangSmith groups only a project's runs."
        if unit is THREAD:
            return self._why_no_threads
        if not self.server_has_trajectories:
            return "This LangSmith server cannot score trajectories."
        return None if self.steps else "These traces show no model or tool call in a child run."

    @cached_property
    def _why_no_threads(self) -> str | None:
        return why_blank(self.root.reader.runs)
