"""Finds documents that have no field of their own: in a tool's result, or written into a model's prompt."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

from .children import quotes
from .places import Place
from .portable import as_text
from .survey import Survey

LEAST_CHANGING_TEXT = 100
"""A system prompt that changes by this many characters from run to run is filled with more than a name or a date."""

_SOURCES = r"(?:context|documents?|docs|sources|passages|excerpts|snippets|search.results|knowledge(?:.base)?)"
_DOCUMENTS_IN_A_PROMPT = re.compile(
    rf"""
      \b {_SOURCES} (?:\ [\w ]{{1,25}})? : \s* \S .{{30}}  # "Context:" or "the documents below:", and then some text
    | < {_SOURCES} [ >]
    | ^ \#+ \ (?:\w+\ )? {_SOURCES} \s* $  # a Markdown heading
    | \b {_SOURCES} \b [^\n]{{0,120}} \n+ -{{3,}} \n  # a sentence about them, and then a rule
    | ^ \[ ['"] [^\n]{{60}}  # a printed list of passages
    | page_content
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_RETRIEVAL_TOOL = re.compile(
    r"""retriev | knowledge | tavily | query_engine | vector | ^search$ | (?:^|_) (?:rag|kb) (?:_|$)
    | (?:search|query|lookup) .* (?:docs|document|faq|polic|web|wiki|article|manual)
    | (?:docs?|documents?|faq|policy|web|wiki|file) .? (?:search|query|lookup)""",
    re.IGNORECASE | re.VERBOSE,
)
_DOCUMENTS_IN_A_RESULT = (re.compile("page(?:_c|C)ontent"), re.compile('"(?:documents|passages|chunks)":'))
"""Apart, each begins with fixed text, which is many times quicker to search for."""


def places_of_documents(surveys: Sequence[Survey]) -> list[Place]:
    """The most usual first. One run that shows documents there settles it for all."""
    found = Counter(place for survey in surveys for place in _in_results(survey) or _in_prompt(survey))
    return [place for place, _ in found.most_common()] or _changing_instructions(surveys)


def _in_results(survey: Survey) -> list[Place]:
    for place in reversed(survey.conversation):
        results = [fields for role, fields in survey.messages_at([place]) if role == "tool"]
        if any(_are_documents(fields.get("artifact")) for fields in results) or _retrieves(survey, place):
            return [Place(place.steps, "results_text")]
    return []


def _retrieves(survey: Survey, place: Place) -> bool:
    answered = [call for call in survey.calls_in((place,)) if call["result"] and not call["failed"]]
    return any(_RETRIEVAL_TOOL.search(call["name"]) or _are_documents(call["result"]) for call in answered)


def _are_documents(result: object) -> bool:
    text = as_text(result)
    return text.startswith("Source: ") or any(pattern.search(text) for pattern in _DOCUMENTS_IN_A_RESULT)


def _in_prompt(survey: Survey) -> list[Place]:
    """Only a model's own run shows a prompt. In any other, such words are the user's."""
    if survey.run.get("run_type") != "llm":
        return []
    places = [survey.best("instructions"), survey.best("request")]
    whole = [Place(each.steps, "user_text") if each.reader == "last_request" else each for each in places if each]
    quoting = [place for place in whole if quotes(survey.text_at(place), survey.run.get("retrieved", ""))]
    return quoting or [place for place in whole if _DOCUMENTS_IN_A_PROMPT.search(survey.text_at(place))]


def _changing_instructions(surveys: Sequence[Survey]) -> list[Place]:
    calls = [survey for survey in surveys if survey.run.get("run_type") == "llm"]
    place = calls[0].best("instructions") if calls else None
    if not place:
        return []
    prompts = [set(survey.text_at(place).splitlines()) for survey in calls]
    fixed = set.intersection(*prompts)
    changing = median(sum(map(len, lines - fixed)) for lines in prompts)
    return [place] if changing >= LEAST_CHANGING_TEXT else []
