"""Decides, from what an evaluator was seen to read, whether its result rests on the run."""

import ast
import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from ...common.records import Json
from ...evaluators.adapt.python.bundle import lines_of, parse
from ...evaluators.adapt.python.returns import parameters_of
from ...evaluators.adapt.python.static import scorer_of
from ...evaluators.generation.fitting import library_lines
from ...evaluators.remark import Remark
from ...traces.masking import mask
from ...traces.reading.places import names_an_answer
from ...traces.records import Run
from ...traces.run import hosted_view

type Path = tuple[str, ...]

FIELDS_NAMED = 3
_ABOUT_FAILURE = re.compile("err|exception|fail|status|success", re.IGNORECASE)


class Reads:
    """What was read over a sample of runs, in the terms of `sandbox/watch.py`."""

    def __init__(self, observations: Sequence[Json], runs: Sequence[Run]) -> None:
        self._runs = runs
        reads = [(kind, tuple(path), line) for observed in observations for kind, path, line in observed["reads"]]
        self._anything = bool(reads)
        self._found = {path: line for kind, path, line in reads if kind == "found"}
        self._absent = {path: line for kind, path, line in reads if kind == "missing" and path not in self._found}
        self._attributes = {path: line for kind, path, line in reads if kind == "attribute" and path not in self._found}
        opened = {path[:end] for path in self._found | self._absent | self._attributes for end in range(len(path))}
        # A run's own keys are always there, and serve as guards: `outputs` alone is not yet data.
        self._data = {
            path: line
            for path, line in self._found.items()
            if path not in opened and (len(path) > 1 + (path[0] == "example") or path[-1] == "*")
        }

    def rests_on_nothing(self, *, scores_errors: bool, outputs_are_real: bool) -> Remark | None:
        """For an evaluator whose score was never seen to vary."""
        if not self._anything:
            fix = 'Read the run as a dict, as in (run.get("outputs") or {}).get(...).'
            return Remark(
                kind="no_data", message="Its score uses nothing from the run.", fix=fix, run_id=self._runs[0]["id"]
            )
        sought = self._absent or self._attributes
        if self._data:
            # Reading the request does not excuse a misspelt or misnamed answer.
            outputs = {path: line for path, line in self._absent.items() if path[0] == "outputs"}
            sought = {path: line for path, line in outputs.items() if self._meant(path) or names_an_answer(path[-1])}
            if not outputs_are_real or any(path[0] == "outputs" for path in self._data):
                return None
        elif scores_errors:
            in_payload = (path for path in sought if path[0] in ("inputs", "outputs"))
            if all(_ABOUT_FAILURE.search(path[-1]) for path in in_payload):
                return None
        return self._remark("no_data", "Its result rests on no data: it reads", sought) if sought else None

    def absent_fields(self, source: str) -> Remark | None:
        """Leaves out evalsmith's own readers, which try every known message format by design."""
        library = library_lines()
        in_library = {number for number, text in enumerate(lines_of(source), 1) if text in library}
        absent = {path: line for path, line in self._absent.items() if line not in in_library}
        return self._remark("absent_field", "It also reads", absent) if absent else None

    def gives_up(self, source: str, swallowed: Sequence[Json]) -> Remark | None:
        """The problem, if each run ends in an `except` that makes no use of what was read."""
        if not swallowed or not all(each.get("handler") for each in swallowed):
            return None
        first_read = min(filter(None, self._data.values()), default=0)
        if not all(_gives_up(source, each, first_read) for each in {each["line"]: each for each in swallowed}.values()):
            return None
        return hidden_error("an except", swallowed[0]["error"], self._runs[0]["id"], swallowed[0]["line"])

    def _remark(self, kind: str, lead: str, sought: dict[Path, int | None]) -> Remark:
        paths = sorted(sought, key=lambda path: not self._meant(path))
        names = ", ".join(map(_shown, paths[:FIELDS_NAMED])) + (" and others" if len(paths) > FIELDS_NAMED else "")
        path, there = paths[0], ", ".join(self._beside(paths[0])[:12])
        if path not in self._absent:
            why, fix = "but as an attribute", f"LangSmith passes dicts: write .get({path[-1]!r})."
        else:
            why = "which no trace has" if len(path) > 1 else "which LangSmith does not pass"
            fix = f"{_shown(path[:-1]) or 'The run'} has: {there}." if there else "Read a field that the traces have."
            fix = f"Did you mean {meant}? {fix}" if (meant := self._meant(path)) else fix
        message = f"{lead} {names}, {why}."
        return Remark(kind=kind, message=mask(message), fix=mask(fix), run_id=self._runs[0]["id"], line=sought[path])

    def _meant(self, path: Path) -> str | None:
        return next(iter(get_close_matches(path[-1].lower(), self._beside(path), n=1, cutoff=0.8)), None)

    def _beside(self, path: Path) -> list[str]:
        values: list[Any] = [hosted_view(run) for run in self._runs]
        if path[0] == "example" and path[1:]:
            values = [{"example": {"inputs": r["inputs"], "outputs": r.get("reference_outputs")}} for r in self._runs]
        for step in path[:-1]:
            lists = [item for value in values if isinstance(value, list) and step == "*" for item in value]
            values = lists + [value.get(step) for value in values if isinstance(value, dict)]
        return list(dict.fromkeys(key for value in values if isinstance(value, dict) for key in value))[:200]


def hidden_error(clause: str, error: str, run_id: str, line: int | None) -> Remark:
    message = f"Its score comes from {clause} clause on every run, which hides {mask(error)}."
    fix = "Correct that line, and catch only the errors that say something about the run."
    return Remark(kind="no_data", message=message, fix=fix, run_id=run_id, line=line)


def _shown(path: Path) -> str:
    return ".".join(path).replace(".*", "[*]")


def _gives_up(source: str, swallowed: Json, first_read: int) -> bool:
    """Whether the evaluator itself caught the error, and then used none of the values that it had by then."""
    scorer = scorer_of(parse(source))
    nodes = [node for node in ast.walk(scorer) if isinstance(node, ast.stmt | ast.expr)]
    tries = [node for node in nodes if isinstance(node, ast.Try) and node.handlers]
    block = next((node for node in tries if node.handlers[0].lineno == swallowed["handler"]), None)
    if not block:
        return False
    raised = swallowed["line"] if block.lineno < swallowed["line"] < swallowed["handler"] else swallowed["handler"]
    if swallowed["is_lookup"] and any(isinstance(n, ast.Return) and first_read <= n.lineno < raised for n in nodes):
        return False  # a real check came first, and the absent field is an extra
    constants = {
        part
        for node in nodes
        if isinstance(node, ast.Assign) and not any(isinstance(part, ast.Name) for part in ast.walk(node.value))
        for target in node.targets
        for part in ast.walk(target)
    }
    names = [node for node in nodes if isinstance(node, ast.Name)]
    held = {n.id for n in names if isinstance(n.ctx, ast.Store) and n.lineno < raised and n not in constants}
    held |= set(parameters_of(scorer))
    returns = all(isinstance(handler.body[-1], ast.Return) for handler in block.handlers)
    last = (block.handlers[-1] if returns else scorer).end_lineno or 0
    return not any(
        isinstance(n.ctx, ast.Load) and n.id in held and swallowed["handler"] <= n.lineno <= last for n in names
    )
