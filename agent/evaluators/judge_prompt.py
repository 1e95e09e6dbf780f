"""A judge as LangSmith holds it: message templates, a response schema and a variable mapping."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from ..common import texts
from ..common.records import Data, Json
from .spec import Judge

# Mustache has no escape character: change the delimiters, write the braces, and change back.
_LITERAL_BRACES = "{{=<% %>=}}{{<%={{ }}=%>"


class JudgePrompt(Data):
    """Also describes judges made with other tools, whose templates evalsmith did not write."""

    messages: list[tuple[str, str]]
    template_format: Literal["mustache", "f-string"] = "mustache"
    response_schema: Json
    variables: dict[str, str]

    @classmethod
    def of(cls, judge: Judge) -> Self:
        scale = judge.scale
        system = texts.prompt("judge", rubric=judge.rubric.strip(), name=judge.name, scale=scale.instruction)
        data = "\n\n".join(f"<{name}>\n{{{{{{{name}}}}}}}\n</{name}>" for name in judge.variables)
        return cls(
            messages=[
                ("system", system.replace("{{", _LITERAL_BRACES)),
                ("human", texts.prompt("judge_data", data=data)),
            ],
            # Each property becomes a feedback key, except `comment`. It is first so that reasoning precedes the score.
            response_schema={
                "title": "verdict",
                "description": "The reasoning, then the score.",
                "type": "object",
                "properties": {
                    "comment": {"type": "string", "description": "Brief reasoning, written before the score."},
                    judge.name: {"type": scale.json_type, "description": scale.instruction},
                },
                "required": ["comment", judge.name],
            },
            variables=judge.variables,
        )

    @property
    def score_keys(self) -> list[str]:
        return [key for key in self.response_schema.get("properties", {}) if key != "comment"]

    def placeholders(self) -> set[str]:
        from langchain_core.prompts.string import get_template_variables

        return {name for _, text in self.messages for name in get_template_variables(text, self.template_format)}

    def render(self, values: Mapping[str, Any]) -> list[tuple[str, str]]:
        """With LangChain's own formatters, which LangSmith uses too."""
        from langchain_core.prompts.string import DEFAULT_FORMATTER_MAPPING

        fill = DEFAULT_FORMATTER_MAPPING[self.template_format]
        filled = dict.fromkeys(self.placeholders(), "") | {k: v for k, v in values.items() if v is not None}
        return [(role, fill(text, **filled)) for role, text in self.messages]
