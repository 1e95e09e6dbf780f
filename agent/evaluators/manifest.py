"""A judge's prompt commit: the serialized sequence of a StructuredPrompt and a model."""

import warnings
from typing import Any

from ..common.records import Json
from .judge_prompt import JudgePrompt

_ROLES = {"System": "system", "Human": "human", "AI": "ai"}


def write_manifest(prompt: JudgePrompt, model: Json) -> Json:
    from langchain_core.load import dumpd
    from langchain_core.prompts.structured import StructuredPrompt

    with warnings.catch_warnings(action="ignore"):  # LangChain marks StructuredPrompt as beta
        first = StructuredPrompt(prompt.messages, prompt.response_schema, template_format=prompt.template_format)
    return constructor(["langchain", "schema", "runnable", "RunnableSequence"], first=dumpd(first), last=model)


def read_manifest(manifest: Json) -> tuple[JudgePrompt, Json | None]:
    """Reads the JSON itself: loading it with LangChain would construct whatever classes it names."""
    first, model = manifest, None
    if _class_of(manifest) == "RunnableSequence":
        first, model = manifest["kwargs"]["first"], manifest["kwargs"].get("last")
    if model and _class_of(model) == "RunnableBinding":
        model = model["kwargs"]["bound"]
    fields = first.get("kwargs", {})
    templates = [
        (role, part["kwargs"])
        for message in fields.get("messages", [])
        if (role := _ROLES.get(_class_of(message).removesuffix("MessagePromptTemplate")))
        for part in _as_list(message["kwargs"]["prompt"])
        if isinstance(part["kwargs"].get("template"), str)
    ]
    is_mustache = any(template.get("template_format") == "mustache" for _, template in templates)
    prompt = JudgePrompt(
        messages=[(role, template["template"]) for role, template in templates],
        template_format="mustache" if is_mustache else "f-string",
        response_schema=fields.get("schema_") or fields.get("schema") or {},
        variables={},
    )
    return prompt, model


def secrets_named(model: Any) -> set[str]:
    if isinstance(model, dict) and model.get("type") == "secret":
        return set(model["id"])
    parts = model.values() if isinstance(model, dict) else model if isinstance(model, list) else ()
    return {name for part in parts for name in secrets_named(part)}


def model_name(model: Json) -> str:
    fields = model.get("kwargs", {})
    names = (fields.get(key) for key in ("model", "model_name", "model_id", "deployment_name"))
    return str(next(filter(None, names), _class_of(model)))


def constructor(path: list[str], **fields: Any) -> Json:
    return {"lc": 1, "type": "constructor", "id": path, "kwargs": fields}


def _class_of(serialized: Json) -> str:
    return str((serialized.get("id") or [""])[-1])


def _as_list(value: Json | list[Json]) -> list[Json]:
    return value if isinstance(value, list) else [value]
