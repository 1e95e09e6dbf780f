"""Inspects runs with the catalogue's own checks, so that the scan and an evaluator cannot disagree."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from ...traces.inspection import survey_runs
from ...traces.reading.reader import Reader
from ...traces.reading.roles import Reading
from ...traces.records import Finding, Inspection, Run
from ...traces.scan import KINDS_WITHOUT_A_CHECK, Flagged, findings_in, scan
from ...traces.signals import listed_results
from ..generation.roles import RoleReaders
from . import BY_NAME
from .entry import CodeEntry, Symptom

_SYMPTOMS = {entry: entry.symptom for entry in BY_NAME.values() if isinstance(entry, CodeEntry) and entry.symptom}
FINDING_KINDS = (*(symptom.kind for symptom in _SYMPTOMS.values()), *KINDS_WITHOUT_A_CHECK)


def inspect_runs(runs: Iterable[Run]) -> tuple[Inspection, list[Run]]:
    """Also returns the runs that were scanned."""
    return survey_runs(runs, _failed_checks)


def findings_of(reader: Reader) -> list[Finding]:
    """For one group, such as after its answer's field has been chosen."""
    return findings_in(scan(reader, _failed_checks))


def flagged_in(reader: Reader, kind: str) -> list[Flagged]:
    """Runs only the check that finds this kind."""
    symptoms = {entry: symptom for entry, symptom in _SYMPTOMS.items() if symptom.kind == kind}
    return [each for each in scan(reader, partial(_failed_checks, symptoms=symptoms)) if each.kind == kind]


def _failed_checks(reader: Reader, symptoms: Mapping[CodeEntry, Symptom] = _SYMPTOMS) -> Iterator[Flagged]:
    readers = RoleReaders(reader)
    roles = {role for entry in symptoms for role in entry.roles if role in readers}
    each_run = [_values(reading, readers, roles) for reading in reader.readings]
    for entry, symptom in symptoms.items():
        for reading, comment in entry.complaints(reader, each_run):
            evidence = symptom.evidence(reading, comment)
            yield Flagged(symptom.kind, symptom.title, symptom.severity, reading.run, evidence)


def _values(reading: Reading, readers: RoleReaders, roles: set[str]) -> Mapping[str, Any]:
    """What a hosted evaluator would read, and the tool calls that only child runs show, which it is not given."""
    if reading.run.get("pending"):
        return {}
    values = {role: readers.read(role, reading.run) for role in roles}
    if len(reading.calls) > len(reading.own_calls):
        values["tools"] = reading.calls
        values["results"] = listed_results(reading.calls, values.get("answer", "")) + values.get("results", [])
    return values
