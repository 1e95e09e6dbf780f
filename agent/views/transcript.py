"""Runs to read: one whole, or a search's matches."""

from collections.abc import Sequence

from ..common.display import Block, Facts, Text, counted
from ..traces.masking import preview
from ..traces.reading.roles import Reading
from ..traces.transcript import masked_role, numbered, transcript_of

SHOWN_CHARACTERS = 180


def transcript_view(reading: Reading, title: str = "Run") -> Facts:
    facts = numbered(transcript_of(reading))
    return Facts(title=f"{title}: {reading.run['id']}", facts=facts or {"empty": "It has no inputs or outputs."})


def found_view(searched: int, matched: int, hits: Sequence[tuple[Reading, str]], skipped: int = 0) -> list[Block]:
    heading = f"{matched:,} of {counted(searched, 'run')} match."
    if matched and not hits:
        heading += " There are no more."
    elif len(hits) < matched:
        heading += f" These are {skipped + 1} to {skipped + len(hits)}."
    return [Text(text=heading, tone="heading"), *(_hit_view(reading, evidence) for reading, evidence in hits)]


def _hit_view(reading: Reading, evidence: str) -> Facts:
    facts = {"request": masked_role(reading, "request"), "tools": ", ".join(dict.fromkeys(reading.tools))}
    if evidence:
        facts["match"] = evidence
    else:
        facts |= {"answer": masked_role(reading, "answer"), "error": reading.run["error"]}
    shown = {name: preview(value, SHOWN_CHARACTERS) for name, value in facts.items() if value}
    return Facts(title=f"Run {reading.run['id']}", facts=shown)
