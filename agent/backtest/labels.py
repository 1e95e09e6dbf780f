"""The owner's own verdicts on runs, in a sheet with the columns `run_id` and `label`, and perhaps `drawn`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import BadInput
from ..traces.run import canonical_id
from .draws import parse_draws
from .sheets import Rows, headings_of, read_csv, read_sheets, write_csv

FORMAT = 2
_FORMAT_LINE = re.compile(r"# evalsmith labels format ([0-9]{1,9})")
_HEADINGS = {
    "run_id": ("run_id", "runid", "id"),
    "label": ("label", "verdict"),
    "drawn": ("drawn",),
    "at": ("at",),
    "note": ("note",),
    "origin": ("label_origin",),
}
"""What each column may be called, the likeliest first."""
VERDICT_BY_WORD = {
    **dict.fromkeys(("pass", "good", "1", "1.0", "true", "yes"), "pass"),
    **dict.fromkeys(("fail", "bad", "0", "0.0", "false", "no"), "fail"),
}
CORRECTION, REVIEW = "langsmith correction", "langsmith review"
FROM_LANGSMITH = (CORRECTION, REVIEW)
LOCAL_CORRECTION = "correction"
_FORMULA_STARTS = tuple("=+-@'")


@dataclass(frozen=True)
class Label:
    verdict: str
    draws: frozenset[str] = frozenset()
    """Each draw that picked this run. None is known for a run that someone chose."""
    at: str = ""
    """When it was stored."""
    note: str | None = None
    """The owner's reason, masked. None leaves an earlier one in place."""
    origin: str = ""
    """One of FROM_LANGSMITH, or LOCAL_CORRECTION for a live score that its owner has called wrong here."""

    @property
    def is_correction(self) -> bool:
        """Its run was picked out because the evaluator had it wrong."""
        return self.origin in (CORRECTION, LOCAL_CORRECTION) and not self.draws

    @property
    def is_from_langsmith(self) -> bool:
        return self.origin in FROM_LANGSMITH

    @property
    def attribution(self) -> str:
        """Goes before the verdict. Anyone in the workspace may have given one that came from LangSmith."""
        return "marked in LangSmith" if self.is_from_langsmith else "you said"

    def replacing(self, older: "Label | None") -> "Label":
        """A corrected label is still of a run that was drawn as it was."""
        if not older:
            return self
        return replace(self, draws=self.draws | older.draws, note=older.note if self.note is None else self.note)


@dataclass
class Labels:
    given: dict[str, Label] = field(default_factory=dict)
    contradictory: list[str] = field(default_factory=list)
    """Runs labelled both ways, which are left out of `given`."""
    from_any_source: bool = False
    """Kept labels may be of other projects' runs, so one that matches no run is no mistake."""
    overruled: list[str] = field(default_factory=list)
    """Runs whose stored label gave way to the one in the file beside the evaluator."""

    @property
    def by_run(self) -> dict[str, str]:
        return {run_id: label.verdict for run_id, label in self.given.items()}


def read_labels(path: Path) -> Labels:
    sheets = {where: rows for where, rows in read_sheets(path).items() if _header(rows)}
    if not sheets:
        raise BadInput(_no_header(path))
    given: dict[str, Label] = {}
    contradictory = set()
    for where, rows in sheets.items():
        for run_id, label in _labels_in(where, rows):
            if run_id in given and given[run_id].verdict != label.verdict:
                contradictory.add(run_id)
            given[run_id] = label.replacing(given.get(run_id))
    return Labels({run_id: given[run_id] for run_id in given if run_id not in contradictory}, sorted(contradictory))


def read_given_labels(path: Path) -> Labels:
    """From a file that someone has named, and so expects to hold some."""
    labels = read_labels(path)
    if not (labels.given or labels.contradictory):
        raise BadInput(f"{path} holds no labels. Fill its label column with pass or fail.")
    return labels


def write_stored(path: Path, labels: Mapping[str, Label]) -> None:
    rows = [
        [_as_text(run_id), label.verdict, _draws_cell(label), label.at, _as_text(label.note or ""), label.origin]
        for run_id, label in labels.items()
    ]
    headings = [names[0] for names in _HEADINGS.values()]
    write_csv(path, [[f"# evalsmith labels format {FORMAT}"], headings, *rows])


def edit_sheet(path: Path, changes: Mapping[str, Label | None]) -> None:
    """Sets these runs' labels in a person's CSV file, or blanks them. Its other rows and columns stay."""
    rows = read_csv(path) if path.exists() else [["run_id", "label"]]
    if not (header := _header(rows)):
        raise BadInput(_no_header(path))
    top, columns = header
    needed = ["drawn", "origin"] if any(label and label.origin for label in changes.values()) else ["drawn"]
    for column in needed:
        if column not in columns:
            columns[column] = max(map(len, rows))
            _put(rows[top], columns[column], _HEADINGS[column][0])
    present = {_run_id(_cells(row, columns)) for row in rows[top + 1 :]}
    for run_id in changes:
        if run_id not in present:
            rows.append([""] * columns["run_id"] + [_as_text(run_id)])
    for row in rows[top + 1 :]:
        if (run_id := _run_id(_cells(row, columns))) in changes:
            label = changes[run_id]
            _put(row, columns["label"], label.verdict if label else "")
            if label and label.draws:
                _put(row, columns["drawn"], _draws_cell(label))
            if "origin" in columns:
                _put(row, columns["origin"], label.origin if label else "")
    write_csv(path, rows)


def _labels_in(where: str, rows: Rows) -> Iterator[tuple[str, Label]]:
    version = _FORMAT_LINE.match("".join(rows[0]))
    if version and int(version[1]) > FORMAT:
        raise BadInput(f"{where} was saved by a newer evalsmith. Upgrade to open it.")
    top, columns = _header(rows) or (0, {})
    for number, row in enumerate(rows[top + 1 :], start=top + 2):
        cells = _cells(row, columns)
        run_id, word = _run_id(cells), cells["label"].lower()
        if word in ("", *_HEADINGS["label"]):  # not labelled yet, or the header again
            continue
        if word not in VERDICT_BY_WORD or not run_id:
            raise BadInput(
                f"{where}, row {number}: expected a run id and pass or fail, found {run_id!r} and {word!r}. "
                "These do too: good or bad, 1 or 0, true or false, yes or no."
            )
        note = cells.get("note", "").removeprefix("'") if version else ""  # only ours are known to be masked
        draws = parse_draws(cells.get("drawn", ""))
        origin = cells["origin"] if cells.get("origin") in (*FROM_LANGSMITH, LOCAL_CORRECTION) else ""
        yield run_id, Label(VERDICT_BY_WORD[word], draws, cells.get("at", ""), note or None, origin)


def _header(rows: Rows) -> tuple[int, dict[str, int]] | None:
    """Its row, and the place of each column that it has."""
    for number, row in enumerate(rows):
        headings = headings_of(row)
        columns = {}
        for column, names in _HEADINGS.items():
            if places := [headings.index(name) for name in names if name in headings]:
                columns[column] = places[0]
        if "run_id" in columns and "label" in columns:
            return number, columns
    return None


def _no_header(path: Path) -> str:
    return f"{path} has no row that names both columns, run_id and label."


def _cells(row: list[str], columns: Mapping[str, int]) -> dict[str, str]:
    return {column: row[place] if place < len(row) else "" for column, place in columns.items()}


def _put(row: list[str], place: int, text: str) -> None:
    row += [""] * (place + 1 - len(row))
    row[place] = text


def _draws_cell(label: Label) -> str:
    return " ".join(sorted(label.draws))


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def _run_id(cells: Mapping[str, str]) -> str:
    return canonical_id(cells["run_id"].removeprefix("'"))
