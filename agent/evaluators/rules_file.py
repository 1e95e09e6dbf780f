"""`rules.yaml`: where each evaluator file is attached."""

import os
import re
from pathlib import Path
from typing import Annotated, Self

from filelock import FileLock
from pydantic import BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from ..common import yaml_list, yaml_text
from ..common.files import private_folder, read_text, write_whole
from ..common.records import Data, Json, explain
from ..errors import BadInput
from . import files
from .judge_prompt import JudgePrompt
from .remark import Remark
from .scales import Better
from .spec import Evaluator, Judge, slug

RATE_DIGITS = 10
FOLDER = Path("evaluators")
"""Where a conversation lists what it attaches."""
_FILE = FOLDER / "rules.yaml"
_OUTLIVE_A_REVISION = {"enabled", "queue", "verbatim", "exact_filter"}


def parse_rate(text: object) -> float:
    """`0.25` or `25%`."""
    number = re.fullmatch(r"\s*([0-9]+\.?[0-9]*(?:e-[0-9]+)?|\.[0-9]+)\s*(%|percent)?\s*", str(text))
    rate = round(float(number[1]) / (100 if number[2] else 1), RATE_DIGITS) if number else None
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
    enabled: bool | None = None
    """None leaves a live rule on or off, as it is, so that no merge undoes an emergency stop."""
    queue: Annotated[str, Field(min_length=1)] | None = None
    """The annotation queue that its failures go to."""
    verbatim: bool | None = None
    """The code is uploaded as it is, with no wrapper and under its own keys."""
    exact_filter: bool | None = None
    """The filter, or the lack of one, is the rule's whole filter, though child runs then pass it."""
    # What code's scores mean. A judge's own file says that.
    better: Better | None = None
    failing: list[str] | None = None
    pass_at: FiniteFloat | None = None

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if bool(self.project) == bool(self.dataset):
            raise ValueError("give exactly one of project and dataset")
        if self.verbatim and self.function:
            raise ValueError("verbatim code is uploaded whole, so it takes no function")
        if self.project and self.sampling_rate is None:
            raise ValueError("a project needs a sampling_rate")
        return self

    def is_about(self, other: Self) -> bool:
        same_evaluator = self.name == other.name if self.name else self.file == other.file
        return same_evaluator and (self.project, self.dataset) == (other.project, other.dataset)

    @property
    def target_name(self) -> str:
        return self.dataset or self.project or ""

    def load(self, folder: Path) -> tuple[Evaluator, list[Remark]]:
        path = folder / self.file
        if self.verbatim:
            return files.load_verbatim(path, self.name), []
        return files.load(path, name=self.name, function=self.function, for_dataset=bool(self.dataset))

    def graded(self, evaluator: Evaluator) -> Evaluator:
        """With what this entry says of its scores."""
        return evaluator.with_grading(pass_at=self.pass_at, better=self.better, failing=self.failing)

    def name_in(self, folder: Path) -> str:
        """The evaluator's. A file that cannot be loaded is taken to be named after it."""
        try:
            return self.name or self.load(folder)[0].name
        except BadInput:
            return Path(self.file).stem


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


def entry_of(root: Path, name: str, target_name: str) -> RuleEntry | None:
    """Of `evaluators/rules.yaml`."""
    path = root / _FILE
    entries = read_rules(path) if path.exists() else []
    return next((e for e in entries if e.target_name == target_name and e.name_in(path.parent) == name), None)


def others_sharing(root: Path, name: str, target_name: str) -> list[str]:
    """The other targets for which `evaluators/rules.yaml` lists the same file."""
    if (own := entry_of(root, name, target_name)) is None:
        return []
    same = [each for each in read_rules(root / _FILE) if (each.file, each.function) == (own.file, own.function)]
    return [each.target_name for each in same if each.target_name != target_name]


def save_revision(root: Path, revised: Evaluator, target_name: str, live: Evaluator | None) -> files.Saved:
    """Writes over the file that is listed for it, if one is. `live` is the version that LangSmith has."""
    folder, entry = root / _FILE.parent, entry_of(root, revised.name, target_name)
    if live and live.file_text != revised.file_text:  # its file may have been edited in place, or never existed
        files.set_aside(root, Path(slug(live.name) + live.suffix), live.file_text.encode())
    if entry is None:
        return files.Saved(files.save(folder, revised, replacing=live))
    try:
        is_applied = live is not None and _is_as_live(entry.load(folder)[0], live)
    except BadInput:
        is_applied = False
    saved = files.replace(root, folder / entry.file, revised, entry.function, is_applied=is_applied)
    if entry.function or saved.path != folder / entry.file:
        moved = {"file": os.path.relpath(saved.path, folder), "name": revised.name, "function": None}
        _edit(root, entry, entry.model_copy(update=moved).model_dump(exclude_none=True))
    return saved


def record(root: Path, entry: RuleEntry) -> None:
    """Keys that only a person sets stay as they are, unless `entry` has them."""
    old = entry_of(root, entry.name, entry.target_name) if entry.name else None
    if old is None or bool(old.dataset) != bool(entry.dataset):
        _edit(root, entry, entry.model_dump(exclude_none=True))
        return
    kept = old.model_dump(include=_OUTLIVE_A_REVISION, exclude_none=True)
    if Path(old.file).name == entry.file:  # it may lie in a folder of its own
        entry = entry.model_copy(update={"file": old.file})
    stated = entry.model_dump(exclude_none=True)
    _edit(root, old, stated | {key: value for key, value in kept.items() if key not in stated})


def _is_as_live(listed: Evaluator, live: Evaluator) -> bool:
    """A judge's file also holds what LangSmith does not, such as its dimension."""
    if isinstance(listed, Judge) and isinstance(live, Judge):
        return JudgePrompt.of(listed) == JudgePrompt.of(live) and listed.model in (None, live.model)
    return listed.file_text == live.file_text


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
