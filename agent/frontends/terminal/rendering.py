"""Display blocks as rich renderables. Nothing in them is read as markup or as a terminal escape."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text as Styled

from ...common.display import Bars, Block, Code, Facts, Table, Text
from ...traces.masking import visible

BAR_WIDTH = 40
UUID_LENGTH = 36
_STYLES = {"heading": "bold", "quiet": "dim", "good": "green", "warning": "yellow", "problem": "red"}


def styled(text: str, style: str = "") -> Styled:
    return Styled(visible(text), style)


def render(block: Block) -> RenderableType:
    if isinstance(block, Text):
        return styled(block.text, _STYLES.get(block.tone, ""))
    match block:
        case Table():
            body = _table(block)
        case Facts():
            body = _pairs({name: styled(value) for name, value in block.facts.items()})
        case Bars():
            most = max(block.counts.values(), default=1)
            bars = {name: "█" * max(round(BAR_WIDTH * n / most), 1) + f" {n:,}" for name, n in block.counts.items()}
            body = _pairs({name: styled(bar, "red" if name == "fail" else "cyan") for name, bar in bars.items()})
        case Code():
            body = _code(block)
    return Group(styled(block.title, "bold"), body) if block.title else body


def _table(table: Table) -> RenderableType:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(table.columns):
        # A folded id cannot be copied.
        lines = [line for row in table.rows for line in row[index].split("\n")]
        holds_ids = max(map(len, lines), default=0) == UUID_LENGTH and any(line.count("-") == 4 for line in lines)
        grid.add_column(styled(column), overflow="fold", no_wrap=holds_ids)
    for row in table.rows:
        grid.add_row(*map(styled, row))
    return grid


def _pairs(values: dict[str, Styled]) -> RenderableType:
    grid = Grid.grid(padding=(0, 2))
    grid.add_column(style="dim")
    grid.add_column(overflow="fold")
    for name, value in values.items():
        grid.add_row(styled(name), value)
    return grid


def _code(code: Code) -> RenderableType:
    from rich.syntax import Syntax

    text, numbered = visible(code.text).rstrip(), code.language in ("python", "javascript")
    return Syntax(
        text, code.language, theme="ansi_dark", background_color="default", word_wrap=True, line_numbers=numbered
    )
