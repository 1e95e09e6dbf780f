"""Words what went wrong in the sandbox, once for each cause."""

from collections.abc import Iterator, Sequence

from ...evaluators.adapt.python.bundle import lines_of
from ...evaluators.remark import Remark
from ...traces.masking import mask
from ..sandbox import Fault

_ABSENT = 'Fields can be absent or None: read them as (run.get("outputs") or {}).get("field").'
_CRASH_FIXES = {
    "one metric, not several": 'Return one score, and any explanation as "comment".',
    "'dict' object has no attribute": 'LangSmith passes dicts: write run["outputs"] or .get(...), with no attributes.',
    "KeyError": _ABSENT,
    "NoneType": _ABSENT,
    "cannot read property": "Fields can be absent or null: read them as run.outputs?.field.",
    "IndexError": "Check that it is not empty before indexing it.",
    "ZeroDivisionError": "Handle the empty case before dividing.",
    "ModuleNotFoundError": "Use only the standard library.",
    "FileNotFoundError": "An evaluator has no files: put the data in its source.",
    "NameError": "Define or import that name.",
    "SystemExit": "Return a result instead of exiting.",
    "MemoryError": "Use less memory.",
    "RecursionError": "Bound the recursion.",
}
_KINDS = {
    "crash": ("It crashed on", "Handle this case, and return a failing score, or None if the check does not apply."),
    "hang": ("It hung on", "Look for an endless loop, a wait, or a regular expression that backtracks."),
    "bad_result": (
        "Its result is unusable on",
        'Return {"key", "score", "comment"}, with one boolean or finite number.',
    ),
    "too_large": ("It could not be tried on", ""),
}


def by_cause[Case](faults: Sequence[tuple[Fault, Case]]) -> Iterator[tuple[Fault, list[Case]]]:
    """Crashes on one line have one cause, however the message varies with the run."""
    groups: dict[object, tuple[Fault, list[Case]]] = {}
    for fault, case in faults:
        if fault.kind != "not_run":
            groups.setdefault(cause_of(fault), (fault, []))[1].append(case)
    return iter(groups.values())


def cause_of(fault: Fault) -> object:
    return fault.kind, fault.line


def remark_on(fault: Fault, where: str, run_id: str, source: str) -> Remark:
    lead, fix = _KINDS[fault.kind]
    fix = next((text for sign, text in _CRASH_FIXES.items() if sign in fault.cause and fault.kind == "crash"), fix)
    code = "".join(lines_of(source)[fault.line - 1 : fault.line]).strip()[:120] if fault.line else ""
    message = f"{lead} {where}: {fault.cause.rstrip('.')}{f', in `{code}`' if code else ''}."
    return Remark(kind=fault.kind, message=mask(message), fix=fix, run_id=run_id, line=fault.line)
