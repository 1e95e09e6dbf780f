"""`rules.yaml`: where each evaluator file is attached."""

import re
from pathlib import Path
from typing import Annotated, Self

from filelock import FileLock
from pydantic import BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from ..common import yaml_list, yaml_text
from ..common.files import private_folder, read_text, write_whole
from ..common.records import Data, Json, explain
from ..errors import BadInput
from .scales import Better

_FILE = Path("evaluators", "rules.yaml")


def parse_rate(text: object) -> float:
    """`0.25` or `25%`."""
    number = re.fullmatch(r"\s*([0-9]+\.?[0-9]*(?:e-[0-9]+)?|\.[0-9]+)\s*(%|percent)?\s*", str(text))
    rate = round(float(number[1]) / (100 if number[2] else 1), 10) if number else None
    if rate is None or not 0 < rate <= 1:
        raise ValueError(f"{str(text)!r} is not a sampling rate: give a share above 0 and up to 1, such as 0.25 or 25%")
    return rate


class RuleEntry(Data):
    model_config = ConfigDict(extra="forbid")

    file: str
    name: str | None = None
    function: str | None = None
    project: str | None = None
    dataset: str | None = None
    sampling_rate: Annotated[float, BeforeValidator(parse_rate)] | None = None
    filter: str | None = None
    trace_filter: str | None = None
    weekly_limit: Annotated[FiniteFloat, Field(gt=0)] | None = None
    extend_retention: bool | None = None
    # What code's scores mean. A judge's own file says that.
    better: Better | None = None
    failing: list[str] | None = None
    pass_at: FiniteFloat | None = None

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if bool(self.project) == bool(self.dataset):
            raise ValueError("give exactly one of project and dataset")
        if self.project and self.sampling_rate is None:
            raise ValueError("a project needs a sampling_rate")
        return self

    def is_about(self, other: Self) -> bool:
        same_evaluator = self.name == other.name if self.name else self.file == other.file
        return same_evaluator and (self.project, self.dataset) == (other.project, other.dataset)


def read_rules(path: Path) -> list[RuleEntry]:
    rows = yaml_text.parse(read_text(path), path, item="entry") or []
    if not isinstance(rows, list):
        raise BadInput(f"{path} must be a list, with each entry starting `- file:`.")
    entries = []
    for number, row in enumerate(rows, start=1):
        try:
            entries.append(RuleEntry.model_validate(row))
        except ValidationError as error:
            raise BadInput(f"{path}, entry {number}: {explain(error)}.") from None
    return entries


def lists(root: Path, entry: RuleEntry) -> bool:
    return (root / _FILE).exists() and any(old.is_about(entry) for old in read_rules(root / _FILE))


def record(root: Path, entry: RuleEntry) -> None:
    _edit(root, entry, entry.model_dump(exclude_none=True))


def forget(root: Path, entry: RuleEntry) -> None:
    _edit(root, entry, None)


def _edit(root: Path, entry: RuleEntry, replacement: Json | None) -> None:
    """Changes the lines of this one entry, so that the user's own entries and comments stay as they are."""
    path = root / _FILE
    with FileLock(private_folder(root) / "rules.lock"):
        text = read_text(path) if path.exists() else yaml_text.FORMAT_LINE
        entries = read_rules(path) if path.exists() else []
        positions = [position for position, old in enumerate(entries) if old.is_about(entry)]
        if positions:
            text = yaml_list.edited(text, path, {positions[-1]: replacement})
        elif replacement:
            text = yaml_list.edited(text, path, {}, [replacement])
        write_whole(path, text)
