"""An application's failure modes as a web page, each with the runs that show it."""

from collections.abc import Sequence

from ..common.display import Facts
from ..discovery.discoverer import Discoverer
from ..discovery.findings import Discovery
from ..discovery.notebook import Claim
from ..traces.masking import mask
from .discovery import modes_view
from .page import FoldedRun, RunSection, folded, page_of, section_of


def discovery_page(discoverer: Discoverer, found: Discovery) -> str:
    def run(claim: Claim) -> FoldedRun:
        title = f"Run {claim.run_id} (doubtful)" if claim.is_doubtful else f"Run {claim.run_id}"
        summary = Facts(title=title, facts={"problem": claim.problem, "quote": claim.quote})
        return folded(summary, discoverer.transcript(claim.run_id), claim.quote)

    def section(title: str, claims: Sequence[Claim], *notes: str) -> RunSection:
        at_hand = [claim for claim in claims if claim.run_id in discoverer.readings]
        return section_of(title, map(run, at_hand), len(claims), notes)

    sections = [section(mode.name, mode.runs, mode.description) for mode in found.modes]
    sections.append(section("In no mode", found.ungrouped))
    opening = modes_view(found.model_copy(update={"ungrouped": []}))
    return page_of(f"Failure modes of {mask(discoverer.source.target.name)}", opening, sections)
