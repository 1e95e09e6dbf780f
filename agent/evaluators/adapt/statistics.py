"""Whether code reads tokens, cost or earlier feedback from the run itself, and not a namesake inside it."""

from collections.abc import Set
from dataclasses import dataclass, field

from ...traces.run import STATISTICS

_ENDINGS = {"_" + name.rpartition("_")[2] for name in STATISTICS}
"""As in `side + "_tokens"`."""


@dataclass
class FieldReads:
    """What a language finds in the text. A holder is a variable, whichever function it is in."""

    run: str | None = None
    """The entry point's first parameter."""
    copies: list[tuple[str, Set[str]]] = field(default_factory=list)
    """A variable or a parameter, and the holders that it may be given whole."""
    lookups: list[tuple[Set[str], str | None]] = field(default_factory=list)
    """The holders that a field is sought on, and its name: None if that is computed."""
    loose_texts: set[str] = field(default_factory=set)
    """Strings that a computed name could come from."""

    def include_statistics(self) -> bool:
        holders = self._holders_of_the_run()
        sought = {name for on, name in self.lookups if on & holders}
        if None in sought and self.loose_texts & {*STATISTICS, *_ENDINGS}:
            return True
        return not sought.isdisjoint(STATISTICS)

    def _holders_of_the_run(self) -> set[str]:
        holders = {self.run} if self.run else set()
        while more := {name for name, given in self.copies if given & holders} - holders:
            holders |= more
        return holders


def may_read_statistics(source: str) -> bool:
    """A quick test, which spares most code a parse."""
    return any(ending in source for ending in _ENDINGS)
