"""The source of the readers that generated evaluators carry with them."""

import inspect

from . import calls, messages, values


def library_source() -> str:
    """One text that defines every function which a `Role.expression` may call."""
    return "\n\n".join(inspect.getsource(module) for module in (values, messages, calls))
