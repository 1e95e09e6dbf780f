"""What steps reach outside the state: LangSmith, the model and the traces themselves."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from ..backtest.choices import narrowed
from ..backtest.engine import Backtest
from ..backtest.label_store import LabelStore, sheet_beside
from ..backtest.labels import Labels
from ..backtest.results import Report
from ..backtest.setup import set_up
from ..common.background import in_background
from ..common.plain_text import as_data
from ..common.records import fingerprint
from ..discovery.discoverer import Discoverer
from ..errors import BadInput
from ..evaluators.aims import Aim, Aims
from ..evaluators.cases import Case, cases_beside, combined
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN
from ..exploring.explorer import Explorer
from ..exploring.model_tools import ModelTools
from ..llm.drafting import Drafter
from ..settings import Settings
from ..sources import Source, open_source
from ..sources.export import ExportSource
from ..sources.group import GroupSource
from ..traces.child_steps import ChildStep
from ..traces.inspection import reader_for, runs_scored_with
from ..traces.reading.reader import Reader
from ..traces.records import Inspection, Run
from ..workspace.api import Api
from ..workspace.connection import connect
from .briefing import progress_of, sample_ids
from .questions import DATASET_PREFIX
from .spend import TaskBudget
from .state import State, known
from .work_state import Work

FRESH_SECONDS = 600
KEPT_READINGS = 4


@dataclass(frozen=True)
class Traces:
    source: Source
    at: str
    inspection: Inspection
    runs: list[Run]
    aims: dict[str, Aims] = field(default_factory=dict)
    """By the choices that decide how runs are read, so that the roles are found once."""
    steps: dict[str, Aim] = field(default_factory=dict)
    """Those that the person described, by their filters."""
    looked_up: dict[str, Run | None] = field(default_factory=dict)
    """Labelled runs beyond those read, so that each is asked for once."""
    priced: dict[str, list[Run]] = field(default_factory=dict)
    """The threads or trajectories that prices are worked out from, by the choices that decide which they are."""


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # Trace text stays in memory: a resumed conversation reads the same window again.
        self._read: dict[tuple[str | None, str | None, str], Traces] = {}
        self._ahead: dict[str, tuple[float, Future[Traces]]] = {}
        self._last_passed: tuple[Backtest, Report] | None = None

    @property
    def api(self) -> Api:
        return connect(self.settings)

    def api_for(self, state: State) -> Api | None:
        """None for an export, which needs no account."""
        return None if state.traces else self.api

    def read_ahead(self, project: str) -> None:
        """Starts on the likeliest answer while the person is still typing."""
        # A failure is reported if this project is chosen, by reading it again.
        self._ahead = {project: (time.monotonic(), in_background(lambda: self._fetch(project, None, None)))}

    def traces(self, state: State) -> Traces:
        if found := self._read.get((state.project, state.traces, state.inspected_at or "")):
            return found
        began, ahead = self._ahead.pop(state.project or "", (0, None))
        if ahead and not state.inspected_at and time.monotonic() - began < FRESH_SECONDS and not ahead.exception():
            found = ahead.result()
        else:
            found = self._fetch(state.project, state.traces, state.inspected_at)
        self._read = dict([*self._read.items(), ((state.project, state.traces, found.at), found)][-KEPT_READINGS:])
        return found

    def aims(self, state: State) -> Aims:
        """For the runs of the chosen group, with the chosen answer field."""
        made = self.traces(state).aims
        choices = fingerprint(state.group and state.group.label, state.answer_field, state.agent_outputs)
        if choices not in made:
            runs, chosen = self._group_runs(state), state.answer_field
            reader = Reader(runs, chosen) if chosen else reader_for(runs, self.traces(state).runs)
            made[choices] = Aims(Aim(reader), state.is_dataset)
        aims = made[choices]
        aims.root.known_group, aims.server_has_trajectories = state.group, state.has_trajectories
        return aims

    def aim(self, state: State, work: Work | None = None) -> Aim:
        """Of the work in hand, unless other work is given."""
        work = work or state.work
        return self._aim_at(state, work.step) if work.step else self.aims(state).at(work.unit)

    def reader(self, state: State) -> Reader:
        """Of the step that the work in hand is aimed at, or else of the root runs."""
        return self.aim(state).reader

    def source(self, state: State, work: Work | None = None) -> GroupSource:
        work, traces = work or state.work, self.traces(state)
        aim = self.aim(state, work)
        cited = work.candidate.evidence if work.candidate and aim.unit is RUN and not aim.step else None
        return GroupSource(
            narrowed(traces.source, aim.step.filter if aim.step else None, RUN, calls_model=False),
            aim.reader,
            has_tried_agent=state.agent_outputs is not None,
            looked_up=traces.looked_up,
            group=None if state.is_dataset or aim.step else state.group,
            may_read_more=work.sample is not None,
            cited=cited or (),
        )

    def drafter(self, state: State) -> Drafter:
        aim, budget = self.aim(state), TaskBudget(state.spend, self.settings.model)
        source, said = self.source(state), state.interview
        if mode := state.chosen_mode:
            shown = Reader([run for run in aim.reader.runs if run["id"] not in mode.held_out], aim.reader.answer_path)
            source = replace(source, reader=shown, cited=())
            said = said | {"concern": as_data(mode.brief)}
        if state.wish:
            said = said | {
                "concern": f"{said.get('concern', '')}\nAs they chose this evaluator they said: {state.wish}"
            }
        explorer = Explorer(self.settings, source, allowance=budget.allowance)
        tools = ModelTools(explorer, sample_ids(aim.group, list(source.roots()))) if state.sends_runs else None
        return Drafter(self.settings, aim, said, budget, tools, progress_of(state))

    def discoverer(self, state: State) -> Discoverer:
        budget = TaskBudget(state.spend, self.settings.model)
        return Discoverer(self.settings, self.source(state, Work()), budget.allowance)

    def cases(self, state: State) -> list[Case]:
        """Once the evaluator is saved, the file beside it is read each time: the person may have edited it."""
        work = state.work
        saved = cases_beside(self.settings.folder / work.file, work.function) if work.file else []
        return combined(saved, work.new_cases, work.dismissed_cases)

    def backtest(self, state: State, *, whole: bool = False, afresh: bool = False) -> Backtest:
        """Of the draft in hand. `whole` gives a judge every run, for checks that are free.

        `afresh` first collects the labels that people have given in LangSmith.
        """
        work, plan = state.work, state.plan
        everything = max(len(self.reader(state).runs), work.sample or 0)
        return set_up(
            self.settings,
            plan.evaluator,
            self.source(state),
            file=self.settings.folder / work.file if work.file else None,
            function=work.function,
            original=self.settings.folder / work.own_file if work.own_file else None,
            cases=self.cases(state),
            definition=plan.definition,
            live=work.hosted_draft.definition if work.hosted_draft and plan.edits_live_evaluator else None,
            limit=everything if whole else work.sample,
            collects_labels=afresh or whole,
        )

    def free_report(self, test: Backtest) -> Report:
        """Code is tested in full as soon as it is drafted, so its backtest is often the very same test."""
        given = replace(test, label_sheets=())  # what they hold is in its labels
        if self._last_passed and self._last_passed[0] == given:
            return self._last_passed[1].model_copy(deep=True)
        report = test.run_for_free()
        if report.is_fit and not test.evaluator.calls_model:
            self._last_passed = given, report.model_copy(deep=True)
        return report

    def label_store(self, state: State) -> LabelStore:
        root, work = self.settings.folder, state.work
        sheets = [sheet_beside(root / file, work.function) for file in (work.file, work.own_file) if file]
        return LabelStore(root, known(work.draft).evaluator, sheets)

    def trial(self, state: State, evaluator: Evaluator, work: Work | None = None) -> Backtest:
        """For trying an evaluator that is not the draft, on every run that has been read."""
        source = self.source(state, work)
        return set_up(self.settings, evaluator, source, labels=Labels(), limit=len(source.roots()))

    def _aim_at(self, state: State, step: ChildStep) -> Aim:
        if found := next((aim for aim in self.aims(state).steps if aim.step == step), None):
            return found
        traces = self.traces(state)
        if step.filter not in traces.steps:
            inspection, runs = narrowed(traces.source, step.filter, RUN, calls_model=False).inspect()
            if not runs:
                raise BadInput(f"No run matches {step.filter}.")
            traces.steps[step.filter] = Aim(reader_for(runs, runs), step=step, known_group=inspection.groups[0])
        return traces.steps[step.filter]

    def _group_runs(self, state: State) -> list[Run]:
        runs, tried = self.traces(state).runs, state.agent_outputs
        if tried is not None:
            return [run | {"outputs": tried[run["id"]]} for run in runs if run["id"] in tried]
        return runs_scored_with(state.group, runs) if state.group and not state.is_dataset else runs

    def _fetch(self, project: str | None, export: str | None, at: str | None) -> Traces:
        at = at or datetime.now(UTC).isoformat()
        source: Source
        if export:
            source = ExportSource(Path(export), project)
        elif known(project).startswith(DATASET_PREFIX):
            source = open_source(self.settings, dataset=known(project).removeprefix(DATASET_PREFIX).strip())
        else:
            source = open_source(self.settings, project, until=datetime.fromisoformat(at))
        return Traces(source, at, *source.inspect())
