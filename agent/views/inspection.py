"""What the traces hold."""

from collections.abc import Iterator

from ..common.display import Block, Facts, Table, Text, counted
from ..traces.abridging import abridged
from ..traces.masking import preview
from ..traces.reading.roles import Reading
from ..traces.records import ChildRun, Finding, Group, Inspection, Role, ToolCount
from ..traces.transcript import transcript_of

TOOLS_SHOWN = 30
GLANCE_CHARACTERS = 3000

_ROLES = ("request", "answer", "context", "instructions", "tools")
_WITHOUT = {
    "request": "No request was found, so a judge cannot tell whether a reply fits it.",
    "answer": "No answer was found, so only errors and tool use can be scored.",
    "context": "No retrieved context is in the root, so groundedness cannot be judged.",
}

_BLIND_SPOT = (
    "It sees only mechanical ones, and not a wrong answer or a broken policy. For those, have a model read the runs "
    "with `evalsmith discover`, or read them yourself with `evalsmith review`."
)


def inspection_view(source: str, inspection: Inspection, group: Group | None = None) -> list[Block]:
    """Every group in full, or only the one given."""
    heading = f"{source}: {counted(inspection.root_runs, 'root run')}"
    if inspection.threads and inspection.scanned == inspection.root_runs:
        heading += f" in {counted(inspection.threads, 'thread')}"
    if inspection.scanned < inspection.root_runs:
        heading += f"; the scan used a uniform sample of {inspection.scanned:,}"
    blocks: list[Block] = [Text(text=heading, tone="heading")]
    blocks += [Text(text=note, tone="warning") for note in inspection.notes]
    if group:
        return [
            *blocks,
            *group_view(group),
            *tools_view(group.tools, group.count, group.children_read),
            findings_view(group.findings, group.count),
        ]
    if len(inspection.groups) > 1:
        blocks.append(groups_table(inspection))
    for each in inspection.groups[:5]:
        blocks += group_view(each)
    read = sum(each.count if each.children_read is None else each.children_read for each in inspection.groups)
    blocks += tools_view(inspection.tools, inspection.scanned, read if read < inspection.scanned else None)
    return [*blocks, findings_view(inspection.findings, inspection.scanned)]


def groups_table(inspection: Inspection) -> Table:
    rows = [[group.label, str(group.count), group.filter or "none can tell it apart"] for group in inspection.groups]
    return Table(title="This project mixes several kinds of run", columns=["Group", "Runs", "Filter"], rows=rows)


def group_view(group: Group) -> list[Block]:
    rows = [
        [field.path, f"{field.present / group.count:.0%}", ", ".join(field.types), field.example]
        for field in group.fields
    ]
    roles = {name: _where(role) for name in _ROLES if (role := getattr(group.layout, name))}
    children = group.layout.only_in_children
    implications = [*_in_children(children), *_threads(group)]
    implications += [text for role, text in _WITHOUT.items() if role not in roles and role not in children]
    title = f"Fields of {', '.join(group.names[:3])} ({', '.join(group.run_types)})"
    return [
        Table(title=title, columns=["Field", "Present", "Type", "Example"], rows=rows),
        Facts(title="One run", facts={"input": group.example_input, "output": group.example_output}),
        Facts(title="What an evaluator would read", facts=roles or {"nothing": "no role was found"}),
        *(Text(text=text, tone="quiet") for text in implications),
    ]


def _in_children(children: dict[str, ChildRun]) -> Iterator[str]:
    for name in dict.fromkeys(child.name for child in children.values()):
        roles = [role for role, child in children.items() if child.name == name]
        fields = [f'outputs["{"messages" if role == "tools" else role.replace(" ", "_")}"]' for role in roles]
        named = f"{', '.join(roles[:-1])} and {roles[-1]}" if len(roles) > 1 else roles[0]
        yield (
            f"The {named} can be seen only in the child run {name}, which an evaluator on the root is "
            f"not given. To score on that, put a rule on the child, or return it from the root, as {', '.join(fields)}."
        )


def _threads(group: Group) -> Iterator[str]:
    threads = group.threads
    if not threads:
        return
    yield (
        f"{threads.turns:,} of {counted(group.count, 'run')} are turns of {counted(threads.count, 'thread')}. "
        f"Turns in a thread, among the runs scanned: median {threads.median_turns:g}, most {threads.most_turns:,}."
    )
    if threads.only_in_children:
        yield (
            f"In {counted(threads.only_in_children, 'run')}, only a child run has the thread's id. To score whole "
            "threads, put thread_id in the root's metadata."
        )


def tools_view(tools: list[ToolCount], scanned: int, children_read: int | None = None) -> list[Block]:
    """Nothing where no tool was called. Those that fail come first."""
    if not tools:
        return []
    ranked = sorted(tools, key=lambda tool: -tool.failed)
    rows = [[preview(tool.name, 80), f"{tool.calls:,}", f"{tool.failed:,}"] for tool in ranked[:TOOLS_SHOWN]]
    title = f"Tools called in {counted(scanned, 'run')}"
    if children_read is not None:
        title += f", with the child runs of {children_read:,}"
    if len(tools) > TOOLS_SHOWN:
        title += f" ({TOOLS_SHOWN} of {len(tools):,} tools)"
    if not any(tool.earlier for tool in tools):
        return [Table(title=title, columns=["Tool", "Calls", "Failed"], rows=rows)]
    rows = [[*row, f"{tool.earlier:,}"] for row, tool in zip(rows, ranked, strict=False)]
    note = "The scan and the ready-made checks read each run's own turn, and not the earlier turns that it was given."
    table = Table(title=title, columns=["Tool", "Calls", "Failed", "In earlier turns"], rows=rows)
    return [table, Text(text=note, tone="quiet")]


def findings_view(findings: list[Finding], scanned: int) -> Block:
    if not findings:
        return Text(text=f"The scan found no failure in {counted(scanned, 'run')}. {_BLIND_SPOT}")
    rows = [[_title(finding), finding.share_of(scanned), finding.example_run_id] for finding in findings]
    return Table(title="Already failing", columns=["Finding", "Runs", "Example run"], rows=rows)


def _title(finding: Finding) -> str:
    if not finding.seen_in:
        return finding.title
    return f"{finding.title} (seen in the child run {preview(finding.seen_in.name, 80)})"


def _where(role: Role) -> str:
    text = role.path
    if role.json_field:
        inner = role.path.removeprefix(role.json_field).removeprefix(".")
        text = f"{inner or 'all'} of the JSON text in {role.json_field}"
    if role.alternatives:
        text += f" (a guess; it could be {' or '.join(role.alternatives)})"
    text += f"; a judge's path is {role.judge_path}"
    return f"{text}, which holds more" if role.enclosing else text


def run_view(reading: Reading, title: str) -> Facts:
    """The transcript, abridged."""
    return Facts(title=f"{title}: {reading.run['id']}", facts=abridged(transcript_of(reading), GLANCE_CHARACTERS))
