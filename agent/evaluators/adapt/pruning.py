"""Works out which code is needed, in either language. A `Node` is a part of that language's syntax tree."""

from collections.abc import Callable, Iterable, Mapping

MAX_BLANKED_LINES = 30
"""Dropped code leaves blank lines, so that problems name the file's own line. Beyond this many, tidiness wins."""


def statements_needed[Node](
    names: Iterable[str], provided: Mapping[Node, set[str]], names_used: Callable[[Node], Iterable[str]]
) -> tuple[list[Node], set[str]]:
    """The statements that provide `names`, directly or through others, in order; and every name that is needed."""
    needed_names = set(names)
    kept: set[Node] = set()
    while True:
        found = [node for node in provided if node not in kept and provided[node] & needed_names]
        if not found:
            return [node for node in provided if node in kept], needed_names
        for node in found:
            kept.add(node)
            needed_names.update(names_used(node))


def with_unused_values[Node](dropped: set[Node], unused_without: Callable[[set[Node]], set[Node]]) -> set[Node]:
    """Dropping a value can leave another unused, and so on."""
    while True:
        unused = unused_without(dropped)
        if unused <= dropped:
            return dropped
        dropped = dropped | unused
