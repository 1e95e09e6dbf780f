"""Which evaluators score an experiment, where, and under which keys. None of the user's code is run to find out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.files import read_text
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.adapt import function_names, language_of
from ..evaluators.spec import CodeEvaluator, Evaluator, Judge
from ..traces.records import Run
from ..workspace.api import Api
from ..workspace.rules import has_evaluator, is_on, list_rules
from ..workspace.targets import Target
from .request import ExperimentRequest
from .versions import version_of

if TYPE_CHECKING:
    from ..workspace.score_notes import ScoreNotes
    from .attached import AttachedEvaluator

EDIT_SUFFIX = "-local"


@dataclass(frozen=True)
class LocalEvaluator:
    key: str
    evaluator: Evaluator
    path: Path
    function: str | None = None
    """In a Python file, which is called directly. Everything else runs in the sandbox or on a model."""
    is_fitted: bool = False
    """A ready-made one, whose text follows the shape of the agent's output."""


@dataclass
class Lineup:
    local: list[LocalEvaluator] = field(default_factory=list)
    trajectories: dict[str, str] = field(default_factory=dict)
    """The way of matching, by key."""
    attached: list["AttachedEvaluator"] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Given, but not run here, because LangSmith runs the very same."""
    edits: dict[str, str] = field(default_factory=dict)
    """The key of each local version, by that of the attached evaluator from which it differs."""

    @property
    def local_keys(self) -> list[str]:
        return [*(each.key for each in self.local), *self.trajectories]

    @property
    def verdict_keys(self) -> set[str]:
        """Those known to be true or false. Local code shows that only when it is tried."""
        judges = [each for each in self.local if isinstance(each.evaluator, Judge) and each.evaluator.score == "bool"]
        hosted = [key for each in self.attached for key in each.verdict_keys]
        return {*self.trajectories, *(each.key for each in judges), *hosted}

    @property
    def versions(self) -> dict[str, str]:
        """By key, of those that a person can edit."""
        versions = {each.key: version_of(each.evaluator) for each in self.local if not each.is_fitted}
        versions |= {key: version_of(each.definition) for each in self.attached for key in each.keys}
        return {key: version for key, version in versions.items() if version}

    @property
    def meanings(self) -> dict[str, "ScoreNotes"]:
        from ..workspace.score_notes import ScoreNotes

        meanings = {each.key: ScoreNotes.of(each.evaluator) for each in self.local}
        meanings |= dict.fromkeys(self.trajectories, ScoreNotes())
        for evaluator in self.attached:
            meanings |= evaluator.keys
        return meanings


def line_up(
    api: Api, dataset: Target, request: ExperimentRequest, sample: Run, fit: Callable[[str], Evaluator]
) -> Lineup:
    """`fit` builds a ready-made evaluator from its name."""
    lineup = Lineup(attached=_attached_to(api, dataset, sample))
    hosted = {key: evaluator for evaluator in lineup.attached for key in evaluator.keys}
    for file in request.files:
        for given in _given_as(file, api.settings.folder, dataset, fit):
            if given.key not in hosted:
                lineup.local.append(given)
            elif hosted[given.key].is_same_as(given.evaluator):
                lineup.skipped.append(given.key)
            else:
                lineup.edits[given.key] = given.key + EDIT_SUFFIX
                lineup.local.append(replace(given, key=lineup.edits[given.key]))
    for mode in request.matches:
        key = f"trajectory-{mode}"
        if key in hosted:
            key = lineup.edits.setdefault(key, key + EDIT_SUFFIX)
        lineup.trajectories[key] = mode
    _require_distinct([*lineup.local_keys, *hosted])
    return lineup


def _attached_to(api: Api, dataset: Target, sample: Run) -> list["AttachedEvaluator"]:
    rules = [rule for rule in list_rules(api, dataset) if is_on(rule) and has_evaluator(rule)]
    if not rules:
        return []
    from .attached import read_attached

    return [read_attached(api, rule, sample) for rule in rules]


def _given_as(file: Path, folder: Path, dataset: Target, fit: Callable[[str], Evaluator]) -> list[LocalEvaluator]:
    path = folder / file
    if not path.exists():
        from ..backtest.choices import is_catalogue_name

        if is_catalogue_name(file, path):
            return [LocalEvaluator(str(file), fit(str(file)), file, is_fitted=True)]
    functions: Sequence[str | None] = function_names(read_text(path)) if path.suffix.lower() == ".py" else [None]
    if not functions:
        raise BadInput(f"{path} has no evaluator: define a function that takes (run, example).")
    given = []
    for function in functions:
        evaluator, _ = files.load(path, function=function, for_dataset=True)
        _refuse_packages(evaluator, file)
        given.append(LocalEvaluator(evaluator.name, _as_listed(evaluator, path, function, dataset), path, function))
    return given


def _as_listed(evaluator: Evaluator, path: Path, function: str | None, dataset: Target) -> Evaluator:
    """A `rules.yaml` beside the file may say which way is better."""
    if not path.with_name("rules.yaml").is_file():
        return evaluator
    from ..backtest.choices import listing_of

    listed = listing_of(path, function, dataset)
    return listed.graded(evaluator) if listed else evaluator


def _refuse_packages(evaluator: Evaluator, file: Path) -> None:
    if not isinstance(evaluator, CodeEvaluator) or evaluator.language != "javascript":
        return
    for problem in language_of(evaluator).static_problems(evaluator.source, for_dataset=True):
        if problem.kind == "import":
            statement = problem.message.partition(": ")[2]
            raise BadInput(
                f"{file} is JavaScript that needs a package ({statement}), and JavaScript runs here in a sandbox with "
                "no packages and no network. Write a judge as YAML or in Python, or run this one with LangSmith's "
                "JavaScript SDK."
            )


def _require_distinct(keys: Sequence[str]) -> None:
    for key in keys:
        if keys.count(key) > 1:
            raise BadInput(f"Two of the evaluators have the same name, {key}, so their scores would be mixed.")
