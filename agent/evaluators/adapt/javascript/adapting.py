"""Gives a JavaScript or TypeScript file a `performEval` that returns one named metric, and finds faults in its text."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....errors import BadInput
from ...remark import Remark
from ..rewriting import (
    MAX_BLANKED_LINES,
    NOT_METRICS,
    WRAPPER_NOTE,
    Adapted,
    Edit,
    Namer,
    choose_function,
    edited,
    literal,
    unused_name,
)
from .typescript import as_script, blank, line_of, parse, refuse_typescript_only, require_js_extra, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

ENTRY = "performEval"

_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_NAMED_ARGUMENTS = (
    "{ run, example, inputs: run.inputs, outputs: run.outputs ?? {}, referenceOutputs: example?.outputs }"
)
_ONE_METRIC = """  const entries = typeof result === "object" && result !== null ? result : {{ score: result }};
  const metrics = Object.keys(entries).filter((name) => ![{not_metrics}].includes(name));
  if (metrics.length > 1) throw new Error(`an evaluator returns one metric, not several: ${{metrics}}`);
  return {{ key: {key}, score: entries[metrics[0]] ?? null, comment: entries.comment ?? entries.reasoning ?? "" }};
"""


def adapt_javascript(source: str, wanted: str | None, name_for: Namer, *, typed: bool) -> Adapted:
    source = as_script(source, ENTRY, typed=typed)
    functions = _functions(parse(source))
    helpers = {used for name, node in functions.items() for used in _names(node) if used != name}
    candidates = [name for name, node in functions.items() if name not in helpers and _parameters(node) != "()"]
    entry = choose_function(wanted, list(functions), [ENTRY] if ENTRY in functions else candidates)
    source = _pruned(source, entry, imports_only=entry == ENTRY and not wanted)
    program = parse(source)
    refuse_typescript_only(program)
    function = _functions(program)[entry]
    returned = [_entries(value) for value in _returned(function)]
    metrics = {name for entries in returned if "key" not in entries for name in entries} - {*NOT_METRICS, "score"}
    # A result that the function does not write out is built elsewhere in the file.
    results = returned if all(returned) else map(_entries, walk(program))
    sites = [entries["key"] for entries in results if {"key", "score"} <= entries.keys()]
    keys = metrics | {key for site in sites if (key := _string(site, program))}
    has_one_key = len(keys) <= 1 and all(site.type in _NAMES or _string(site, program) for site in sites)
    name = name_for(next(iter(keys if has_one_key else ()), None if entry in (ENTRY, "perform_eval") else entry))
    if entry == ENTRY and not has_one_key:
        return Adapted(name, source)
    if (
        entry == ENTRY
        and returned
        and all("score" in found and _string(found.get("key"), program) for found in returned)
    ):
        renames = [Edit(*site.byte_range, literal(name)) for site in sites if keys != {name}]
        if all(site.type != "shorthand_property_identifier" for site in sites) or not renames:
            return Adapted(name, edited(source, renames))
    return Adapted(name, _wrapped(source, program, entry, name if has_one_key else None), bool(metrics))


def javascript_problems(source: str) -> list[Remark]:
    require_js_extra()
    try:
        program = parse(source)
    except BadInput as error:
        return [Remark(kind="syntax", message=str(error), fix="Correct the syntax.")]
    problems = [
        Remark(
            kind="import",
            message=f"It loads a module, which LangSmith cannot: {text_of(node).splitlines()[0]}",
            fix="Do without it: an uploaded evaluator is one self-contained file.",
            line=line_of(node),
        )
        for node in walk(program)
        if node.type == "import_statement"
        or (node.type == "call_expression" and text_of(node.children[0]) in ("require", "import"))
    ]
    entry, fix = _functions(program).get(ENTRY), f"Write function {ENTRY}(run, example)."
    if not entry:
        problems.append(Remark(kind="signature", message=f"There is no function {ENTRY}.", fix=fix))
    elif entry.children[0].type == "async":
        message = f"{ENTRY} is async, and LangSmith may not await it."
        problems.append(Remark(kind="signature", message=message, fix=fix, line=line_of(entry)))
    return problems


def scorer_line(source: str) -> int:
    return line_of(_scorer(source))


def constant_line(source: str) -> int | None:
    scorer = _scorer(source)
    scores = [_entries(value).get("score", value) for value in _returned(scorer)]
    statements = [node for node in scorer.children[-1].named_children if node.type != "comment"]
    always_returns = scorer.children[-1].type != "statement_block" or (
        scores and statements[-1].type == "return_statement"
    )
    if always_returns and len(set(map(text_of, scores))) == 1 and scores[0].type in ("true", "false", "number"):
        return line_of(scores[0])
    return None


def _scorer(source: str) -> "Node":
    """The entry point, or the user's function if the entry point only wraps it."""
    functions = _functions(parse(source))
    wrapped = [name for name in _names(functions[ENTRY]) if name in functions and WRAPPER_NOTE in source]
    return functions[wrapped[-1] if wrapped else ENTRY]


def _wrapped(source: str, program: "Node", entry: str, key: str | None) -> str:
    function, inner = _functions(program)[entry], unused_name("_evaluate", source)
    edits = [Edit(*n.byte_range, inner) for n in walk(program) if n.type == "identifier" and text_of(n) == ENTRY]
    is_async = function.children[0].type == "async"
    if is_async and entry != ENTRY and not any(node.type == "await" for node in walk(function)):
        edits.append(Edit(function.start_byte, function.children[1].start_byte))
        is_async = False
    by_name = entry != ENTRY and re.match(r"\(\s*\{[^}]*\b(run|example|referenceOutputs)\b", _parameters(function))
    call = f"{inner if entry == ENTRY else entry}({_NAMED_ARGUMENTS if by_name else 'run, example'})"
    not_metrics = ", ".join(map(literal, NOT_METRICS))
    return (
        f"{edited(source, edits).rstrip()}\n\n// {WRAPPER_NOTE}\n"
        f"{'async ' * is_async}function {ENTRY}(run, example) {{\n  const result = {'await ' * is_async}{call};\n"
        + (_ONE_METRIC.format(key=literal(key), not_metrics=not_metrics) if key else "  return result;\n")
        + "}\n"
    )


def _pruned(source: str, entry: str, *, imports_only: bool) -> str:
    statements = [node for node in parse(source).named_children if node.type != "comment"]
    binds = {node: _bound(node) for node in statements}
    names, kept = {entry}, set()
    while found := [
        node
        for node in statements
        if node not in kept and (binds[node] & names or (imports_only and node.type != "import_statement"))
    ]:
        kept.update(found)
        names.update(name for node in found for name in _names(node))
    dropped = [node for node in statements if node not in kept]
    for node in dropped:  # with the comments right above
        above = node.prev_sibling
        if above and above.type == "comment" and above.end_point == (node.start_point[0] - 1, above.end_point[1]):
            dropped += [above] if above.start_point[1] == 0 else []
    text = edited(source, map(blank, dropped)).rstrip() + "\n" if dropped else source
    too_sparse = sum(text_of(node).count("\n") + 1 for node in dropped) > MAX_BLANKED_LINES
    return edited(source, (Edit(n.start_byte, _next_start(n)) for n in dropped)).strip() + "\n" if too_sparse else text


def _next_start(node: "Node") -> int:
    return node.next_sibling.start_byte if node.next_sibling else node.end_byte


def _bound(statement: "Node") -> set[str]:
    """Names that a top-level statement declares, or may change."""
    if name := statement.child_by_field_name("name"):
        return {text_of(name)}
    if statement.type in ("lexical_declaration", "variable_declaration"):
        return {name for node in statement.named_children if node.children for name in _names(node.children[0])}
    if statement.type == "import_statement":
        return set(_names(statement))
    changed = (
        node.children[0]
        for node in walk(statement)
        if node.type.endswith("assignment_expression")
        or (node.type == "call_expression" and node.children[0].type == "member_expression")
    )
    return {name for target in changed for name in _names(target)} - {"console"}


def _functions(program: "Node") -> dict[str, "Node"]:
    declarations = [part for node in program.named_children for part in [node, *node.named_children]]
    return {
        text_of(name): value
        for node in declarations
        if (name := node.child_by_field_name("name"))
        and (value := node.child_by_field_name("value") or node).type in _FUNCTIONS
    }


def _parameters(function: "Node") -> str:
    return text_of(function.child_by_field_name("parameters") or function.children[0])


def _names(node: "Node") -> list[str]:
    return [text_of(part) for part in walk(node) if part.type in _NAMES]


def _returned(function: "Node") -> Iterator["Node"]:
    body = function.child_by_field_name("body") or function
    returns = [node for node in walk(body, skip=_FUNCTIONS) if node.type == "return_statement"]
    for value in (
        [node.children[1 % node.child_count] for node in returns] if body.type == "statement_block" else [body]
    ):
        yield value.named_children[0] if value.type == "parenthesized_expression" else value


def _entries(node: "Node") -> dict[str, "Node"]:
    """Of an object literal, leaving out computed names."""
    parts = node.named_children if node.type == "object" else []
    pairs = [(part.children[0], part.children[-1]) if part.type == "pair" else (part, part) for part in parts]
    plain = ("property_identifier", "shorthand_property_identifier", "string")
    return {text_of(label).strip("'\""): value for label, value in pairs if label.type in plain}


def _string(node: "Node | None", program: "Node") -> str | None:
    """The text of a string literal, or of a top-level constant that holds one."""
    if node and node.type in _NAMES:
        declarators = [part for statement in program.named_children for part in statement.named_children]
        named = (part for part in declarators if part.type == "variable_declarator")
        node = next((part.children[-1] for part in named if text_of(part.children[0]) == text_of(node)), None)
    if not node or node.type not in ("string", "template_string"):
        return None
    parts = node.named_children
    if any(part.type == "template_substitution" for part in parts):
        return None
    return "".join(text_of(part)[part.type == "escape_sequence" :] for part in parts)
