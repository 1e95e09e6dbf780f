"""How each kind of evaluator is asked of a model, and how its reply becomes a file's text."""

import re
from typing import ClassVar

from pydantic import Field

from ..common import texts, yaml_text
from ..common.records import Data
from ..evaluators import candidates
from ..evaluators.candidates import Rejection
from ..evaluators.fields import Fields
from ..evaluators.scales import ScoreType
from ..evaluators.spec import Evaluator, Kind

_READER_TYPES = {
    "tools": "the tool calls in order, each a dict with name, args, result and failed",
    "reference": "call it on `example`: the reference answer as text",
}


class CodeReply(Data):
    python_code: str

    form: ClassVar[str] = "Python source"

    @staticmethod
    def instructions(fields: Fields, **about: str) -> str:
        readers = "\n".join(
            f"- {role}_of(run): {_READER_TYPES.get(role, f'the {role} as text, or an empty string')}"
            for role in fields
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
    variables: list[Variable] = Field(json_schema_extra={"maxItems": candidates.MOST_FIELDS})

    form: ClassVar[str] = "YAML with rubric, score and variables"

    @staticmethod
    def instructions(fields: Fields, **about: str) -> str:
        paths = "\n".join(f"- {role}: {at.judge_path}" for role, at in fields.items() if at.judge_path)
        return texts.prompt("draft_judge", paths=paths, **about)

    def file_text(self, current: Evaluator | None) -> str:
        if stray := set(re.findall(r"\{\{+\s*(\w+)\s*\}\}", self.rubric)):
            raise Rejection(f"The rubric is plain text: remove the placeholders for {', '.join(sorted(stray))}.")
        kept = current.model_dump(include={"model", "pass_at"}) if current else {}
        variables = {variable.name: variable.path for variable in self.variables}
        return yaml_text.dump({"rubric": self.rubric.strip(), "score": self.score, "variables": variables, **kept})


DRAFT_FORMS: dict[Kind, type[CodeReply | JudgeReply]] = {"code": CodeReply, "judge": JudgeReply}
