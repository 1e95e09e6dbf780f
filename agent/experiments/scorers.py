"""Evaluator files as scorers for a local experiment. Each gives the score that it would give uploaded."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langsmith import EvaluationResult, RunEvaluator

from ..backtest.allowance import Allowance
from ..backtest.judge.checks import check_mapping
from ..backtest.judge.runner import JudgeRunner
from ..backtest.results import Result, Score
from ..backtest.sandbox import metric_of, score_runs
from ..common.records import Json
from ..errors import BadInput
from ..evaluators.catalogue.entries import trajectories
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.scales import Better
from ..evaluators.spec import Judge
from ..evaluators.units import RUN
from ..settings import Settings
from ..traces.records import Run
from ..traces.run import hosted_view
from ..workspace.datasets import example_run
from .lineup import LocalEvaluator
from .loading import described, load_file, settled
from .marks import ExampleMark, Marks

type ScoreAndComment = tuple[Score | str | None, str]
"""A score or a category, and the comment."""

TRAJECTORY_CHECKS = {
    "exact": trajectories.trajectory_exact,
    "in-order": trajectories.trajectory_in_order,
    "any-order": trajectories.trajectory_any_order,
}


class _Both(dict[str, Any]):
    """A dict as LangSmith would pass it, which also has the attributes of the SDK's object."""

    def __init__(self, fields: Json, original: object) -> None:
        super().__init__(fields)
        self._original = original

    def __getattr__(self, name: str) -> Any:
        return self[name] if name in self else getattr(self._original, name)


@dataclass
class Scorer(RunEvaluator):
    name: str
    score: Callable[[Run, Any, Any], ScoreAndComment]
    """Takes the run as a dict with its reference, then the SDK's run and example."""
    folder: Path
    judge: JudgeRunner | None = None
    better: Better = "higher"
    marks: Marks = field(default_factory=dict)

    def evaluate_run(self, run: Any, example: Any = None, evaluator_run_id: Any = None) -> EvaluationResult:
        plain = example_run(fields_of_example(example), None if run.error else run.outputs, run.error)
        try:
            said, comment = self.score(plain, run, example)
            mark = ExampleMark(None, said, comment) if isinstance(said, str) else ExampleMark(said, None, comment)
        except (Exception, SystemExit) as error:
            mark = ExampleMark(comment=described(error, self.folder), fault="evaluator")
        self.marks[plain["id"]] = mark.after_crash(run.error) if run.error else mark
        extra = {"error": True} if mark.fault else None
        return EvaluationResult(
            key=self.name, score=mark.score, value=mark.value, comment=mark.comment or None, extra=extra
        )


def fields_of_example(example: Any) -> Json:
    return {name: getattr(example, name) for name in ("id", "inputs", "outputs", "metadata")}


def scorers_for(settings: Settings, evaluators: Sequence[LocalEvaluator], allowance: Allowance) -> list[Scorer]:
    python_files = dict.fromkeys(each.path for each in evaluators if each.function)
    defined = {path: load_file(path, settings.folder) for path in python_files}
    scorers = []
    for each in evaluators:
        if each.function:
            score = _calling(defined[each.path][each.function])
            scorers.append(Scorer(each.key, score, settings.folder, better=each.evaluator.better))
        else:
            scorers.append(_sandboxed_or_judged(settings, each, allowance))
    return scorers


def _sandboxed_or_judged(settings: Settings, local: LocalEvaluator, allowance: Allowance) -> Scorer:
    evaluator, path = local.evaluator, local.path
    if not isinstance(evaluator, Judge):

        def sandboxed(run: Run, *_: object) -> ScoreAndComment:
            return _verdict(score_runs(evaluator, [run]))

        return Scorer(local.key, sandboxed, settings.folder, better=evaluator.better)
    if evaluator.scope is not RUN:
        raise BadInput(f"{path} judges {evaluator.scope.plural}, and an experiment scores one run for each example.")
    if not settings.has_model:
        raise BadInput(f"{path} is a judge, which needs a model: set OPENAI_API_KEY.")
    prompt = JudgePrompt.of(evaluator)
    if problems := check_mapping(evaluator.name, prompt, []).problems:
        raise BadInput(f"{path}: {problems[0]}")
    judge = JudgeRunner.of(settings, evaluator, allowance)

    def grade(run: Run, *_: object) -> ScoreAndComment:
        return (None, "The run errored.") if run["error"] else _verdict(judge.score([run]))

    return Scorer(local.key, grade, settings.folder, judge, evaluator.better)


def trajectory_scorer(name: str, mode: str, key: str | None, folder: Path) -> Scorer:
    if key is None:
        raise BadInput("No example lists the tools that it expects. Add them to its outputs, as `trajectory`.")

    def match(run: Run, *_: object) -> ScoreAndComment:
        return TRAJECTORY_CHECKS[mode]((run["outputs"] or {}).get(key), run["reference_outputs"].get(key))

    return Scorer(name, match, folder)


def _calling(decorated: Any) -> Callable[[Run, Any, Any], ScoreAndComment]:
    function = decorated if inspect.isfunction(decorated) else inspect.unwrap(getattr(decorated, "func", decorated))
    parameters = inspect.signature(function).parameters

    def score(plain: Run, run: Any, example: Any) -> ScoreAndComment:
        reference = {"inputs": plain["inputs"], "outputs": plain["reference_outputs"], **plain["extra"]}
        given = {
            "run": _Both(hosted_view(plain), run),
            "example": _Both(reference, example),
            "inputs": plain["inputs"],
            "outputs": plain["outputs"] or {},
            "reference_outputs": plain["reference_outputs"],
            "attachments": {},
        }
        if all(name in given or each.default is not each.empty for name, each in parameters.items()):
            returned = settled(function(**{name: given[name] for name in parameters if name in given}))
        else:
            returned = settled(function(*[given["run"], given["example"]][: len(parameters)]))
        if isinstance(returned, EvaluationResult):
            is_category = returned.score is None and isinstance(returned.value, str)
            returned = returned.model_dump(include={"key", "value" if is_category else "score", "comment"})
        metric = metric_of(returned)
        return metric.score if metric.value is None else metric.value, metric.comment

    return score


def _verdict(results: list[Result]) -> ScoreAndComment:
    if results[0].outcome == "crashed":
        raise RuntimeError(results[0].comment)
    return results[0].reply, results[0].comment
