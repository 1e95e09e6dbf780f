"""Experiments, which go through the SDK's own `evaluate`."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from langsmith import Client, RunEvaluator, evaluate
from langsmith.evaluation._runner import ExperimentResults
from langsmith.schemas import Example
from langsmith.utils import LangSmithError

from ..common.records import Json
from ..errors import BadInput, InfrastructureError
from ..settings import Settings
from .api import Api
from .targets import Target

NAMES_OFFERED = 5


@contextmanager
def sdk_client(settings: Settings, *, uploads: bool = True) -> Iterator[Client]:
    """Leaving it sends what is still queued. The SDK only logs a failed upload; here that is an error."""
    failures: list[Exception] = []
    client = Client(
        settings.endpoint,
        api_key=settings.api_key,
        workspace_id=settings.workspace_id,
        tracing_sampling_rate=int(uploads),  # a rate set for production would drop examples
        tracing_error_callback=failures.append,
    )
    try:
        with closing(client):
            yield client
    except LangSmithError as error:
        failures.append(error)
    if failures:
        cause = settings.without_keys(str(failures[-1]))[:300]
        raise InfrastructureError(f"LangSmith failed during the experiment, so it may hold only part of it: {cause}")


def run_experiment(
    client: Client,
    target: Callable[[Json], Json],
    examples: Sequence[Example],
    evaluators: Sequence[RunEvaluator],
    **options: Any,
) -> ExperimentResults:
    results: ExperimentResults = evaluate(
        target, list(examples), evaluators, client=client, disable_evaluator_tracing=True, **options
    )
    results.wait()  # raises what ended it early
    return results


def find_experiment(api: Api, dataset: Target, name_or_id: str) -> Target:
    """As the project that holds its runs."""
    if not name_or_id.strip():
        raise BadInput("The baseline's name is empty. If it comes from a variable, check that the variable is set.")
    try:
        field, wanted = "id", str(uuid.UUID(name_or_id))
    except ValueError:
        field, wanted = "name", name_or_id
    for row in _experiments(api, **{field: wanted}):
        if row[field] != wanted:
            continue
        if row.get("reference_dataset_id") != dataset.id:
            raise BadInput(f"{row['name']} is not an experiment on the {dataset}, so their examples cannot be paired.")
        return Target(kind="project", id=row["id"], name=row["name"], started=row.get("start_time"))
    latest = [row["name"] for row in islice(_experiments(api, dataset.id), NAMES_OFFERED)]
    raise BadInput(
        f"There is no experiment {name_or_id!r}. The latest on the {dataset}: {', '.join(latest) or 'none'}."
    )


def experiment_feedback(api: Api, experiment_id: str) -> Iterator[Json]:
    return api.by_offset("/api/v1/feedback", session=experiment_id)


def _experiments(api: Api, dataset_id: str | None = None, **match: str) -> Iterator[Json]:
    """Newest first."""
    return api.listing(
        "/api/v2/sessions",
        lambda: api.by_offset("/api/v1/sessions", reference_dataset=dataset_id, sort_by="start_time", **match),
        type="EXPERIMENT",
        reference_dataset_id=dataset_id,
        sort_by="START_TIME",
        sort_order="desc",
        **match,
    )
