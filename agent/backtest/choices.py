"""What a backtest's options, or a `rules.yaml` beside the file, choose: the evaluator, its direction and its runs."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import BadInput
from ..evaluators.cases import Case
from ..evaluators.catalogue import BY_NAME, Entry
from ..evaluators.fields import fields_of
from ..evaluators.remark import Remark
from ..evaluators.spec import Evaluator
from ..evaluators.units import RUN, Unit
from ..sources import Source
from ..sources.nothing import NoRuns
from ..traces.filter_writing import name_is
from ..traces.inspection import readers_of_batch
from ..traces.masking import mask
from ..traces.reading.reader import Reader
from ..traces.sample import sample_of
from ..workspace.rule_filters import project_filter
from ..workspace.targets import Target
from .child_advice import advice_on_roles

if TYPE_CHECKING:
    from ..evaluators.rules_file import RuleEntry


def is_catalogue_name(file: str | Path, path: Path) -> bool:
    """Raises BadInput for a bare word that is neither that nor a file."""
    if path.exists() or not re.fullmatch(r"[\w-]+", str(file)):
        return False
    if str(file) not in BY_NAME:
        raise BadInput(f"{file} is neither a file nor a ready-made evaluator. Those are: {', '.join(BY_NAME)}.")
    return True


def fitted(name: str, source: Source, narrowing: str | None) -> tuple[Evaluator, list[Case], list[Remark]]:
    """A ready-made evaluator and its cases, written for every kind of run that it is about to score."""
    from ..evaluators.conversation_cases import cases_of_entry
    from ..evaluators.generation.fitting import fit

    entry = BY_NAME[name]
    source = narrowed(source, narrowing, entry.unit, calls_model=entry.needs_a_model)
    _, sample = sample_of(source.roots())
    if not sample:
        raise BadInput(source.why_empty)
    groups = readers_of_batch(sample)
    reader = groups[0] if len(groups) == 1 else Reader(sample)
    # Whether there are threads to read is the judge's own check, which says what is missing.
    if entry.unit is not RUN:
        return fit(entry, name, groups[0]), cases_of_entry(entry, groups[0]), []
    if lacking := entry.lacking(fields_of(reader)):
        advice = advice_on_roles(lacking, groups[0])
        raise BadInput(f"{name} reads the {' and the '.join(lacking)}, which these runs do not hold. {advice}".strip())
    remarks = []
    if len(groups) > 1:
        _refuse_unread_kinds(entry, reader, groups)
        message = f"It scores {len(groups)} kinds of run together, which `evalsmith inspect` lists."
        remarks.append(Remark(kind="mixed_runs", message=message, fix=_how_to_test_one(groups)))
    return fit(entry, name, reader), cases_of_entry(entry, reader), remarks


def _refuse_unread_kinds(entry: Entry, together: Reader, groups: Sequence[Reader]) -> None:
    """A role is read from only so many places. A kind of run that is left out would seem to be blank."""
    from ..evaluators.generation.roles import RoleReaders

    shared = RoleReaders(together)
    for group in groups:
        own = RoleReaders(group)
        for role in entry.fields_read(own.fields):
            holding = [run for run in group.runs if own.read(role, run)]
            if holding and not (role in shared and any(shared.read(role, run) for run in holding)):
                raise BadInput(
                    f"These runs hold the {role} in more places than one evaluator can read. {_how_to_test_one(groups)}"
                )


def _how_to_test_one(groups: Sequence[Reader]) -> str:
    names = [group.runs[0]["name"] for group in groups]
    if name := next((name for name in names if names.count(name) == 1), None):
        return f"To test one kind alone, give a filter such as {name_is(mask(name))}."
    return "To test one kind alone, give only its runs."


def narrowed(
    source: Source, narrowing: str | None, unit: Unit, *, calls_model: bool, listed: "RuleEntry | None" = None
) -> Source:
    """The filter, and the trace filter of the `listed` entry, mean what they would in a rule that `upload` makes."""
    has_traces = source.target.kind == "project" and not isinstance(source, NoRuns)
    trace_filter = listed.trace_filter if listed and has_traces else None
    if not (narrowing or trace_filter):
        return source
    return source.matching(project_filter(narrowing, skips_errors=calls_model, unit=unit), trace_filter)


def listing_of(path: Path, function: str | None, target: Target) -> "RuleEntry | None":
    """The file's entry in the `rules.yaml` beside it: the one for this target, if it has several."""
    rules = path.with_name("rules.yaml")
    if not (path.is_file() and rules.is_file()):
        return None
    from ..evaluators.rules_file import read_rules

    entries = [entry for entry in read_rules(rules) if (rules.parent / entry.file).resolve() == path.resolve()]
    entries = [entry for entry in entries if function is None or entry.function in (None, function)]
    for_target = [entry for entry in entries if target.name in (entry.project, entry.dataset)]
    of_its_kind = [entry for entry in entries if bool(entry.dataset) == (target.kind == "dataset")]
    return next(iter(for_target or of_its_kind or entries), None)


def own_filter(listed: "RuleEntry | None", evaluator: Evaluator) -> str | None:
    """None for the filter that every rule gets by default."""
    usual = project_filter(None, skips_errors=evaluator.calls_model, unit=evaluator.scope)
    return listed.filter if listed and listed.filter != usual else None
