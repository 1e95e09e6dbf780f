"""`NAME.cases.yaml`: made-up runs, each with the verdict that an evaluator must give it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError, field_validator

from ..common.files import read_text, write_whole
from ..common.records import Data, Json
from ..errors import BadInput
from ..traces.records import Run
from ..traces.run import STATISTICS
from .adapt import adapt
from .scales import MAX_CATEGORY_LENGTH

SUFFIXES = (".cases.yaml", ".cases.yml")
MOST_CASES = 1000
VERDICTS = ("pass", "fail")
NOT_APPLICABLE = "does not apply"

_FIXES = {
    "expect": f'expect must be pass or fail, a category by its name, or "{NOT_APPLICABLE}"',
    "why": "why must be one piece of text; quote it if it holds a colon",
    "error": "error must be the error's text; quote it if it holds a colon",
    "inputs": "inputs must name its fields, as in `inputs: {question: Hello}`",
    "outputs": "outputs must name its fields, as in `outputs: {answer: Hello}`",
    "reference_outputs": "reference_outputs must name its fields, as in `reference_outputs: {answer: Hello}`",
    "statistics": f"statistics must name some of {', '.join(STATISTICS)}, as in `statistics: {{total_tokens: 900}}`",
}


class Case(Data):
    model_config = ConfigDict(extra="forbid")

    expect: str = Field(min_length=1, max_length=MAX_CATEGORY_LENGTH)
    """One of `VERDICTS`, `NOT_APPLICABLE`, or the category that it must be given."""
    why: str = ""
    inputs: Json = {}
    outputs: Json | None = None
    error: str | None = None
    reference_outputs: Json | None = None
    statistics: Json = {}
    """Tokens, cost and earlier feedback."""

    @field_validator("statistics")
    @classmethod
    def _only_statistics(cls, given: Json) -> Json:
        if not given.keys() <= set(STATISTICS):
            raise ValueError(_FIXES["statistics"])
        return given

    @property
    def should(self) -> str:
        return should_of(self.expect)

    def as_run(self, run_id: str) -> Run:
        run = {"id": run_id, "name": "case", "run_type": "chain"}
        run |= self.model_dump(include={"inputs", "outputs", "error"}) | self.statistics
        return run if self.reference_outputs is None else run | {"reference_outputs": self.reference_outputs}


def should_of(expect: str) -> str:
    """To follow "it should"."""
    if expect == NOT_APPLICABLE:
        return "get no score"
    return expect if expect in VERDICTS else f"be {expect}"


def is_cases_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def cases_file(evaluator_file: Path, function: str | None = None) -> Path:
    """The one that exists, or else the one to make."""
    stem = f"{evaluator_file.stem}.{function}" if function else evaluator_file.stem
    paths = [evaluator_file.parent / (stem + suffix) for suffix in SUFFIXES]
    existing = [path for path in paths if path.exists()]
    if len(existing) > 1:
        raise BadInput(f"Both {paths[0]} and {paths[1].name} exist. Move the cases into one of them.")
    return (existing or paths)[0]


def cases_beside(evaluator_file: Path, function: str | None = None) -> list[Case]:
    """Where a file has several evaluators, each has cases of its own, in `FILE.FUNCTION.cases.yaml`."""
    own, shared = cases_file(evaluator_file, function), cases_file(evaluator_file)
    if own.exists():
        return read_cases(own)
    if not shared.exists():
        return []
    if has_several_evaluators(evaluator_file):
        raise BadInput(
            f"{evaluator_file} has several evaluators, and {shared.name} does not say which one it tests. "
            f"Rename it to {evaluator_file.stem}.FUNCTION.cases.yaml, with that function's name."
        )
    return read_cases(shared)


def read_cases(path: Path) -> list[Case]:
    return _parsed(read_text(path), path)


def edit_cases(path: Path, added: Sequence[Case], dismissed: Sequence[Case]) -> None:
    """The file's comments, and its other cases, stay as they are."""
    from ..common import yaml_list, yaml_text

    text = read_text(path) if path.exists() else yaml_text.FORMAT_LINE
    before = _parsed(text, path)
    after = combined(before, added, dismissed)
    if after == before:
        return
    removed = {position: None for position, case in enumerate(before) if case not in after}
    new = [case.model_dump(exclude_defaults=True) for case in after if case not in before]
    text = yaml_list.edited(text, path, removed, new)
    try:
        _parsed(text, path)
    except BadInput:
        raise BadInput(f"Other cases in {path} use an &anchor of that one. Edit the file by hand.") from None
    write_whole(path, text)


def combined(cases: Sequence[Case], added: Sequence[Case], dismissed: Sequence[Case]) -> list[Case]:
    together = list(cases)
    for case in added:
        if case not in together:
            together.append(case)
    return [case for case in together if case not in dismissed]


def repeated_cases(cases: Sequence[Case]) -> set[int]:
    """The numbers of those that differ from an earlier case in nothing but their `why`."""
    bare = [case.model_dump(exclude={"why"}) for case in cases]
    return {place + 1 for place, case in enumerate(bare) if bare.index(case) < place}


def has_several_evaluators(evaluator_file: Path) -> bool:
    """Then it cannot be loaded unless one of them is named."""
    suffix = evaluator_file.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return False
    try:
        adapt(read_text(evaluator_file), suffix, default_name="any", name="any", prefix="", for_dataset=True)
    except BadInput as error:
        return "--function" in str(error)
    return False


def _parsed(text: str, path: Path) -> list[Case]:
    from ..common import yaml_text

    rows = yaml_text.parse(text, path, typed=True, item="case")
    if rows is None:
        return []
    if not isinstance(rows, list):
        raise BadInput(f"{path} must be a list, with nothing above it. Begin each case with `- expect:`.")
    if len(rows) > MOST_CASES:
        raise BadInput(f"{path} has {len(rows):,} cases. Keep the {MOST_CASES:,} that matter most.")
    return [_case(row, f"{path}, case {number}") for number, row in enumerate(rows, start=1)]


def _case(row: Any, where: str) -> Case:
    if not isinstance(row, dict):
        raise BadInput(f"{where}: a case has the keys expect, inputs and outputs, each on a line of its own.")
    if unknown := [key for key in row if key not in _FIXES]:
        raise BadInput(
            f"{where}: a case has no key {unknown[0]}. Indent a run's own field under inputs or outputs, "
            f"or use one of {', '.join(_FIXES)}."
        )
    if not row.keys() & {"inputs", "outputs", "error", "statistics"}:
        raise BadInput(f"{where}: it has no run. Give it inputs and outputs.")
    given = {key: value for key, value in row.items() if value is not None}
    for key in ("expect", "why", "error"):
        if type(given.get(key)) in (int, float):
            given[key] = str(given[key])
    if isinstance(expect := given.get("expect"), str):
        is_our_word = expect.strip().lower() in (*VERDICTS, NOT_APPLICABLE)
        given["expect"] = expect.strip().lower() if is_our_word else expect.strip()
    try:
        return Case.model_validate(given)
    except ValidationError as error:
        raise BadInput(f"{where}: {_FIXES[str(error.errors()[0]['loc'][0])]}.") from None
