"""The owner's own verdicts on runs, as CSV with the columns `run_id` and `label`."""

import csv
import io
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from ..common.files import private_folder, read_text, write_whole
from ..errors import BadInput
from ..evaluators.spec import slug

FORMAT_LINE = "# evalsmith labels format 1"
_COLUMNS = ("run_id", "label")
_FORMULA_STARTS = tuple("=+-@'")


@dataclass
class Labels:
    by_run: dict[str, str] = field(default_factory=dict)
    contradictory: list[str] = field(default_factory=list)
    """Runs labelled both ways, which are left out of `by_run`."""
    from_any_source: bool = False
    """Stored labels may be of other projects' runs, so one that matches no run is no mistake."""


def read_labels(path: Path) -> Labels:
    rows = enumerate(_rows(path), start=1)
    headers = ([cell.lower().replace(" ", "_") for cell in row] for _, row in rows)
    header = next((cells for cells in headers if set(_COLUMNS) <= set(cells)), None)
    if header is None:
        raise BadInput(f"{path} has no row that names both columns, run_id and label.")
    given: dict[str, set[str]] = {}
    for number, row in rows:
        cells = dict(zip(header, row, strict=False))
        run_id, label = cells.get("run_id", "").removeprefix("'"), cells.get("label", "").lower()
        if label in ("", "label"):  # not labelled yet, or the header again
            continue
        if label not in ("pass", "fail") or not run_id:
            raise BadInput(f"{path}, row {number}: expected a run id and pass or fail, found {run_id!r} and {label!r}.")
        given.setdefault(run_id, set()).add(label)
    return Labels(
        by_run={run_id: min(labels) for run_id, labels in given.items() if len(labels) == 1},
        contradictory=[run_id for run_id, labels in given.items() if len(labels) > 1],
    )


def labels_file(root: Path, dimension: str) -> Path:
    return root / ".evalsmith" / "labels" / f"{slug(dimension) or 'labels'}.csv"


def stored_labels(root: Path, dimension: str) -> dict[str, str]:
    path = labels_file(root, dimension)
    return read_labels(path).by_run if path.exists() else {}


def store_label(root: Path, dimension: str, run_id: str, label: str) -> None:
    path = labels_file(root, dimension)
    with FileLock(private_folder(root, "labels") / "labels.lock"):
        labels = stored_labels(root, dimension) | {run_id: label}
        text = io.StringIO()
        # A spreadsheet would run an id that starts like a formula.
        rows = [(f"'{key}" if key.startswith(_FORMULA_STARTS) else key, value) for key, value in labels.items()]
        csv.writer(text, lineterminator="\n").writerows([[FORMAT_LINE], _COLUMNS, *rows])
        write_whole(path, text.getvalue())


def _rows(path: Path) -> list[list[str]]:
    import clevercsv

    text = read_text(path, errors="replace")  # only ids and labels are used, whatever the notes beside them hold
    try:
        dialect = clevercsv.Sniffer().sniff(text[:20_000], delimiters=[",", ";", "\t", "|"])
        return [[cell.strip() for cell in row] for row in clevercsv.reader(io.StringIO(text), dialect or "excel")]
    except clevercsv.Error as error:
        raise BadInput(f"{path} is not a CSV file: {error}. Save it as CSV, in UTF-8.") from error
