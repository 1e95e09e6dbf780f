"""The reply is compared, word for word, with a dataset's reference."""

import re

from ..alteration import UNRELATED_ANSWER
from ..entry import CodeEntry
from ..example import Example


def matches_reference(answer: str, reference: str) -> tuple[bool | None, str]:
    expected = words_of(reference)
    if not expected:
        return None, "The example has no reference."
    is_same = words_of(answer) == expected
    return is_same, "Compared without case or punctuation."


def contains_reference(answer: str, reference: str) -> tuple[bool | None, str]:
    expected = words_of(reference)
    if not expected:
        return None, "The example has no reference."
    is_there = f" {expected} " in f" {words_of(answer)} "
    return is_there, "Searched without case or punctuation."


def words_of(text: str) -> str:
    """A number keeps its sign and its decimal point."""
    return " ".join(re.findall(r"-?\d+(?:\.\d+)?|\w+", text.casefold()))


CONTAINS_REFERENCE = CodeEntry(
    name="contains-reference",
    rank=220,
    dimension="containing the reference",
    passes="the reference appears in the reply",
    fails="it does not",
    misses="The same meaning in other words, and a reply that denies the reference. For those, use the judge correct.",
    concerns=(r"(?:contain|include|mention)s? the (?:reference|expected answer)",),
    check=contains_reference,
    defects=(UNRELATED_ANSWER,),
    examples=(
        Example("pass", "The reference is in a sentence", reference="friday"),
        Example(
            "pass", "Punctuation lies between its words", answer="It is in Paris, France.", reference="Paris France"
        ),
        Example("pass", "A number ends the sentence", answer="It costs 15.", reference="15"),
        Example("fail", "The reference is only part of a word", answer="It is unpaid.", reference="paid"),
        Example("fail", "It names another day", reference="Monday"),
        Example("fail", "The reference is only part of a number", answer="It costs 150.", reference="15"),
        Example("does not apply", "There is no reference"),
    ),
)

MATCHES_REFERENCE = CodeEntry(
    name="matches-reference",
    rank=240,
    dimension="matching the reference",
    passes="reply and reference are the same, but for case and punctuation",
    fails="they differ",
    misses="The same meaning in other words. For that, use the judge correct.",
    concerns=(
        r"exact match(?:es)?",
        r"match(?:es)? the (?:reference|label|expected answer)",
    ),
    check=matches_reference,
    defects=(UNRELATED_ANSWER,),
    examples=(
        Example("pass", "Only case and punctuation differ", answer="On Friday!", reference="on friday"),
        Example("pass", "Only white space differs", answer=" on\nFriday ", reference="on Friday"),
        Example("pass", "The same number", answer="4.5", reference="4.5"),
        Example("fail", "A decimal point is not punctuation", answer="4.5", reference="45"),
        Example("fail", "It says more than the reference", reference="Friday"),
        Example("fail", "A sign is not punctuation", answer="-4", reference="4"),
        Example("does not apply", "There is no reference"),
    ),
)
