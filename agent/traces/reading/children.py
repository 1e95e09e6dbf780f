"""What a trace's child runs show: its tool calls, the documents that it retrieved, and what went wrong."""

import re

from ...common.records import Json
from ..records import Run
from .portable import at, documents_text, first, has_failed, last_reply, messages_in, text_of, was_rejected
from .untraced import results_shown_to, untraced_calls

OPENING_LENGTH = 80

_PAUSE = re.compile(r"\b(Graph|Node)Interrupt\b|\bApprovalRequired\b|\bCallDeferred\b")
_CONTROL_FLOW = re.compile(r"\b(ParentCommand|GeneratorExit)\b")
_HANDOVER = re.compile(r"^(transfer|hand_?off|delegate)_|^task$|_agent$")

PHRASES_SOUGHT = 20
_PLAIN_WORDS = re.compile(r"[\w ]{12,60}")
"""They read the same however a prompt quotes or escapes the document."""


def children_of(run: Run, run_type: str) -> list[Run]:
    return [child for child in run.get("children", ()) if child["run_type"] == run_type]


def has_raised(run: Run) -> bool:
    """Frameworks also raise to pause, to hand over and to close a stream."""
    error = run["error"]
    return bool(error) and not _PAUSE.search(error) and not _CONTROL_FLOW.search(error)


def is_paused(run: Run) -> bool:
    return any(child["error"] and _PAUSE.search(child["error"]) for child in run.get("children", ()))


def unrecovered_error(run: Run, has_answer: bool) -> Run | None:
    """The child whose error no retry or fallback made good. A tool's error is a failed call, and not this."""
    if not any(child["error"] for child in run.get("children", ())):
        return None
    failed_tools = [tool["id"] for tool in children_of(run, "tool") if tool["error"]]
    for run_type in ("llm", "retriever"):
        for child in children_of(run, run_type)[-1:]:
            if has_raised(child) and child.get("parent_run_id") not in failed_tools:
                return child
    if has_answer:
        return None
    steps = [child for child in run["children"] if child["run_type"] not in ("llm", "retriever", "tool")]
    return next(filter(has_raised, reversed(steps)), None)


def answering_call(run: Run, answer: str | None) -> Run | None:
    """The model call that wrote the answer, or else the last. A guard after it may be cut short by design."""
    calls = children_of(run, "llm")
    if len(calls) > 1 and answer:
        opening = answer.strip()[:OPENING_LENGTH]
        for call in reversed(calls):
            if opening in (last_reply(messages_in(call["outputs"])) or text_of(call["outputs"])):
                return call
    return calls[-1] if calls else None


def witness_of_calls(run: Run) -> Run | None:
    """The last model call that was shown this turn's tool results (a failed one, if any failed), or else a tool run."""
    calls = calls_of_children(run)
    failed = [call for call in calls if call["failed"]]
    names = {call["name"] for call in failed or calls}
    for child in reversed(children_of(run, "llm") if calls else []):
        if any(call["name"] in names and (call["failed"] or not failed) for call in results_shown_to(child)):
            return child
    tools = [tool for tool in children_of(run, "tool") if call_of_tool_run(tool)["failed"] or not failed]
    return next(iter(tools), None)


def retrieved_text(run: Run) -> str:
    outputs = [child["outputs"] for child in children_of(run, "retriever")]
    return documents_text([first(output, "documents", "output") or output for output in outputs])


def quotes(prompt: str, retrieved: str) -> bool:
    return any(phrase.strip() in prompt for phrase in _PLAIN_WORDS.findall(retrieved)[:PHRASES_SOUGHT])


def calls_of_children(run: Run) -> list[Json]:
    """Tool runs, and calls that have no run, as where only the model's client is traced."""
    traced = {child["name"] for child in children_of(run, "tool")}
    models = children_of(run, "llm")
    untraced = untraced_calls(models, traced)
    calls = []
    for child in run.get("children", ()):
        if child["run_type"] == "tool":
            calls.append(call_of_tool_run(child))
        else:
            calls += untraced.get(id(child), [])
    return calls


def delegates(calls: list[Json]) -> bool:
    """Whether one of them hands over to another agent, whose own calls the root may leave out."""
    return any(_HANDOVER.search(call["name"]) for call in calls)


def call_of_tool_run(run: Run) -> Json:
    output = first(run["outputs"], "output", "outputs") or run["outputs"]
    message = at(output, "kwargs") or output
    result = run["error"] or at(message, "content") or message
    is_an_error = has_raised(run) if run["error"] else has_failed(message) or has_failed(result)
    return {
        "name": run["name"],
        "args": at(run["inputs"], "args", 0) or run["inputs"],
        "result": result,
        "failed": is_an_error and not was_rejected(result),
    }
