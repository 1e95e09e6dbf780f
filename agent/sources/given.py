"""Runs that a Python program holds. They are written out as an export, and then read like any other."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ..common.arguments import kind_of
from ..common.files import private_folder
from ..common.records import Json
from ..errors import BadInput

type Traces = str | Path | Iterable[Mapping[str, object] | BaseModel]
"""The path of an export, or the runs themselves: dicts, or the SDK's `Run` objects."""


@contextmanager
def temporary_export(traces: Traces | None) -> Iterator[Path | None]:
    if traces is None or isinstance(traces, str | os.PathLike):
        yield Path(traces) if traces else None
        return
    with TemporaryDirectory(prefix="evalsmith-") as folder:
        path = _written(traces, Path(folder))
        try:
            yield path
        except BadInput as error:
            error.args = (str(error).replace(str(path), "traces"),)  # the caller has never heard of that file
            raise


def lasting_export(traces: Traces | None, root: Path) -> Path | None:
    """For a conversation, which another process may resume."""
    if traces is None or isinstance(traces, str | os.PathLike):
        return Path(traces) if traces else None
    return _written(traces, private_folder(root, "traces"))


def _written(runs: Iterable[object], folder: Path) -> Path:
    """Named for its content, since notebooks go by an export's name, and so do the ids of runs that have none."""
    if isinstance(runs, Mapping | BaseModel):
        raise BadInput("traces must be a list of runs. For a single run, write [run].")
    digest, number = hashlib.sha256(), 0
    with NamedTemporaryFile(dir=folder, delete_on_close=False) as file:
        for number, run in enumerate(runs, start=1):
            line = _as_line(run, number)
            digest.update(line)
            file.write(line)
        if not number:
            raise BadInput("traces holds no runs. If it is an iterator that was read before, make a list of it first.")
        file.close()
        return Path(file.name).replace(folder / f"runs-{digest.hexdigest()[:12]}.jsonl")


def _as_line(run: object, number: int) -> bytes:
    if not isinstance(run, Mapping | BaseModel):
        raise BadInput(
            f"Each item of traces must be a dict or a LangSmith Run, but item {number} is {kind_of(run)}. "
            'For a DataFrame, pass frame.to_dict("records").'
        )
    try:
        return json.dumps(to_jsonable_python(_fields(run), fallback=str, bytes_mode="base64")).encode() + b"\n"
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInput(f"Item {number} of traces cannot be written as JSON: {error}") from None


def _fields(run: Mapping[str, object] | BaseModel) -> Json:
    # A RunTree leaves its client out of a dump, and its children too.
    fields = dict(run) if isinstance(run, Mapping) else run.model_dump(exclude={"child_runs", "attachments"})
    children = fields.get("child_runs") or getattr(run, "child_runs", None)
    if isinstance(children, list):
        fields["child_runs"] = [_fields(child) if isinstance(child, BaseModel) else child for child in children]
    return fields
