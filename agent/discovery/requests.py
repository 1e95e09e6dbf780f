"""What the reader of runs is asked, and the forms of its replies."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from ..common import texts
from ..common.plain_text import as_data
from ..common.records import Data
from ..llm.client import Messages
from .notebook import Claim, Mode, Notebook

MOST_CLAIMS_A_PART = 4
MOST_MODES = 8
RULINGS_TOLD = 8


class Observation(Data):
    problem: str = Field(description="What went wrong, and what should have happened, in one or two sentences")
    quote: str = Field(description="A few consecutive words of the run that show it, copied exactly")
    is_doubtful: bool = Field(False, description="True if the owner might well not mind, or the run does not settle it")


class Observations(Data):
    reasoning: str = Field("", description="Your checks, briefly")
    failures: list[Observation] = Field(json_schema_extra={"maxItems": MOST_CLAIMS_A_PART})


class Cluster(Data):
    name: str = Field(description="Two to six plain words")
    description: str = Field(description="One sentence that would let a stranger spot it in another run")
    claims: list[int] = Field(description="The numbers of its findings, the clearest first")


class Clusters(Data):
    modes: list[Cluster] = Field(json_schema_extra={"maxItems": MOST_MODES})


def instructions_for(notebook: Notebook) -> str:
    """Only what the owner has said changes them, so that a repeat is free."""
    said = [notebook.about, *(line for mode in notebook.modes for line in _said_of(mode))]
    return texts.prompt("read_run", owner="\n".join(filter(None, said)) or "Nothing yet.")


def reading_request(instructions: str, part: str) -> Messages:
    return [("system", instructions), ("human", as_data(part))]


def grouping_request(claims: Sequence[Claim], reviewed: Sequence[Mode]) -> Messages:
    known = "\n".join(f"- {mode.name}: {mode.description}" for mode in reviewed) or "None."
    findings = "\n".join(f"{number}. {claim.problem}" for number, claim in enumerate(claims, start=1))
    return [("human", texts.prompt("group_findings", known=as_data(known), findings=as_data(findings)))]


def _said_of(mode: Mode) -> Iterator[str]:
    if mode.status != "open":
        ruling = "This is a failure; look for more" if mode.status == "confirmed" else "This is not a failure here"
        yield f"- {ruling}: {mode.name}. {mode.description}{_reason(mode.note)}"
    ruled = [(claim, mode.rulings[claim.run_id]) for claim in mode.claims if claim.run_id in mode.rulings]
    for claim, said in sorted(ruled, key=lambda pair: (not pair[1].note, pair[0].run_id))[:RULINGS_TOLD]:
        yield f"- {'A failure' if said.is_failure else 'Not a failure'}: {claim.problem}{_reason(said.note)}"


def _reason(note: str) -> str:
    return f" Their reason: {note}" if note else ""
