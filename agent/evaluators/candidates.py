"""Proposals: ranking the catalogue, and checking what a model or an assistant proposes."""

import math
import re
from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import Field

from ..common.records import Data
from ..traces.records import Group
from .catalogue import BY_NAME, CATALOGUE, DATASET_CATALOGUE, Entry
from .fields import Fields
from .generation.fitting import roles_read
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
    entries = (*DATASET_CATALOGUE, *CATALOGUE)
    return [entry for entry in entries if roles_read(entry, fields) is not None and entry.name not in covered]


def ranked(
    entries: Sequence[Entry], fields: Fields, group: Group, concern: str, never: str, *, has_model: bool
) -> list[Candidate]:
    """By the person's words first, and then by what the traces show to be failing."""
    counts = {finding.kind: finding.count for finding in group.findings}

    def claim(entry: Entry) -> float:
        seen = counts.get(entry.finding or "", 0)
        # With no model a judge cannot be backtested, so code that also meets the concern comes first.
        most = math.inf if entry.check or has_model else UNTESTABLE
        said = CONCERN_WEIGHT * min(mentions(entry, concern), most) + NEVER_WEIGHT * min(mentions(entry, never), most)
        return said + FINDING_WEIGHT * (bool(seen) + seen / group.count) + FINDING_WEIGHT * (entry in DATASET_CATALOGUE)

    def why(entry: Entry) -> str:
        reasons = [
            "It measures the concern you named." * bool(mentions(entry, concern)),
            "It watches for what must never happen." * bool(mentions(entry, never)),
            "The traces already show this failure." * (entry.finding in counts),
            "A rule decides this, so code does it for free."
            if entry.check
            else "This takes reading, so it is a judge.",
        ]
        return " ".join(filter(None, reasons))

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
        unseen = [field.path for field in proposal.fields if field.path not in seen]
        faults = {
            f"{proposal.catalogue!r} is not one of the ready-made evaluators on offer.": proposal.catalogue,
            f"{name}: no trace has {', '.join(unseen)}. Use only: {', '.join(seen)}.": unseen,
            f"{name}: list the fields that it reads.": not proposal.fields,
            f"{proposal.name!r} cannot be a name: name it after its dimension.": name in RESERVED_NAMES
            or not re.match("[a-z]", name),
            f"{name} is already measured.": name in measured,
        }
        problems += [message for message, applies in faults.items() if applies]
    if any(len({slug(getattr(c, trait)) for c in candidates}) < len(candidates) for trait in ("name", "dimension")):
        problems.append("Each evaluator needs a name and a dimension of its own.")
    if problems:
        raise Rejection(*problems)
    return candidates


def seen_paths(fields: Fields, group: Group) -> list[str]:
    return list(dict.fromkeys([*(role.path for role in fields.values()), *(field.path for field in group.fields)]))


def _candidate(entry: Entry, fields: Fields, why: str) -> Candidate:
    return Candidate(
        catalogue=entry.name,
        name=entry.name,
        kind="code" if entry.check else "judge",
        dimension=entry.dimension,
        score="bool",
        passes=entry.passes,
        fails=entry.fails,
        fields=[FieldUse(path=fields[role].path, use=role) for role in roles_read(entry, fields) or []],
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
