"""Which entries a person's words name. With no model nothing is understood, so any doubt means no match."""

import re

from ..spec import slug
from . import BY_NAME, Entry

_CLAUSE_END = re.compile(r"[,;.!?]| but | or |(?<!over)(?<!again) and ")
_DISMISSAL = re.compile(
    r"""\b(?: (?:not|n't)\ (?:really\ )? (?:care|mind|matter|worried|concerned|about)
            | (?:don|doesn|isn|aren)'t\ (?:really\ )? (?:care|mind|matter|about|(?:an?|the)\ (?:problem|issue|concern))
            | (?:not|no)\ (?:an?\ |the\ |my\ )? (?:problem|issue|concern)
            | (?:is|are)\ (?:fine|ok|okay)
            | never\ mind | other\ than | rather\ than | except | enough
        )\b
        | ^not\b""",
    re.VERBOSE,
)


def entries_named(text: str) -> list[Entry]:
    """In the order in which they are mentioned."""
    return list(dict.fromkeys(entry for entry in _by_clause(text) if entry))


def names_only(entry: Entry, text: str) -> bool:
    """Whether all of the text is about this entry."""
    return set(_by_clause(text)) == {entry}


def _by_clause(text: str) -> list[Entry | None]:
    said = " ".join(text.lower().replace("\u2019", "'").split())
    if entry := _titled(said):
        return [entry]
    clauses = [clause.strip() for clause in _CLAUSE_END.split(said)]
    return [_titled(clause) or _phrased(clause) for clause in clauses if clause]


def _titled(said: str) -> Entry | None:
    """Its name, its dimension or its finding's title, and nothing else but the counts that follow a title."""
    wanted = slug(re.sub(r" \(.*\)$", "", said))
    return next((entry for entry in BY_NAME.values() if wanted in map(slug, entry.titles)), None)


def _phrased(clause: str) -> Entry | None:
    """The one entry whose phrase is there. A phrase inside another entry's longer one does not count."""
    if _DISMISSAL.search(clause):
        return None
    matches = {entry: re.search(rf"\b(?:{'|'.join(entry.phrases)})\b", clause) for entry in BY_NAME.values()}
    found = {entry: match[0] for entry, match in matches.items() if match}
    longest = max(found.values(), key=len, default="")
    if not all(phrase in longest for phrase in found.values()):
        return None
    named = [entry for entry, phrase in found.items() if phrase == longest]
    return named[0] if len(named) == 1 else None
