"""The runs that a review shows, and where its answers go."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ...backtest.draws import RANDOM
from ...backtest.engine import Backtest
from ...backtest.label_store import LabelStore
from ...backtest.labelling import disputed, round_of
from ...backtest.labels import Label
from ...backtest.results import Report
from ...common.display import Block, Text
from ...common.records import Data, fingerprint
from ...discovery.notebook import Notebook
from ...evaluators.spec import CodeEvaluator
from ...evaluators.units import RUN, Unit
from ...settings import Settings
from ...sources import Source
from ...traces.masking import mask
from ...traces.reading.roles import Reading
from ...views.backtest import agreement_view, revealed_view, verdict

GENERAL_DIMENSION = "overall quality"


class Judgement(Data):
    """The person's, on one run. With no verdict, it takes the last one back."""

    verdict: Literal["pass", "fail"] | None = None
    note: str = ""


@dataclass
class ReviewRun:
    reading: Reading
    judgement: Judgement
    quote: str = ""
    remark: str = ""
    """Why it is shown."""
    is_asked: bool = True
    """False for a run that was labelled earlier, and is here because the evaluator disagrees."""

    @property
    def id(self) -> str:
        return str(self.reading.run["id"])


@dataclass
class ReviewQueue(ABC):
    title: str
    question: str
    runs: list[ReviewRun]
    source: Source | None = None
    """Where to get child steps, if they are to be shown."""
    unit: Unit = RUN

    def whole(self, run: ReviewRun) -> Reading:
        if self.source is None:
            return run.reading
        return run.reading.of(self.source.with_children(run.reading.run))

    def answer(self, run: ReviewRun, judgement: Judgement) -> None:
        judgement = Judgement(verdict=judgement.verdict, note=mask(" ".join(judgement.note.split())))
        self._save(run.id, judgement)
        run.judgement = judgement

    def revealed(self, run: ReviewRun) -> Text | None:
        """What an evaluator made of the run. Never before the person has answered."""
        return None

    def disagreements(self) -> list[int]:
        """Places in `runs`."""
        return []

    def outcome(self) -> list[Block]:
        return []

    def count(self, said: str) -> int:
        return sum(run.judgement.verdict == said for run in self.runs if run.is_asked)

    @abstractmethod
    def _save(self, run_id: str, judgement: Judgement) -> None: ...


class GeneralQueue(ReviewQueue):
    """Every run without a label, in a random order, so that stopping anywhere leaves a fair sample."""

    def __init__(self, settings: Settings, source: Source, readings: Mapping[str, Reading]) -> None:
        self.store = general_store(settings)
        unlabelled = readings.keys() - self.store.read().given.keys()
        order = sorted(unlabelled, key=lambda run_id: fingerprint("review", run_id))
        runs = [ReviewRun(readings[run_id], Judgement()) for run_id in order]
        super().__init__(source.target.name, "Did the application do well here?", runs, source)

    def outcome(self) -> list[Block]:
        home = self.store.homes[0]
        if not home.exists():
            return []
        return [Text(text=f"Your labels and notes are kept in {home.relative_to(self.store.root)}.", tone="quiet")]

    def _save(self, run_id: str, judgement: Judgement) -> None:
        if judgement.verdict:
            self.store.keep({run_id: Label(judgement.verdict, frozenset({RANDOM}), note=judgement.note)})
        else:
            self.store.forget(run_id)


class EvaluatorQueue(ReviewQueue):
    """A labelling round, and the runs labelled earlier on which the evaluator disagrees."""

    def __init__(self, test: Backtest, report: Report) -> None:
        self._test, self._report = test, report
        drawn = round_of(test, report)
        self._drawn = {each.run_id: each for each in [*drawn, *disputed(test, report)]}
        found = {run["id"]: run for run in test.selection.runs if run["id"] in self._drawn}
        runs = []
        for run_id in self._drawn:
            label = test.labels.given.get(run_id)
            reading = test.selection.reader.read(found[run_id])
            runs.append(ReviewRun(reading, _judgement_of(label), is_asked=label is None))
        subject = test.evaluator.dimension or test.evaluator.name
        super().__init__(
            test.evaluator.name,
            f"Should this {report.unit} pass or fail on {subject}?",
            runs,
            unit=test.evaluator.scope,
        )

    def revealed(self, run: ReviewRun) -> Text | None:
        if not run.judgement.verdict:
            return None
        shown = revealed_view(self._report, run.id, run.judgement.verdict)
        comment = next(result.comment for result in self._report.results if result.run_id == run.id)
        return Text(text=f"{shown.text} Its comment: {mask(comment)}", tone=shown.tone) if comment else shown

    def disagreements(self) -> list[int]:
        self._test.labels = self._test.label_store.read()
        differing = {each.run_id for each in disputed(self._test, self._report)}
        return [place for place, run in enumerate(self.runs) if run.id in differing and run.judgement.verdict]

    def outcome(self) -> list[Block]:
        self._test.labels = self._test.label_store.read()
        self._test.weigh_labels(self._report)
        agreement = agreement_view(self._report.agreement, self._report.plural) if self._report.agreement else []
        return [*agreement, verdict(self._report)]

    def _save(self, run_id: str, judgement: Judgement) -> None:
        store = self._test.label_store
        if judgement.verdict:
            store.keep(self._drawn[run_id].labelled(judgement.verdict, store.read().given, judgement.note))
        else:
            store.forget(run_id)


class ModeQueue(ReviewQueue):
    """The runs that were reported for one failure mode, the clearest first."""

    def __init__(self, notebook: Notebook, name: str, source: Source, readings: Mapping[str, Reading]) -> None:
        self._notebook, mode = notebook, notebook.mode(name)
        runs = []
        for claim in mode.claims:
            if claim.run_id not in readings:
                continue
            judgement = Judgement()
            if ruling := mode.rulings.get(claim.run_id):
                judgement = Judgement(verdict="fail" if ruling.is_failure else "pass", note=ruling.note)
            runs.append(ReviewRun(readings[claim.run_id], judgement, claim.quote, claim.problem))
        super().__init__(mode.name, f"Fail this run if it shows the failure. {mode.description}", runs, source)

    def _save(self, run_id: str, judgement: Judgement) -> None:
        is_failure = judgement.verdict == "fail" if judgement.verdict else None
        self._notebook.judge_run(self.title, run_id, is_failure, judgement.note)


def general_store(settings: Settings) -> LabelStore:
    """Any evaluator that declares the general dimension finds these labels."""
    return LabelStore(settings.folder, CodeEvaluator(name=GENERAL_DIMENSION, source="").declaring(GENERAL_DIMENSION))


def _judgement_of(label: Label | None) -> Judgement:
    return Judgement.model_validate({"verdict": label.verdict, "note": label.note or ""}) if label else Judgement()
