"""A judge as LangSmith holds it: message templates, a response schema and a variable mapping."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from ..common import texts
from ..common.records import Data, Json
from .spec import Judge
from .units import UnitName
from .verbatim import score_keys_of

# Mustache has no escape character: change the delimiters, write the braces, and change back.
LITERAL_BRACES = "{{=<% %>=}}{{<%={{ }}=%>"
_NAME = r"[A-Za-z_][\w-]*"
_PATH = rf"{_NAME}(?:\.[\w.\[\]-]+)?"
_PLACEHOLDER = re.compile(
    rf"""
      \{{ \{{ \{{ \s* (?P<triple>{_PATH}) \s* \}} \}} \}}
    | \{{ \{{     \s* (?P<double>{_PATH}) \s*     \}} \}}
    | \{{             (?P<single>{_PATH})             \}}
    """,
    re.VERBOSE | re.ASCII,
)
"""Any other braces, such as those of a JSON example, are text."""
_FILLED_RUBRIC = "This is the rubric again, with the {noun}'s data in place inside tags:"
_SUBJECTS: dict[UnitName, tuple[str, str]] = {
    "run": ("run", "one run of an application"),
    "thread": ("conversation", "one whole conversation between a user and an application, all of its turns,"),
    "trajectory": ("conversation", "one whole conversation of an application, with its model and tool calls,"),
}
"""What the judge is told that it grades: in a word, and in full."""


class JudgePrompt(Data):
    """Also describes judges made with other tools, whose templates evalsmith did not write."""

    messages: list[tuple[str, str]]
    template_format: Literal["mustache", "f-string"] = "mustache"
    response_schema: Json
    variables: dict[str, str]

    @classmethod
    def of(cls, judge: Judge) -> Self:
        if judge.verbatim:
            return cls(
                messages=judge.verbatim.messages_with(judge.rubric),
                template_format=judge.verbatim.template_format,
                response_schema=judge.verbatim.parsed_schema,
                variables=judge.variables,
            )
        scale = judge.scale
        # A run's text never enters the system message: there, a placeholder only points to its tag.
        rubric = _PLACEHOLDER.sub(lambda found: f"<{_name_in(found)}>", judge.rubric.strip())
        noun, subject = _SUBJECTS[judge.unit]
        system = texts.prompt(
            "judge", subject=subject, noun=noun, rubric=rubric, name=judge.name, scale=scale.instruction
        )
        return cls(
            messages=[
                ("system", system.replace("{{", LITERAL_BRACES)),
                ("human", texts.prompt("judge_data", data=_data_of(judge, noun))),
            ],
            # Each property becomes a feedback key, except `comment`. It is first so that reasoning precedes the score.
            response_schema={
                "title": "verdict",
                "description": "The reasoning, then the score.",
                "type": "object",
                "properties": {
                    "comment": {"type": "string", "description": "Brief reasoning, written before the score."},
                    judge.name: scale.schema,
                },
                "required": ["comment", judge.name],
            },
            variables=judge.variables,
        )

    @property
    def score_keys(self) -> list[str]:
        return score_keys_of(self.response_schema)

    def placeholders(self) -> set[str]:
        from langchain_core.prompts.string import get_template_variables

        return {name for _, text in self.messages for name in get_template_variables(text, self.template_format)}

    def render(self, values: Mapping[str, Any]) -> list[tuple[str, str]]:
        """With LangChain's own formatters, which LangSmith uses too."""
        from langchain_core.prompts.string import DEFAULT_FORMATTER_MAPPING

        fill = DEFAULT_FORMATTER_MAPPING[self.template_format]
        filled = dict.fromkeys(self.placeholders(), "") | {k: v for k, v in values.items() if v is not None}
        return [(role, fill(text, **filled)) for role, text in self.messages]


def _data_of(judge: Judge, noun: str) -> str:
    """Each variable once: where the rubric first places it, or else after that."""
    rubric = judge.rubric.strip()
    placed: set[str] = set()
    filled, done = "", 0
    for found in _PLACEHOLDER.finditer(rubric):
        name = _name_in(found)
        filled += rubric[done : found.start()].replace("{{", LITERAL_BRACES)
        filled += f"({name}, as above)" if name in placed else _tagged(name)
        placed.add(name)
        done = found.end()
    filled += rubric[done:].replace("{{", LITERAL_BRACES)
    others = [_tagged(name) for name in judge.variables if name not in placed]
    return "\n\n".join([_FILLED_RUBRIC.format(noun=noun), filled, *others] if placed else others)


def _name_in(placeholder: re.Match[str]) -> str:
    return placeholder["triple"] or placeholder["double"] or placeholder["single"]


def _tagged(name: str) -> str:
    """Three braces, since two would escape the text as HTML."""
    return f"<{name}>\n{{{{{{{name}}}}}}}\n</{name}>"
