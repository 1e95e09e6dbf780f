"""Settings, read from the environment and then from `.env`."""

import os
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from dotenv import dotenv_values

from .errors import BadInput

DEFAULT_ENDPOINT = "https://api.smith.langchain.com"
DEFAULT_MODEL = "gpt-6-luna"
MODEL_TIMEOUT_SECONDS = 60.0
AGENT_PREFIX = "agent:"
"""`agent:ID/ENVIRONMENT` stands for a project in a workspace that shows agents in place of projects."""


@dataclass(frozen=True)
class Settings:
    api_key: str | None = field(default=None, repr=False)
    workspace_id: str | None = None
    endpoint: str = DEFAULT_ENDPOINT
    project: str | None = None
    model_key: str | None = field(default=None, repr=False)
    model_url: str | None = None
    model: str = DEFAULT_MODEL
    model_timeout: float = MODEL_TIMEOUT_SECONDS
    """Seconds to wait for a model that does not answer."""
    folder: Path = field(default_factory=Path.cwd)
    """Where `evaluators/` and `.evalsmith/` live."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            kinds = {"folder": str | os.PathLike, "model_timeout": int | float}.get(each.name, each.type)
            if not isinstance(value, kinds):  # type: ignore[arg-type]
                raise BadInput(f"The setting {each.name} cannot be of type {type(value).__name__}.")
        object.__setattr__(self, "folder", Path(self.folder))

    @classmethod
    def load(cls, folder: str | Path | None = None) -> Self:
        folder = Path(folder or Path.cwd())
        sources = (os.environ, dotenv_values(folder / ".env", encoding="utf-8-sig"))

        def first(*names: str) -> str | None:
            values = ((source.get(name) or "").strip() for source in sources for name in names)
            return next(filter(None, values), None)

        project = first("LANGSMITH_PROJECT", "LANGCHAIN_PROJECT")
        # Either way of naming a project beats the other in `.env`. Side by side, the plain name wins.
        if (agent := first("LANGSMITH_PROJECT", "LANGCHAIN_PROJECT", "LANGSMITH_AGENT_ID")) != project:
            environment = first("LANGSMITH_AGENT_ENVIRONMENT") or ""
            project = f"{AGENT_PREFIX}{agent}/{environment.lower()}"

        # The SDK honours the LANGCHAIN_ names too. Ignoring them would send an EU key to the US default.
        return cls(
            api_key=first("LANGSMITH_API_KEY", "LANGCHAIN_API_KEY"),
            workspace_id=first("LANGSMITH_WORKSPACE_ID", "LANGCHAIN_WORKSPACE_ID"),
            endpoint=first("LANGSMITH_ENDPOINT", "LANGCHAIN_ENDPOINT") or DEFAULT_ENDPOINT,
            project=project,
            model_key=first("OPENAI_API_KEY"),
            model_url=first("OPENAI_BASE_URL"),
            model=first("EVALSMITH_MODEL") or DEFAULT_MODEL,
            model_timeout=_seconds(first("EVALSMITH_MODEL_TIMEOUT")),
            folder=folder,
        )

    @property
    def model_host(self) -> str:
        return host_of(self.model_url) if self.model_url else "api.openai.com"

    @property
    def has_model(self) -> bool:
        return self.model_key is not None

    def without_keys(self, text: str) -> str:
        """Servers echo keys in their errors, and people paste them into answers."""
        for key in (self.api_key, self.model_key):
            # Local servers take placeholders such as "local", which are words and not secrets.
            if key and not re.fullmatch(r"[A-Za-z]{1,11}", key):
                text = text.replace(key, "[API_KEY]")
        return text


def _seconds(text: str | None) -> float:
    if text is None:
        return MODEL_TIMEOUT_SECONDS
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", text) or not float(text):
        raise BadInput(f"EVALSMITH_MODEL_TIMEOUT is a number of seconds above 0, such as 120, not {text!r}.")
    return float(text)


def host_of(url: str) -> str:
    """Without any password that the URL holds."""
    return urlsplit(url).netloc.rpartition("@")[2]
