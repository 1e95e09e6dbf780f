"""The four tools as the model's loop uses them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from inspect import cleandoc

from pydantic import ValidationError

from ..common import progress, texts
from ..common.display import Facts
from ..common.plain_text import as_data, plain_text
from ..common.records import Json, explain
from ..errors import BadInput
from ..evaluators.candidates import Rejection
from ..traces.abridging import abridged
from ..traces.masking import preview, visible
from ..traces.transcript import transcript_of
from .explorer import Explorer
from .tools import TOOLS, Tool, TryDraft

PAGE_BYTES = 16_000
SAMPLE_CHARACTERS = 5000


@dataclass
class ModelTools:
    explorer: Explorer
    sample_ids: Sequence[str]
    trail: list[str] = field(default_factory=list)
    """What the model has done with them, for the screen."""
    _tried: set[str] = field(default_factory=set)

    @property
    def schemas(self) -> list[Json]:
        return [_schema_of(tool) for tool in TOOLS]

    @property
    def seen(self) -> set[str]:
        return self.explorer.seen

    @cached_property
    def sample(self) -> str:
        runs = plain_text(map(self._shortened, self.sample_ids))
        return texts.prompt("sample", runs=as_data(visible(runs)))

    @property
    def trace_texts(self) -> list[str]:
        """A system prompt is the developer's own, and a rubric may well repeat it."""
        shown = (reading for reading in self.explorer.readings() if reading.run["id"] in self.seen)
        return [passage.body for reading in shown for passage in transcript_of(reading) if passage.part != "system"]

    def call(self, name: str, arguments: Json) -> str:
        by_name = {tool.name: tool for tool in TOOLS}
        if name not in by_name:
            return f"There is no such tool. The tools are: {', '.join(by_name)}."
        try:
            return self._use(by_name[name].model_validate(arguments))
        except ValidationError as error:
            return f"Not run: {explain(error)}"

    def trial_of(self, draft: str) -> str | None:
        return None if _gist(draft) in self._tried else self.call(TryDraft.name, {"draft": draft})

    def _use(self, tool: Tool) -> str:
        doing = preview(tool.doing, 100)
        progress.report(doing)
        self.trail.append(doing)
        if isinstance(tool, TryDraft):
            self._tried.add(_gist(tool.draft))
        try:
            return tool.result(self.explorer, PAGE_BYTES)
        except (BadInput, Rejection) as error:
            return as_data(f"Not run: {preview(str(error), 1500)}")

    def _shortened(self, run_id: str) -> Facts:
        passages = transcript_of(self.explorer.open(run_id))
        return Facts(title=f"Run: {run_id}", facts=abridged(passages, SAMPLE_CHARACTERS))


def _schema_of(tool: type[Tool]) -> Json:
    parameters = {key: value for key, value in tool.model_json_schema().items() if key not in ("description", "title")}
    function = {"name": tool.name, "description": cleandoc(tool.__doc__ or ""), "parameters": parameters}
    return {"type": "function", "function": function}


def _gist(draft: str) -> str:
    """The same for a draft that is sent again with other spacing or quotes."""
    return "".join(character for character in draft if not character.isspace() and character not in "'\"")
