"""What discovery reports. Code does all of the counting."""

from collections.abc import Collection

from ..backtest.agreement import FEWEST_LABELS, Sampled, estimate_rate
from ..common.records import Data
from .notebook import Claim, Mode, Notebook


class FoundMode(Data):
    name: str
    description: str
    status: str
    runs: list[Claim]
    rate: float | None = None
    """How often it was reported in the random part. None where that is too small."""
    interval: tuple[float, float] | None = None
    """Its upper end allows that every unsettled run shows the mode too."""


class Discovery(Data):
    read: int
    at_random: int
    """How many of those are a fair sample."""
    unread: int
    modes: list[FoundMode]
    """The most frequent first, less those that the owner has dismissed."""
    dismissed: list[str]
    dropped: int = 0
    """Claims whose quotation is not in their run."""
    ungrouped: list[Claim] = []
    unreadable: list[str] = []
    """Runs on which the model gave no usable reply. They are not counted as read."""
    reason: str = ""
    """Why the first of those failed."""


def discovery_of(notebook: Notebook, at_hand: Collection[str], at_random: Collection[str]) -> Discovery:
    """`at_hand` are the ids of the source's runs now. The notebook may know older ones, which are not counted."""
    read = set(notebook.read) & set(at_hand)
    unsettled = set(notebook.unsettled) & set(at_random)
    modes = [_found(mode, read, at_random, unsettled) for mode in notebook.modes if mode.status != "dismissed"]
    return Discovery(
        read=len(read),
        at_random=len(at_random),
        unread=len(at_hand) - len(read),
        modes=sorted((mode for mode in modes if mode.runs), key=lambda mode: (-len(mode.runs), mode.name)),
        dismissed=[mode.name for mode in notebook.modes if mode.status == "dismissed"],
    )


def _found(mode: Mode, read: Collection[str], at_random: Collection[str], unsettled: set[str]) -> FoundMode:
    runs = [claim for claim in mode.runs if claim.run_id in read]
    found = FoundMode(name=mode.name, description=mode.description, status=mode.status, runs=runs)
    if len(at_random) >= FEWEST_LABELS:
        bad = sum(claim.run_id in at_random for claim in runs)
        at_most = bad + len(unsettled - {claim.run_id for claim in mode.claims})
        found.rate, (low, _) = _estimate(bad, len(at_random))
        _, (_, high) = _estimate(at_most, len(at_random))
        found.interval = low, high
    return found


def _estimate(bad: int, runs: int) -> tuple[float, tuple[float, float]]:
    return estimate_rate([Sampled(runs, bad, runs - bad)])
