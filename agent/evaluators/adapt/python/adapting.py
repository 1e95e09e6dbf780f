"""Gives a Python file a `perform_eval` that returns one named metric, changing as little of it as it can."""

import ast

from ..choosing import AdaptOptions, choose_function, choose_name
from ..edits import edited, literal
from ..protocol import WRAPPER_NOTE, Adapted
from ..remarks import not_at_top_level
from .bundle import pruned
from .dependencies import globals_used
from .returns import Returns, returns_of
from .standalone import standalone
from .static import signature_problem
from .syntax import (
    ENTRY_POINT,
    FUNCTIONS,
    Function,
    all_parameters,
    functions_in,
    is_name,
    parse,
    positional_parameters,
    replaced,
)
from .wrapper import ARGUMENTS, wrapped


def adapt(source: str, options: AdaptOptions) -> Adapted:
    _refuse_nested(source, options.function)
    chosen = choose_function(options.function, functions_in(parse(source)), function_names(source))
    source = _isolated(source, chosen, was_asked_for=bool(options.function))
    module = parse(source)
    function = functions_in(module)[chosen]
    returns = returns_of(module, function)
    name = choose_name(options, returns.keys, None if chosen == ENTRY_POINT else chosen)
    if chosen == ENTRY_POINT:
        if returns.keys.may_vary:
            return Adapted(name, source)  # for the checks to judge
        if not _lacks_example(function, options):
            if signature_problem(function, function, for_dataset=options.for_dataset):
                return Adapted(name, source)  # for the checks to name
            if returns.is_in_form:
                return Adapted(name, _with_key(source, returns, returns.key_sites, name))
            if returns.label_sites and ast.get_docstring(function) == WRAPPER_NOTE:  # adapted already, for categories
                return Adapted(name, _with_key(source, returns, returns.label_sites, name))
    key = None if returns.keys.may_vary else name
    source = wrapped(source, module, function, key, is_category=returns.gives_categories)
    return Adapted(name, source, returns.keys.from_metric and not returns.gives_categories)


def function_names(source: str) -> list[str]:
    """The functions that look like evaluators: public, taking a run or its parts, and no other's helper."""
    functions = functions_in(parse(source))
    if ENTRY_POINT in functions:
        return [ENTRY_POINT]
    public = [function for function in functions.values() if _is_public(function) and all_parameters(function)]
    likely = [function for function in public if all_parameters(function)[0] in ARGUMENTS] or public
    helpers: set[str] = set()
    for function in likely:
        helpers |= set(globals_used(function)) - {function.name}
    return [function.name for function in likely if function.name not in helpers]


def _refuse_nested(source: str, wanted: str | None) -> None:
    """For an evaluator that is a method, or that the only candidates build and return."""
    module = parse(source)
    top_level = functions_in(module)
    candidates = [top_level[name] for name in ([wanted] if wanted else function_names(source)) if name in top_level]
    for node in ast.walk(module):
        if isinstance(node, FUNCTIONS) and node.name not in top_level:
            takes_a_run = any(name in ARGUMENTS for name in all_parameters(node))
            is_evaluator = node.name in (wanted, ENTRY_POINT) or (takes_a_run and not wanted)
            if is_evaluator and all(_returns_name(candidate, node.name) for candidate in candidates):
                raise not_at_top_level(node.name, node.lineno)


def _returns_name(function: Function, name: str) -> bool:
    return any(isinstance(node, ast.Return) and is_name(node.value, name) for node in function.body)


def _is_public(function: Function) -> bool:
    return not function.name.startswith(("_", "test_"))


def _isolated(source: str, function_name: str, *, was_asked_for: bool) -> str:
    """The function and what it needs. A file that was written for uploading is left whole."""
    without_langsmith = standalone(source, function_name)
    if function_name == ENTRY_POINT and not was_asked_for and without_langsmith == source:
        return source
    return pruned(without_langsmith, function_name)


def _lacks_example(function: Function, options: AdaptOptions) -> bool:
    """`perform_eval(run)` on a dataset, whose rule passes two arguments. A wrapper mends that."""
    return options.for_dataset and len(positional_parameters(function)) == 1 and not function.args.vararg


def _with_key(source: str, returns: Returns, sites: list[ast.expr], key: str) -> str:
    if returns.keys.written == {key}:
        return source
    return edited(source, [replaced(source, site, literal(key)) for site in sites])
