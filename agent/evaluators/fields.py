"""The fields that an evaluator can be built on: each role, as the traces showed it."""

import re
from collections.abc import Sequence

from ..traces.reading.reader import Reader
from ..traces.records import Role, Run

type Fields = dict[str, Role]

TRAJECTORY = "trajectory"

_NAMES_A_TRAJECTORY = re.compile("trajector|tool|steps", re.IGNORECASE)


def fields_of(reader: Reader) -> Fields:
    layout, runs = reader.layout, reader.runs
    fields = {name: role for name, role in layout if isinstance(role, Role)}
    fields["error"] = Role(path="error", expression='run.get("error")', judge_path="")
    if any(run["outputs"] for run in runs):
        fields["outputs"] = Role(path="outputs", expression='run.get("outputs")', judge_path="output")
    return fields | _reference_fields(runs)


def trajectory_key(references: Sequence[dict[str, object]]) -> str | None:
    """The field in which a dataset lists the tools that it expects."""
    for outputs in references:
        for key, value in outputs.items():
            if isinstance(value, list) and _NAMES_A_TRAJECTORY.search(key):
                return key
    return None


def _reference_fields(runs: Sequence[Run]) -> Fields:
    """Expressions over `run` here are given the example, whose `outputs` is the reference."""
    examples = [run | {"outputs": run["reference_outputs"]} for run in runs if run.get("reference_outputs")]
    fields = {}
    if examples and (answer := Reader(examples).layout.answer):
        path, judge_path = f"reference.{answer.path}", answer.judge_path.replace("output", "referenceOutput", 1)
        fields["reference"] = answer.model_copy(update={"path": path, "judge_path": judge_path})
    if key := trajectory_key([example["outputs"] for example in examples]):
        expression = f'(run.get("outputs") or {{}}).get({key!r})'
        fields["expected"] = Role(path=f"reference.outputs.{key}", expression=expression, judge_path="")
        if any(key in (run["outputs"] or {}) for run in runs):
            fields[TRAJECTORY] = Role(path=f"outputs.{key}", expression=expression, judge_path="")
    return fields
