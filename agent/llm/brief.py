"""What a model is told about the traces: masked, and the same size however large they are."""

from collections.abc import Iterable

from ..common.plain_text import as_data
from ..common.wording import phrases_in
from ..evaluators.aims import Aim, Aims
from ..evaluators.units import THREAD, TRAJECTORY

MAX_BYTES = 4500
"""Under 3,000 tokens even for dense text such as ids, at one and a half bytes a token."""
QUOTED_WORDS = 8
MOST_TOOLS = 25
PATHS_OF_A_STEP = 8


def brief(aim: Aim) -> str:
    """The most useful lines come first, since the end is what gets cut."""
    group, fields = aim.group, aim.fields
    lines = [
        f"{group.count} runs of {group.label}",
        *(f"{name} is in {role.path}" for name, role in fields.items() if name != role.path),
        *(f"seen in {finding.share_of(group.count)}: {finding.title}" for finding in group.findings),
        *(f"tool {tool.name}: {tool.calls} calls, {tool.failed} failed" for tool in group.tools[:MOST_TOOLS]),
        f"an input: {group.example_input}",
        f"its output: {group.example_output}",
        *(f"{field.path}: {'/'.join(field.types)}, in {field.present} runs: {field.example}" for field in group.fields),
    ]
    text = "\n".join(line[:500] for line in lines).replace("</traces>", "")
    return text.encode(errors="replace")[:MAX_BYTES].decode(errors="ignore")


def beyond_the_root(aims: Aims) -> str:
    """What else an evaluator could be aimed at, and why not where it could not."""
    lines = []
    for unit in (THREAD, TRAJECTORY):
        obstacle = aims.obstacle(unit)
        lines.append(f"- unit {unit.name}: " + (f"not possible. {obstacle}" if obstacle else ", ".join(unit.sources)))
    for aim in aims.steps:
        roles = [f"{name} is in {role.path}" for name, role in aim.fields.items() if name != role.path]
        lines.append(f"- {aim.label}, {len(aim.reader.runs)} runs: {'; '.join(roles[:PATHS_OF_A_STEP])}")
    return as_data("\n".join(line[:700] for line in lines))


def quotes_from(draft: str, trace_texts: Iterable[str]) -> bool:
    """Evaluators go into version control, where customers' words do not belong."""
    own = phrases_in(draft, QUOTED_WORDS)
    return any(own & phrases_in(text, QUOTED_WORDS) for text in trace_texts)
