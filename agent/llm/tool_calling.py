"""One call in which the model may use tools. It streams when someone is watching."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..common import progress
from ..common.records import Json
from ..settings import Settings
from ..traces.masking import visible
from .client import UnusableReply, habits_of, unreadable_replies
from .endpoint import RequestRefused, call_model, chat_model

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

SECONDS_BETWEEN_UPDATES = 0.1
CHARACTERS_IN_VIEW = 600


def call_with_tools(settings: Settings, messages: Sequence["BaseMessage"], tools: Sequence[Json]) -> "AIMessage":
    habits = habits_of(settings.model_url, settings.model)
    if progress.is_watched() and habits.streams:
        try:
            with unreadable_replies(settings):
                return call_model(settings, lambda: _streamed(settings, messages, tools))
        except (RequestRefused, UnusableReply):
            habits.streams = False
    model = chat_model(settings).bind_tools(tools)
    with unreadable_replies(settings):
        return call_model(settings, lambda: model.invoke(messages, {"callbacks": []}))


def _streamed(settings: Settings, messages: Sequence["BaseMessage"], tools: Sequence[Json]) -> "AIMessage":
    model = chat_model(settings).model_copy(update={"disable_streaming": False, "stream_usage": True})
    reply: Any = None
    shown_at = 0.0
    for chunk in model.bind_tools(tools).stream(messages, {"callbacks": []}):
        reply = chunk if reply is None else reply + chunk
        if reply.text.strip() and time.monotonic() - shown_at > SECONDS_BETWEEN_UPDATES:
            shown_at = time.monotonic()
            progress.report(visible(reply.text.strip()[-CHARACTERS_IN_VIEW:]))
    streamed: AIMessage = reply
    return streamed
