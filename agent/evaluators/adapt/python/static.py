"""Problems that show in a Python evaluator's text, before it is run."""

import ast
import sys
from collections.abc import Iterator
from io import StringIO
from tokenize import FSTRING_END, FSTRING_START, STRING, generate_tokens

from ....errors import BadInput
from ...remark import Remark
from ..protocol import HOSTED_PACKAGES
from ..remarks import USE_A_DATASET, defined_again, several_metrics
from .returns import returns_of
from .scorer import scorer_of
from .syntax import (
    DEFINITIONS,
    ENTRY_POINT,
    FUNCTIONS,
    Function,
    functions_in,
    is_script_only,
    module_of,
    package_of,
    parse,
    positional_parameters,
    required_keywords,
    required_parameters,
)

_SIGNATURE_FIX = f"Write def {ENTRY_POINT}(run, example=None)."
_IMPORTERS = ("__import__", "import_module")


def static_problems(source: str, *, for_dataset: bool) -> list[Remark]:
    try:
        module = parse(source)
    except BadInput as error:
        return [Remark(kind="syntax", message=str(error), fix="Correct the syntax.")]
    problems = [*_newer_syntax(module), *_foreign_imports(module)]
    entry_point = functions_in(module).get(ENTRY_POINT)
    if entry_point is None:
        message = f"There is no function {ENTRY_POINT}."
        return [*problems, Remark(kind="signature", message=message, fix=_SIGNATURE_FIX)]
    scorer = scorer_of(module)
    problems += _defined_again(module, {ENTRY_POINT, scorer.name})
    signature = signature_problem(entry_point, scorer, for_dataset=for_dataset)
    for problem in (signature, _several_metrics(module, scorer)):
        if problem:
            problem.line = scorer.lineno  # a wrapper's line is not in the user's file
            problems.append(problem)
    return problems


def static_warnings(source: str) -> list[Remark]:
    open_quotes: list[str] = []
    for token in generate_tokens(StringIO(source, newline=None).readline):
        if token.type in (STRING, FSTRING_START) and any(quote in token.string for quote in open_quotes):
            message = "An f-string reuses its own quotes, which needs Python 3.12, and LangSmith may run 3.11."
            return [Remark(kind="syntax", message=message, fix="Use the other quotes inside it.", line=token.start[0])]
        if token.type == FSTRING_START:
            open_quotes.append(token.string.lstrip("fFrR"))
        elif token.type == FSTRING_END:
            open_quotes.pop()
    return []


def signature_problem(entry_point: Function, scorer: Function, *, for_dataset: bool) -> Remark | None:
    """The entry point decides, and the scorer, which the user wrote, is named."""
    if for_dataset:
        passed, reason = 2, "a dataset's rule passes the run and the example"
    else:
        passed, reason = 1, "a project's rule passes only the run"
    fix = f"Write def {scorer.name}(run, example=None)."
    if isinstance(entry_point, ast.AsyncFunctionDef):
        message = f"{scorer.name} is async, and LangSmith does not await it."
    elif unfilled := required_parameters(entry_point)[passed:] + required_keywords(entry_point):
        if entry_point is not scorer:  # a wrapper requires the example only to fill this
            unfilled = ["reference_outputs"]
        message = f"{scorer.name} requires {', '.join(unfilled)}, but {reason}."
        if not for_dataset:
            fix = USE_A_DATASET if entry_point is not scorer else f"{USE_A_DATASET} {fix}"
    elif len(positional_parameters(entry_point)) < passed and not entry_point.args.vararg:
        message = f"{scorer.name} takes too few parameters: {reason}."
    else:
        return None
    return Remark(kind="signature", message=message, fix=fix)


def _defined_again(module: ast.Module, names: set[str]) -> Iterator[Remark]:
    functions = [node for node in module.body if isinstance(node, FUNCTIONS) and not _is_overload(node)]
    for name in sorted(names):
        lines = [function.lineno for function in functions if function.name == name]
        if len(lines) > 1:
            yield defined_again(name, lines)


def _is_overload(function: Function) -> bool:
    return any(ast.unparse(decorator).endswith("overload") for decorator in function.decorator_list)


def _several_metrics(module: ast.Module, scorer: Function) -> Remark | None:
    keys = returns_of(module, scorer).keys.written
    return several_metrics(sorted(keys)) if len(keys) > 1 else None


def _newer_syntax(module: ast.Module) -> Iterator[Remark]:
    """`type Text = str`, and `def first[T](...)`."""
    for node in ast.walk(module):
        if isinstance(node, ast.TypeAlias) or (isinstance(node, DEFINITIONS) and node.type_params):
            message = "This syntax needs Python 3.12, and LangSmith may run 3.11."
            yield Remark(kind="syntax", message=message, fix="Use typing.TypeVar or a plain alias.", line=node.lineno)


def _foreign_imports(node: ast.AST) -> Iterator[Remark]:
    for module in _modules_imported(node):
        if package_of(module) in HOSTED_PACKAGES:
            message = f"It imports {module}. LangSmith has this package, but evalsmith's sandbox does not."
            fix = "Keep to the standard library so that it can be tested, or run it with `evalsmith experiment`."
        elif package_of(module) not in sys.stdlib_module_names:
            message = f"It imports {module}, which is not in the standard library."
            fix = "Do without it: an uploaded evaluator is one self-contained file."
        else:
            continue
        yield Remark(kind="import", message=message, fix=fix, line=getattr(node, "lineno", None))
    for child in ast.iter_child_nodes(node):
        if not is_script_only(child):
            yield from _foreign_imports(child)


def _modules_imported(node: ast.AST) -> list[str]:
    match node:
        case ast.Import():
            return [alias.name for alias in node.names]
        case ast.ImportFrom():
            return [module_of(node)]
        case ast.Call(args=[ast.Constant(value=str(name)), *_]) if ast.unparse(node.func).endswith(_IMPORTERS):
            return [name]
    return []
