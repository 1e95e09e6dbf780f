"""The configured chat model, and how long and how often a request to it is tried."""

import json
import random
import time
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, stop_before_delay

from ..common.background import finished_soon, in_background
from ..common.records import Json
from ..errors import InfrastructureError
from ..settings import Settings
from ..traces.masking import masked, preview

if TYPE_CHECKING:
    from langchain_openai import ChatOpenAI

MAX_REPLY_TOKENS = 8000
FIRST_DELAY_SECONDS = 0.5
LONGEST_QUOTE = 300
RETRIES_IN_A_BATCH = 4
"""Calls that are sent side by side meet rate limits that a single one would not."""
CONCURRENCY = 8
"""The most requests that are sent at once."""

_last_answer: dict[Settings, float] = {}


class ModelUnavailable(InfrastructureError):
    """The endpoint failed, refused the key or timed out."""


class ModelTimedOut(ModelUnavailable):
    """The endpoint answered nothing at all for the whole time limit."""


class RequestRefused(ModelUnavailable):
    """The endpoint does not take a request of this form, and may take another."""


class RequestTooLong(ModelUnavailable):
    """It does not fit in the model's context."""


def chat_model(settings: Settings) -> "ChatOpenAI":
    """Invoke it inside `call_model`, which sets the time limit, retries, and keeps the call out of traces."""
    # LangChain adds an attribute to a model on its first call, which crashes a thread that is listing them.
    return _configured_model(settings).model_copy()


@cache
def _configured_model(settings: Settings) -> "ChatOpenAI":
    from langchain_openai import ChatOpenAI
    from pydantic import SecretStr

    is_openai = not settings.model_url
    return ChatOpenAI(
        model=settings.model,
        api_key=SecretStr(settings.model_key or ""),
        base_url=settings.model_url,
        timeout=settings.model_timeout * CONCURRENCY,  # the longest that a request can spend in a server's queue
        max_retries=0,  # it would send a request that timed out again, and wait as long again
        max_completion_tokens=MAX_REPLY_TOKENS,
        # Left to choose, LangChain sends gpt-6 its tools by the Responses API, which other endpoints may lack.
        use_responses_api=None if is_openai else False,
        store=False if is_openai else None,  # that API keeps what it is sent, unless told not to
        disable_streaming=True,
    )


def call_model[T](settings: Settings, request: Callable[[], T], *, retries: int = 1) -> T:
    """Makes one request. `retries` covers 429, 5xx and lost connections, within the same time limit."""
    import openai
    from langsmith import tracing_context

    retrying = Retrying(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(1 + retries) | stop_before_delay(settings.model_timeout),
        wait=_delay,
        reraise=True,
    )
    try:
        # Users set LANGSMITH_TRACING for their own application; these calls hold their customers' text.
        with tracing_context(enabled=False, parent=False):
            return _unless_silent(settings, lambda: retrying(request))
    except openai.APITimeoutError:
        raise _timed_out(settings) from None
    except openai.APIError as error:
        raise _failure_for(error)(
            f"The model {settings.model} failed: {quoted(settings, error.message).rstrip('.')}. "
            "Check OPENAI_API_KEY, OPENAI_BASE_URL and EVALSMITH_MODEL."
        ) from None


def quoted(settings: Settings, said: str | Json) -> str:
    """An endpoint's words, fit to show: they can repeat the key and the traces."""
    text = said if isinstance(said, str) else json.dumps(masked(said), ensure_ascii=False)
    return preview(settings.without_keys(text), LONGEST_QUOTE)


def _unless_silent[T](settings: Settings, request: Callable[[], T]) -> T:
    """The clock starts again at any answer to another request, since a local server takes them one at a time."""
    started = time.monotonic()
    pending = in_background(request)
    while not pending.done():
        silent_for = time.monotonic() - max(started, _last_answer.get(settings, started))
        if silent_for >= settings.model_timeout:
            raise _timed_out(settings)
        finished_soon([pending])
    reply = pending.result()
    _last_answer[settings] = time.monotonic()
    return reply


def _timed_out(settings: Settings) -> ModelTimedOut:
    return ModelTimedOut(
        f"The model {settings.model} timed out: no answer in {settings.model_timeout:g} seconds. "
        "Check OPENAI_BASE_URL, or give a slow model more seconds with EVALSMITH_MODEL_TIMEOUT."
    )


def _failure_for(error: BaseException) -> type[ModelUnavailable]:
    if _is_too_long(error):
        return RequestTooLong
    return RequestRefused if _refuses_the_form(error) else ModelUnavailable


def _is_too_long(error: BaseException) -> bool:
    from langchain_core.exceptions import ContextOverflowError

    # LangChain knows OpenAI's wording, and not llama.cpp's.
    return isinstance(error, ContextOverflowError) or "exceed_context_size" in str(error)


def _refuses_the_form(error: BaseException) -> bool:
    import openai

    if not isinstance(error, openai.APIStatusError) or _is_too_long(error):
        return False
    # Some local servers answer 500 to a format that they lack.
    names_a_format = "response_format" in error.message or "tools" in error.message
    return error.status_code in (400, 422, 501) or (error.status_code == 500 and names_a_format)


def _may_pass(error: BaseException) -> bool:
    import openai

    if isinstance(error, openai.APITimeoutError) or _refuses_the_form(error):
        return False
    return isinstance(error, openai.RateLimitError | openai.InternalServerError | openai.APIConnectionError)


def _delay(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    headers = getattr(getattr(error, "response", None), "headers", {})
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if headers.get(name, "").isdecimal():
            return int(headers[name]) * unit
    return FIRST_DELAY_SECONDS * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1)
