"""`NAME.cases.yaml`: made-up runs, each with the verdict that an evaluator must give it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import yaml
from pydantic import ConfigDict, ValidationError

from ..common import yaml_text
from ..common.files import read_text, write_whole
from ..common.records import Data, Json, explain
from ..errors import BadInput
from ..traces.records import Run

SUFFIX = ".cases.yaml"


class Case(Data):
    model_config = ConfigDict(extra="forbid")

    expect: Literal["pass", "fail"]
    why: str = ""
    inputs: Json = {}
    outputs: Json | None = None
    error: str | None = None
    reference_outputs: Json | None = None

    def as_run(self, run_id: str) -> Run:
        run = {"id": run_id, "name": "case", "run_type": "chain"}
        run |= self.model_dump(include={"inputs", "outputs", "error"})
        return run if self.reference_outputs is None else run | {"reference_outputs": self.reference_outputs}


def is_cases_file(path: Path) -> bool:
    return path.name.lower().endswith((SUFFIX, ".cases.yml"))


def cases_file(evaluator_file: Path) -> Path:
    return evaluator_file.with_name(evaluator_file.stem + SUFFIX)


def cases_beside(evaluator_file: Path) -> list[Case]:
    path = cases_file(evaluator_file)
    return read_cases(path) if path.exists() else []


def read_cases(path: Path) -> list[Case]:
    try:
        return [Case.model_validate(row) for row in yaml.safe_load(read_text(path)) or []]
    except ValidationError as error:
        raise BadInput(f"{path}: {explain(error)}.") from None


def edit_cases(path: Path, added: Sequence[Case], dismissed: Sequence[Case]) -> None:
    """Cases that the file already has stay as they are."""
    before = read_cases(path) if path.exists() else []
    after = combined(before, added, dismissed)
    if after != before:
        write_whole(path, yaml_text.FORMAT_LINE + yaml_text.dump([c.model_dump(exclude_defaults=True) for c in after]))


def combined(cases: Sequence[Case], added: Sequence[Case], dismissed: Sequence[Case]) -> list[Case]:
    return [case for case in (*cases, *(new for new in added if new not in cases)) if case not in dismissed]
