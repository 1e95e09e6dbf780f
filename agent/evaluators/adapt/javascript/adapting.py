"""Gives a JavaScript or TypeScript file a `performEval` that returns one named metric."""

from typing import TYPE_CHECKING

from ..choosing import AdaptOptions, choose_function, choose_name
from ..edits import Edit, edited, literal
from ..protocol import WRAPPER_NOTE, Adapted
from ..remarks import not_at_top_level
from .bundle import pruned, without_unused_imports
from .returns import gives_categories, returned_values, returns_of
from .standalone import refuse_typescript_only, standalone
from .syntax import ENTRY_POINT, functions_in, line_of, named_functions, names_in, parameters_of, parse, text_of, walk
from .wrapper import wrapped

if TYPE_CHECKING:
    from tree_sitter import Node

_SAYS_NOTHING = (ENTRY_POINT, "perform_eval")
"""Names of functions that would make a poor name for the evaluator."""


def adapt(source: str, options: AdaptOptions) -> Adapted:
    source = standalone(source, is_typescript=options.suffix == ".ts")
    functions = functions_in(parse(source))
    _refuse_nested(parse(source), options.function)
    chosen = choose_function(options.function, functions, _candidates(functions))
    was_written_for_uploading = chosen == ENTRY_POINT and not options.function
    source = without_unused_imports(source) if was_written_for_uploading else pruned(source, chosen)
    program = parse(source)
    refuse_typescript_only(program)
    keys, key_sites, is_in_form = returns_of(program, functions_in(program)[chosen])
    name = choose_name(options, keys, None if chosen in _SAYS_NOTHING else chosen)
    if chosen == ENTRY_POINT:
        if keys.may_vary:
            return Adapted(name, source)  # for the checks to judge
        if is_in_form and keys.written == {name}:
            return Adapted(name, source)
        if is_in_form and all(map(_can_be_replaced, key_sites)):
            return Adapted(name, edited(source, [Edit(*site.byte_range, literal(name)) for site in key_sites]))
        if keys.from_metric and WRAPPER_NOTE in source:  # adapted already, for categories
            label = returned_values(functions_in(program)[chosen])[0].named_children[0].children[0]
            return Adapted(name, edited(source, [Edit(*label.byte_range, literal(name))]))
    key = None if keys.may_vary else name
    is_category = gives_categories(program, functions_in(program)[chosen])
    return Adapted(
        name, wrapped(source, program, chosen, key, is_category=is_category), keys.from_metric and not is_category
    )


def _candidates(functions: dict[str, "Node"]) -> list[str]:
    """The functions that look like evaluators: taking something, and no other's helper."""
    if ENTRY_POINT in functions:
        return [ENTRY_POINT]
    helpers: set[str] = set()
    for name, function in functions.items():
        helpers |= set(names_in(function)) - {name}
    with_parameters = [name for name, function in functions.items() if text_of(parameters_of(function)) != "()"]
    return [name for name in with_parameters if name not in helpers]


def _refuse_nested(program: "Node", wanted: str | None) -> None:
    """For an evaluator that is a method, or that the only candidates build and return."""
    top_level = functions_in(program)
    candidates = [top_level[name] for name in ([wanted] if wanted else _candidates(top_level)) if name in top_level]
    for name, function in named_functions(walk(program)):
        is_evaluator = name in (wanted, ENTRY_POINT) or ("run" in names_in(parameters_of(function)) and not wanted)
        is_only_built = all(name in map(text_of, returned_values(candidate)) for candidate in candidates)
        if name not in top_level and is_evaluator and is_only_built:
            raise not_at_top_level(name, line_of(function))


def _can_be_replaced(key_site: "Node") -> bool:
    """In `{ key, score }` the value is the label too."""
    return key_site.type != "shorthand_property_identifier"
