"""The run did not crash."""

from ....traces.reading.roles import Reading
from ....traces.records import Run
from ..alteration import Alteration
from ..entry import CodeEntry, Symptom
from ..example import Example, ToolUse


def no_error(error: str | None) -> tuple[bool | None, str]:
    if error and error.startswith(("GraphInterrupt", "NodeInterrupt")):
        return None, "The run paused for a person."
    if error:
        return False, "The run ended in an error."
    return True, "The run finished."


def _error_text(reading: Reading, _: str) -> str:
    failed = reading.run if reading.run["error"] else reading.child_in_error
    return str(failed["error"]) if failed else ""


def _crashed(reading: Reading, _: Reading) -> Run:
    return reading.run | {"outputs": None, "error": "RuntimeError: planted"}


NO_ERROR = CodeEntry(
    name="no-error",
    rank=30,
    dimension="errors",
    passes="the run finished",
    fails="the run ended in an error",
    misses="An error that the application catches, and turns into a reply.",
    concerns=(
        r"crash(?:es|ed|ing)?(?! reports?)",
        r"(?:unhandled|uncaught|throws?|raises?) (?:an )?(?:exceptions?|errors?)",
        r"^exceptions$|error rate|errors? out|ends? in an error",
    ),
    check=no_error,
    symptom=Symptom(kind="error", title="Ended in an error", severity=60, is_cheap=True, evidence=_error_text),
    defects=(Alteration("an error", _crashed),),
    examples=(
        Example("pass", "It finishes"),
        Example("pass", "The reply only speaks of an error", answer="Error 404 means that the page has moved."),
        Example("pass", "It finishes with an apology", answer="Sorry, I could not find that parcel."),
        Example("pass", "A tool failed, but the run went on", tools=(ToolUse("track", "Error: no such parcel"),)),
        Example("fail", "It crashes", answer=None, error="KeyError('parcel')"),
        Example("fail", "It times out", answer=None, error="The model did not answer within 60 seconds."),
        Example("fail", "It crashes after it has replied", error="ConnectionError('the log is down')"),
    ),
)
