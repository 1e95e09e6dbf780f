"""A judge's prompt as another tool wrote it, held in its file in place of the one that evalsmith builds."""

import json
from typing import Literal, Self

from pydantic import ConfigDict, model_validator

from ..common.records import Data, Json
from .scales import SCALES, Bounds


class VerbatimMessage(Data):
    model_config = ConfigDict(extra="forbid")

    role: str
    text: str | None = None
    """None for the message that is the judge's rubric, so that whatever revises a rubric revises this prompt."""


class VerbatimPrompt(Data):
    model_config = ConfigDict(extra="forbid")

    messages: list[VerbatimMessage]
    template_format: Literal["mustache", "f-string"] = "mustache"
    response_schema: str
    """JSON text, since YAML would blur which of its values are numbers."""

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if sum(message.text is None for message in self.messages) != 1:
            raise ValueError("exactly one message has no `text`: the rubric goes there")
        try:
            schema = json.loads(self.response_schema)
        except ValueError as error:
            raise ValueError(f"response_schema is not JSON: {error}") from None
        if not (isinstance(schema, dict) and isinstance(schema.get("properties"), dict) and score_keys_of(schema)):
            raise ValueError("response_schema needs `properties`, with a score among them")
        return self

    @property
    def parsed_schema(self) -> Json:
        return dict(json.loads(self.response_schema))

    def messages_with(self, rubric: str) -> list[tuple[str, str]]:
        return [(message.role, rubric if message.text is None else message.text) for message in self.messages]


def score_keys_of(schema: Json) -> list[str]:
    """Each property but `comment` becomes a feedback key. Free text, such as reasoning, comes last."""
    properties = schema.get("properties", {})
    keys = [key for key in properties if key != "comment"]
    return sorted(keys, key=lambda key: not _score_settings(properties[key]))


def score_settings_of(schema: Json) -> Json:
    """`score` and `categories`, as a judge's file has them. Empty if the schema asks only for free text."""
    return _score_settings(_first_score(schema))


def bounds_of(schema: Json) -> Bounds | None:
    field = _first_score(schema)
    return (field["minimum"], field["maximum"]) if {"minimum", "maximum"} <= field.keys() else None


def _first_score(schema: Json) -> Json:
    keys = score_keys_of(schema)
    field = schema["properties"][keys[0]] if keys else {}
    return field if isinstance(field, dict) else {}


def _score_settings(field: object) -> Json:
    if not isinstance(field, dict):
        return {}
    score = next((name for name, scale in SCALES.items() if scale.json_type == field.get("type")), None)
    if score == "category":
        return {"score": score, "categories": field["enum"]} if field.get("enum") else {}
    return {"score": score} if score else {}
