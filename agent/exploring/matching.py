"""Whether one run meets a search's condition. Each test gives its evidence, or None where the run does not."""

import json

from ..traces.masking import mask
from ..traces.reading.roles import Reading
from ..traces.records import Run
from ..traces.transcript import transcript_of

AROUND_A_MATCH = 70


class TextSearch:
    def __init__(self, text: str, is_owner: bool) -> None:
        self._text = text
        self._wanted = (mask(text) if is_owner else text).lower()
        self._first_word = next((word for word in text.lower().split() if word.isalnum() and word.isascii()), "")

    def may_be_in(self, run: Run) -> bool:
        """A transcript is slow to make, and most runs can be ruled out without one."""
        if not self._first_word or "[" in self._text:
            return True
        return self._first_word in json.dumps(run, default=str).lower()

    def quote(self, reading: Reading) -> str | None:
        """The masked words around the first match."""
        if not self._wanted:
            return ""
        for passage in transcript_of(reading):
            said = f"{passage.title} {passage.body}"
            at = said.lower().find(self._wanted)
            if at >= 0:
                around = said[max(at - AROUND_A_MATCH, 0) : at + len(self._wanted) + AROUND_A_MATCH]
                return f"{passage.part}: …{' '.join(around.split())}…"
        return None


def call_evidence(reading: Reading, tool: str, *, must_fail: bool) -> str | None:
    """What the tool returned, a failure first. Not masked."""
    if not tool:
        return ""
    calls = [call for call in reading.calls if call["name"] == tool]
    failures = [call for call in calls if call["failed"]]
    if not calls or (must_fail and not failures):
        return None
    return f"{tool} -> {(failures or calls)[0]['result']}"
