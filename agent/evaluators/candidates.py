"""Proposals: their records, and checking what a model or an assistant proposes."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from ..common.records import Data
from ..errors import BadInput
from ..traces.child_steps import ChildStep
from ..traces.run import RunId
from .aims import Aim, Aims
from .catalogue import BY_NAME, Entry
from .catalogue.concerns import entries_named
from .scales import Better
from .spec import RESERVED_NAMES, ScoreType, slug
from .units import UnitName

MOST = 3
MOST_FIELDS = 5
MOST_CITED = 3


class FieldUse(Data):
    path: str = Field(description="A field that the traces have, such as outputs.answer")
    use: str


class Proposal(Data):
    catalogue: str = Field(
        description="The name of a ready-made evaluator, or empty for a new one",
        json_schema_extra={"enum": ["", *BY_NAME]},
    )
    name: str = Field(description="Lower case with hyphens, naming the good state")
    kind: Literal["code", "judge"]
    dimension: str = Field(description="The one quality that it measures")
    unit: UnitName = Field(default="run", description="What one score is of")
    step: str = Field(
        default="", description="The name of a child step to score in place of the root run; usually empty"
    )
    score: ScoreType
    categories: list[str] = Field(default=[], description="For a category: all of them, in lower case. Otherwise empty")
    failing: list[str] = Field(default=[], description="The categories that are failures, if any")
    better: Better = "higher"
    passes: str = Field(description="What a pass, or a high score, means")
    fails: str = Field(description="What a failure means. Empty for categories of which none is failing")
    fields: list[FieldUse] = Field(json_schema_extra={"maxItems": MOST_FIELDS})
    why: str = Field(description="Why this approach suits the concern")
    measures_concern: Annotated[bool | None, WithJsonSchema({"type": "boolean"})] = Field(
        default=None, description="True only if its score would show the very concern that was named"
    )
    evidence: Annotated[list[RunId] | None, WithJsonSchema({"type": "array", "items": {"type": "string"}})] = Field(
        default=None, description="The ids of up to three runs that you saw and that show this failure, if any"
    )


class Candidate(Proposal):
    would_flag: tuple[int, int] | None = None
    """How many recent runs, out of how many, where that is known."""
    child: ChildStep | None = None
    """The step that `step` names."""
    misses: str = ""
    can_be_recommended: bool = True

    def purpose(self, *, cites: bool = True) -> str:
        """For whoever writes it, or its cases."""
        said = {"dimension", "unit", "step", "score", "categories", "failing", "better", "passes", "fails", "fields"}
        return self.model_dump_json(include={*said, "evidence"} if cites else said, exclude_defaults=True)


class Rejection(Exception):
    """What the checks found wrong, worded so that its author can fix it."""

    def __init__(self, *problems: str) -> None:
        super().__init__(" ".join(dict.fromkeys(problems)))


def unmeasured_entries(measured: Collection[str]) -> list[Entry]:
    covered = {_entry_like(name) for name in measured}
    left = [entry for entry in BY_NAME.values() if entry.name not in covered]
    return sorted(left, key=lambda entry: not entry.is_for_datasets)


def recommended(candidates: Sequence[Candidate]) -> Candidate | None:
    return next((candidate for candidate in candidates if candidate.can_be_recommended), None)


def checked(
    proposals: Sequence[Proposal], offers: Mapping[Entry, Aim], aims: Aims, measured: Collection[str]
) -> list[Candidate]:
    """Raises Rejection unless each is grounded in the traces."""
    offered = {entry.name: entry for entry in offers}
    problems = [] if 1 <= len(proposals) <= MOST else [f"Propose one to three evaluators, not {len(proposals)}."]
    candidates = []
    for proposal in proposals:
        if entry := offered.get(proposal.catalogue):
            candidate = candidate_for(entry, offers[entry], proposal.why)
        else:
            candidate = Candidate.model_validate(proposal.model_dump() | {"name": slug(proposal.name)})
            try:
                aim = aims.named(proposal.unit, proposal.step)
            except BadInput as error:
                raise Rejection(*problems, f"{candidate.name}: {error}") from None
            candidate.child = aim.step
            problems += _faults_of(proposal, candidate.name, aim.paths, measured)
        candidate.evidence = proposal.evidence and proposal.evidence[:MOST_CITED]
        candidate.can_be_recommended = bool(proposal.measures_concern)
        if proposal.measures_concern is False:
            candidate.why = f"It does not measure the concern you named. {candidate.why}"
        candidates.append(candidate)
    if any(len({slug(getattr(c, trait)) for c in candidates}) < len(candidates) for trait in ("name", "dimension")):
        problems.append("Each evaluator needs a name and a dimension of its own.")
    if problems:
        raise Rejection(*problems)
    return candidates


def require_real_evidence(proposals: Sequence[Proposal], run_ids: Collection[str]) -> None:
    """`run_ids` are those that the author can have read."""
    if unseen := [each[:60] for proposal in proposals for each in proposal.evidence or () if each not in run_ids]:
        raise Rejection(f"Cite only runs that you were shown, by their whole ids: not {', '.join(unseen[:5])}.")


def _faults_of(proposal: Proposal, name: str, seen: Sequence[str], measured: Collection[str]) -> Iterator[str]:
    """For a proposal that is none of the entries on offer."""
    if proposal.catalogue:
        yield f"{proposal.catalogue!r} is not one of the ready-made evaluators on offer."
    if unseen := [field.path for field in proposal.fields if field.path not in seen]:
        yield f"{name}: no trace has {', '.join(unseen)}. Use only: {', '.join(seen)}."
    if not proposal.fields:
        yield f"{name}: list the fields that it reads."
    if proposal.kind == "code" and proposal.unit != "run":
        yield f"{name}: only a judge can score a {proposal.unit}."
    if (proposal.score == "category") != (len(set(proposal.categories)) > 1):
        yield f"{name}: a category lists two or more categories, and any other score lists none."
    if not set(proposal.failing) <= set(proposal.categories):
        yield f"{name}: each failing category must be one of its categories."
    if name in RESERVED_NAMES or not re.match("[a-z]", name):
        yield f"{proposal.name!r} cannot be a name: name it after its dimension."
    if name in measured:
        yield f"{name} is already measured."


def candidate_for(entry: Entry, aim: Aim, why: str) -> Candidate:
    return Candidate(
        catalogue=entry.name,
        name=entry.name,
        kind=entry.kind,
        dimension=entry.dimension,
        unit=aim.unit.name,
        step=aim.step.name if aim.step else "",
        child=aim.step,
        score="bool",
        passes=entry.passes,
        fails=entry.fails,
        fields=[FieldUse(path=aim.fields[role].path, use=role) for role in entry.fields_read(aim.fields)],
        why=why,
        misses=entry.misses,
    )


def _entry_like(name: str) -> str | None:
    """The one entry that an evaluator of this name, perhaps after a prefix, most probably duplicates."""
    words = slug(name).replace("_", "-").split("-")
    for start in range(len(words)):
        if named := entries_named(" ".join(words[start:])):
            return named[0].name
    return None
