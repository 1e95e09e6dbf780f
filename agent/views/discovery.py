"""An application's failure modes, and the runs that show them."""

from collections.abc import Sequence

from ..backtest.offence import turn_around
from ..common.display import Block, Facts, Table, Text, counted, percent
from ..discovery.findings import Discovery, FoundMode
from ..discovery.notebook import Claim
from ..discovery.passages import find_quote
from ..traces.abridging import selected
from ..traces.transcript import Passage

TURN_CHARACTERS = 3500
UNGROUPED_SHOWN = 5


def modes_view(found: Discovery) -> list[Block]:
    """The table, and what was left out of it."""
    rows = [
        [str(number), mode.name, str(len(mode.runs)), _rate(mode), mode.status]
        for number, mode in enumerate(found.modes, start=1)
    ]
    read = counted(found.read, "run")
    if not rows:
        return [Text(text=f"No failure mode came of the {read} that were read.", tone="heading"), *_notes(found)]
    columns = ["#", "Mode", "Runs", "Rate (95% interval)", "Status"]
    basis = f"Rates are of the {found.at_random} drawn at random. An open mode is the model's opinion, not yet yours."
    table = Table(title=f"Failure modes in {read}", columns=columns, rows=rows)
    return [table, Text(text=basis, tone="quiet"), *_notes(found)]


def mode_view(mode: FoundMode) -> Facts:
    clearest = mode.runs[0]
    facts = {"is": mode.description, "such as": clearest.problem, "quote": clearest.quote, "in run": clearest.run_id}
    return Facts(title=mode.name, facts=facts)


def claim_view(claim: Claim, passages: Sequence[Passage]) -> Facts:
    """The turn that holds its quotation, and the instructions that it is held to."""
    found = find_quote(claim.quote, passages)
    told = [index for index, passage in enumerate(passages) if passage.part == "system"]
    turn = selected(passages, [*told[:1], *turn_around(passages, found[0])], TURN_CHARACTERS) if found else {}
    return Facts(title=f"Run {claim.run_id}", facts=turn | {"quote": claim.quote, "problem": claim.problem})


def _rate(mode: FoundMode) -> str:
    if mode.rate is None or mode.interval is None:
        return "too few runs"
    rate, low, high = (percent(round(each, 2)) for each in (mode.rate, *mode.interval))
    return f"{rate} ({low} to {high})"


def _notes(found: Discovery) -> list[Block]:
    notes: list[Block] = []
    if found.dropped:
        notes.append(Text(text=f"Dropped {counted(found.dropped, 'claim')} with no true quotation.", tone="warning"))
    if found.unreadable:
        notes.append(Text(text=f"Not read: {counted(len(found.unreadable), 'run')}; {found.reason}", tone="warning"))
    if found.ungrouped:
        rows = [[claim.run_id, claim.problem] for claim in found.ungrouped[:UNGROUPED_SHOWN]]
        title = f"In no mode: {counted(len(found.ungrouped), 'finding')}"
        notes.append(Table(title=title, columns=["Run", "Such as"], rows=rows))
    if found.dismissed:
        notes.append(Text(text=f"Dismissed by you, and not shown: {', '.join(found.dismissed)}.", tone="quiet"))
    return notes
