"""An evaluator's cases, for their owner to read."""

from collections.abc import Sequence

from ..common.display import Block, Facts, Text
from ..evaluators.cases import Case
from ..traces.reading.reader import Reader
from .inspection import run_view

EDITING = 'Say "dismiss case 2", "add case fail: a reply that should fail", or name a .cases.yaml file to add.'


def cases_view(cases: Sequence[Case], reader: Reader) -> list[Block]:
    blocks: list[Block] = []
    for number, case in enumerate(cases, start=1):
        facts = run_view(reader.read(case.as_run("case")), "").facts
        blocks.append(Facts(title=f"Case {number} should {case.expect}. {case.why}".strip(), facts=facts))
    return [*(blocks or [Text(text="It has no cases yet.")]), Text(text=EDITING, tone="quiet")]
