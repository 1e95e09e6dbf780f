"""The ready-made evaluators. To add one, put a file in `entries/` that holds a CodeEntry or a JudgeEntry."""

import pkgutil
from importlib import import_module

from . import entries
from .entry import Entry

__all__ = ["BY_NAME", "Entry"]


def _all_entries() -> list[Entry]:
    modules = [import_module(f"{entries.__name__}.{file.name}") for file in pkgutil.iter_modules(entries.__path__)]
    found = {value for module in modules for value in vars(module).values() if isinstance(value, Entry)}
    return sorted(found, key=lambda entry: (entry.rank, entry.name))


BY_NAME = {entry.name: entry for entry in _all_entries()}
