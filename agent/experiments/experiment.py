"""One experiment: a trial first, then every example."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Self

from langsmith import Client, tracing_context
from langsmith.schemas import Example

from ..backtest.allowance import Allowance, Quote, quote_for
from ..backtest.results import Score
from ..common import progress
from ..common.records import Data, Json
from ..errors import BadInput
from ..evaluators.scales import Better
from ..settings import Settings
from ..traces.masking import mask
from ..traces.records import Run
from ..workspace.api import Api
from ..workspace.connection import connect
from ..workspace.datasets import example_run
from ..workspace.experiments import run_experiment
from ..workspace.rules import is_on, list_rules
from ..workspace.targets import Target, find_target
from .agents import Agent
from .loading import described
from .scorers import Scorer, fields_of_example, scorers_in, trajectory_scorer
from .trial import first_trial

KNOWN_CASES = 2


class ScoreSummary(Data):
    name: str
    mean: float | None
    scored: int
    crashes: list[str]
    better: Better = "higher"
    value_counts: dict[str, int] = {}
    """By category. Categories have no mean."""

    @classmethod
    def of(cls, scorer: Scorer) -> Self:
        return cls(
            name=scorer.name,
            mean=fmean(scorer.scores) if scorer.scores else None,
            scored=len(scorer.scores) + len(scorer.values),
            crashes=scorer.crashes,
            better=scorer.better,
            value_counts=dict(Counter(map(mask, scorer.values)).most_common()),
        )


class Summary(Data):
    experiment: str
    url: str | None
    examples: int
    failures: list[str]
    """Why the agent failed, once for each example that it failed on."""
    scores: list[ScoreSummary]
    attached: list[str]
    """Evaluators that LangSmith runs by itself."""
    skipped: list[str]
    """Those given as files that were not run, because one of that name is attached."""


class Experiment:
    def __init__(
        self, settings: Settings, client: Client, spec: str, dataset: str, files: Sequence[Path], matches: Sequence[str]
    ) -> None:
        self._client, api = client, connect(settings)
        self._model, self.allowance = settings.model, Allowance()
        target = find_target(api, "dataset", dataset)
        scorers = [scorer for path in files for scorer in scorers_in(settings, settings.folder / path, self.allowance)]
        self._examples = examples_of(client, target)
        self._plain = [fields_of_example(example) for example in self._examples]
        self._agent = Agent(spec, settings.folder, [example["outputs"] or {} for example in self._plain])
        scorers += [trajectory_scorer(mode, self._agent.expected_trajectory, settings.folder) for mode in matches]
        self._attached = attached_to(api, target)
        self._scorers = [scorer for scorer in scorers if scorer.name not in self._attached]
        self._skipped = [scorer.name for scorer in scorers if scorer.name in self._attached]
        if len({scorer.name for scorer in self._scorers}) < len(self._scorers):
            raise BadInput("Two of the evaluators have the same name, so their scores would be mixed.")
        self.trial = first_trial(self._agent, self._plain, settings)

    def quote(self, *, with_known_cases: bool = False) -> Quote:
        runs = [example_run(example, self.trial.outputs | (example["outputs"] or {})) for example in self._plain]
        return quote_judges(self._model, self._scorers, runs, with_known_cases=with_known_cases)

    def known_cases(self) -> dict[str, tuple[Score | str | None, Score | str | None]]:
        """Each scorer's score for the reference itself, and for an output whose fields are all empty."""
        good = self.trial.outputs | (self.trial.example["outputs"] or {})
        bad = {key: type(value)() for key, value in good.items()}
        return {scorer.name: (self._try(scorer, good), self._try(scorer, bad)) for scorer in self._scorers}

    def run(self, prefix: str | None, concurrency: int) -> Summary:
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

        options = {"experiment_prefix": prefix, "max_concurrency": concurrency}
        results = run_experiment(self._client, agent, self._examples, self._scorers, **options)
        return Summary(
            experiment=results.experiment_name,
            url=results.url,
            examples=len(results),
            failures=failures,
            scores=[ScoreSummary.of(scorer) for scorer in self._scorers],
            attached=self._attached,
            skipped=self._skipped,
        )

    def _try(self, scorer: Scorer, outputs: Json) -> Score | str | None:
        with suppress(Exception, SystemExit), tracing_context(enabled=False):  # the experiment itself reports crashes
            return scorer.score(example_run(self.trial.example, outputs), None, None)[0]
        return None


def examples_of(client: Client, dataset: Target) -> list[Example]:
    progress.report(f"Reading examples of {dataset.name}")
    if not (examples := list(client.list_examples(dataset_id=dataset.id))):
        raise BadInput(f"The dataset {dataset.name!r} has no examples.")
    return examples


def attached_to(api: Api, dataset: Target) -> list[str]:
    """The names of the evaluators that LangSmith runs by itself on each experiment."""
    return [
        rule["display_name"]
        for rule in list_rules(api, dataset)
        if is_on(rule) and (rule.get("evaluator_id") or rule.get("code_evaluators") or rule.get("evaluators"))
    ]


def quote_judges(model: str, scorers: Sequence[Scorer], runs: Sequence[Run], *, with_known_cases: bool) -> Quote:
    judges = [scorer.judge for scorer in scorers if scorer.judge]
    # What the agent will answer is not known yet, so no verdict can be counted on as cached.
    each = len(runs) + KNOWN_CASES if with_known_cases else len(runs)
    calls = [call for judge in judges for call in [judge.usual_call(runs)] * each]
    return quote_for("Running the judges", model, calls) if calls else Quote()
