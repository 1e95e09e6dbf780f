"""Inspects runs with the catalogue's own checks, so that the scan and an evaluator cannot disagree."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from ...traces.inspection import ScannedRuns, survey_runs
from ...traces.reading.children import answering_call, is_paused
from ...traces.reading.reader import Reader
from ...traces.reading.roles import Reading
from ...traces.records import Finding, Inspection, Run
from ...traces.scan import KINDS_WITHOUT_A_CHECK, Flagged, findings_in, scan
from ...traces.signals import listed_results
from ...traces.stop_reasons import says_why_it_stopped
from ..generation.roles import RoleReaders
from . import BY_NAME
from .entry import CodeEntry, Symptom

SYMPTOMS = {entry: entry.symptom for entry in BY_NAME.values() if isinstance(entry, CodeEntry) and entry.symptom}
FINDING_KINDS = (*(symptom.kind for symptom in SYMPTOMS.values()), *KINDS_WITHOUT_A_CHECK)


def inspect_runs(runs: Iterable[Run]) -> tuple[Inspection, ScannedRuns]:
    """Also returns the runs that were scanned."""
    return survey_runs(runs, failed_checks)


def findings_of(reader: Reader) -> list[Finding]:
    """For one group, such as after its answer's field has been chosen."""
    return findings_in(scan(reader, failed_checks), reader.runs)


def flagged_in(reader: Reader, kind: str) -> list[Flagged]:
    """Runs only the check that finds this kind."""
    symptoms = {entry: symptom for entry, symptom in SYMPTOMS.items() if symptom.kind == kind}
    return [each for each in scan(reader, partial(failed_checks, symptoms=symptoms)) if each.kind == kind]


def failures_of(entry: CodeEntry, reader: Reader) -> dict[str, bool]:
    """By the id of each finished run: whether the entry's evaluator, as first drafted, would fail it."""
    readers, complaint_about = RoleReaders(reader), entry.complaint_finder(reader)
    roles = {role for role in entry.roles if role in readers}
    finished = (run for run in reader.runs if not run.get("pending"))
    return {run["id"]: complaint_about(hosted_values(run, readers, roles)) is not None for run in finished}


def failed_checks(reader: Reader, symptoms: Mapping[CodeEntry, Symptom] = SYMPTOMS) -> Iterator[Flagged]:
    readers = RoleReaders(reader)
    roles = {role for entry in symptoms for role in entry.roles if role in readers}
    in_roots = [hosted_values(reading.run, readers, roles) for reading in reader.readings]
    in_traces = [own | _shown_by_children(reading, own) for reading, own in zip(reader.readings, in_roots, strict=True)]
    for entry, symptom in symptoms.items():
        complaint_about = entry.complaint_finder(reader)
        for reading, own, whole in zip(reader.readings, in_roots, in_traces, strict=True):
            if comment := complaint_about(whole):
                child = None if complaint_about(own) else _child_that_shows(entry, reading)
                evidence = symptom.evidence(reading, comment)
                yield Flagged(symptom.kind, symptom.title, symptom.severity, reading.run, evidence, child)


def hosted_values(run: Run, readers: RoleReaders, roles: set[str]) -> dict[str, Any]:
    """What an evaluator on the root would read."""
    return {} if run.get("pending") else {role: readers.read(role, run) for role in roles}


def _shown_by_children(reading: Reading, own: Mapping[str, Any]) -> dict[str, Any]:
    """The roles of which the child runs show more. A hosted evaluator is not given them."""
    run = reading.run
    values: dict[str, Any] = {}
    if run.get("pending"):
        return values
    if reading.calls is not reading.own_calls:
        values["tools"] = reading.calls
        values["results"] = listed_results(reading.calls, own.get("answer", "")) + own.get("results", [])
    if run["error"] or not run.get("children"):
        return values
    if is_paused(run):
        values["awaits_tool"] = True
    elif child := reading.child_in_error:
        values["error"] = child["error"]
    if not says_why_it_stopped(run["outputs"]) and (call := answering_call(run, reading.answer)):
        values["outputs"] = call["outputs"]
    return values


def _child_that_shows(entry: CodeEntry, reading: Reading) -> Run | None:
    if entry.roles.keys() & {"tools", "results"}:
        return reading.child_with_calls
    return answering_call(reading.run, reading.answer) if "outputs" in entry.roles else reading.child_in_error
