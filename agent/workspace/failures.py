"""How a request to LangSmith can fail, and what the person is told to do about each."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from ..errors import InfrastructureError

CLOCKS_AGREE_WITHIN = timedelta(hours=1)


class Refused(InfrastructureError):
    """LangSmith understood, and sending the same again will not help."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unsettled(InfrastructureError):
    """A fault that may pass. A write that ends so may or may not have happened."""

    attempts = 6
    notice = "LangSmith did not answer"

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Throttled(Unsettled):
    """A rate limit, which can hold until its minute ends. The waits between these attempts add up to 85 seconds."""

    attempts = 14
    notice = "LangSmith is limiting this key's requests"


def failure_of(request: str, host: str, status: int, said: str, headers: Mapping[str, str]) -> InfrastructureError:
    """`said` is the body of the reply."""
    if status in (408, 429) or (status >= 500 and status != HTTPStatus.NOT_IMPLEMENTED):
        retry_after = headers.get("Retry-After", "")
        wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else 0
        when = f"in {wait:,.0f} seconds" if wait >= 1 else "later"
        fault = Throttled if status == 429 else Unsettled
        return fault(f"LangSmith keeps answering {status} to {request}: {said} Try again {when}.", wait)
    if status == 401:
        advice = "The key is wrong, expired or for another region: check LANGSMITH_API_KEY and LANGSMITH_ENDPOINT."
        return Refused(f"LangSmith at {host} refused the API key (401). {advice}", status)
    if status == 403 and "org_scoped_key_requires_workspace" in said:
        return Refused("This API key spans an organisation. Set LANGSMITH_WORKSPACE_ID to a workspace's id.", status)
    message = f"LangSmith refused {request} ({status}): {said}"
    if status == 403:
        message += " Check LANGSMITH_WORKSPACE_ID and the key's permissions."
    elif status < 400 or status == 404:
        message += " Check LANGSMITH_ENDPOINT."
    elif status in (400, 422):
        message += _clock_advice(headers.get("Date", ""))
    return Refused(message, status)


def _clock_advice(date_header: str) -> str:
    """Queries give their period by this machine's clock, so a wrong one gets them refused."""
    try:
        theirs = parsedate_to_datetime(date_header).astimezone(UTC)
    except ValueError:
        return ""
    ours = datetime.now(UTC)
    if abs(ours - theirs) <= CLOCKS_AGREE_WITHIN:
        return ""
    times = f"{ours:%Y-%m-%d %H:%M} UTC here, and {theirs:%Y-%m-%d %H:%M} at LangSmith"
    return f" The clocks disagree: it is {times}. Correct the one that is wrong."


def unless[T](status: int, request: Callable[[], T]) -> T | None:
    """None in place of a refusal with this status."""
    try:
        return request()
    except Refused as error:
        if error.status != status:
            raise
        return None
