"""The model that LangSmith runs a judge on, and the workspace secrets that it needs."""

import difflib

from ..common.records import Json
from ..errors import BadInput, InfrastructureError
from ..evaluators.manifest import model_name, secrets_named
from ..evaluators.providers import PROVIDERS, is_decision_model, model_named
from ..evaluators.shutdowns import ends_soon, is_retired, openai_names, shutdown_date, shutdown_dates
from ..settings import DEFAULT_MODEL, Settings
from .api import Api


def choose_model(api: Api | None, settings: Settings, wanted: str | None) -> tuple[Json, str | None]:
    """The serialized model, and the id of the saved configuration that it comes from, if one does."""
    saved = (api.find("/api/v1/playground-settings") if api else None) or []
    usable = [row for row in saved if not _why_unusable(row)]
    if wanted:
        usable = [row for row in usable if wanted in (row.get("name"), model_name(row["settings"]))]
    else:
        usable = [row for row in usable if not ends_soon(row["settings"])]
    if api and usable:
        best = _best(usable, secret_names(api), settings.model)
        return best["settings"], best["id"]
    model = _wanted_model(wanted, saved) if wanted else _unnamed_model(settings)
    _refuse_retired(model)
    return model, None


def require_usable(api: Api, model: Json | None) -> None:
    """Comes before every write of a judge: what was approved days ago may have lost its model or its secret."""
    _refuse_retired(model)
    if missing := missing_secrets(api, model):
        raise InfrastructureError(
            f"This judge needs the workspace secret {', '.join(missing)}, which LangSmith does not have. "
            "Add it under Settings, Secrets."
        )


def missing_secrets(api: Api, model: Json | None) -> list[str]:
    needed = secrets_named(model)
    return sorted(needed - secret_names(api)) if needed else []


def secret_names(api: Api) -> set[str]:
    rows = api.listing("/api/v2/workspaces/current/secrets", lambda: api.get("/api/v1/workspaces/current/secrets"))
    return {row["key"] for row in rows}


def _why_unusable(configuration: Json) -> str | None:
    model = configuration.get("settings") or {}
    if is_decision_model(model):
        return "is a decision model, which takes questions and not a rubric"
    if configuration.get("available_in_evaluators") is False:
        return "is not available to evaluators"
    if "lc" not in model:
        return "holds no chat model"
    if is_retired(model):
        return f"uses {model_name(model)}, which was shut down on {shutdown_date(model)}"
    return None


def _best(configurations: list[Json], secrets: set[str], local_model: str) -> Json:
    """First one that can run at all; then the one that local backtests use."""
    runnable = [row for row in configurations if secrets_named(row["settings"]) <= secrets] or configurations
    as_backtested = [row for row in runnable if model_name(row["settings"]) == local_model]
    return (as_backtested or runnable)[0]


def _unnamed_model(settings: Settings) -> Json:
    # A model behind the user's own OPENAI_BASE_URL is not one that LangSmith can call by name.
    as_backtested = None if settings.model_url else model_named(settings.model)
    return as_backtested or PROVIDERS["openai"].model(DEFAULT_MODEL)


def _wanted_model(name: str, saved: list[Json]) -> Json:
    if model := model_named(name):
        return model
    for row in saved:
        if row.get("name") == name:
            raise BadInput(
                f"The saved model configuration {name!r} {_why_unusable(row)}. "
                f"Change it in LangSmith, or give the judge another model, such as `model: {DEFAULT_MODEL}`."
            )
    current = openai_names() - shutdown_dates().keys()
    configurations = [row["name"] for row in saved if row.get("name") and not _why_unusable(row)]
    near = difflib.get_close_matches(name, [*configurations, *current], n=1, cutoff=0.8)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    by_name = ", ".join(label for label, provider in PROVIDERS.items() if provider.secret)
    raise BadInput(
        f"The judge's model {name!r} is neither a known model nor a saved configuration.{hint} "
        f"Write it as PROVIDER:MODEL, with one of {by_name}. "
        "For any other provider, save a model configuration in LangSmith and give its name."
    )


def _refuse_retired(model: Json | None) -> None:
    if model and is_retired(model):
        raise BadInput(
            f"The judge's model {model_name(model)} was shut down on {shutdown_date(model)}, so it would score "
            f"nothing. Name a current one, such as {DEFAULT_MODEL}, as `model` in the judge's file or in "
            "EVALSMITH_MODEL."
        )
