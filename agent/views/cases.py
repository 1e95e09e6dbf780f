"""An evaluator's cases, for their owner to read."""

from collections.abc import Sequence

from ..common.display import Block, Facts, Text
from ..evaluators.cases import Case
from ..traces.masking import preview
from ..traces.reading.portable import as_text
from ..traces.reading.reader import Reader

EDITING = 'Say "dismiss case 2", "add case fail: a reply that should fail", or name a .cases.yaml file to add.'
SHOWN_CHARACTERS = 600


def cases_view(cases: Sequence[Case], reader: Reader) -> list[Block]:
    blocks: list[Block] = []
    for number, case in enumerate(cases, start=1):
        title = f"Case {number} should {case.should}. {preview(case.why, 200)}".strip()
        blocks.append(Facts(title=title, facts=_facts(case, reader)))
    return [*(blocks or [Text(text="It has no cases yet.")]), Text(text=EDITING, tone="quiet")]


def changes_view(before: Sequence[Case], after: Sequence[Case]) -> list[Block]:
    lines = [f"Removed: {_summary(case)}" for case in before if case not in after]
    lines += [f"Added case {number}: {_summary(case)}" for number, case in enumerate(after, 1) if case not in before]
    return [Text(text="\n".join(["Its cases have changed.", *lines]))] if lines else []


def _summary(case: Case) -> str:
    return f"{preview(case.why or as_text(case.outputs), 200)} (should {case.should})"


def _facts(case: Case, reader: Reader) -> dict[str, str]:
    reading = reader.read(case.as_run("case"))
    facts = {role: reading.shown(role) for role in ("instructions", "request", "context")}
    for number, call in enumerate(reading.calls, start=1):
        result = as_text(call["result"]) or "nothing"
        facts[f"tool {number}"] = f"{call['name']}({as_text(call['args'])}) returned {result}"
    facts["answer"] = (reading.shown("answer") or "").strip() or "(none)"
    facts |= {"error": case.error, "reference": as_text(case.reference_outputs)}
    facts |= {name: as_text(value) for name, value in case.statistics.items()}
    for side, fields in (("inputs", case.inputs), ("outputs", case.outputs or {})):
        roles = ("instructions", "request", "context", "tools", "answer")
        places = [*reading.conversation, *(place for role in roles for place in reading.places(role))]
        for key, value in fields.items():
            is_shown = any(place.steps in ((side,), (side, key)) for place in places)
            if not is_shown:
                facts[f"{side}.{key}"] = as_text(value)
    return {name: preview(value, SHOWN_CHARACTERS) for name, value in facts.items() if value}
