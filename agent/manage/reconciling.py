"""Fits what the workspace has into a folder, changing as few of its files and entries as it can."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..common import progress
from ..common.records import Json
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.rules_file import RuleEntry, read_rules
from ..evaluators.spec import Evaluator, slug
from ..workspace.api import Api
from ..workspace.evaluators import list_evaluators
from ..workspace.routing_rules import routing_rules
from ..workspace.rule_filters import project_filter
from ..workspace.rules import has_inline_evaluator, list_rules, target_of
from ..workspace.snapshot import one_snapshot
from ..workspace.targets import find_target
from .applying import of_entry
from .expressing import Expressed, express
from .pull_plan import PullPlan, Unexpressed
from .pulling import Inexpressible, evaluator_of
from .rollout import Rollout

LONGEST_STEM = 80
_UNUSABLE_STEMS = {"rules", "con", "prn", "aux", "nul"}  # the last four are devices on Windows


def plan_pull(api: Api, folder: Path) -> PullPlan:
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file. Name a folder to write into.")
    with one_snapshot():
        return _Puller(api, folder).run()


def _is_outdated(rollout: Rollout, entry: RuleEntry) -> bool:
    """`apply` would write something, or the entry lacks the queue that its failures go to."""
    plan = rollout.plan
    if entry.queue is None:
        return plan.is_needed or bool(routing_rules(rollout.api, plan.target, plan.evaluator.name))
    try:
        return rollout.is_needed
    except BadInput:
        return True


class _Puller:
    def __init__(self, api: Api, folder: Path) -> None:
        self.api, self.folder, self.plan = api, folder, PullPlan(folder)
        self.entries = read_rules(self.plan.rules_path) if self.plan.rules_path.exists() else []
        self.positions = {
            ("dataset" if entry.dataset else "project", entry.target_name, entry.name_in(folder)): position
            for position, entry in enumerate(self.entries)
        }
        self.live: set[int] = set()
        """The positions of the entries that have a rule."""
        self.outdated: dict[int, tuple[Expressed, bool]] = {}
        """By position: what LangSmith has in its place, and whether the evaluator itself differs."""
        self.new: list[Expressed] = []

    def run(self) -> PullPlan:
        evaluators = {hosted["id"]: hosted for hosted in list_evaluators(self.api)}
        rules = sorted(list_rules(self.api), key=lambda rule: (str(target_of(rule)), rule["display_name"], rule["id"]))
        for rule in rules:
            if hosted := evaluators.get(rule.get("evaluator_id")):
                self._compare(hosted, rule)
            elif has_inline_evaluator(rule):
                self._skip(rule["display_name"], rule, "it exists only inside its rule, with no evaluator to update")
        for position, (expressed, differs) in self.outdated.items():
            self._update(position, expressed, differs)
        for expressed in self.new:
            self.plan.added.append(expressed.entry.model_copy(update={"file": self._file_for(expressed.evaluator)}))
        for evaluator_id in sorted(evaluators.keys() - {rule.get("evaluator_id") for rule in rules}):
            self._add_unattached(evaluators[evaluator_id])
        for (kind, target, name), position in self.positions.items():
            if position not in self.live:
                self.plan.notes.append(f"{name} is listed for the {kind} {target} but is not there; `apply` adds it.")
        return self.plan

    def _compare(self, hosted: Json, rule: Json) -> None:
        progress.report(f"Reading {hosted['name']}")
        target = target_of(rule)
        keys = [(target.kind, target.name, name) for name in (hosted["name"], rule["display_name"])]
        position = next((self.positions[key] for key in keys if key in self.positions), None)
        differs = True
        if position is not None:
            self.live.add(position)
            is_needed, differs = self._difference(self.entries[position], rule)
            if not is_needed:
                return
        try:
            expressed = express(self.api, hosted, rule)
        except Inexpressible as error:
            self._skip(hosted["name"], rule, error.why)
            return
        if expressed.left_out:
            settings = " and ".join(expressed.left_out)
            self.plan.notes.append(f"No file holds {settings} for {hosted['name']} on the {target}; `apply` keeps it.")
        if position is None:
            self.new.append(expressed)
        else:
            self.outdated[position] = (self._with_dimension(expressed, self.entries[position]), differs)

    def _with_dimension(self, expressed: Expressed, entry: RuleEntry) -> Expressed:
        """Only a judge's file holds that."""
        with suppress(BadInput):
            listed, _ = entry.load(self.folder)
            if listed.dimension and expressed.evaluator.calls_model:
                return replace(expressed, evaluator=expressed.evaluator.declaring(listed.dimension))
        return expressed

    def _difference(self, entry: RuleEntry, rule: Json) -> tuple[bool, bool]:
        """Whether the entry does not say what LangSmith has, and whether that is because of its file."""
        try:
            target = find_target(self.api, target_of(rule).kind, entry.target_name)
            rollout = of_entry(self.api, self.folder, entry, entry.load(self.folder)[0], target)
            plan = rollout.plan
        except BadInput:
            return True, True
        return _is_outdated(rollout, entry), plan.edits_evaluator or (plan.edits_notes and plan.evaluator.calls_model)

    def _update(self, position: int, expressed: Expressed, differs: bool) -> None:
        old, evaluator = self.entries[position], expressed.evaluator
        kept = old.model_dump(include={"file"} if differs else {"file", "name", "function", "verbatim"})
        if differs and self._may_overwrite(old, evaluator):
            self._put(self.folder / old.file, evaluator)
        elif differs:
            kept["file"] = self._file_for(evaluator)
        if old.enabled and expressed.entry.enabled is None:
            kept["enabled"] = True
        entry = expressed.entry.model_copy(update=kept)
        if not self._asks_the_same(old, entry, evaluator):
            self.plan.replaced[position] = entry

    def _asks_the_same(self, old: RuleEntry, new: RuleEntry, evaluator: Evaluator) -> bool:
        """A person's entry leaves out what goes without saying."""
        implied: Json = {"name": old.name_in(self.folder), "sampling_rate": old.sampling_rate or 1}
        if old.project and not old.exact_filter:
            implied["filter"] = project_filter(old.filter, skips_errors=evaluator.calls_model, unit=evaluator.scope)
        return new in (old, old.model_copy(update=implied))

    def _may_overwrite(self, entry: RuleEntry, evaluator: Evaluator) -> bool:
        """Only a file of this folder, and only if every entry that uses it needs this same text."""
        path = (self.folder / entry.file).resolve()
        if entry.function or path.suffix.replace(".yml", ".yaml") != evaluator.suffix:
            return False
        users = [at for at, other in enumerate(self.entries) if (self.folder / other.file).resolve() == path]
        texts = {self.outdated[at][0].evaluator.file_text if at in self.outdated else None for at in users}
        return path.is_relative_to(self.folder.resolve()) and texts == {evaluator.file_text}

    def _add_unattached(self, hosted: Json) -> None:
        try:
            evaluator = evaluator_of(self.api, hosted)
        except Inexpressible as error:
            self.plan.unexpressed.append(Unexpressed(name=hosted["name"], why=error.why))
            return
        if not next(self._paths_for(evaluator)).exists():  # a file of its name may be a later draft of it
            self.plan.notes.append(f"{evaluator.name} has no rule, so {self._file_for(evaluator)} has no entry.")

    def _file_for(self, evaluator: Evaluator) -> str:
        """One that holds this text already, or else one whose stem is free, since cases and labels go by the stem."""

        def serves(path: Path) -> bool:
            if path in self.plan.texts:
                return self.plan.texts[path] == evaluator.file_text
            if path.is_file():
                return files.holds(path, evaluator)
            namesakes = [path.with_suffix(suffix) for suffix in files.CODE_SUFFIXES + files.JUDGE_SUFFIXES]
            return not any(each in self.plan.texts or each.exists() or each.is_symlink() for each in namesakes)

        path = next(filter(serves, self._paths_for(evaluator)))
        self._put(path, evaluator)
        return path.name

    def _paths_for(self, evaluator: Evaluator) -> Iterator[Path]:
        stem = slug(evaluator.name)[:LONGEST_STEM] or "evaluator"
        stems = files.numbered_stems(stem)
        return (self.folder / (each + evaluator.suffix) for each in stems if each not in _UNUSABLE_STEMS)

    def _put(self, path: Path, evaluator: Evaluator) -> None:
        if not files.holds(path, evaluator):
            self.plan.texts[path] = evaluator.file_text

    def _skip(self, name: str, rule: Json, why: str) -> None:
        self.plan.unexpressed.append(Unexpressed(name=name, target=str(target_of(rule)), why=why))
