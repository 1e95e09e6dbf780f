"""What a field's name says about the role that it holds."""

import re
from functools import lru_cache

from . import scores

# Names are in snake case and parted by spaces, the likeliest first.
_BEST_NAMES = {
    "answer": (
        "final_answer final_response final_output answer response reply output_text output result completion "
        "generation assistant_message"
    ),
}
_FAIR_NAMES = {
    "request": (
        "question user_message user_input user_query query user_prompt message input request prompt input_text task "
        "utterance text content msg q instruction messages prompts args topic goal body inquiry description inputs"
    ),
    "answer": "text content final_report summary message translation raw report outputs answers draft body comment",
    "context": (
        "context contexts documents docs source_documents source_nodes passages chunks retrieved sources "
        "search_results snippets evidence document transcript article knowledge"
    ),
    "instructions": "system_prompt system system_instruction system_instructions system_message instructions",
    "tools": "tool_results tool_calls intermediate_steps tools_used tools_called tool_trace tool_history trajectory",
}
_BOOKKEEPING_NAMES = (
    "self cls lc object created tools functions tool_choice config options llm_output additional_kwargs run logprobs "
    "service_tier provider name stream reasoning thinking thought interrupt"
)
_BOOKKEEPING_LAST_WORDS = (
    "id ids uuid model status type role usage token tokens metadata meta time timestamp at ms latency version key "
    "error errors reason count cost headers schema format language lang locale fingerprint temperature info mode"
)
_REQUEST_LAST_WORDS = ("question", "query", "input", "prompt", "request")
_CONTEXT_OR_ANSWER = ("article", "document", "transcript")
"""Usually what an application reads, but some write one."""
_TELLING_ANYWHERE = 8
"""This many of a role's first names count anywhere in a longer name, and the others only as its last word."""
_NOT_LAST_COST = 4

_FIELD_NAME = re.compile(r"[\w .:-]{1,60}")
_CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")
_OTHER_EXCHANGE = re.compile(r"history|previous|past|memory|example|expected|reference|scratchpad")


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """In lower case, however the name joins them."""
    return tuple(_WORD.findall(_CAMEL_CASE_JOINT.sub("_", name).lower()))


def names_an_answer(key: str) -> bool:
    return key == "messages" or (name_score(key, "answer") or 0) > scores.NAME_IN_PART


def names_another_exchange(name: str) -> bool:
    """Such as earlier turns, or an example of a good answer."""
    return bool(_OTHER_EXCHANGE.search(name))


@lru_cache(maxsize=4096)
def name_score(key: str, role: str) -> int | None:
    """0 for a name that says nothing, and None for one that rules the field out."""
    if not _FIELD_NAME.fullmatch(key):
        return None
    words = words_of(key)
    if not words:
        return 0
    name = "_".join(words)
    best, fair = _BEST_NAMES.get(role, "").split(), _FAIR_NAMES[role].split()
    if name in best:
        return scores.BEST_NAME - best.index(name)
    if name in fair:
        return scores.FAIR_NAME - fair.index(name)
    if name in _BOOKKEEPING_NAMES.split() or words[-1] in _BOOKKEEPING_LAST_WORDS.split():
        return None
    if role in ("instructions", "tools"):
        return 0
    if role != "context" and _names_instructions_or_tools(name, words):
        return None
    known = best + fair
    if role == "answer" and words[-1] not in known and name not in _CONTEXT_OR_ANSWER and name_score(key, "context"):
        return None
    if role == "answer" and words[-1] in _REQUEST_LAST_WORDS:
        return 0
    rank = _rank_of_part(words, known, role)
    if rank is None or names_another_exchange(name):
        return 0
    return max(scores.NAME_IN_PART - rank // 2, scores.UNFILLED + 1)


def _names_instructions_or_tools(name: str, words: tuple[str, ...]) -> bool:
    return "system" in words or name in _FAIR_NAMES["instructions"].split() or name in _FAIR_NAMES["tools"].split()


def _rank_of_part(words: tuple[str, ...], known: list[str], role: str) -> int | None:
    """How far down the known names is the one that this longer name is built on."""
    for rank, name in enumerate(known):
        if name == words[-1] or (name == "retrieved" and name in words):
            return rank
    if role != "context":
        for rank, name in enumerate(known[:_TELLING_ANYWHERE]):
            if name in words:
                return rank + _NOT_LAST_COST
    return None
