"""How each kind of evaluator is asked of a model, and how its reply becomes a file's text."""

import re
from typing import ClassVar

from pydantic import Field

from ..common import texts, yaml_text
from ..common.records import Data
from ..evaluators import candidates
from ..evaluators.aims import Aim
from ..evaluators.candidates import Rejection
from ..evaluators.scales import Better, ScoreType
from ..evaluators.spec import Evaluator, Kind
from ..evaluators.units import RUN, unit_of
from ..evaluators.whole_conversation import conversation_variables

_READER_TYPES = {
    "tools": "the tool calls in order, each a dict with name, args, result and failed",
    "reference": "call it on `example`: the reference answer as text",
}


class CodeReply(Data):
    python_code: str

    form: ClassVar[str] = "Python source"

    @staticmethod
    def instructions(aim: Aim, **about: str) -> str:
        readers = "\n".join(
            f"- {role}_of(run): {_READER_TYPES.get(role, f'the {role} as text, or an empty string')}"
            for role in aim.fields
            if role in ("request", "answer", "context", "instructions", *_READER_TYPES)
        )
        return texts.prompt("draft_code", readers=readers, **about)

    def file_text(self, current: Evaluator | None) -> str:
        return self.python_code


class Variable(Data):
    name: str
    path: str


class JudgeReply(Data):
    rubric: str
    score: ScoreType
    categories: list[str] = Field([], description="For a category; otherwise empty")
    failing: list[str] = Field([], description="The categories that are failures, if any")
    range: list[float] = Field([], description="For a number, the lowest and the highest; otherwise empty")
    better: Better = "higher"
    variables: list[Variable] = Field(json_schema_extra={"maxItems": candidates.MOST_FIELDS})

    form: ClassVar[str] = "YAML with rubric, score and variables, and any unit or categories"

    @staticmethod
    def instructions(aim: Aim, **about: str) -> str:
        paths = [f"- {role}: {at.judge_path}" for role, at in aim.fields.items() if at.judge_path]
        if aim.unit is RUN and (whole := conversation_variables(aim.reader)):
            paths.append(f"- every turn and tool call: {', then '.join(whole.values())}")
        return texts.prompt("draft_judge", paths="\n".join(paths), **about)

    def file_text(self, current: Evaluator | None) -> str:
        if stray := set(re.findall(r"\{\{+\s*(\w+)\s*\}\}", self.rubric)):
            raise Rejection(f"The rubric is plain text: remove the placeholders for {', '.join(sorted(stray))}.")
        kept = current.model_dump(include={"model", "pass_at"}) if current else {}
        variables = {variable.name: variable.path for variable in self.variables}
        unit = unit_of(variables.values())
        scale = self.model_dump(include={"score", "categories", "failing", "range", "better"}, exclude_defaults=True)
        return yaml_text.dump({"rubric": self.rubric.strip(), "unit": unit.name, "variables": variables} | scale | kept)


DRAFT_FORMS: dict[Kind, type[CodeReply | JudgeReply]] = {"code": CodeReply, "judge": JudgeReply}
