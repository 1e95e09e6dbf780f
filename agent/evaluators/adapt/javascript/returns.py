"""The keys and scores that a JavaScript function returns, as far as its text tells."""

from typing import TYPE_CHECKING, NamedTuple

from ..choosing import FeedbackKeys
from ..protocol import CATEGORY, NOT_METRICS, RESULT_LIST
from .syntax import FUNCTIONS, NAMES, body_of, functions_in, of_type, text_of, unquoted, walk, without_comments

if TYPE_CHECKING:
    from tree_sitter import Node

_PLAIN_LABELS = ("property_identifier", "shorthand_property_identifier", "string")
_PLAINLY_SCORES = ("number", "true", "false", "unary_expression")
_MOST_STEPS_TO_A_STRING = 6


class ReturnedObjects(NamedTuple):
    keys: FeedbackKeys
    key_sites: list["Node"]
    """Each X in `{ key: X, score }`."""
    is_in_form: bool
    """Every return is an object with a literal key and a score, so that it needs no wrapper."""


def returns_of(program: "Node", function: "Node") -> ReturnedObjects:
    results = [properties_of(value) for value in returned_values(function)]
    keys = FeedbackKeys()
    for result in results:
        if RESULT_LIST in result and result[RESULT_LIST].type == "array":
            keys.any_computed = True
        elif "key" not in result:  # { metric: value }
            keys.written |= result.keys() - {*NOT_METRICS, "score"}
            if CATEGORY in result and _may_be_text(result[CATEGORY], program):
                keys.written.discard(CATEGORY)
    keys.from_metric = bool(keys.written)
    key_sites = _key_sites(program, results)
    for site in key_sites:
        key = _string_in(site, program)
        if key:
            keys.written.add(key)
        elif site.type not in NAMES:  # a variable is taken to hold one key
            keys.any_computed = True
    is_in_form = bool(results) and all(_is_in_form(result, program) for result in results)
    return ReturnedObjects(keys, key_sites, is_in_form)


def gives_categories(program: "Node", function: "Node") -> bool:
    for value in returned_values(function):
        result = properties_of(value)
        metrics = [result[name] for name in result if name not in (*NOT_METRICS, "score")]
        if _has_category(result) or any(_may_be_text(each, program) for each in [value, *metrics]):
            return True
    return False


def _has_category(result: dict[str, "Node"]) -> bool:
    return {"key", CATEGORY} <= result.keys() and result[CATEGORY].type not in _PLAINLY_SCORES


def _may_be_text(node: "Node", program: "Node", steps: int = _MOST_STEPS_TO_A_STRING) -> bool:
    """Whether a string literal can reach it, by way of conditions, variables and the file's functions."""
    if node.type == "string":
        return True
    origins: list[Node] = []
    if node.type in ("ternary_expression", "parenthesized_expression"):
        origins = node.named_children[-2:]
    elif node.type == "binary_expression" and text_of(node.children[1]) in ("??", "||"):
        origins = node.named_children[-1:]
    elif node.type == "subscript_expression":
        return _is_a_table_of_text(node.children[0], program)
    elif node.type in NAMES:
        settings = of_type(program, "variable_declarator", "assignment_expression")
        origins = [each.children[-1] for each in settings if text_of(each.children[0]) == text_of(node)]
    elif node.type == "call_expression" and (called := functions_in(program).get(text_of(node.children[0]))):
        origins = returned_values(called)
    return steps > 0 and any(_may_be_text(origin, program, steps - 1) for origin in origins)


def _is_a_table_of_text(node: "Node", program: "Node") -> bool:
    table = _top_level_value(text_of(node), program) or node
    items = without_comments(table) if table.type == "array" else list(properties_of(table).values())
    return bool(items) and all(item.type == "string" for item in items)


def returned_values(function: "Node") -> list["Node"]:
    body = body_of(function)
    if body.type != "statement_block":  # (run) => value
        return [_unbracketed(body)]
    statements = [node for node in walk(body, skip=FUNCTIONS) if node.type == "return_statement"]
    # A bare `return` has no value, and stands for itself.
    return [_unbracketed(node.children[1]) if node.child_count > 1 else node for node in statements]


def properties_of(node: "Node") -> dict[str, "Node"]:
    """Of an object literal, leaving out computed names. Anything else has none."""
    properties = {}
    if node.type == "object":
        for part in node.named_children:
            label = value = part  # { score }
            if part.type == "pair":  # { score: 1 }
                label, value = part.children[0], part.children[-1]
            if label.type in _PLAIN_LABELS:
                properties[unquoted(label)] = value
    return properties


def _unbracketed(node: "Node") -> "Node":
    return node.named_children[0] if node.type == "parenthesized_expression" else node


def _key_sites(program: "Node", results: list[dict[str, "Node"]]) -> list["Node"]:
    if not all(results):  # a result that the function does not write out is built elsewhere in the file
        results = [properties_of(node) for node in of_type(program, "object")]
    return [result["key"] for result in results if "key" in result and ("score" in result or _has_category(result))]


def _is_in_form(result: dict[str, "Node"], program: "Node") -> bool:
    return "score" in result and "key" in result and bool(_string_in(result["key"], program))


def _string_in(node: "Node", program: "Node") -> str | None:
    """The text of a string literal, or of a top-level constant that holds one."""
    value = _top_level_value(text_of(node), program) if node.type in NAMES else node
    if value is None or value.type not in ("string", "template_string"):
        return None
    text = ""
    for part in value.named_children:
        if part.type == "template_substitution":
            return None
        text += text_of(part).removeprefix("\\")  # an escape is a part of its own
    return text


def _top_level_value(name: str, program: "Node") -> "Node | None":
    for statement in program.named_children:
        for node in statement.named_children:
            if node.type == "variable_declarator" and text_of(node.children[0]) == name:
                return node.children[-1]
    return None
