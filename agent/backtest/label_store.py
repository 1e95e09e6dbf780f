"""Where an evaluator's labels are kept: privately under `.evalsmith/`, and for git in `NAME.labels.csv`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.files import private_folder
from ..common.records import fingerprint
from ..errors import BadInput
from ..evaluators.cases import has_several_evaluators
from ..evaluators.files import labels_file
from ..evaluators.spec import Evaluator, slug
from .labels import Label, Labels, edit_sheet, read_labels, write_stored

if TYPE_CHECKING:
    from filelock import FileLock

LONGEST_STEM = 200


@dataclass(frozen=True)
class LabelStore:
    root: Path
    evaluator: Evaluator
    beside: Sequence[Path] = ()
    """Where a sheet would lie beside its file. In a conversation, the saved copy's and then the person's own."""

    @property
    def homes(self) -> list[Path]:
        """Where new labels go: under its dimension, or for want of one under each of its names."""
        keys = [self.evaluator.dimension] if self.evaluator.dimension else self._names
        return [self._path(_stem(key)) for key in keys]

    def read(self) -> Labels:
        """The file beside the evaluator wins, so that every checkout reaches the same verdict."""
        stored = self._stored()
        given, contradictory = dict(stored), set[str]()
        for sheet in map(read_labels, reversed(self._sheets)):
            given |= {run_id: label.replacing(given.get(run_id)) for run_id, label in sheet.given.items()}
            contradictory |= set(sheet.contradictory)
        given = {run_id: label for run_id, label in given.items() if run_id not in contradictory}
        overruled = [run_id for run_id in stored if run_id in given and given[run_id].verdict != stored[run_id].verdict]
        return Labels(given, sorted(contradictory), from_any_source=True, overruled=overruled)

    def keep(self, labels: Mapping[str, Label]) -> None:
        """These are the person's latest word, so a file beside the evaluator that says otherwise is corrected."""
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        with self._lock():
            stored = self._stored()
            new = {run_id: replace(label.replacing(stored.get(run_id)), at=now) for run_id, label in labels.items()}
            self._correct_sheets(new)
            for path in self.homes:
                write_stored(path, stored | new)

    def take_hosted(self, labels: Mapping[str, Label], withdrawn: Collection[str] = ()) -> int:
        """Keeps those given in LangSmith, each `at` the time that it was given. Returns how many are new.

        Each is taken once, so that it comes back neither over a later label nor after it was forgotten.
        """
        # Under a new dimension it starts with no labels, and so takes them afresh.
        path = self.homes[0].with_suffix(f".{fingerprint(self.evaluator.name)}.taken")
        if not (labels or path.exists()):
            return 0
        with self._lock():
            stored, taken = self._stored(), read_labels(path).given if path.exists() else {}
            unseen = {key: label for key, label in labels.items() if key not in taken or _differ(taken[key], label)}
            gone = taken.keys() & set(withdrawn)
            if not (unseen or gone):
                return 0
            new = {key: label for key, label in unseen.items() if _may_replace(label, stored.get(key))}
            for run_id in gone:
                del taken[run_id]
                if run_id in stored and stored[run_id].is_from_langsmith:
                    del stored[run_id]
            stored |= {run_id: label.replacing(stored.get(run_id)) for run_id, label in new.items()}
            for store in dict.fromkeys([*self._stores, *self.homes]):
                self._rewrite(store, stored, {*new, *gone})
            write_stored(path, taken | unseen)
        return len(new)

    def forget(self, run_id: str) -> None:
        with self._lock():
            self._correct_sheets({run_id: None})
            for path in self._stores:
                self._rewrite(path, {}, [run_id])

    def share(self, labels: Mapping[str, Label]) -> Path:
        if not self.beside:
            raise BadInput(f"{self.evaluator.name} has no file yet, for its labels to lie beside.")
        if not labels:
            raise BadInput(f"{self.evaluator.name} has no labels to save yet.")
        path = self.beside[0]
        with self._lock():
            edit_sheet(path, labels)
        return path

    def carry_over(self) -> None:
        """A saved copy knows neither its first name nor its first file, so it is given the labels of both."""
        if self.evaluator.own_name and self._stores:
            self.keep({})
        has_another_sheet = any(sheet != self.beside[0] for sheet in self._sheets)
        if has_another_sheet and (labels := self.read().given):
            self.share(labels)

    @property
    def _names(self) -> list[str]:
        return [name for name in (self.evaluator.name, self.evaluator.own_name) if name]

    @property
    def _stores(self) -> list[Path]:
        """Format 1 kept labels by name, and so does an evaluator until it declares a dimension."""
        by_name = [self._path(stem) for name in self._names for stem in (slug(name) or "labels", _stem(name))]
        return [path for path in dict.fromkeys([*by_name, *self.homes]) if path.exists()]

    @property
    def _sheets(self) -> list[Path]:
        return [path for path in dict.fromkeys(self.beside) if path.exists()]

    def _stored(self) -> dict[str, Label]:
        """Of two labels on one run, the later."""
        rows = [row for path in self._stores for row in read_labels(path).given.items()]
        stored: dict[str, Label] = {}
        for run_id, label in sorted(rows, key=lambda row: row[1].at):
            stored[run_id] = label.replacing(stored.get(run_id))
        return stored

    @staticmethod
    def _rewrite(path: Path, labels: Mapping[str, Label], run_ids: Collection[str]) -> None:
        """Gives these runs their label in this store, or none."""
        held = read_labels(path).given if path.exists() else {}
        kept = {run_id: label for run_id, label in held.items() if run_id not in run_ids}
        write_stored(path, kept | {run_id: label for run_id, label in labels.items() if run_id in run_ids})

    def _correct_sheets(self, labels: Mapping[str, Label | None]) -> None:
        for path in self._sheets:
            sheet = read_labels(path)
            changes = {run_id: labels[run_id] for run_id in sheet.contradictory if run_id in labels}
            for run_id in sheet.given.keys() & labels.keys():
                old, new = sheet.given[run_id], labels[run_id]
                if new is None or new.verdict != old.verdict:
                    changes[run_id] = new and new.replacing(old)
            if changes:
                edit_sheet(path, changes)

    def _path(self, stem: str) -> Path:
        return self.root / ".evalsmith" / "labels" / f"{stem}.csv"

    def _lock(self) -> "FileLock":
        from filelock import FileLock

        return FileLock(private_folder(self.root, "labels") / "labels.lock")


def sheet_beside(evaluator_file: Path, function: str | None = None) -> Path:
    """Where a file has several evaluators, each has labels of its own, in `FILE.FUNCTION.labels.csv`."""
    shared = labels_file(evaluator_file)
    if not (function and has_several_evaluators(evaluator_file)):
        return shared
    own = labels_file(evaluator_file, function)
    if shared.exists() and not own.exists():
        raise BadInput(
            f"{evaluator_file} has several evaluators, and {shared.name} does not say which one it is for. "
            f"Rename it to {evaluator_file.stem}.FUNCTION.labels.csv, with that function's name."
        )
    return own


def _differ(one: Label, other: Label) -> bool:
    return (one.verdict, one.origin) != (other.verdict, other.origin)


def _may_replace(hosted: Label, stored: Label | None) -> bool:
    if stored is None:
        return True
    if stored.is_from_langsmith:
        return _differ(stored, hosted)
    return hosted.verdict != stored.verdict and hosted.at > stored.at


def _stem(key: str) -> str:
    """A slug drops other alphabets, which must not make two dimensions one."""
    if key.isascii() and 0 < len(slug(key)) <= LONGEST_STEM:
        return slug(key)
    return f"{slug(key)[:LONGEST_STEM]}-{fingerprint(key.lower())}".lstrip("-")
