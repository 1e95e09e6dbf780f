"""Whether one run meets a search's condition. Each test gives its evidence, or None where the run does not."""

import re

import orjson

from ..traces.masking import masked
from ..traces.reading.messages import text_of
from ..traces.reading.places import messages_at
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..traces.transcript import masked_role, transcript_of

AROUND_A_MATCH = 70


class TextSearch:
    """`is_owner` also finds text that masking hides."""

    def __init__(self, text: str, is_owner: bool, in_system_prompt: bool = False) -> None:
        self._in_system_prompt = in_system_prompt
        self._wanted = _one_line(text).lower()
        self._is_owner = is_owner
        words = re.findall(r"\w+", self._wanted)
        self._words = sorted(words, key=len, reverse=True)

    def may_be_in(self, run: Run) -> bool:
        """A transcript is slow to make, and most runs can be ruled out without one."""
        if not self._words or "[" in self._wanted:  # a placeholder is in no run, only in its transcript
            return True
        whole = _written_out(run).lower()
        if not self._wanted.isascii() and "\\u" in whole:  # its letters may be escaped
            return True
        return all(word in whole for word in self._words)

    def is_in(self, reading: Reading) -> bool:
        """Masking a whole transcript is the slow part, so the likeliest places are looked at first."""
        if not self._wanted:
            return True
        for role in ("answer", "request"):
            if self._is_part_of(reading.text(role)) and (
                self._is_owner or self._is_part_of(masked_role(reading, role))
            ):
                return True
        if self._is_owner:
            messages = messages_at(reading.conversation, reading.run)
            said = [text_of(fields) for role, fields in messages if self._looks_in(role)]
            if any(map(self._is_part_of, [*said, *reading.tools, reading.context])):
                return True
        return self.quote(reading) is not None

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
        return self._wanted in _one_line(text or "").lower()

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
    """An answer that was streamed is a list of pieces, which can split a word, so those are joined."""
    try:
        return orjson.dumps(run, default=str).replace(b'","', b"").decode()
    except orjson.JSONEncodeError:  # an enormous integer, or very deep nesting
        return repr(run).replace("', '", "")


def _one_line(text: str) -> str:
    return " ".join(text.split())
