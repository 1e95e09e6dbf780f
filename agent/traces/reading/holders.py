"""Names the child runs that hold what a group's roots lack, so that a rule can be put on one of those."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from ..records import ChildRun, Layout, Run
from ..stop_reasons import says_why_it_stopped
from .children import answering_call, children_of, quotes, retrieved_text, witness_of_calls
from .portable import as_text
from .settlement import Settlement

TRACES_SEARCHED = 20
FINISH_REASON = "finish reason"


def holders_of_the_rest(layout: Layout, settled: Settlement) -> dict[str, ChildRun]:
    surveys = [survey for survey in settled.surveys if survey.run.get("children")]
    traces = [survey.run for survey in surveys]
    searched = surveys[:TRACES_SEARCHED]
    answering = [answering_call(survey.run, settled.text(survey, "answer")) for survey in searched]
    calls = Settlement([call for call in answering if call])
    holders: dict[str, list[Run]] = {}
    for role in ("request", "answer", "context", "instructions"):
        if getattr(layout, role) is None:
            holders[role] = [survey.run for survey in calls.surveys if calls.text(survey, role)]
    if layout.context is None:
        holders["context"] = _given_the_documents(traces) or holders["context"] or _of_type("retriever", traces)
    if layout.tools is None:
        witnesses = islice(filter(None, map(witness_of_calls, traces)), TRACES_SEARCHED)
        models = [child for child in witnesses if child["run_type"] == "llm"]
        holders["tools"] = models or _of_type("tool", traces)
    if not any(says_why_it_stopped(survey.run["outputs"]) for survey in searched):
        holders[FINISH_REASON] = [survey.run for survey in calls.surveys if says_why_it_stopped(survey.run["outputs"])]
    return {role: most_usual(children) for role, children in holders.items() if children}


def most_usual(children: Iterable[Run]) -> ChildRun:
    [((name, run_type), _)] = Counter((child["name"], child["run_type"]) for child in children).most_common(1)
    return ChildRun(name=name, run_type=run_type)


def _given_the_documents(traces: Sequence[Run]) -> list[Run]:
    """In each trace, the last model call whose prompt quotes what was retrieved."""
    holders = []
    for trace in _some_with("retriever", traces):
        retrieved = retrieved_text(trace)
        for call in reversed(children_of(trace, "llm")):
            if quotes(as_text(call["inputs"]), retrieved):
                holders.append(call)
                break
    return holders


def _some_with(run_type: str, traces: Sequence[Run]) -> list[Run]:
    return [trace for trace in traces if children_of(trace, run_type)][:TRACES_SEARCHED]


def _of_type(run_type: str, traces: Sequence[Run]) -> list[Run]:
    return [child for trace in traces for child in children_of(trace, run_type)]
