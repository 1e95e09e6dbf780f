"""One experiment: a trial first, then every example, then the hosted scores and the gate."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from langsmith import Client, tracing_context
from langsmith.evaluation._runner import ExperimentResults
from langsmith.schemas import Example

from ..backtest.allowance import Allowance, Quote, quote_for
from ..backtest.results import Score
from ..common import progress
from ..common.records import Json
from ..errors import BadInput, InfrastructureError
from ..evaluators.spec import Evaluator
from ..settings import Settings
from ..traces.records import Run
from ..workspace.connection import connect
from ..workspace.datasets import example_run
from ..workspace.experiments import run_experiment
from ..workspace.targets import Target, find_target
from .agents import Agent
from .lineup import line_up
from .loading import described
from .request import ExperimentRequest
from .scorers import Scorer, fields_of_example, scorers_for, trajectory_scorer
from .summary import ScoreSummary, Summary
from .trial import first_trial
from .versions import as_metadata

if TYPE_CHECKING:  # an experiment that has no use for these does not pay to import them
    from .gate import Gate, GateResult
    from .hosted_scores import HostedScores

KNOWN_CASES = 2


@dataclass(frozen=True)
class RunsWithResults:
    results: ExperimentResults
    failures: list[str]


class Experiment:
    def __init__(self, settings: Settings, client: Client, request: ExperimentRequest) -> None:
        self._client, self._api, self._request = client, connect(settings), request
        self._model, self.allowance = settings.model, Allowance()
        target = find_target(self._api, "dataset", request.dataset)
        self._examples = examples_of(client, target)
        self._plain = [fields_of_example(example) for example in self._examples]
        self._agent = Agent(request.agent, settings.folder, [example["outputs"] or {} for example in self._plain])
        self.trial = first_trial(self._agent, self._plain, settings)
        sample = example_run(self.trial.example, self.trial.outputs)
        self._lineup = line_up(self._api, target, request, sample, self._fit)
        self._scorers = scorers_for(settings, self._lineup.local, self.allowance)
        for key, mode in self._lineup.trajectories.items():
            self._scorers.append(trajectory_scorer(key, mode, self._agent.expected_trajectory, settings.folder))
        self._gate = self._gate_on(target) if request.has_gate else None

    def quote(self, *, with_known_cases: bool = False) -> Quote:
        runs = [example_run(example, self.trial.outputs | (example["outputs"] or {})) for example in self._plain]
        return quote_judges(self._model, self._scorers, runs, with_known_cases=with_known_cases)

    def known_cases(self) -> dict[str, tuple[Score | str | None, Score | str | None]]:
        """Each scorer's score for the reference itself, and for an output whose fields are all empty."""
        good = self.trial.outputs | (self.trial.example["outputs"] or {})
        bad = {key: type(value)() for key, value in good.items()}
        scores = {scorer.name: (self._try(scorer, good), self._try(scorer, bad)) for scorer in self._scorers}
        if self._gate:
            for key, pair in scores.items():
                self._gate.expect(key, pair)
            for each in self._lineup.attached:
                for key in each.keys.keys() & self._request.minimums.keys():
                    self._gate.expect(key, each.tried_on([example_run(self.trial.example, o) for o in (good, bad)]))
        return scores

    def run(self) -> RunsWithResults:
        failures: list[str] = []
        finished = count(1)

        def agent(inputs: Json) -> Json:
            try:
                return self._agent.shaped(inputs, *self._agent.run(inputs))
            except Exception as error:
                failures.append(described(error, self._agent.folder))
                raise
            finally:
                progress.report(f"Running examples: {next(finished)} of {len(self._examples)}")

        options = {"experiment_prefix": self._request.prefix, "max_concurrency": self._request.concurrency}
        noted = as_metadata(self._lineup.versions)
        results = run_experiment(self._client, agent, self._examples, self._scorers, metadata=noted, **options)
        return RunsWithResults(results, failures)

    def conclude(self, finished: RunsWithResults) -> tuple[Summary, "GateResult | None"]:
        """Call it once the client is closed, since LangSmith can score only the runs that it has been sent."""
        hosted = self._hosted_scores(finished.results) if self._lineup.attached else {}
        scores = [ScoreSummary.of(scorer.name, scorer.marks, scorer.better) for scorer in self._scorers]
        for key, each in hosted.items():
            scores.append(ScoreSummary.of(key, each.marks, each.notes.better, hosted=True, missing=each.missing))
        summary = Summary(
            experiment=finished.results.experiment_name,
            url=finished.results.url,
            examples=len(finished.results),
            failures=finished.failures,
            scores=scores,
            attached=[evaluator.name for evaluator in self._lineup.attached],
            skipped=self._lineup.skipped,
            edits=self._lineup.edits,
        )
        if not self._gate:
            return summary, None
        marks = {key: each.marks for key, each in hosted.items()} | {each.name: each.marks for each in self._scorers}
        outputs = {str(row["example"].id): row["run"].outputs for row in finished.results}
        return summary, self._gate.decide(marks, {key: each.missing for key, each in hosted.items()}, outputs)

    def _fit(self, name: str) -> Evaluator:
        from .ready_made import fitted_to

        return fitted_to(name, self._plain, self.trial.outputs)

    def _gate_on(self, dataset: Target) -> "Gate":
        from .gate import Gate

        return Gate(self._api, dataset, self._request, self._lineup, self._examples)

    def _hosted_scores(self, results: ExperimentResults) -> dict[str, "HostedScores"]:
        from .hosted_scores import ExampleRun, await_scores

        runs = [ExampleRun(str(row["run"].id), str(row["example"].id), row["run"].error) for row in results]
        try:
            return await_scores(self._api, self._lineup.attached, str(results.experiment_id), runs, self._request.wait)
        except InfrastructureError as error:
            message = f"{results.experiment_name} ran, but its scores could not be read from LangSmith: {error}"
            raise InfrastructureError(message) from None

    def _try(self, scorer: Scorer, outputs: Json) -> Score | str | None:
        with suppress(Exception, SystemExit), tracing_context(enabled=False):  # the experiment itself reports crashes
            return scorer.score(example_run(self.trial.example, outputs), None, None)[0]
        return None


def examples_of(client: Client, dataset: Target) -> list[Example]:
    progress.report(f"Reading examples of {dataset.name}")
    if not (examples := list(client.list_examples(dataset_id=dataset.id))):
        raise BadInput(f"The dataset {dataset.name!r} has no examples.")
    return examples


def quote_judges(model: str, scorers: Sequence[Scorer], runs: Sequence[Run], *, with_known_cases: bool) -> Quote:
    judges = [scorer.judge for scorer in scorers if scorer.judge]
    # What the agent will answer is not known yet, so no verdict can be counted on as cached.
    each = len(runs) + KNOWN_CASES if with_known_cases else len(runs)
    calls = [call for judge in judges for call in [judge.usual_call(runs)] * each]
    return quote_for("Running the judges", model, calls) if calls else Quote()
