"""Runs to read: one whole, or a search's matches."""

from collections.abc import Sequence

from ..common.display import Block, Facts, Text, counted
from ..traces.masking import preview
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..traces.run import thread_of
from ..traces.transcript import masked_role, numbered, transcript_of

SHOWN_CHARACTERS = 180
THREAD_CHARACTERS = 60


def transcript_view(reading: Reading, title: str = "Run") -> Facts:
    facts = numbered(transcript_of(reading))
    return Facts(title=f"{title}: {_named(reading.run)}", facts=facts or {"empty": "It has no inputs or outputs."})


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
    return Facts(title=f"Run {_named(reading.run)}", facts=shown)


def _named(run: Run) -> str:
    """A log's runs have made-up ids, so its owner knows them only by their thread, such as a ticket's number."""
    thread = thread_of(run)
    if thread is None or thread == run["id"]:
        return str(run["id"])
    return f"{run['id']} (thread {preview(thread, THREAD_CHARACTERS)})"
