"""Splits one export file into JSON values, without holding the file in memory. Its content tells its format."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...common.files import not_utf8
from ...errors import BadInput
from . import dialogues, json_documents, json_lines, parquet, tables
from .values import CHUNK, Parsed

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
_JSON_LINE = re.compile(rb'^[ \t]*([\[{]|"\{\\")', re.MULTILINE)


def values_in(path: Path) -> Iterator[Parsed]:
    try:
        with io.BufferedReader(io.FileIO(path), CHUNK) as file:
            if file.peek().startswith(parquet.MAGIC):
                yield from parquet.read(path)
            elif file.peek().startswith(_ZIP_MAGIC):
                raise BadInput(f"{path} is a workbook or a zip archive. Save the sheet as CSV in UTF-8, or unpack it.")
            elif file.peek().startswith(_GZIP_MAGIC):
                yield from _text_values(io.BufferedReader(gzip.GzipFile(fileobj=file), CHUNK), path, rereadable=False)
            else:
                yield from _text_values(file, path, rereadable=file.seekable())
    except UnicodeDecodeError:
        raise not_utf8(path) from None
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _text_values(stream: "io.BufferedReader[Any]", path: Path, *, rereadable: bool) -> Iterator[Parsed]:
    if stream.peek().startswith(BOM_UTF8):
        stream.read(len(BOM_UTF8))
    if path.suffix.lower() not in tables.SUFFIXES and (speakers := dialogues.speakers_in(stream.peek())):
        return dialogues.read(stream, speakers)
    if _is_table(stream.peek(), path):
        return tables.read(stream, path)
    if json_documents.begins(stream.peek()):
        return json_documents.read(stream, rereadable=rereadable)
    return json_lines.read(stream, rereadable=rereadable)


def _is_table(head: bytes, path: Path) -> bool:
    """The name settles only what the content leaves open: a broken first line of JSON, or JSON in a table's cells."""
    start = head.lstrip()
    if not start or _JSON_LINE.match(start):
        return False
    return path.suffix.lower() in tables.SUFFIXES or not _JSON_LINE.search(start)
