"""What a trace's child runs show: its tool calls, and the documents that it retrieved."""

from ...common.records import Json
from ..records import Run
from .portable import at, documents_text, first, has_failed, messages_in, tool_calls


def children_of(run: Run, run_type: str) -> list[Run]:
    return [child for child in run.get("children", ()) if child["run_type"] == run_type]


def retrieved_text(run: Run) -> str:
    outputs = [child["outputs"] for child in children_of(run, "retriever")]
    return documents_text([first(output, "documents", "output") or output for output in outputs])


def calls_of_children(run: Run) -> list[Json]:
    """Tool runs, and calls such as handoffs that have no run but whose result a model was given."""
    traced = {child["name"] for child in children_of(run, "tool")}
    answered = None
    calls = []
    for child in run.get("children", ()):
        if child["run_type"] == "tool":
            calls.append(call_of_tool_run(child))
        elif child["run_type"] == "llm":
            untraced = [call for call in tool_calls(messages_in(child["outputs"])) if call["name"] not in traced]
            if untraced:
                answered = answered or _tools_whose_result_was_shown(run)
                calls += [call for call in untraced if call["name"] in answered]
    return calls


def call_of_tool_run(run: Run) -> Json:
    output = first(run["outputs"], "output", "outputs") or run["outputs"]
    message = at(output, "kwargs") or output
    result = run["error"] or at(message, "content") or message
    return {
        "name": run["name"],
        "args": at(run["inputs"], "args", 0) or run["inputs"],
        "result": result,
        "failed": bool(run["error"]) or has_failed(message) or has_failed(result),
    }


def _tools_whose_result_was_shown(run: Run) -> set[str]:
    """The first model call is left out, since any result that it was shown is from an earlier turn."""
    names: set[str] = set()
    for child in children_of(run, "llm")[1:]:
        names.update(call["name"] for call in tool_calls(messages_in(child["inputs"])) if call["result"] is not None)
    return names
