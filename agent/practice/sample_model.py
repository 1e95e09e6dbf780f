"""The sample applications' model call. Its words are written beforehand, so they need no model."""

from langsmith import traceable

from ..common.records import Json

_DOLLARS_PER_TOKEN = 1e-6
_CHARACTERS_PER_TOKEN = 4


def message(role: str, content: str) -> Json:
    return {"role": role, "content": content}


def call_model(messages: list[Json], *, saying: str) -> str:
    @traceable(run_type="llm", metadata={"ls_model_name": "sample-model"})
    def chat_model(messages: list[Json]) -> Json:
        choice = {"message": message("assistant", saying), "finish_reason": "stop"}
        return {"choices": [choice], "usage_metadata": _usage(messages, saying)}

    return str(chat_model(messages)["choices"][0]["message"]["content"])


def _usage(messages: list[Json], reply: str) -> Json:
    read = sum(len(each["content"]) for each in messages) // _CHARACTERS_PER_TOKEN
    written = len(reply) // _CHARACTERS_PER_TOKEN
    usage: Json = {}
    for part, tokens in {"input": read, "output": written, "total": read + written}.items():
        usage[f"{part}_tokens"] = tokens
        usage[f"{part}_cost"] = tokens * _DOLLARS_PER_TOKEN
    return usage
