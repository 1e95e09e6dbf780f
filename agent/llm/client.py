"""Structured calls to any OpenAI-compatible model."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from ..common.records import Json, explain
from ..settings import Settings
from .budget import Budget, OutOfBudget
from .endpoint import MAX_REPLY_TOKENS, ModelUnavailable, RequestRefused, call_model, chat_model, quoted
from .formats import Messages, ReplyFormat, object_in, reply_formats, with_schema

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage
    from openai.types.chat import ChatCompletion

__all__ = ["Completion", "Messages", "ModelUnavailable", "UnusableReply", "ask", "call_model", "chat_model", "complete"]


type Billing = Callable[[int, int], None]
"""Is told the input and output tokens of each reply, usable or not. They are 0 if the endpoint reports none."""
type Room = Callable[[], AbstractContextManager[int]]
"""Is entered for each call. It gives the most tokens that the reply may take, or raises if it cannot be paid for."""


class UnusableReply(Exception):
    """The model answered, but not in the form asked for. The message can be shown, and handed back to it."""

    @classmethod
    def showing(cls, settings: Settings, problem: str, reply: str | Json) -> "UnusableReply":
        return cls(f"{problem}. The model said: {quoted(settings, reply) or 'nothing'}")


class ReplyCutOff(UnusableReply):
    """It reached the most tokens that the request allowed."""


class Completion(BaseModel):
    value: Json
    input_tokens: int
    output_tokens: int


@dataclass
class EndpointHabits:
    """What this process has learnt of an endpoint."""

    first_format: int = 0
    """It refused the reply formats before this one."""
    ignores_formats: bool = False
    """It took a schema and did not keep to it, so the model may never have been shown it."""
    streams: bool = True


def _room_for_any_reply() -> AbstractContextManager[int]:
    return nullcontext(MAX_REPLY_TOKENS)


def ask[Reply: BaseModel](
    settings: Settings,
    messages: Messages,
    reply_type: type[Reply],
    billing: Billing | None = None,
    room: Room = _room_for_any_reply,
) -> Reply:
    value = complete(settings, messages, reply_type.model_json_schema(), billing=billing, room=room).value
    return validated(settings, value, reply_type)


def ask_within[Reply: BaseModel](
    budget: Budget, settings: Settings, messages: Messages, reply_type: type[Reply]
) -> Reply:
    request = "\n".join([*(text for _, text in messages), str(reply_type.model_json_schema())])

    def room() -> AbstractContextManager[int]:
        if not budget.affords(request):
            raise OutOfBudget("Another call to the model would cost more than has been allowed.")
        return _room_for_any_reply()

    return ask(settings, messages, reply_type, partial(budget.record, request), room)


def validated[Reply: BaseModel](settings: Settings, value: Json, reply_type: type[Reply]) -> Reply:
    try:
        return reply_type.model_validate(value)
    except ValidationError as error:
        raise UnusableReply.showing(settings, quoted(settings, explain(error)), value) from None


def complete(
    settings: Settings,
    messages: Messages,
    schema: Json,
    *,
    retries: int = 1,
    billing: Billing | None = None,
    room: Room = _room_for_any_reply,
) -> Completion:
    """One call whose reply is a JSON object.

    `retries` covers 429, 5xx and lost connections, with backoff.
    """
    habits = habits_of(settings.model_url, settings.model)
    sent_without_schema = not habits.ignores_formats
    with room() as longest:
        reply = _first_accepted(settings, habits, messages, schema, retries, longest)
        input_tokens, output_tokens = tokens_of(reply)
        if billing:
            billing(input_tokens, output_tokens)
        if _was_cut_off(reply):
            raise ReplyCutOff.showing(settings, "the reply was cut off at the length limit", reply.text)
    value = _object_of(reply)
    if sent_without_schema and not _has_required(value, schema):
        # One stray reply is the model's. Another, sent before the first came back, is the endpoint's habit.
        if habits.ignores_formats:
            return complete(settings, messages, schema, retries=retries, billing=billing, room=room)
        habits.ignores_formats = True
    if value is None:
        raise UnusableReply.showing(settings, "the reply was not a JSON object", _words_of(reply))
    return Completion(value=value, input_tokens=input_tokens, output_tokens=output_tokens)


@cache
def habits_of(model_url: str | None, model: str) -> EndpointHabits:
    return EndpointHabits()


def _first_accepted(
    settings: Settings, habits: EndpointHabits, messages: Messages, schema: Json, retries: int, longest: int
) -> "AIMessage":
    """The reply in the best format that the endpoint takes. If it takes none, the fault is not the format's."""
    formats = reply_formats(schema)
    refused: list[ReplyFormat] = []
    refusals: list[RequestRefused] = []
    for position in range(habits.first_format, len(formats)):
        reply_format = formats[position]
        if reply_format in refused:
            continue
        needs_schema = habits.ignores_formats or not reply_format.carries_schema
        try:
            reply = _send(
                settings, with_schema(messages, schema) if needs_schema else messages, reply_format, retries, longest
            )
        except RequestRefused as refusal:
            refused.append(reply_format)
            refusals.append(refusal)
        else:
            habits.first_format = position
            return reply
    raise refusals[-1]


def _send(settings: Settings, messages: Messages, reply_format: ReplyFormat, retries: int, longest: int) -> "AIMessage":
    import openai

    model = chat_model(settings)
    options: Json = reply_format.options | {"max_completion_tokens": longest}
    with unreadable_replies(settings):
        try:
            return call_model(settings, lambda: model.invoke(messages, {"callbacks": []}, **options), retries=retries)
        except openai.LengthFinishReasonError as error:
            return _cut_off(error.completion)


@contextmanager
def unreadable_replies(settings: Settings) -> Iterator[None]:
    import openai

    try:
        yield
    except (openai.OpenAIError, ValueError, TypeError, LookupError, AttributeError) as error:
        # The libraries raise all of these on a body that is not a chat completion.
        said = getattr(getattr(error, "response", None), "text", None) or str(error)
        raise UnusableReply.showing(settings, "the reply was withheld, or was no chat completion", said) from None


def _cut_off(completion: "ChatCompletion") -> "AIMessage":
    """It cannot be used, and is the dearest kind of reply."""
    from langchain_core.messages import AIMessage

    reply = AIMessage(completion.choices[0].message.content or "", response_metadata={"was_cut_off": True})
    if usage := completion.usage:
        reply.usage_metadata = {
            "input_tokens": usage.prompt_tokens,
            "output_tokens": usage.completion_tokens,
            "total_tokens": usage.total_tokens,
        }
    return reply


def _was_cut_off(reply: "AIMessage") -> bool:
    """The SDK raises for some reply formats. For the rest, a reply is as good as whole if it holds an object."""
    said = reply.response_metadata
    is_at_limit = said.get("finish_reason") == "length" or said.get("status") == "incomplete"
    return bool(said.get("was_cut_off")) or (is_at_limit and _object_of(reply) is None)


def tokens_of(reply: "AIMessage") -> tuple[int, int]:
    if not (usage := reply.usage_metadata):
        return 0, 0
    # Some providers count reasoning only in the total.
    return usage["input_tokens"], max(usage["output_tokens"], usage["total_tokens"] - usage["input_tokens"])


def _object_of(reply: "AIMessage") -> Json | None:
    return reply.tool_calls[0]["args"] if reply.tool_calls else object_in(reply.text)


def _words_of(reply: "AIMessage") -> str:
    broken_calls = [call["args"] or "" for call in reply.invalid_tool_calls]
    return reply.text or reply.additional_kwargs.get("refusal") or " ".join(broken_calls)


def _has_required(value: Json | None, schema: Json) -> bool:
    return value is not None and all(name in value for name in schema.get("required", []))
