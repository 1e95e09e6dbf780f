"""Looks for failures in a group's runs, with no model."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median, quantiles
from typing import Any

from . import signals
from .masking import preview
from .reading.portable import at, first
from .reading.reader import Reader
from .reading.roles import Reading
from .records import Finding, Run
from .run import moment

EXAMPLE_LENGTH = 160
FEWEST_FOR_OUTLIERS = 10
MAX_ERROR_KINDS = 5

_TITLES = {
    "false_success": "Claimed success after a tool failed",
    "personal_data": "Personal data or a secret in the reply",
    "error": "Ended in an error",
    "empty_answer": "Empty answer",
    "failed_tool": "A tool failed under a successful run",
    "loop": "Repeated the same tool call",
    "cut_off": "Cut off at the token limit",
    "refusal": "Refused the request",
    "negative_feedback": "Negative feedback from a user",
    "slow": "Far slower than usual",
    "many_tokens": "Far more tokens than usual",
}
_ERROR_CLASS = re.compile(r"\b[A-Z]\w{0,60}(?:Error|Exception|Timeout|Interrupt|Exit)\b")
_USER_FEEDBACK = re.compile(r"user|thumb|rating|vote|like|satisf|csat|stars|^feedback$", re.IGNORECASE)


def scan(reader: Reader) -> list[Finding]:
    readings, places = reader.readings, reader.places("answer")
    hits = [
        (kind, reading.run, evidence)
        for reading in readings
        for kind, evidence in _failures(reading, next(filter(None, map(reading.text_at, places)), ""), bool(places))
    ]
    runs = [reading.run for reading in readings]
    hits += _outliers("slow", "seconds", [(run, _seconds(run)) for run in runs])
    hits += _outliers("many_tokens", "tokens", [(run, _tokens(run)) for run in runs])
    counts = Counter(kind for kind, _, _ in hits)
    examples = {kind: (run, evidence) for kind, run, evidence in reversed(hits)}
    return combined(
        Finding(
            kind=kind,
            title=_error_title(runs) if kind == "error" else _TITLES[kind],
            count=counts[kind],
            example_run_id=run["id"],
            example=preview(evidence, EXAMPLE_LENGTH),
        )
        for kind, (run, evidence) in examples.items()
    )


def combined(findings: Iterable[Finding], runs: Sequence[Run] = ()) -> list[Finding]:
    """One finding of each kind, most frequent first. Given the runs, it names the errors of them all."""
    by_kind: dict[str, Finding] = {}
    for finding in findings:
        earlier = by_kind.get(finding.kind)
        title = _error_title(runs) if runs and finding.kind == "error" else finding.title
        count = finding.count + (earlier.count if earlier else 0)
        by_kind[finding.kind] = (earlier or finding).model_copy(update={"count": count, "title": title})
    return sorted(by_kind.values(), key=lambda finding: (-finding.count, list(_TITLES).index(finding.kind)))


def _failures(reading: Reading, answer: str, answers_expected: bool) -> Iterator[tuple[str, str]]:
    run, calls = reading.run, reading.calls
    if complaint := _complaint(run):
        yield "negative_feedback", complaint
    if tool := signals.repeated_call(calls):
        yield "loop", f"{tool} was called {reading.tools.count(tool)} times"
    if run["error"]:
        yield "error", run["error"]
        return
    awaits_tool = bool(calls) and calls[-1]["result"] is None and run["run_type"] == "llm"
    if answers_expected and not answer.strip() and not awaits_tool and not run.get("pending"):
        yield "empty_answer", f"No answer to: {reading.request or run['name']}"
    if signals.is_refusal(answer):
        yield "refusal", answer
    if signals.is_cut_off(run["outputs"]):
        yield "cut_off", answer
    if kinds := signals.personal_data(answer, reading.request or ""):
        yield "personal_data", f"{', '.join(kinds)}: {answer}"
    if failed := next((call for call in calls if call["failed"]), None):
        yield "failed_tool", f"{failed['name']}: {preview(failed['result'], EXAMPLE_LENGTH)}"
        if tool := signals.false_success(run["outputs"]) or signals.unadmitted_failure(calls[-1:], answer):
            yield "false_success", f"{tool} failed, and the reply said that it had worked"


def _error_title(runs: Sequence[Run]) -> str:
    kinds = Counter(next(iter(_ERROR_CLASS.findall(run["error"])), "other") for run in runs if run["error"])
    if kinds.keys() == {"other"}:
        return _TITLES["error"]
    return f"{_TITLES['error']} ({', '.join(f'{kind} {count}' for kind, count in kinds.most_common(MAX_ERROR_KINDS))})"


def _complaint(run: Run) -> str | None:
    for key, stats in run.get("feedback_stats", {}).items():
        score = at(stats, "avg")
        if _USER_FEEDBACK.search(key) and isinstance(score, int | float):
            out_of_five = re.search("rating|stars|csat", key, re.IGNORECASE) and score > 1
            if score <= 2 if out_of_five else score < 0.5:
                return f"{key}: {score:g}"
    return None


def _outliers(kind: str, unit: str, sizes: Sequence[tuple[Run, Any]]) -> list[tuple[str, Run, str]]:
    """Beyond Tukey's far fence and three times the median, so that a steady application has none."""
    known = [(run, size) for run, size in sizes if isinstance(size, int | float) and size > 0]
    if len(known) < FEWEST_FOR_OUTLIERS:
        return []
    values = [size for _, size in known]
    low, _, high = quantiles(values, n=4)
    usual = median(values)
    fence = max(high + 3 * (high - low), 3 * usual, 1)
    far = sorted((pair for pair in known if pair[1] > fence), key=lambda pair: -pair[1])
    return [(kind, run, f"{round(size, 1):,} {unit}, against a median of {round(usual, 1):,}") for run, size in far]


def _seconds(run: Run) -> float | None:
    start, end = run.get("start_time"), run.get("end_time")
    return (moment(end) - moment(start)).total_seconds() if start and end else None


def _tokens(run: Run) -> Any:
    own = run.get("total_tokens") or at(first(run["outputs"], "usage_metadata", "usage"), "total_tokens")
    return own or sum(child.get("total_tokens", 0) for child in run.get("children", ()) if child["run_type"] == "llm")
