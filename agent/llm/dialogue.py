"""One task put to the model: with tools for as long as it can use them, and then as a plain request."""

from dataclasses import dataclass, field

from pydantic import BaseModel

from ..common import progress, texts
from ..common.records import Data, Json
from ..settings import Settings
from . import client
from .budget import Budget
from .endpoint import RequestRefused, RequestTooLong
from .tool_loop import Toolbox, ToolLoop


class Prose(Data):
    answer: str


@dataclass
class Dialogue[Reply: BaseModel]:
    settings: Settings
    budget: Budget
    reference: str
    request: str
    reply_type: type[Reply]
    toolbox: Toolbox | None = None
    """None if the person keeps the runs from the model."""
    offers_tools: bool = True
    notices: list[str] = field(default_factory=list)
    """For the person: where the model got less than it should have."""

    def __post_init__(self) -> None:
        self._system = texts.prompt("system", reference=texts.reference(self.reference))
        self._read = [self.toolbox.sample] if self.toolbox else []
        self._correction: client.Messages = []
        self._loop = self._new_loop(self.toolbox) if self.toolbox and self.offers_tools else None

    @property
    def uses_tools(self) -> bool:
        return self._loop is not None and self._loop.has_used_tools

    def reply(self) -> Reply:
        try:
            return self._reply()
        except RequestTooLong:
            if not self._read:
                raise
        self._loop, self._read = None, []
        self.notices.append(f"The runs do not fit in what {self.settings.model} can read, so it got only the summary.")
        return self._reply()

    def respond(self, reply: Reply | None, text: str) -> None:
        """`reply` is None if the model's was unusable."""
        said = [("ai", reply.model_dump_json())] if reply else []
        self._correction = [*said, ("human", text)]
        if self._loop and self.uses_tools:
            self._loop.respond(text)
        else:
            self._leave_loop()  # a model that calls no tool is better held to a schema

    def _reply(self) -> Reply:
        if self._loop and (said := self._from_loop(self._loop)) is not None:
            return self._understood(said)
        self._leave_loop()
        progress.report(f"Asking {self.settings.model}")
        opening = [("system", self._system), ("human", "\n\n".join([self.request, *self._read]))]
        return client.ask_within(self.budget, self.settings, opening + self._correction, self.reply_type)

    def _from_loop(self, loop: ToolLoop) -> Json | str | None:
        try:
            said = loop.run()
        except RequestRefused:
            self.notices.append(f"The endpoint refused tool calls, so {self.settings.model} could not search the runs.")
            return None
        if said is None and loop.steps:
            self.notices.append("The model reached its limit, and replied from what it had read by then.")
        return said

    def _understood(self, said: Json | str) -> Reply:
        if isinstance(said, dict):
            return client.validated(self.settings, said, self.reply_type)
        if self.reply_type is not Prose or not said.strip():
            raise client.UnusableReply.showing(self.settings, "the reply was not a JSON object", said)
        return self.reply_type(answer=said.strip())

    def _new_loop(self, toolbox: Toolbox) -> ToolLoop:
        is_prose = self.reply_type is Prose
        ending = "answer in plain text" if is_prose else "call `submit`"
        system = f"{self._system}\n\n{texts.prompt('tools', ending=ending)}"
        schema = None if is_prose else self.reply_type.model_json_schema()
        return ToolLoop(self.settings, toolbox, self.budget, system, f"{self.request}\n\n{toolbox.sample}", schema)

    def _leave_loop(self) -> None:
        if self._loop:
            self._read += self._loop.results
        self._loop = None
