"""Splits CSV and TSV text into cells, for traces and for labels."""

import csv
import re
from collections.abc import Iterable, Iterator

from .values import MAX_BYTES

SAMPLE_CHARACTERS = 20_000

_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([,;\t|])')
"""Excel's way of naming the delimiter, in the first line."""


def delimiter_of(sample: str) -> str:
    """Quoting is never guessed: the backslashes and apostrophes in a cell of JSON would pass for it."""
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    if declared := _DECLARED.match(sample):
        return declared[1]
    sample = sample[:SAMPLE_CHARACTERS]
    # The heading holds the delimiter, though titles may stand above it. The last line is data, or cut short.
    above_last = sample.rstrip().rpartition("\n")[0] or sample
    candidates = [delimiter for delimiter in _DELIMITERS if delimiter in above_last]
    return max(candidates, key=lambda delimiter: pattern_score(sample, SimpleDialect(delimiter, '"', "")), default=",")


def rows_of(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    """It raises `csv.Error` at a broken row, and can go on after it."""
    csv.field_size_limit(MAX_BYTES)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
