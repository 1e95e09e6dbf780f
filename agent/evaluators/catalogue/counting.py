"""Counts the failures that are cheap to see on runs that the scan had no room for, so that a rare one is not missed."""

from collections.abc import Callable, Iterable, Sequence

from ...traces.inspection import ScannedRuns, runs_of
from ...traces.reading.children import is_paused
from ...traces.reading.reader import Reader
from ...traces.reading.rewording import with_value
from ...traces.records import Finding, Inspection, Run
from ...traces.scan import Flagged, findings_in
from ..generation.roles import RoleReaders
from .scanning import SYMPTOMS, failed_checks, hosted_values

LAST_MESSAGES = 10

_CHEAP = {entry: symptom for entry, symptom in SYMPTOMS.items() if symptom.is_cheap}
_CHEAP_KINDS = {symptom.kind for symptom in _CHEAP.values()}


def count_beyond_the_sample(
    inspection: Inspection, sample: ScannedRuns, roots: Iterable[Run], with_children: Callable[[Run], Run]
) -> None:
    """Adds these roots to the inspection's cheap findings. None of them is held, and one of no group is passed over."""
    counts = [_GroupCount(reader, with_children) for reader in sample.readers]
    for root in roots:
        for group, count in zip(inspection.groups, counts, strict=True):
            if runs_of(group, [root]):
                count.add(root)
                break
    for group, count in zip(inspection.groups, counts, strict=True):
        group.findings = _widened(group.findings, count.reader.runs, [count])
    inspection.findings = _widened(inspection.findings, sample, counts)
    inspection.notes.append(
        f"These runs are large. Errors, empty answers, refusals and cut-offs were counted on "
        f"{sum(count.runs for count in counts):,} of them, and all else on {len(sample):,}."
    )


class _GroupCount:
    def __init__(self, reader: Reader, with_children: Callable[[Run], Run]) -> None:
        self.reader, self._with_children = reader, with_children
        self.runs = len(reader.runs)
        self.flagged = list(failed_checks(reader, _CHEAP))
        self._readers = RoleReaders(reader)
        self._roles = {role for entry in _CHEAP for role in entry.roles if role in self._readers}
        self._complaints = {symptom: entry.complaint_finder(reader) for entry, symptom in _CHEAP.items()}

    def add(self, root: Run) -> None:
        self.runs += 1
        if not self._is_suspect(root):
            return
        values = hosted_values(root, self._readers, self._roles)
        if not values.get("answer", "").strip() and is_paused(self._with_children(root)):
            values["awaits_tool"] = True
        for symptom, complaint_about in self._complaints.items():
            if comment := complaint_about(values):
                is_the_example = all(each.kind != symptom.kind for each in self.flagged)
                evidence = symptom.evidence(self.reader.read(root), comment) if is_the_example else ""
                stub = {"id": root["id"], "error": root["error"]}
                self.flagged.append(Flagged(symptom.kind, symptom.title, symptom.severity, stub, evidence))

    def _is_suspect(self, root: Run) -> bool:
        """These failures show at the end of a conversation, so only a suspect's is read whole."""
        ending = root
        for place in (*self.reader.places("request"), *self.reader.places("answer")):
            messages = place.value(ending) if place.holds_messages else None
            if isinstance(messages, list):
                ending = with_value(ending, place, messages[-LAST_MESSAGES:])
        values = hosted_values(ending, self._readers, self._roles - {"awaits_tool"})
        return any(complaint_about(values) for complaint_about in self._complaints.values())


def _widened(findings: Sequence[Finding], scanned: Sequence[Run], counts: Sequence[_GroupCount]) -> list[Finding]:
    """The most frequent first."""
    wider = findings_in([each for count in counts for each in count.flagged], scanned)
    for finding in wider:
        finding.counted_on = sum(count.runs for count in counts)
        if finding.in_children and finding.children_read is None:
            finding.children_read = len(scanned)
    others = [finding for finding in findings if finding.kind not in _CHEAP_KINDS]
    return sorted([*wider, *others], key=lambda finding: -finding.rate_in(len(scanned)))
