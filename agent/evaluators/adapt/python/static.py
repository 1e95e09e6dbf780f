"""Faults that show in an evaluator's text, before it is run."""

import ast
import sys
from collections.abc import Iterator
from io import StringIO
from tokenize import FSTRING_END, FSTRING_START, STRING, generate_tokens

from ....errors import BadInput
from ...remark import Remark
from ...spec import CodeEvaluator
from ..javascript.adapting import constant_line, javascript_problems, scorer_line
from ..rewriting import WRAPPER_NOTE
from .bundle import is_script_only, parse
from .returns import Function, functions_in, parameters_of, returns_of

ENTRY = "perform_eval"


_SIGNATURE_FIX = f"Write def {ENTRY}(run, example=None)."
_IMPORTERS = ("__import__", "import_module")


def static_problems(evaluator: CodeEvaluator, *, for_dataset: bool = False) -> list[Remark]:
    if evaluator.language == "javascript":
        return javascript_problems(evaluator.source)
    try:
        module = parse(evaluator.source)
    except BadInput as error:
        return [Remark(kind="syntax", message=str(error), fix="Correct the syntax.")]
    problems = [*_newer_syntax(module), *_foreign_imports(module)]
    if not (entry := functions_in(module).get(ENTRY)):
        return [*problems, Remark(kind="signature", message=f"There is no function {ENTRY}.", fix=_SIGNATURE_FIX)]
    scorer = scorer_of(module)
    if problem := signature_problem(entry, for_dataset=for_dataset):
        problems.append(problem.model_copy(update={"line": scorer.lineno}))
    if len(keys := returns_of(module, scorer).keys) > 1:
        message = f"It returns several metrics: {', '.join(sorted(keys))}."
        fix = "Return one, always under the same key, and make another evaluator for each of the rest."
        problems.append(Remark(kind="bad_result", message=message, fix=fix, line=scorer.lineno))
    return problems


def static_warnings(evaluator: CodeEvaluator) -> list[Remark]:
    """For an evaluator that has no static problem."""
    open_quotes: list[str] = []
    for token in generate_tokens(StringIO(evaluator.source, None).readline) if evaluator.language == "python" else ():
        if token.type in (STRING, FSTRING_START) and any(quote in token.string for quote in open_quotes):
            message = "An f-string reuses its own quotes, which needs Python 3.12, and LangSmith may run 3.11."
            return [Remark(kind="syntax", message=message, fix="Use the other quotes inside it.", line=token.start[0])]
        if token.type == FSTRING_START:
            open_quotes.append(token.string.lstrip("fFrR"))
        elif token.type == FSTRING_END:
            open_quotes.pop()
    return []


def signature_problem(entry: Function, *, for_dataset: bool) -> Remark | None:
    parameters, passed = parameters_of(entry), 2 if for_dataset else 1
    passes = (
        "a dataset's rule passes the run and the example" if for_dataset else "a project's rule passes only the run"
    )
    fix = _SIGNATURE_FIX
    if isinstance(entry, ast.AsyncFunctionDef):
        message = "The evaluator is async, and LangSmith does not await it."
    elif sum(parameters.values()) > passed or None in entry.args.kw_defaults:
        message = f"{ENTRY} requires more parameters than it gets: {passes}."
        fix += "" if for_dataset else " If it needs a reference, attach it to a dataset."
    elif len(parameters) < passed and not entry.args.vararg:
        message = f"{ENTRY} takes too few parameters: {passes}."
    else:
        return None
    return Remark(kind="signature", message=message, fix=fix, line=entry.lineno)


def constant_score_line(evaluator: CodeEvaluator) -> int | None:
    """Where the score is written, if every way out of the function gives the same literal."""
    if evaluator.language == "javascript":
        return constant_line(evaluator.source)
    module = parse(evaluator.source)
    scorer = scorer_of(module)
    scores = returns_of(module, scorer).scores
    always_returns = isinstance(scorer.body[-1], ast.Return | ast.Try)
    if always_returns and len(set(map(ast.dump, scores))) == 1 and isinstance(scores[0], ast.Constant):
        return getattr(scores[0], "lineno", scorer.lineno)
    return None


def scoring_line(evaluator: CodeEvaluator) -> int:
    """Where the function that decides the score begins."""
    source = evaluator.source
    return scorer_of(parse(source)).lineno if evaluator.language == "python" else scorer_line(source)


def scorer_of(module: ast.Module) -> Function:
    """The entry point, or the user's function if the entry point only wraps it."""
    functions = functions_in(module)
    entry = functions[ENTRY]
    calls = (
        ast.unparse(node.func) for line in entry.body[1:2] for node in ast.walk(line) if isinstance(node, ast.Call)
    )
    return functions.get(next(calls, ENTRY), entry) if ast.get_docstring(entry) == WRAPPER_NOTE else entry


def _newer_syntax(module: ast.Module) -> Iterator[Remark]:
    for node in ast.walk(module):
        if isinstance(node, ast.stmt) and (isinstance(node, ast.TypeAlias) or getattr(node, "type_params", None)):
            message = "This syntax needs Python 3.12, and LangSmith may run 3.11."
            yield Remark(kind="syntax", message=message, fix="Use typing.TypeVar or a plain alias.", line=node.lineno)


def _foreign_imports(node: ast.AST) -> Iterator[Remark]:
    match node:
        case ast.Import():
            modules = [alias.name for alias in node.names]
        case ast.ImportFrom():
            modules = ["." * node.level + (node.module or "")]
        case ast.Call(args=[ast.Constant(value=str(name)), *_]) if ast.unparse(node.func).endswith(_IMPORTERS):
            modules = [name]
        case _:
            modules = []
    for module in modules:
        if module.partition(".")[0] not in sys.stdlib_module_names:
            message = f"It imports {module}, which is not in the standard library."
            fix = "Do without it: an uploaded evaluator is one self-contained file."
            yield Remark(kind="import", message=message, fix=fix, line=getattr(node, "lineno", None))
    for child in ast.iter_child_nodes(node):
        if not is_script_only(child):
            yield from _foreign_imports(child)
