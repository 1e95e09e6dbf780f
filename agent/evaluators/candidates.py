"""Proposals: ranking the catalogue, and checking what a model or an assistant proposes."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from pydantic import Field

from ..common.records import Data
from ..traces.records import Group
from .catalogue import BY_NAME, Entry
from .fields import Fields
from .spec import RESERVED_NAMES, ScoreType, slug

MOST = 3
MOST_FIELDS = 5
CONCERN_WEIGHT, NEVER_WEIGHT, FINDING_WEIGHT = 4, 2.5, 1
UNTESTABLE = 0.99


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
    score: ScoreType
    passes: str = Field(description="What a pass, or a high score, means")
    fails: str
    fields: list[FieldUse] = Field(json_schema_extra={"maxItems": MOST_FIELDS})
    why: str = Field(description="Why this approach suits the concern")


class Candidate(Proposal):
    would_flag: tuple[int, int] | None = None
    """How many recent runs, out of how many, where that is known."""


class Rejection(Exception):
    """What the checks found wrong, worded so that its author can fix it."""

    def __init__(self, *problems: str) -> None:
        super().__init__(" ".join(dict.fromkeys(problems)))


def fitting_entries(fields: Fields, measured: Collection[str]) -> list[Entry]:
    covered = {_entry_like(name) for name in measured}
    fitting = [entry for entry in BY_NAME.values() if entry.fits(fields) and entry.name not in covered]
    return sorted(fitting, key=lambda entry: not entry.is_for_datasets)


def ranked(
    entries: Sequence[Entry], fields: Fields, group: Group, concern: str, never: str, *, has_model: bool
) -> list[Candidate]:
    """By the person's words first, and then by what the traces show to be failing."""
    counts = {finding.kind: finding.count for finding in group.findings}

    def claim(entry: Entry) -> float:
        seen = counts.get(entry.finding or "", 0)
        # With no model a judge cannot be backtested, so code that also meets the concern comes first.
        most = UNTESTABLE if entry.needs_a_model and not has_model else math.inf
        said = CONCERN_WEIGHT * min(mentions(entry, concern), most) + NEVER_WEIGHT * min(mentions(entry, never), most)
        return said + FINDING_WEIGHT * (bool(seen) + seen / group.count) + FINDING_WEIGHT * entry.is_for_datasets

    def why(entry: Entry) -> str:
        reasons = []
        if mentions(entry, concern):
            reasons.append("It measures the concern you named.")
        if mentions(entry, never):
            reasons.append("It watches for what must never happen.")
        if entry.finding in counts:
            reasons.append("The traces already show this failure.")
        return " ".join([*reasons, entry.approach])

    return [_candidate(entry, fields, why(entry)) for entry in sorted(entries, key=claim, reverse=True)[:MOST]]


def names_a_concern(text: str) -> bool:
    return any(mentions(entry, text) for entry in BY_NAME.values())


def checked(
    proposals: Sequence[Proposal], entries: Sequence[Entry], fields: Fields, group: Group, measured: Collection[str]
) -> list[Candidate]:
    """Raises Rejection unless each is grounded in the traces."""
    seen = seen_paths(fields, group)
    offered = {entry.name: entry for entry in entries}
    problems = [] if 2 <= len(proposals) <= MOST else [f"Propose two or three evaluators, not {len(proposals)}."]
    candidates = []
    for proposal in proposals:
        if proposal.catalogue in offered:
            candidates.append(_candidate(offered[proposal.catalogue], fields, proposal.why))
            continue
        name = slug(proposal.name)
        candidates.append(Candidate.model_validate(proposal.model_dump() | {"name": name}))
        problems += _faults_of(proposal, name, seen, measured)
    if any(len({slug(getattr(c, trait)) for c in candidates}) < len(candidates) for trait in ("name", "dimension")):
        problems.append("Each evaluator needs a name and a dimension of its own.")
    if problems:
        raise Rejection(*problems)
    return candidates


def _faults_of(proposal: Proposal, name: str, seen: Sequence[str], measured: Collection[str]) -> Iterator[str]:
    """For a proposal that is none of the entries on offer."""
    if proposal.catalogue:
        yield f"{proposal.catalogue!r} is not one of the ready-made evaluators on offer."
    if unseen := [field.path for field in proposal.fields if field.path not in seen]:
        yield f"{name}: no trace has {', '.join(unseen)}. Use only: {', '.join(seen)}."
    if not proposal.fields:
        yield f"{name}: list the fields that it reads."
    if name in RESERVED_NAMES or not re.match("[a-z]", name):
        yield f"{proposal.name!r} cannot be a name: name it after its dimension."
    if name in measured:
        yield f"{name} is already measured."


def seen_paths(fields: Fields, group: Group) -> list[str]:
    return list(dict.fromkeys([*(role.path for role in fields.values()), *(field.path for field in group.fields)]))


def _candidate(entry: Entry, fields: Fields, why: str) -> Candidate:
    return Candidate(
        catalogue=entry.name,
        name=entry.name,
        kind=entry.kind,
        dimension=entry.dimension,
        score="bool",
        passes=entry.passes,
        fails=entry.fails,
        fields=[FieldUse(path=fields[role].path, use=role) for role in entry.fields_read(fields)],
        why=why,
    )


def mentions(entry: Entry, text: str) -> float:
    """0 for none; 1 for one of its words, and a little more for each further one."""
    found = set(re.findall(rf"\b(?:{entry.concerns})", text.lower()))
    return 1 + (len(found) - 1) / 2 if found else 0


def _entry_like(name: str) -> str | None:
    """The one entry that an evaluator of this name most probably duplicates."""
    words = re.sub(r"[-_]", " ", name)
    claims = {
        entry.name: len(entry.name) if slug(words).endswith(entry.name) else mentions(entry, words)
        for entry in BY_NAME.values()
    }
    best = max(claims, key=claims.__getitem__)
    return best if claims[best] else None
