"""Changes some items of a YAML list, so that the person's comments and other items stay as they are."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..errors import BadInput
from . import yaml_text

_ENDINGS = (yaml.BlockEndToken, yaml.DocumentEndToken, yaml.StreamEndToken)


def edited(text: str, origin: Path, replaced: Mapping[int, object | None], appended: Sequence[object] = ()) -> str:
    """`replaced` is by position, and None removes the item. The text must be a list, or empty."""
    document = yaml.compose(text, yaml.BaseLoader)
    if document and not document.value:  # `[]`
        text = text[: document.start_mark.index] + text[document.end_mark.index :]
    elif document and getattr(document, "flow_style", True):
        raise BadInput(f"{origin} is written with [brackets]; put each entry on lines of its own.")
    lines = [f"{line}\n" for line in text.splitlines()]
    column, spans = _item_lines(text)

    def written(items: Sequence[object]) -> list[str]:
        dumped = yaml_text.dump(list(items)).splitlines(keepends=True) if items else []
        # A text that ends in blank lines makes the dumper close the document.
        return [" " * column + line for line in dumped if line != "...\n"]

    end = max((number for number, line in enumerate(lines) if line.rstrip() == "..."), default=len(lines))
    lines[end:end] = written(appended)
    for position in sorted(replaced, reverse=True):
        item = replaced[position]
        lines[spans[position]] = written([] if item is None else [item])
    return "".join(lines)


def _item_lines(text: str) -> tuple[int, list[slice]]:
    """The column of the list's dashes, and the lines of each item."""
    tokens: list[Any] = [token for token in yaml.scan(text, yaml.BaseLoader) if not isinstance(token, _ENDINGS)]
    dashes: list[Any] = [token for token in tokens if isinstance(token, yaml.BlockEntryToken)]
    column = dashes[0].start_mark.column if dashes else 0
    spans: list[slice] = []
    for token in tokens:
        start = token.start_mark
        if isinstance(token, yaml.BlockEntryToken) and start.column == column:
            spans.append(slice(start.line, start.line + 1))
        elif spans:
            last = token.end_mark
            spans[-1] = slice(spans[-1].start, last.line + 1 if last.column else last.line)
    return column, spans
