"""Writes a `perform_eval` that calls the user's function and returns its result as one named metric."""

import ast
from collections.abc import Iterator

from ..edits import Edit, edited, literal, unused_name
from ..own_text import SPARE_NAME
from ..protocol import NOT_METRICS, WRAPPER_NOTE
from .attributes import needs_attributes
from .syntax import (
    ENTRY_POINT,
    FUNCTIONS,
    Function,
    all_parameters,
    positional_parameters,
    replaced,
    required_keywords,
    required_parameters,
    start_of,
)

_REQUIRED_REFERENCE = 'example.get("outputs") or {}'
_OPTIONAL_REFERENCE = '(example or {}).get("outputs")'
ARGUMENTS = {
    "run": "run",
    "example": "example",
    "inputs": '(example or run).get("inputs") or {}',
    "outputs": 'run.get("outputs") or {}',
    "reference_outputs": _REQUIRED_REFERENCE,
    "attachments": 'run.get("attachments") or {}',
}
"""The parameters that a local `evaluate()` fills by name, and how the wrapper fills them."""

_RECORD_CLASS = '''class {name}:
    """Lets `run.outputs` work on the dict that LangSmith passes."""

    def __init__(self, fields):
        self._fields, self.get = fields, fields.get

    def __getattr__(self, name):
        return self.get(name)

    def __getitem__(self, name):
        return self._fields[name]
'''
_HEAD = '''{define} perform_eval(run, {example}):
    """{note}"""
    result = {call}
'''
_RETURN_AS_IT_IS = "    return result\n"
_FIND_ONE_METRIC = """    if not isinstance(result, dict):
        result = {{"score": result}}
    metrics = [name for name in result if name not in ({not_metrics})]
    if len(metrics) > 1:
        raise ValueError(f"an evaluator returns one metric, not several: {{metrics}}")
    comment = result.get("comment") or result.get("reasoning") or ""
"""
_RETURN_A_SCORE = """    return {{"key": {key}, "score": result[metrics[0]] if metrics else None, "comment": comment}}
"""
# The one shape in which LangSmith is known to have stored a category that code returned.
_RETURN_A_CATEGORY = """    return {{{key}: result[metrics[0]] if metrics else None, "comment": comment}}
"""


def wrapped(source: str, module: ast.Module, function: Function, key: str | None, *, is_category: bool) -> str:
    """With no key, the result is passed on as it is."""
    spare_name = unused_name(SPARE_NAME, source)
    parts = [edited(source, _rename_entry_point(source, module, spare_name)).rstrip() + "\n"]
    values = dict(ARGUMENTS)
    record = unused_name("_Record", source)
    if function.name != ENTRY_POINT and needs_attributes(module):
        values.update(run=f"{record}(run)", example=f"example and {record}(example)")
    arguments = _by_name(function, values) if _is_filled_by_name(function) else _by_position(function, values)
    called = spare_name if function.name == ENTRY_POINT else function.name
    call = f"{called}({', '.join(arguments)})"
    if record in call:
        parts.append(_RECORD_CLASS.format(name=record))
    parts.append(_head(function, call) + _ending(key, is_category))
    return "\n\n".join(parts)


def _rename_entry_point(source: str, module: ast.Module, name: str) -> Iterator[Edit]:
    """The file's own `perform_eval` makes way for the wrapper."""
    for node in ast.walk(module):
        if isinstance(node, ast.Name) and node.id == ENTRY_POINT:
            yield replaced(source, node, name)
    for node in module.body:
        if isinstance(node, FUNCTIONS) and node.name == ENTRY_POINT:
            start = source.encode().index(ENTRY_POINT.encode(), start_of(source, node))
            yield Edit(start, start + len(ENTRY_POINT), name)


def _is_filled_by_name(function: Function) -> bool:
    if function.name == ENTRY_POINT:
        return False
    has_a_known_name = any(name in ARGUMENTS for name in all_parameters(function))
    return has_a_known_name and all(name in ARGUMENTS for name in required_parameters(function))


def _by_name(function: Function, values: dict[str, str]) -> list[str]:
    """For `def check(outputs, reference_outputs=None)`."""
    required = required_parameters(function)
    if "reference_outputs" not in required + required_keywords(function):
        values = values | {"reference_outputs": _OPTIONAL_REFERENCE}
    keywords = [name for name in all_parameters(function) if name in values and name not in required]
    return [values[name] for name in required] + [f"{name}={values[name]}" for name in keywords]


def _by_position(function: Function, values: dict[str, str]) -> list[str]:
    """For `def check(trace, limit=3)`, whose default stays. The entry point's second parameter is the example."""
    filled = positional_parameters(function) if function.name == ENTRY_POINT else required_parameters(function)
    if len(filled) > 1 or function.args.vararg:
        return [values["run"], values["example"]]
    return [values["run"]]


def _head(function: Function, call: str) -> str:
    # A wrapper that requires the example, or is async, keeps that in its signature, where the checks see it.
    example = "example" if _REQUIRED_REFERENCE in call else "example=None"
    if isinstance(function, ast.AsyncFunctionDef):
        return _HEAD.format(define="async def", example=example, note=WRAPPER_NOTE, call=f"await {call}")
    return _HEAD.format(define="def", example=example, note=WRAPPER_NOTE, call=call)


def _ending(key: str | None, is_category: bool) -> str:
    if key is None:
        return _RETURN_AS_IT_IS
    template = _FIND_ONE_METRIC + (_RETURN_A_CATEGORY if is_category else _RETURN_A_SCORE)
    return template.format(key=literal(key), not_metrics=", ".join(map(literal, NOT_METRICS)))
