"""Plain phrases that can be understood with no model: yes and no, picking an option, stricter and looser."""

import re
from collections.abc import Sequence

from .questions import Option

_YES = {"yes", "y", "approve", "approved", "i approve", "yes please"}
_NO = {"no", "n", "nope", "no thanks", "cancel", "reject", "skip", "none", "not now"}
_CASUAL_YES = {
    *("ok", "okay", "sure", "yeah", "yep", "please", "go ahead", "do it"),
    *("fine", "good", "great", "looks good", "lgtm"),
}
_ORDINALS = {"first": "1", "second": "2", "third": "3"}
_PICKING = re.compile(
    r"""(?:please\ |let's\ |i'll\ |i\ want\ to\ |just\ )?
        (?:(?:go\ with|take|use|pick|choose|do)\ )?
        (?:the\ |number\ |option\ |\#)?
        (?P<what>.+?)
        (?:\ (?:it|them|this|this\ one|one|this\ evaluator|the\ evaluator))?
        (?:\ please)?""",
    re.VERBOSE,
)
_NEGATION = re.compile(r"\b(not?|never|don.?t|but|instead|except|without)\b")

_DIRECTIONS = {
    **dict.fromkeys(("strict", "harsh", "tough", "tight", "picky", "severe"), 1),
    **dict.fromkeys(("lenient", "loose", "lax", "soft", "relaxed", "permissive", "forgiving"), -1),
}
_COMPARATIVES = {
    **dict.fromkeys(("stricter", "harsher", "tougher", "tighter", "tighten"), 1),
    **dict.fromkeys(("looser", "softer", "loosen", "relax", "soften"), -1),
}
_FILLERS = {
    *("please", "can", "could", "you", "make", "be", "should", "must", "needs", "to", "it", "it's", "its", "is"),
    *("this", "that", "that's", "the", "judge", "check", "evaluator", "rubric", "up", "i", "think", "being", "still"),
    *("a", "bit", "little", "slightly", "much", "way", "far", "even"),
}


def plain(text: str) -> str:
    return " ".join(re.sub(r"[,.!]", " ", text.lower().replace("\u2019", "'")).split())


def explicit(text: str) -> bool | None:
    """True for an explicit yes alone: "yes, but stricter" and "yes?" approve nothing."""
    if plain(text) in _YES:
        return True
    return False if plain(text) in _NO else None


def parse_approval(text: str) -> bool:
    if (said := explicit(text)) is None:
        raise ValueError(f"Only an explicit yes approves. Answer yes or no, not {text!r}.")
    return said


def is_casual_yes(text: str) -> bool:
    return plain(text) in _CASUAL_YES


def yes_or_no(text: str) -> bool:
    """For questions that approve no write."""
    if explicit(text) is None and not is_casual_yes(text):
        raise ValueError(f"Answer yes or no, not {text!r}.")
    return explicit(text) is not False


def chosen(text: str, among: Sequence[Option]) -> str | None:
    """The option that the words pick, by its name or its number."""
    said = plain(text)
    by_name = {plain(option.value): option.value for option in among}
    by_number = {str(number): option.value for number, option in enumerate(among, start=1)}
    if not (picking := _PICKING.fullmatch(said)):
        return None
    what = picking["what"]
    if option := by_name.get(said) or by_number.get(_ORDINALS.get(what, what)) or by_name.get(what):
        return option
    # A name such as has-answer is no ordinary word, so a sentence that holds it is about it.
    named = [option for name, option in by_name.items() if re.search("[-_]", name) and name in said.split()]
    return named[0] if len(named) == 1 and not _NEGATION.search(said) else None


def several_chosen(text: str, among: Sequence[Option]) -> list[str]:
    """Two or more options, as in "1 and 2" or "all". Empty unless every part picks one."""
    if plain(text) in ("all", "all of them") or (plain(text) == "both" and len(among) == 2):
        picked = [option.value for option in among]
    else:
        parts = [part for part in re.split(r",|&|\+|\band\b|(?<=[0-9]) (?=[0-9])", text.lower()) if part.strip()]
        picked = [chosen(part, among) or "" for part in parts]
    distinct = list(dict.fromkeys(picked))
    return distinct if len(distinct) > 1 and all(distinct) else []


def one_of(text: str, among: Sequence[Option]) -> str:
    if (value := chosen(text, among)) is None:
        raise ValueError(f"{text!r} is not one of: {', '.join(option.value for option in among)}.")
    return value


def one_by_initial(text: str, among: Sequence[Option]) -> str:
    """Like `one_of`, but an option's first letter is enough."""
    by_initial = {option.value[0]: option.value for option in among}
    return one_of(by_initial.get(text, text), among)


def strictness_step(text: str) -> int:
    """1 where the words ask only for a stricter evaluator, -1 for a more lenient one, and otherwise 0."""
    match [word for word in plain(text).rstrip("?").split() if word not in _FILLERS]:
        case [comparative]:
            return _COMPARATIVES.get(comparative, 0)
        case ["more", quality] | ["not", quality, "enough"] | ["isn't", quality, "enough"]:
            return _DIRECTIONS.get(quality, 0)
        case ["too" | "less" | "overly", quality] | ["not" | "don't", "so", quality]:
            return -_DIRECTIONS.get(quality, 0)
    return 0
