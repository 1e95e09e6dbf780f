"""Experiments, which go through the SDK's own `evaluate`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from langsmith import Client, RunEvaluator, evaluate
from langsmith.evaluation._runner import ExperimentResults
from langsmith.schemas import Example
from langsmith.utils import LangSmithError

from ..common.records import Json
from ..errors import InfrastructureError
from ..settings import Settings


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
