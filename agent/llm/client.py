"""Structured calls to any OpenAI-compatible model."""

import json
from functools import cache
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from ..common.records import Json, explain
from ..errors import InfrastructureError
from ..settings import Settings

if TYPE_CHECKING:
    from langchain_openai import ChatOpenAI

TIMEOUT_SECONDS = 600
MAX_REPLY_TOKENS = 8000

type Messages = list[tuple[str, str]]


class UnusableReply(Exception):
    """The model answered, but not in the form asked for. The message can be handed back to it."""


class ModelUnavailable(InfrastructureError):
    """The endpoint failed, refused the key or timed out."""


class Completion(BaseModel):
    value: Json
    input_tokens: int
    output_tokens: int


def complete(settings: Settings, messages: Messages, schema: Json, *, retries: int = 1) -> Completion:
    """One call whose reply is a JSON object. `retries` covers 429, 5xx and time-outs, with backoff."""
    import openai
    from langsmith import tracing_context

    response_format = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    try:
        # Users set LANGSMITH_TRACING for their own application; these calls hold their customers' text.
        with tracing_context(enabled=False, parent=False):
            reply = _client(settings, retries).invoke(messages, {"callbacks": []}, response_format=response_format)
        value = json.loads(reply.text)
    except openai.APIError as error:
        cause = settings.without_keys(error.message)[:300].rstrip(".")
        raise ModelUnavailable(
            f"The model {settings.model} failed: {cause}. Check OPENAI_API_KEY, OPENAI_BASE_URL and EVALSMITH_MODEL."
        ) from None
    except (openai.OpenAIError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise UnusableReply("the reply was refused, cut off or not JSON") from error
    if not isinstance(value, dict):
        raise UnusableReply("the reply was not a JSON object")
    usage = reply.usage_metadata
    return Completion(
        value=value,
        input_tokens=usage["input_tokens"] if usage else 0,
        output_tokens=usage["output_tokens"] if usage else 0,
    )


def ask[Reply: BaseModel](settings: Settings, messages: Messages, reply_type: type[Reply]) -> Reply:
    try:
        return reply_type.model_validate(complete(settings, messages, reply_type.model_json_schema()).value)
    except ValidationError as error:
        raise UnusableReply(explain(error)) from error


@cache
def _client(settings: Settings, retries: int) -> "ChatOpenAI":
    from langchain_openai import ChatOpenAI
    from pydantic import SecretStr

    return ChatOpenAI(
        model=settings.model,
        api_key=SecretStr(settings.model_key or ""),
        base_url=settings.model_url,
        timeout=TIMEOUT_SECONDS,
        max_retries=retries,
        max_completion_tokens=MAX_REPLY_TOKENS,
        use_responses_api=False,
        disable_streaming=True,
    )
