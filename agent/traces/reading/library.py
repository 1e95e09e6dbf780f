"""The source of the readers that generated evaluators carry with them."""

import inspect

from . import portable


def library_source() -> str:
    """One text that defines every function which a `Role.expression` may call."""
    return inspect.getsource(portable)
