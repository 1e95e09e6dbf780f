"""A run's transcript."""

from collections.abc import Sequence

from ..common.display import Block, Facts, Text, counted
from ..traces.masking import preview
from ..traces.reading.roles import Reading
from ..traces.transcript import numbered, transcript_of

SHOWN_CHARACTERS = 180


def transcript_view(reading: Reading, title: str = "Run") -> Facts:
    return Facts(title=f"{title}: {reading.run['id']}", facts=numbered(transcript_of(reading)))


def found_view(searched: int, matched: int, hits: Sequence[tuple[Reading, str]], skipped: int = 0) -> list[Block]:
    heading = f"{matched:,} of {counted(searched, 'run')} match."
    if len(hits) < matched:
        heading += f" These are {skipped + 1} to {skipped + len(hits)}." if hits else " There are no more."
    blocks: list[Block] = [Text(text=heading, tone="heading")]
    for reading, evidence in hits:
        facts = {"request": reading.shown("request"), "tools": ", ".join(dict.fromkeys(reading.tools))}
        facts |= {"match": evidence} if evidence else {"answer": reading.shown("answer"), "error": reading.run["error"]}
        shown = {name: preview(value, SHOWN_CHARACTERS) for name, value in facts.items() if value}
        blocks.append(Facts(title=f"Run {reading.run['id']}", facts=shown))
    return blocks
