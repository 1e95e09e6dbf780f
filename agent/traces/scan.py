"""Looks for failures in a group's runs, with no model."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median, quantiles
from typing import Any, NamedTuple

from .masking import preview
from .reading.holders import most_usual
from .reading.portable import at, first
from .reading.reader import Reader
from .records import Finding, Run
from .run import seconds_taken

EXAMPLE_LENGTH = 160
FEWEST_FOR_OUTLIERS = 10
MAX_ERROR_KINDS = 5
KINDS_WITHOUT_A_CHECK = ("negative_feedback", "slow", "many_tokens")

_ERROR_CLASS = re.compile(r"\b[A-Z]\w{0,60}(?:Error|Exception|Timeout|Interrupt|Exit)\b")
_USER_FEEDBACK = re.compile(r"user|thumb|rating|vote|like|satisf|csat|stars|^feedback$", re.IGNORECASE)
_OUT_OF_FIVE = re.compile("rating|stars|csat", re.IGNORECASE)


class Flagged(NamedTuple):
    """One failure in one run."""

    kind: str
    title: str
    severity: int
    run: Run
    evidence: str
    child: Run | None = None
    """The child run that shows it, where the root does not."""


type Checks = Callable[[Reader], Iterable[Flagged]]


def scan(reader: Reader, checks: Checks) -> list[Flagged]:
    """What the checks fail, and what only feedback or a comparison of runs can show."""
    flagged = list(checks(reader))
    in_stars = _keys_in_stars(reader.runs)
    for run in reader.runs:
        if complaint := _complaint(run, in_stars):
            flagged.append(Flagged("negative_feedback", "Negative feedback from a user", 3, run, complaint))
    for run, evidence in _outliers(reader.runs, seconds_taken, "seconds"):
        flagged.append(Flagged("slow", "Far slower than usual", 2, run, evidence))
    for run, evidence in _outliers(reader.runs, _tokens, "tokens"):
        flagged.append(Flagged("many_tokens", "Far more tokens than usual", 1, run, evidence))
    return flagged


def children_read(runs: Sequence[Run]) -> int | None:
    """How many of the runs had their child runs read, or None where none was passed over."""
    unread = sum(bool(run.get("children_unread")) for run in runs)
    return len(runs) - unread if unread else None


def findings_in(flagged: Iterable[Flagged], scanned: Sequence[Run] = ()) -> list[Finding]:
    """One finding of each kind, most frequent first, with its first run as the example."""
    by_kind: dict[str, list[Flagged]] = defaultdict(list)
    for each in flagged:
        by_kind[each.kind].append(each)
    ranked = sorted(by_kind.values(), key=lambda alike: (-len(alike), -alike[0].severity))
    return [_finding(alike, children_read(scanned)) for alike in ranked]


def _finding(alike: Sequence[Flagged], with_children: int | None) -> Finding:
    example = alike[0]
    title = example.title
    if example.kind == "error":
        title += _error_classes([(each.child or each.run)["error"] for each in alike])
    shown = preview(example.evidence, EXAMPLE_LENGTH)
    children = [each.child for each in alike if each.child]
    return Finding(
        kind=example.kind,
        title=title,
        count=len(alike),
        example_run_id=example.run["id"],
        example=shown,
        in_children=len(children),
        seen_in=most_usual(children) if len(children) * 2 > len(alike) else None,
        children_read=with_children if children else None,
    )


def _error_classes(errors: Sequence[str]) -> str:
    classes = Counter(next(iter(_ERROR_CLASS.findall(error)), "other") for error in errors)
    if classes.keys() == {"other"}:
        return ""
    counts = ", ".join(f"{name} {count}" for name, count in classes.most_common(MAX_ERROR_KINDS))
    return f" ({counts})"


def _keys_in_stars(runs: Sequence[Run]) -> set[str]:
    """A rating of 1 is a thumb up, unless others under its key go higher."""
    scores = ((key, at(stats, "avg")) for run in runs for key, stats in run.get("feedback_stats", {}).items())
    return {key for key, score in scores if isinstance(score, int | float) and score > 1 and _OUT_OF_FIVE.search(key)}


def _complaint(run: Run, in_stars: set[str]) -> str | None:
    for key, stats in run.get("feedback_stats", {}).items():
        score = at(stats, "avg")
        if _USER_FEEDBACK.search(key) and isinstance(score, int | float):
            is_few_stars = key in in_stars and score <= 2
            if is_few_stars or score < 0.5:
                return f"{key}: {score:g}"
    return None


def _outliers(runs: Sequence[Run], size_of: Callable[[Run], Any], unit: str) -> Iterator[tuple[Run, str]]:
    """Beyond Tukey's far fence and three times the median, so that a steady application has none. Largest first."""
    sizes = [(run, size_of(run)) for run in runs]
    known = [(run, size) for run, size in sizes if isinstance(size, int | float) and size > 0]
    if len(known) < FEWEST_FOR_OUTLIERS:
        return
    values = [size for _, size in known]
    low, _, high = quantiles(values, n=4)
    usual = median(values)
    fence = max(high + 3 * (high - low), 3 * usual, 1)
    for run, size in sorted(known, key=lambda pair: -pair[1]):
        if size > fence:
            yield run, f"{round(size, 1):,} {unit}, against a median of {round(usual, 1):,}"


def _tokens(run: Run) -> Any:
    own = run.get("total_tokens") or at(first(run["outputs"], "usage_metadata", "usage"), "total_tokens")
    return own or sum(child.get("total_tokens", 0) for child in run.get("children", ()) if child["run_type"] == "llm")
