"""What steps reach outside the state: LangSmith, the model and the traces themselves."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ..backtest.engine import Backtest
from ..backtest.labels import Labels, stored_labels
from ..evaluators.spec import Evaluator
from ..llm.drafting import Drafter
from ..settings import Settings
from ..sources import ExportSource, ProjectSource, connect
from ..sources.selection import CODE_RUNS, JUDGE_RUNS, select
from ..traces.inspection import inspect_runs, runs_of
from ..traces.reading.reader import Reader
from ..traces.records import Inspection, Run
from ..workspace.api import Api
from ..workspace.datasets import dataset_runs
from ..workspace.targets import Target, find_target
from .questions import DATASET_PREFIX
from .state import State, known

FRESH_SECONDS = 600
KEPT_READINGS = 4


@dataclass(frozen=True)
class Traces:
    target: Target
    at: str
    inspection: Inspection
    runs: list[Run]
    real_outputs: bool = True
    """False for a dataset with no experiment, where each reference stands in for the output."""


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # Trace text stays in memory: a resumed conversation reads the same window again.
        self._read: dict[tuple[str | None, str | None, str], Traces] = {}
        self._ahead: dict[str, tuple[float, Future[Traces]]] = {}

    @property
    def api(self) -> Api:
        return connect(self.settings)

    def api_for(self, state: State) -> Api | None:
        """None for an export, which needs no account."""
        return None if state.traces else self.api

    def read_ahead(self, project: str) -> None:
        """Starts on the likeliest answer while the person is still typing."""
        result: Future[Traces] = Future()

        def fetch() -> None:
            try:
                result.set_result(self._fetch(project, None, None))
            except Exception as error:  # reported if this project is chosen, by reading it again
                result.set_exception(error)

        self._ahead = {project: (time.monotonic(), result)}
        threading.Thread(target=fetch, daemon=True).start()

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

    def runs(self, state: State) -> list[Run]:
        """Those of the chosen group."""
        runs = self.traces(state).runs
        if state.agent_outputs is not None:
            return [
                run | {"outputs": state.agent_outputs[run["id"]]} for run in runs if run["id"] in state.agent_outputs
            ]
        return runs_of(state.group, runs) if state.group and not state.is_dataset else runs

    def reader(self, state: State) -> Reader:
        return Reader(self.runs(state), state.answer_field)

    def drafter(self, state: State) -> Drafter:
        return Drafter(self.settings, known(state.group), state.fields, state.interview)

    def backtest(self, state: State, evaluator: Evaluator, *, whole: bool = False) -> Backtest:
        """`whole` gives a judge every run, for checks that call no model."""
        runs = self.runs(state)
        labels = stored_labels(self.settings.folder, evaluator.name)
        selection = select(runs, len(runs) if whole or evaluator.kind == "code" else JUDGE_RUNS)
        return Backtest(
            self.settings,
            evaluator,
            selection,
            Labels(labels, from_any_source=True),
            for_dataset=state.is_dataset,
            hosted_model=state.work.draft.definition.model_name if state.work.draft else None,
        )

    def _fetch(self, project: str | None, export: str | None, at: str | None) -> Traces:
        at = at or datetime.now(UTC).isoformat()
        if export:
            target = Target(kind="project", id="", name=project or Path(export).name)
            return Traces(target, at, *ExportSource(Path(export)).inspect())
        if known(project).startswith(DATASET_PREFIX):
            dataset = find_target(self.api, "dataset", known(project).removeprefix(DATASET_PREFIX).strip())
            runs, real = dataset_runs(self.api, dataset, CODE_RUNS)
            return Traces(dataset, at, inspect_runs(runs)[0], runs, real)
        source = ProjectSource(self.settings, known(project), datetime.fromisoformat(at))
        return Traces(source.project, at, *source.inspect())
