"""A dataset's examples: reading them as runs, and adding to them."""

import uuid
from collections.abc import Sequence
from itertools import batched, islice

from ..common import progress
from ..common.records import Json
from ..traces.records import Run
from .api import Api, unless
from .runs import recent_runs
from .targets import Target, find_target

EXPERIMENTS_TRIED = 5
IDS_IN_A_URL = 50


def examples(api: Api, dataset: Target, limit: int) -> list[Json]:
    progress.report(f"Reading examples of {dataset.name}")
    return list(islice(api.by_offset("/api/v1/examples", dataset=dataset.id), limit))


def example_run(example: Json, outputs: Json | None, error: str | None = None) -> Run:
    return {
        "id": str(example["id"]),
        "name": "example",
        "run_type": "chain",
        "inputs": example.get("inputs") or {},
        "outputs": outputs,
        "error": error,
        "extra": {"metadata": example.get("metadata") or {}},
        "reference_outputs": example.get("outputs") or {},
    }


def experiment_runs(api: Api, dataset: Target, limit: int) -> list[Run]:
    """The outputs of the latest experiment that has any, each with its example's reference."""
    experiments = api.by_offset("/api/v1/sessions", reference_dataset=dataset.id, sort_by="start_time")
    for row in islice(experiments, EXPERIMENTS_TRIED):
        newest_first = recent_runs(api, Target(kind="project", id=row["id"], name=row["name"]), limit)
        runs = {run["reference_example_id"]: run for run in reversed(newest_first) if run.get("reference_example_id")}
        # By id: a large dataset's first examples need not be those of the experiment's newest runs.
        found = [
            example_run(example, runs[example["id"]]["outputs"], runs[example["id"]]["error"])
            for ids in batched(runs, IDS_IN_A_URL)
            for example in api.by_offset("/api/v1/examples", dataset=dataset.id, id=list(ids))
        ]
        if found:
            return found
    return []


def save_examples(api: Api, name: str, runs: Sequence[Run]) -> Target:
    """Creates the dataset if need be. Inputs only: a failing output is no reference."""
    if not any(row["name"] == name for row in api.by_offset("/api/v1/datasets", name=name)):
        # Names are unique, so 409 means that an attempt whose reply was lost has made it.
        unless(409, lambda: api.retrying(lambda: api.send("POST", "/api/v1/datasets", {"name": name})))
    dataset = find_target(api, "dataset", name)
    for some in batched(runs, IDS_IN_A_URL):
        _add_missing(api, dataset, some)
    return dataset


def _add_missing(api: Api, dataset: Target, runs: Sequence[Run]) -> None:
    # Each id follows from the run's, so that no run is ever added twice.
    wanted = {str(uuid.uuid5(uuid.UUID(dataset.id), run["id"])): run for run in runs}

    def attempt() -> None:
        present = {row["id"] for row in api.by_offset("/api/v1/examples", dataset=dataset.id, id=list(wanted))}
        missing = [
            {"id": key, "dataset_id": dataset.id, "inputs": run["inputs"], "metadata": {"source_run_id": run["id"]}}
            for key, run in wanted.items()
            if key not in present
        ]
        if missing:
            unless(409, lambda: api.send("POST", "/api/v1/examples/bulk", missing))

    api.retrying(attempt)
