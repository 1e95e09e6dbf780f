"""Filters on the practice workspace's runs."""

from functools import cache

from ..errors import BadInput
from ..traces.filter import Test, parse_filter
from .store import Store
from .wire import HttpError


def compile_filter(store: Store, text: str | None) -> Test:
    by_run = cache(store.feedback_by_run)
    try:
        return parse_filter(text, lambda run: by_run().get(run["id"], []))
    except BadInput as error:
        raise HttpError(400, str(error)) from None
