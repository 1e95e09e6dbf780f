"""The model sorts a reply. It is sent no trace text, so nothing in a trace can steer the conversation."""

import json
from typing import Literal

from pydantic import Field

from ..common import progress, texts
from ..common.records import Data, Json
from ..settings import Settings
from . import client
from .budget import Budget

type AnswerKey = Literal["project", "application", "concern", "never", "prefix", "choice", "sampling_rate"]

LONGEST_REPLY = 4000


class Extracted(Data):
    key: AnswerKey
    quote: str = Field(description="The words of the reply that give it, copied exactly")
    value: str


class Understanding(Data):
    """There is no act that approves."""

    act: Literal["as_is", "answers", "option", "question", "more", "back", "false_alarm", "real_failure", "unclear"]
    answers: list[Extracted] = Field([], json_schema_extra={"maxItems": 7})
    option: str = ""
    back_to: AnswerKey | Literal[""] = ""
    count: int = 0
    failures: list[int] = []


def understand(settings: Settings, budget: Budget, reply: str, context: Json) -> Understanding:
    """Raises UnusableReply or ModelUnavailable. It is not tried again, since the person is waiting."""
    progress.report(f"Asking {settings.model} what you mean")
    request = json.dumps(context | {"reply": reply[:LONGEST_REPLY]}, ensure_ascii=False, indent=1)
    messages = [("system", texts.prompt("understand")), ("human", request)]
    return client.ask_within(budget, settings, messages, Understanding)
