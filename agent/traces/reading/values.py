"""Reads plain JSON values. Generated evaluators carry this code: see `portable.py`."""

import ast
import json
import re
from typing import Any

PRINTED = re.compile(r"\[?(\{'|[A-Z]\w*\(\s*\w+=)")  # {'answer': or Prediction(answer=, or a list of either


def at(value: Any, *path: Any) -> Any:
    """The value at this path, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def first(value: Any, *keys: str) -> Any:
    """The first of these fields that holds something."""
    if isinstance(value, dict):
        for key in keys:
            if value.get(key):
                return value[key]
    return None


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def parsed(value: Any) -> Any:
    """Opens JSON that was stored as a string."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def opened(value: Any) -> Any:
    """Opens JSON, or what Python printed. The tracing SDK stores an object that it cannot serialise in that way."""
    if not isinstance(value, str) or not PRINTED.match(value):
        return parsed(value)
    try:
        return json.loads(json.dumps(printed_value(ast.parse(value, mode="eval").body)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def printed_value(node: Any) -> Any:
    """Nothing is run. An object becomes its named fields, with its class as their `type`."""
    if isinstance(node, ast.Call):
        fields = {keyword.arg: printed_value(keyword.value) for keyword in node.keywords}
        return {"type": ast.unparse(node.func)} | fields if fields else ast.unparse(node)
    if isinstance(node, ast.Dict):
        return dict(zip(map(printed_value, node.keys), map(printed_value, node.values), strict=True))
    if isinstance(node, (ast.List, ast.Tuple)):
        return [printed_value(item) for item in node.elts]
    return ast.literal_eval(node)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value in (None, [], {}) else json.dumps(value, ensure_ascii=False, default=str)


def plain_text(value: Any) -> str:
    """Nothing for an object, or for text that holds one."""
    return value if isinstance(value, str) and not isinstance(opened(value), (dict, list)) else ""


def documents_text(value: Any) -> str:
    if isinstance(value, list):
        texts = [documents_text(document) for document in value]
        return "\n\n".join(text for text in texts if text)
    fields = first(value, "kwargs", "node") or value
    return as_text(first(fields, "page_content", "pageContent", "content", "text") or fields)
