"""The model that LangSmith runs a judge on, and the workspace secrets that it needs."""

from ..common.records import Json
from ..errors import InfrastructureError
from ..evaluators.manifest import constructor, model_name, secrets_named
from ..settings import DEFAULT_MODEL, Settings
from .api import Api


def choose_model(api: Api | None, settings: Settings, wanted: str | None) -> tuple[Json, str | None]:
    """The serialized model, and the id of the saved configuration that it comes from, if one does."""
    saved = api.find("/api/v1/playground-settings") or [] if api else []
    usable = [row for row in saved if row.get("available_in_evaluators") is not False and "lc" in row["settings"]]
    if wanted:
        usable = [row for row in usable if wanted in (row.get("name"), model_name(row["settings"]))]
    if api and usable:
        secrets = secret_names(api)
        # First one that can run at all; then the one that local backtests use.
        best = min(
            usable,
            key=lambda row: (
                not secrets_named(row["settings"]) <= secrets,
                model_name(row["settings"]) != settings.model,
            ),
        )
        return best["settings"], best["id"]
    # A model behind the user's own OPENAI_BASE_URL is not one that LangSmith can call by name.
    return _plain_model(wanted or (DEFAULT_MODEL if settings.model_url else settings.model)), None


def missing_secrets(api: Api, model: Json | None) -> list[str]:
    needed = secrets_named(model)
    return sorted(needed - secret_names(api)) if needed else []


def require_secrets(api: Api, model: Json | None) -> None:
    if missing := missing_secrets(api, model):
        raise InfrastructureError(
            f"This judge needs the workspace secret {', '.join(missing)}, which LangSmith does not have. "
            "Add it under Settings, Secrets."
        )


def secret_names(api: Api) -> set[str]:
    rows = api.listing("/api/v2/workspaces/current/secrets", lambda: api.get("/api/v1/workspaces/current/secrets"))
    return {row["key"] for row in rows}


def _plain_model(name: str) -> Json:
    provider, chat_class = ("anthropic", "ChatAnthropic") if name.startswith("claude") else ("openai", "ChatOpenAI")
    key = {f"{provider}_api_key": {"lc": 1, "type": "secret", "id": [f"{provider.upper()}_API_KEY"]}}
    return constructor(["langchain", "chat_models", provider, chat_class], model=name, **key)
