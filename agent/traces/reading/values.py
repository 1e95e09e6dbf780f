"""Reads plain JSON values. Generated evaluators carry this code: see `portable.py`."""

import ast
import json
from typing import Any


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
    """Opens JSON, or a dict that Python printed."""
    if not isinstance(value, str) or not value.startswith(("{'", "[{'")):
        return parsed(value)
    try:
        return json.loads(json.dumps(ast.literal_eval(value)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value in (None, [], {}) else json.dumps(value, ensure_ascii=False, default=str)


def documents_text(value: Any) -> str:
    if isinstance(value, list):
        texts = [documents_text(document) for document in value]
        return "\n\n".join(text for text in texts if text)
    fields = first(value, "kwargs", "node") or value
    return as_text(first(fields, "page_content", "pageContent", "content", "text") or fields)
