"""A report as one self-contained web page, whose runs unfold to their whole transcripts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import islice

from ..common.display import Block, Facts
from ..discovery.passages import find_quote
from ..traces.abridging import abridged
from ..traces.masking import visible
from ..traces.transcript import Passage, numbered

RUNS_A_SECTION = 50
CHARACTERS_A_SECTION = 1_000_000
CHARACTERS_A_RUN = 200_000


@dataclass
class TranscriptLine:
    heading: str
    before: str
    quoted: str = ""
    after: str = ""

    @property
    def is_prompt(self) -> bool:
        return self.heading.endswith(" system")


@dataclass
class FoldedRun:
    summary: Facts
    lines: list[TranscriptLine]
    is_whole: bool

    @property
    def characters(self) -> int:
        return sum(len(line.before + line.quoted + line.after) for line in self.lines)


@dataclass
class RunSection:
    title: str
    notes: Sequence[str]
    runs: list[FoldedRun]
    total: int


def folded(summary: Facts, passages: Sequence[Passage], quote: str = "") -> FoldedRun:
    """`quote` is highlighted where the transcript has it."""
    is_whole = sum(len(passage.body) for passage in passages) <= CHARACTERS_A_RUN
    bodies = numbered(passages) if is_whole else abridged(passages, CHARACTERS_A_RUN)
    lines = {heading: TranscriptLine(heading, body) for heading, body in bodies.items()}
    if found := find_quote(quote, passages):
        index, words = found
        if (heading := passages[index].heading(index)) in bodies:
            lines[heading] = TranscriptLine(heading, *bodies[heading].partition(words))
    return FoldedRun(summary, list(lines.values()), is_whole)


def section_of(title: str, runs: Iterable[FoldedRun], total: int, notes: Sequence[str] = ()) -> RunSection:
    """As many of the runs as a browser opens with ease. The page says how many of `total` are left out."""
    shown, characters = [], 0
    for run in islice(runs, RUNS_A_SECTION):
        shown.append(run)
        characters += run.characters
        if characters >= CHARACTERS_A_SECTION:
            break
    return RunSection(title, notes, shown, total)


def page_of(title: str, opening: Sequence[Block], sections: Sequence[RunSection]) -> str:
    from jinja2 import Template

    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page: str = Template(source, autoescape=True, trim_blocks=True).render(
        title=title, opening=opening, sections=[section for section in sections if section.total]
    )
    return visible(page)
