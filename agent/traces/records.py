"""What a run is, and what inspecting runs yields. All trace text in these records is masked."""

from typing import Any

from pydantic import Field

from ..common.records import Data

type Run = dict[str, Any]
"""One run, whatever its source, with its true text.

Always: `id`, `name`, `run_type` (lower case), `inputs` (a dict), `outputs` (a dict or None), `error` (text or None).
Where known: `trace_id`, `parent_run_id`, `start_time` and `end_time` (ISO text), `tags`, `extra`, `total_tokens`,
`feedback_stats`, `pending` (still running), and on a root `children`: all its descendants, flat, in starting order.
A root has `children_unread` where there was no room or time to read its children: see `Source.with_children`.
"""


class Role(Data):
    """Where one part of the exchange sits in a group's runs."""

    path: str
    """The field, as shown to people: `outputs.messages`."""
    expression: str
    """Python over `run` that reads it, calling only functions of `portable.py`."""
    judge_path: str
    """A judge's variable mapping for it: `output.messages[-1].content`."""
    json_field: str | None = None
    """The field that holds it inside JSON text, which code can open and a judge's path cannot."""
    enclosing: bool = False
    """No fixed path fits every run, so `judge_path` holds more, and a rubric must say which part is meant."""
    alternatives: list[str] = []
    """Other fields that could be it. Any makes this reading a flagged guess."""


class ChildRun(Data):
    """A kind of child run that holds data which its root lacks."""

    name: str
    run_type: str


class Layout(Data):
    request: Role | None = None
    answer: Role | None = None
    context: Role | None = None
    instructions: Role | None = None
    tools: Role | None = None
    only_in_children: dict[str, ChildRun] = {}
    """By role name, or "finish reason". A hosted evaluator on the root cannot see these.

    Where a model call holds the answer as well, that is the child named, since a rule on it can compare the two.
    """


class FieldProfile(Data):
    path: str
    present: int
    types: list[str]
    example: str


class Finding(Data):
    kind: str
    title: str
    count: int
    example_run_id: str
    example: str
    in_children: int = Field(default=0, exclude_if=lambda count: not count)
    """How many of `count` only a child run shows."""
    seen_in: ChildRun | None = Field(default=None, exclude_if=lambda child: not child)
    """Set where that is most of them: an evaluator on the root would miss this, and one on this child would not."""
    children_read: int | None = Field(default=None, exclude_if=lambda count: count is None)
    """The runs that `in_children` was counted on, where that is not all of them."""
    counted_on: int | None = Field(default=None, exclude_if=lambda count: count is None)
    """The runs that `count` is of, where that is more than were scanned."""

    def rate_in(self, scanned: int) -> float:
        return self.count / (self.counted_on or scanned)

    def share_of(self, scanned: int) -> str:
        """The count, with what it was counted on."""
        scanned = self.counted_on or scanned
        if self.children_read is None or not self.in_children:
            return f"{self.count} of {scanned}"
        in_children = f"{self.in_children} of the {self.children_read} whose child runs were read"
        in_roots = self.count - self.in_children
        return f"{in_roots} of {scanned}, and {in_children}" if in_roots else in_children


class ThreadCount(Data):
    """The conversations that the runs scanned belong to, by the thread ids in their metadata."""

    count: int
    turns: int
    """Root runs that are in one."""
    median_turns: float
    most_turns: int
    only_in_children: int = 0
    """Root runs that lack the id, which one of their child runs has."""


class ToolCount(Data):
    name: str
    calls: int
    failed: int
    earlier: int = Field(default=0, exclude_if=lambda count: not count)
    """Further calls in the history that the runs were given, which can repeat from run to run."""


class Group(Data):
    """The runs of one application or shape."""

    label: str
    names: list[str]
    run_types: list[str]
    filter: str | None
    """A filter clause for its name, which other shapes may share. None if all runs have it, or it has many."""
    input_keys: list[str] = []
    """Set where runs of one name come in several shapes: this group's runs have one of these inputs ("" for none)."""
    count: int
    """Among the runs scanned."""
    layout: Layout
    fields: list[FieldProfile]
    example_input: str
    example_output: str
    findings: list[Finding]
    tools: list[ToolCount] = []
    threads: ThreadCount | None = Field(default=None, exclude_if=lambda threads: not threads)
    children_read: int | None = Field(default=None, exclude_if=lambda count: count is None)
    """How many of its runs had their child runs read, where that is not all of them."""


class Inspection(Data):
    root_runs: int
    scanned: int
    """Less than `root_runs` when the scan used a uniform sample."""
    groups: list[Group]
    """Largest first."""
    findings: list[Finding]
    tools: list[ToolCount] = []
    """In the runs scanned."""
    threads: int = 0
    """How many conversations the runs scanned belong to, by the thread ids in their metadata."""
    skipped_lines: int = 0
    notes: list[str] = []
    """Broken lines by file and number, hidden inputs and the like."""
