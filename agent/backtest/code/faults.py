"""Words what went wrong in the sandbox, once for each cause."""

from ...evaluators.adapt.edits import lines_of
from ...evaluators.adapt.own_text import is_wrapper_line
from ...evaluators.adapt.remarks import several_metrics
from ...evaluators.remark import Remark
from ...traces.masking import mask
from ..sandbox import Fault
from ..sandbox.metric import SEVERAL_METRICS

MAX_QUOTED_CODE = 120

_WRAPPERS_REFUSAL = "an evaluator returns one metric, not several: "
_ABSENT = 'Fields can be absent or None: read them as (run.get("outputs") or {}).get("field").'
_CRASH_FIXES = {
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
_LEAD_AND_FIX = {
    "crash": ("It crashed on", "Handle this case, and return a failing score, or None if the check does not apply."),
    "hang": ("It hung on", "Look for an endless loop, a wait, or a regular expression that backtracks."),
    "bad_result": (
        "Its result is unusable on",
        'Return {"key", "score", "comment"}, with one boolean or finite number; or for a category, {"key", "value"}.',
    ),
    "too_large": ("It could not be tried on", ""),
}


class Faults[Subject]:
    """The first fault of each cause, with every run or probe that it happened on."""

    def __init__(self) -> None:
        self._by_cause: dict[object, tuple[Fault, list[Subject]]] = {}
        self.show_several_metrics = False
        self.cut_it_short = False

    def add(self, fault: Fault, subject: Subject) -> None:
        _, subjects = self._by_cause.setdefault(_cause_of(fault), (fault, []))
        subjects.append(subject)
        self.show_several_metrics |= bool(_metrics_in(fault))
        self.cut_it_short |= fault.kind in ("hang", "not_run")

    def has_the_cause_of(self, fault: Fault) -> bool:
        return _cause_of(fault) in self._by_cause

    def by_cause(self) -> list[tuple[Fault, list[Subject]]]:
        return [(fault, subjects) for fault, subjects in self._by_cause.values() if fault.kind != "not_run"]


def _cause_of(fault: Fault) -> object:
    """Crashes on one line have one cause, however the message varies with the run."""
    return fault.kind, fault.line


def _metrics_in(fault: Fault) -> list[str]:
    """Their names, if the fault is that it returned several."""
    for sign in (SEVERAL_METRICS, _WRAPPERS_REFUSAL):
        if sign in fault.error:
            return [name.strip("[]' ") for name in fault.error.partition(sign)[2].split(",")]
    return []


def remark_on(fault: Fault, where: str, run_id: str, source: str) -> Remark:
    if names := _metrics_in(fault):
        return several_metrics(map(mask, names)).model_copy(update={"kind": fault.kind, "run_id": run_id})
    lead, general_fix = _LEAD_AND_FIX[fault.kind]
    message = f"{lead} {where}: {fault.error.rstrip('.')}"
    if code := _code_at(source, fault.line):
        message += f", in `{code}`"
    fix = _fix_for_crash(fault) or general_fix
    return Remark(kind=fault.kind, message=mask(f"{message}."), fix=fix, run_id=run_id, line=fault.line)


def _fix_for_crash(fault: Fault) -> str | None:
    if fault.kind == "crash":
        for sign, fix in _CRASH_FIXES.items():
            if sign in fault.error:
                return fix
    return None


def _code_at(source: str, line: int | None) -> str:
    lines = lines_of(source)
    if not line or line > len(lines) or is_wrapper_line(source, line):
        return ""
    return lines[line - 1].strip()[:MAX_QUOTED_CODE]
