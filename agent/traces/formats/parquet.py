"""Parquet, as LangSmith's bulk export writes it: one run a row."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ...errors import BadInput
from .values import TOO_DEEP, Parsed, decode, is_too_deep

MAGIC = b"PAR1"

_BATCH_ROWS = 500
_JSON_COLUMNS = ("inputs", "outputs")


def read(path: Path) -> Iterator[Parsed]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise BadInput(f"{path} is Parquet, which needs the `parquet` extra: install evalsmith[parquet].") from None
    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=_BATCH_ROWS)
        rows = chain.from_iterable(batch.to_pylist() for batch in batches)
        for number, row in enumerate(map(_in_json_types, rows), start=1):
            opened = {column: _opened(row[column]) for column in _JSON_COLUMNS if isinstance(row.get(column), str)}
            yield Parsed(number, fault=TOO_DEEP) if is_too_deep(opened) else Parsed(number, row | opened)
    except pyarrow.ArrowException as error:
        raise BadInput(f"Cannot read {path} as Parquet: {error}") from error


def _in_json_types(value: Any) -> Any:
    """A map comes as a list of tuples, and a binary column as bytes."""
    if isinstance(value, dict):
        return {key: _in_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_in_json_types(item) for item in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _opened(cell: str) -> Any:
    try:
        return decode(cell.encode())
    except (ValueError, RecursionError):
        return cell
