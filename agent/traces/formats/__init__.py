"""Splits one export file into JSON values, without holding the file in memory. Its content tells its format."""

import gzip
import io
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import BadInput
from . import json_documents, json_lines, parquet
from .values import CHUNK, Parsed

_GZIP_MAGIC = b"\x1f\x8b"


def values_in(path: Path) -> Iterator[Parsed]:
    try:
        with io.BufferedReader(io.FileIO(path), CHUNK) as file:
            if file.peek().startswith(parquet.MAGIC):
                yield from parquet.read(path)
            elif file.peek().startswith(_GZIP_MAGIC):
                yield from _json_values(io.BufferedReader(gzip.GzipFile(fileobj=file), CHUNK), rereadable=False)
            else:
                yield from _json_values(file, rereadable=file.seekable())
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _json_values(stream: "io.BufferedReader[Any]", *, rereadable: bool) -> Iterator[Parsed]:
    if stream.peek().startswith(BOM_UTF8):
        stream.read(len(BOM_UTF8))
    if json_documents.begins(stream.peek()):
        return json_documents.read(stream)
    return json_lines.read(stream, rereadable=rereadable)
