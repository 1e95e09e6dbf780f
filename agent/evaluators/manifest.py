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
    fields, model = _parts(manifest)
    templates = _templates(fields.get("messages", []))
    is_mustache = any(template.get("template_format") == "mustache" for _, template in templates)
    prompt = JudgePrompt(
        messages=[(role, template["template"]) for role, template in templates],
        template_format="mustache" if is_mustache else "f-string",
        response_schema=fields.get("schema_") or fields.get("schema") or {},
        variables={},
    )
    return prompt, unbound(model) if model else None


def is_all_text(manifest: Json) -> bool:
    """Whether `read_manifest` gives every message whole."""
    for message in _parts(manifest)[0].get("messages", []):
        parts = message.get("kwargs", {}).get("prompt")
        if len(_templates([message])) != (len(parts) if isinstance(parts, list) else 1):
            return False
    return True


def secrets_named(model: Any) -> set[str]:
    if isinstance(model, list):
        return {name for part in model for name in secrets_named(part)}
    if not isinstance(model, dict):
        return set()
    return set(model["id"]) if model.get("type") == "secret" else secrets_named(list(model.values()))


def model_name(model: Json) -> str:
    model = unbound(model)
    for key in ("model", "model_name", "model_id", "deployment_name"):
        if name := model.get("kwargs", {}).get(key):
            return str(name)
    return class_of(model)


def unbound(model: Json) -> Json:
    """The playground saves a model inside a binding, which holds its call options."""
    return model["kwargs"]["bound"] if class_of(model) == "RunnableBinding" else model


def constructor(path: list[str], **fields: Any) -> Json:
    return {"lc": 1, "type": "constructor", "id": path, "kwargs": fields}


def class_of(serialized: Json) -> str:
    return str((serialized.get("id") or [""])[-1])


def _parts(manifest: Json) -> tuple[Json, Json | None]:
    """The prompt's fields, and the model if there is one."""
    if class_of(manifest) == "RunnableSequence":
        return manifest["kwargs"]["first"].get("kwargs", {}), manifest["kwargs"].get("last")
    return manifest.get("kwargs", {}), None


def _templates(messages: list[Json]) -> list[tuple[str, Json]]:
    """The role and the fields of each text template. Images and placeholders for messages are left out."""
    templates = []
    for message in messages:
        role = _ROLES.get(class_of(message).removesuffix("MessagePromptTemplate"))
        if not role:
            continue
        prompt = message["kwargs"]["prompt"]
        parts = prompt if isinstance(prompt, list) else [prompt]
        templates += [(role, part["kwargs"]) for part in parts if isinstance(part["kwargs"].get("template"), str)]
    return templates
