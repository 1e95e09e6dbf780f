"""What a model is told about the traces: masked, and the same size however large they are."""

from collections.abc import Iterable

from ..common.wording import phrases_in
from ..evaluators.fields import Fields
from ..traces.records import Group

MAX_BYTES = 4500
"""Under 3,000 tokens even for dense text such as ids, at one and a half bytes a token."""
QUOTED_WORDS = 8
MOST_TOOLS = 25


def brief(group: Group, fields: Fields) -> str:
    """The most useful lines come first, since the end is what gets cut."""
    lines = [
        f"{group.count} runs of {group.label}",
        *(f"{name} is in {role.path}" for name, role in fields.items() if name != role.path),
        *(f"seen {finding.count} times: {finding.title}" for finding in group.findings),
        *(f"tool {tool.name}: {tool.calls} calls, {tool.failed} failed" for tool in group.tools[:MOST_TOOLS]),
        f"an input: {group.example_input}",
        f"its output: {group.example_output}",
        *(f"{field.path}: {'/'.join(field.types)}, in {field.present} runs: {field.example}" for field in group.fields),
    ]
    text = "\n".join(line[:500] for line in lines).replace("</traces>", "")
    return text.encode(errors="replace")[:MAX_BYTES].decode(errors="ignore")


def quotes_from(draft: str, trace_texts: Iterable[str]) -> bool:
    """Evaluators go into version control, where customers' words do not belong."""
    own = phrases_in(draft, QUOTED_WORDS)
    return any(own & phrases_in(text, QUOTED_WORDS) for text in trace_texts)
