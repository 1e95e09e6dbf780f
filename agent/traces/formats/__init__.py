"""Splits one export file into JSON values, without holding the file in memory."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from ...errors import BadInput

MAX_BYTES = 100_000_000
MAX_DEPTH = 240
TOO_BIG = f"over the limit of {MAX_BYTES // 1_000_000} MB for one JSON value"
TOO_DEEP = f"nested beyond the limit of {MAX_DEPTH} levels"

_CHUNK = 1 << 20
_BOM = b"\xef\xbb\xbf"
_DOCUMENT = re.compile(rb"\s*(?:\[\s*[\[{\]]|\{(?:[^\n]*\[)?[ \t\r]*\n|\{[^\n]*[{,]\r?\n[ \t])")
"""An array, or an object that goes on past its first line."""
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


class Parsed(NamedTuple):
    line: int
    value: Any = None
    fault: str | None = None
    span: tuple[int, int] | None = None
    """Offset and length, where the value can be read again from the file."""


def entries(path: Path) -> Iterator[Parsed]:
    try:
        with io.BufferedReader(io.FileIO(path), _CHUNK) as file:
            if file.peek(4).startswith(b"PAR1"):
                yield from _parquet_rows(path)
                return
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            stream = io.BufferedReader(gzip.GzipFile(fileobj=file), _CHUNK) if zipped else file
            offset = len(stream.read(len(_BOM))) if stream.peek(3).startswith(_BOM) else 0
            if _DOCUMENT.match(stream.peek(_CHUNK)):
                yield from _documents(io.TextIOWrapper(stream, encoding="utf-8"))
            else:
                yield from _lines(stream, offset, rereadable=file.seekable() and not zipped)
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def decode(line: bytes) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        # orjson refuses NaN, Infinity, enormous integers and lone surrogates, all of which Python's json writes.
        return _without_lone_surrogates(_DECODER.decode(line.decode()))


def _lines(stream: IO[bytes], offset: int, *, rereadable: bool) -> Iterator[Parsed]:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_BYTES + 1), b""), start=1):
        start, offset = offset, offset + len(line)
        if len(line) > MAX_BYTES:
            while not line.endswith(b"\n") and (line := stream.readline(_CHUNK)):
                offset += len(line)
            yield Parsed(number, fault=TOO_BIG)
        elif not line.isspace():
            try:
                value = decode(line)
            except RecursionError:
                yield Parsed(number, fault=TOO_DEEP)
            except ValueError as error:
                yield Parsed(number, fault="not UTF-8 text" if isinstance(error, UnicodeError) else "not valid JSON")
            else:
                # Removing the brackets counts them several times as fast as bytes.count does.
                opened = len(line) - len(line.replace(b"{", b"").replace(b"[", b""))
                deep = opened > MAX_DEPTH and _too_deep(value)
                yield Parsed(number, value, TOO_DEEP if deep else None, (start, len(line)) if rereadable else None)


def _documents(stream: io.TextIOWrapper) -> Iterator[Parsed]:
    """The items of an array, or values that follow one another. Nothing after a broken one can be trusted."""
    text, position, line = "", 0, 1
    while True:
        gap = _BETWEEN_VALUES.match(text, position)
        start = gap.end() if gap else position
        line += text.count("\n", position, start)
        try:
            value, position = _DECODER.raw_decode(text, start)
        except RecursionError:
            yield Parsed(line, fault=f"{TOO_DEEP}; the rest of the file was not read")
            return
        except ValueError as error:
            text, position = text[start:], 0
            if len(text) <= MAX_BYTES and (
                more := stream.read(min(max(_CHUNK, 3 * len(text)), MAX_BYTES + 1 - len(text)))
            ):
                text += more
                continue
            if text:
                fault = TOO_BIG if len(text) > MAX_BYTES else "not valid JSON"
                broken_at = line + text.count("\n", 0, max(getattr(error, "pos", 0) - start, 0))
                yield Parsed(broken_at, fault=f"{fault}; the rest of the file was not read")
            return
        if _too_deep(value):
            yield Parsed(line, fault=TOO_DEEP)
        else:
            yield Parsed(
                line, _without_lone_surrogates(value) if _SURROGATE_ESCAPE.search(text, start, position) else value
            )
        line += text.count("\n", start, position)


def _parquet_rows(path: Path) -> Iterator[Parsed]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise BadInput(f"{path} is Parquet, which needs the `parquet` extra: install evalsmith[parquet].") from None
    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=500)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
            row = {key: _cell(cell) if key in ("inputs", "outputs") else cell for key, cell in row.items()}
            yield Parsed(number, row, TOO_DEEP if _too_deep(row) else None)
    except pyarrow.ArrowException as error:
        raise BadInput(f"Cannot read {path} as Parquet: {error}") from error


def _cell(cell: Any) -> Any:
    try:
        return decode(cell.encode()) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        return cell


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return False
        level = [inner for item in level for inner in (item.values() if isinstance(item, dict) else item)]
    return True


def _without_lone_surrogates(value: Any) -> Any:
    """Half of a cut emoji cannot be printed or sent, so it becomes the replacement character."""
    return json.loads(
        json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
