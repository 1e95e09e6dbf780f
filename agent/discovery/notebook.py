"""An application's failure modes and what its owner has said of them, kept under `.evalsmith/discovery/`."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock
from pydantic import PrivateAttr, ValidationError

from ..common.files import private_folder, read_text, write_whole
from ..common.records import Data, explain, fingerprint
from ..errors import BadInput
from ..evaluators.spec import slug
from ..traces.masking import mask
from ..traces.run import RunId

FORMAT = 1


class Claim(Data):
    """That one run went wrong. Its quotation has been found in that run, masked."""

    run_id: RunId
    quote: str
    problem: str
    is_doubtful: bool = False


class Ruling(Data):
    """The owner's, on one run."""

    is_failure: bool
    note: str = ""


class Mode(Data):
    name: str
    description: str
    status: Literal["open", "confirmed", "dismissed"] = "open"
    note: str = ""
    claims: list[Claim] = []
    """One for each run, the clearest first."""
    rulings: dict[RunId, Ruling] = {}
    is_edited: bool = False
    """The owner renamed it, or merged another into it."""

    @property
    def runs(self) -> list[Claim]:
        """Less those that the owner has overruled."""
        overruled = {run_id for run_id, ruling in self.rulings.items() if not ruling.is_failure}
        return [claim for claim in self.claims if claim.run_id not in overruled]

    @property
    def status_by_rulings(self) -> Literal["open", "confirmed"]:
        return "confirmed" if any(ruling.is_failure for ruling in self.rulings.values()) else "open"

    @property
    def is_reviewed(self) -> bool:
        return self.status != "open" or bool(self.rulings) or self.is_edited

    def add(self, claims: Collection[Claim]) -> None:
        by_run: dict[str, Claim] = {}
        for claim in sorted([*self.claims, *claims], key=lambda claim: claim.is_doubtful):
            by_run.setdefault(claim.run_id, claim)
        self.claims = list(by_run.values())


class Notebook(Data):
    format: int = FORMAT
    about: str = ""
    """What the owner has said of the application."""
    read: list[RunId] = []
    unsettled: list[RunId] = []
    """Read, and said to fail, but with no true quotation: neither failures nor sound."""
    modes: list[Mode] = []
    _path: Path = PrivateAttr()

    @classmethod
    def open(cls, root: Path, source_name: str) -> Self:
        """For a source, use `Discoverer(settings, source).notebook`, which knows its name."""
        name = f"{slug(source_name)[:80]}-{fingerprint(source_name)[:8]}.json"
        return cls._load(private_folder(root, "discovery") / name)

    @classmethod
    def _load(cls, path: Path) -> Self:
        try:
            stored = json.loads(read_text(path)) if path.exists() else {}
            if isinstance(stored, dict) and stored.get("format", FORMAT) != FORMAT:
                raise BadInput(f"{path} was saved by a newer evalsmith. Upgrade to open it.")
            notebook = cls.model_validate(stored)
        except ValueError as error:
            reason = explain(error) if isinstance(error, ValidationError) else error
            raise BadInput(f"Cannot read {path}: {reason}. Mend it, or move it away to start again.") from None
        notebook._path = path
        return notebook

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Starts from what is stored now, since a review page and a conversation can both be open."""
        with FileLock(self._path.with_suffix(".lock")):
            stored = self._load(self._path)
            self.about, self.read, self.modes = stored.about, stored.read, stored.modes
            self.unsettled = stored.unsettled
            yield
            write_whole(self._path, self.model_dump_json(indent=1))

    def mode(self, name: str) -> Mode:
        if found := self.find(name):
            return found
        names = ", ".join(mode.name for mode in self.modes) or "none yet"
        raise BadInput(f"There is no failure mode {name!r}. The modes are: {names}.")

    def find(self, name: str) -> Mode | None:
        return next((mode for mode in self.modes if mode.name.casefold() == name.strip().casefold()), None)

    def dismiss(self, name: str, note: str = "") -> None:
        with self.editing():
            mode = self.mode(name)
            mode.status, mode.note = "dismissed", mask(note)

    def restore(self, name: str) -> None:
        with self.editing():
            mode = self.mode(name)
            if mode.status != "dismissed":
                raise BadInput(f"{mode.name} has not been dismissed.")
            mode.status, mode.note = mode.status_by_rulings, ""

    def judge_run(self, mode_name: str, run_id: str, is_failure: bool | None, note: str = "") -> None:
        """None takes a ruling back."""
        with self.editing():
            mode = self.mode(mode_name)
            mode.rulings.pop(run_id, None)
            if is_failure is not None:
                mode.rulings[run_id] = Ruling(is_failure=is_failure, note=mask(note))
            if mode.status != "dismissed":
                mode.status = mode.status_by_rulings

    def put_back(self, modes: Collection[Mode], in_place_of: Collection[str]) -> None:
        with self.editing():
            self.modes = [*(mode for mode in self.modes if mode.name not in in_place_of), *modes]

    def rename(self, name: str, new_name: str) -> None:
        with self.editing():
            mode, namesake = self.mode(name), self.find(new_name)
            if not new_name.strip():
                raise BadInput("Give the new name.")
            if namesake and namesake is not mode:
                raise BadInput(f"There is a mode {namesake.name!r} already. Merge them, or choose another name.")
            mode.name, mode.is_edited = mask(new_name.strip()), True

    def merge(self, name: str, into: str) -> None:
        with self.editing():
            mode, other = self.mode(name), self.mode(into)
            if mode is other:
                raise BadInput("A mode cannot be merged with itself.")
            other.add(mode.claims)
            other.description = f"{other.description} Also: {mode.description}"
            other.rulings, other.is_edited = mode.rulings | other.rulings, True
            if other.status == "open":
                other.status = other.status_by_rulings
            self.modes.remove(mode)
