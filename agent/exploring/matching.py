"""Whether one run meets a search's condition. Each test gives its evidence, or None where the run does not."""

import re
from itertools import pairwise

import orjson

from ..traces.masking import masked
from ..traces.reading.messages import text_of
from ..traces.reading.places import messages_at
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..traces.transcript import masked_role, transcript_of, unmasked_transcript_of

AROUND_A_MATCH = 70

_BETWEEN_WORDS = r"(?:\W|(?<=\\)(?:[ntrf]|u[0-9a-f]{4}))*"
"""In JSON, white space may be an escape."""
_END_OF_A_TEXT = r'"|\Z'


class TextSearch:
    """`is_owner` also finds text that masking hides.

    Masking is the slow part, so a run is first ruled out on its JSON, and then on its unmasked transcript.
    """

    def __init__(self, text: str, is_owner: bool, in_system_prompt: bool = False) -> None:
        self._in_system_prompt = in_system_prompt
        self._wanted = _one_line(text).lower()
        self._is_owner = is_owner
        # A placeholder is in no run, only in its masked transcript.
        self._words = [] if "[" in self._wanted else re.findall(r"\w+", self._wanted)
        self._in_order = re.compile(_BETWEEN_WORDS.join(self._words))
        self._pairs = [
            re.compile(f"{word}{_BETWEEN_WORDS}(?:{following}|{_END_OF_A_TEXT})")
            for word, following in pairwise(self._words)
        ]

    def may_be_in(self, run: Run) -> bool:
        """A transcript joins a run's texts, so each word must be followed by the next, or else end its text."""
        if not self._words:
            return True
        whole = _written_out(run).lower()
        if self._may_be_escaped_in(whole):
            return True
        joined = whole.replace('","', "")  # an answer that was streamed is a list of pieces, which can split a word
        if not all(word in joined for word in self._words):
            return False
        return all(pair.search(whole) or pair.search(joined) for pair in self._pairs)

    def is_in(self, reading: Reading) -> bool:
        """The likeliest places are looked at first."""
        if not self._wanted:
            return True
        for role in ("answer", "request"):
            if self._is_part_of(reading.text(role)) and (
                self._is_owner or self._is_part_of(masked_role(reading, role))
            ):
                return True
        unmasked = [passage.body for passage in unmasked_transcript_of(reading) if self._looks_in(passage.part)]
        if self._is_owner:
            messages = messages_at(reading.conversation, reading.run)
            said = [text_of(fields) for role, fields in messages if self._looks_in(role)]
            if any(map(self._is_part_of, [*unmasked, *said, *reading.tools, reading.context])):
                return True
        if any(map(self._may_show_once_masked, unmasked)):
            return self.quote(reading) is not None
        return self._is_owner and self._is_masked_in(reading.run)

    def quote(self, reading: Reading) -> str | None:
        """The masked words around the first match."""
        if not self._wanted:
            return ""
        for passage in transcript_of(reading):
            said = _one_line(passage.body)
            at = said.lower().find(self._wanted)
            if at >= 0 and self._looks_in(passage.part):
                around = said[max(at - AROUND_A_MATCH, 0) : at + len(self._wanted) + AROUND_A_MATCH]
                return f"{passage.part}: …{around}…"
        return "in text that is masked" if self._is_owner and self._is_masked_in(reading.run) else None

    def _looks_in(self, part: str) -> bool:
        return self._in_system_prompt or part != "system"

    def _is_part_of(self, text: str | None) -> bool:
        lower = (text or "").lower()
        return all(word in lower for word in self._words) and self._wanted in _one_line(lower)

    def _may_show_once_masked(self, text: str) -> bool:
        """Masking can write JSON out afresh, with other spacing and fewer escapes."""
        lower = text.lower()
        return bool(self._in_order.search(lower)) or self._may_be_escaped_in(lower)

    def _may_be_escaped_in(self, text: str) -> bool:
        return not self._wanted.isascii() and "\\u" in text

    def _is_masked_in(self, run: Run) -> bool:
        fields = [run["inputs"], run["outputs"], run["error"]]
        return self._wanted in repr(fields).lower() and self._wanted not in repr(masked(fields)).lower()


def call_evidence(reading: Reading, tool: str, *, must_fail: bool) -> str | None:
    """What the tool returned, a failure first. Not masked."""
    if not tool:
        return ""
    calls = [call for call in reading.calls if call["name"] == tool]
    failures = [call for call in calls if call["failed"]]
    if not calls and not must_fail and any(call["name"] == tool for call in reading.earlier_calls):
        return f"{tool}, in an earlier turn"
    if not calls or (must_fail and not failures):
        return None
    return f"{tool} -> {(failures or calls)[0]['result']}"


def _written_out(run: Run) -> str:
    try:
        return orjson.dumps(run, default=str).decode()
    except orjson.JSONEncodeError:  # an enormous integer, or very deep nesting
        return repr(run).replace("'", '"').replace('", "', '","')


def _one_line(text: str) -> str:
    return " ".join(text.split())
