"""What the rest of evalsmith asks of code generation."""

import re
from functools import cache

from ...traces.reading.reader import Reader
from ..adapt.python.bundle import bundle
from ..catalogue import BY_NAME, Entry
from ..catalogue.entry import CodeEntry
from ..fields import Fields
from ..spec import Evaluator
from . import templates
from .code import source_beside
from .dialects import DIALECTS
from .direct import as_function, direct_code
from .roles import RoleReaders, general_library, general_readers
from .source_text import global_names, with_underscores


def fit(entry: Entry, name: str, reader: Reader, strictness: int = 0) -> Evaluator:
    return entry.build(name, reader, strictness).declaring(entry.dimension)


def with_readers(source: str, fields: Fields, reader: Reader | None = None) -> str:
    """Adds, after the source, whichever of `answer_of(run)` and its kin it calls. Given the runs, they can be short."""
    roles = [role for role in fields if re.search(rf"\b{role}_of\b", source)]
    direct = direct_code(roles, reader, RoleReaders(reader)) if reader else None
    if direct:
        readers = "\n\n".join([*(as_function(role, lines) for role, lines in direct.steps.items()), direct.helpers])
    else:
        readers = general_readers(fields) + general_library()
    # The source's own functions keep their names and their meaning.
    taken = global_names(source, imported=True) & global_names(readers, imported=False)
    return bundle(f"{source}\n\n{with_underscores(readers, taken)}", "perform_eval")


@cache
def library_lines() -> set[str]:
    """The lines with which generated evaluators read runs. By design they try fields that a run may not have."""
    texts = [general_library(), templates.TEXT_HELPERS]
    texts += [source_beside(entry.check) for entry in BY_NAME.values() if isinstance(entry, CodeEntry)]
    lines = {line for text in texts for line in text.split("\n")}
    for dialect in DIALECTS:
        lines.update(dialect.fill(templates.TOOL_HELPERS).split("\n"))
        lines.update(f"    {line}" for steps in templates.STEPS for line in dialect.fill(steps).split("\n"))
    return lines
