"""What a conversation remembers while failure modes are being found, and of the one that was chosen."""

from ..common.display import Block
from ..common.records import Data
from ..discovery.notebook import Mode
from ..traces.run import RunId

DISCOVER = "discover"
DISCOVERY_KEYS = ("approve_discovery", "ruling", "mode")
FROM_A_MODE = "A failure mode that was found in the runs"
"""Stands as the concern, since the mode's own words came from traces and are not the person's."""


class Discovering(Data):
    asker: str
    """The step to return to."""
    wants_more: bool = False
    run_ids: list[RunId] = []
    quote: str = ""
    quoted: float = 0
    mode: str = ""
    run_id: RunId = ""
    details: list[Block] = []
    """These three are of the run on screen."""
    reply: str = ""
    passed_over: list[str] = []
    """The modes and runs that were skipped."""
    undo_modes: list[Mode] = []
    undo_names: list[str] = []
    """The modes that the last answer changed, as they were, and the names that they have now."""
    is_done: bool = False
    confirmed: list[str] = []


class ChosenMode(Data):
    name: str
    brief: str
    """For the model that drafts."""
    held_out: dict[RunId, bool]
    """Whether each is a failure, for runs that the person ruled on and that model is not shown."""
    has_evaluator: bool = False


def brings_back_a_mode(reply: str) -> bool:
    """At the question `mode`. Only the person may."""
    said = reply.strip().lower()
    return said == "undo" or said.startswith("restore ")
