"""Problems that show in a JavaScript evaluator's text, before it is run."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....errors import BadInput
from ...remark import Remark
from ..remarks import defined_again
from .scorer import scorer_name
from .syntax import (
    ENTRY_POINT,
    functions_in,
    is_async,
    line_of,
    parse,
    require_installed,
    text_of,
    top_level_functions,
    walk,
)

if TYPE_CHECKING:
    from tree_sitter import Node


def static_problems(source: str, *, for_dataset: bool) -> list[Remark]:
    """The same for a dataset, since a JavaScript function takes any number of arguments."""
    require_installed()  # so that its absence is not taken for a syntax error
    try:
        program = parse(source)
    except BadInput as error:
        return [Remark(kind="syntax", message=str(error), fix="Correct the syntax.")]
    return [*_imports(program), *_signature_problems(source, program)]


def static_warnings(source: str) -> list[Remark]:
    """Nothing in JavaScript is known to depend on the version that LangSmith runs."""
    return []


def _imports(program: "Node") -> Iterator[Remark]:
    for node in filter(_loads_a_module, walk(program)):
        message = f"It loads a module, which LangSmith cannot: {text_of(node).splitlines()[0]}"
        fix = "Do without it: an uploaded evaluator is one self-contained file."
        yield Remark(kind="import", message=message, fix=fix, line=line_of(node))


def _loads_a_module(node: "Node") -> bool:
    if node.type == "call_expression":
        return text_of(node.children[0]) in ("require", "import")
    return node.type == "import_statement"


def _signature_problems(source: str, program: "Node") -> Iterator[Remark]:
    functions = functions_in(program)
    if ENTRY_POINT not in functions:
        fix = f"Write function {ENTRY_POINT}(run, example)."
        yield Remark(kind="signature", message=f"There is no function {ENTRY_POINT}.", fix=fix)
        return
    scorer = scorer_name(source)
    lines = [line_of(function) for name, function in top_level_functions(program) if name == scorer]
    if len(lines) > 1:
        yield defined_again(scorer, lines)
    if is_async(functions[ENTRY_POINT]):
        message = f"{scorer} is async, and LangSmith may not await it."
        yield Remark(kind="signature", message=message, fix=f"Write function {scorer}(run, example).", line=lines[-1])
