"""A dataset's examples: reading them as runs, and adding to them."""

import json
import uuid
from collections.abc import Mapping, Sequence
from itertools import batched, islice

from ..common import progress
from ..common.records import Json, fingerprint
from ..errors import InfrastructureError
from ..traces.records import Run
from .api import Api, unless
from .runs import recent_runs
from .targets import Target, find_target

EXPERIMENTS_TRIED = 5
IDS_IN_A_URL = 50
IDS_TRIED = 10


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


def inputs_digest(inputs: Json | None) -> str:
    """Equal for equal inputs, whatever the order of their keys."""
    return fingerprint(json.dumps(inputs or {}, sort_keys=True))


def dataset_named(api: Api, name: str) -> Target | None:
    exists = any(row["name"] == name for row in api.by_offset("/api/v1/datasets", name=name))
    return find_target(api, "dataset", name) if exists else None


def ensure_dataset(api: Api, name: str) -> Target:
    if dataset := dataset_named(api, name):
        return dataset
    # Names are unique, so 409 means that an attempt whose reply was lost has made it.
    unless(409, lambda: api.retrying(lambda: api.send("POST", "/api/v1/datasets", {"name": name})))
    return find_target(api, "dataset", name)


def examples_by_inputs(api: Api, dataset: Target) -> dict[str, Json]:
    """Every example, by the digest of its inputs. Of equal ones, one that has a reference."""
    progress.report(f"Reading examples of {dataset.name}")
    found: dict[str, Json] = {}
    for example in api.by_offset("/api/v1/examples", dataset=dataset.id):
        digest = inputs_digest(example.get("inputs"))
        if not found.get(digest, {}).get("outputs"):
            found[digest] = {"id": example["id"], "outputs": example.get("outputs")}
    return found


def add_examples(api: Api, dataset: Target, new: Sequence[Json]) -> None:
    """Each id follows from the inputs, so that neither a repeat nor another job adds them twice."""
    for some in batched(new, IDS_IN_A_URL):
        wanted = {_example_id(dataset, example): example for example in some}
        if not _add_missing(api, dataset, wanted):
            # One id that is taken makes LangSmith refuse them all.
            for example_id, example in wanted.items():
                _add_under_a_free_id(api, dataset, example_id, example)


def set_reference(api: Api, example_id: str, outputs: Json) -> None:
    api.retrying(lambda: api.send("PATCH", f"/api/v1/examples/{example_id}", {"outputs": outputs}))


def _example_id(dataset: Target, example: Json) -> str:
    return str(uuid.uuid5(uuid.UUID(dataset.id), inputs_digest(example["inputs"])))


def _add_under_a_free_id(api: Api, dataset: Target, example_id: str, example: Json) -> None:
    """An example that was deleted, or whose inputs were edited, may still hold the id."""
    for _ in range(IDS_TRIED):
        # Twice, since a refusal may come from a job that has just added the same.
        if any(_add_missing(api, dataset, {example_id: example}) for _ in range(2)):
            return
        example_id = str(uuid.uuid5(uuid.UUID(dataset.id), example_id))
    raise InfrastructureError(f"LangSmith keeps refusing a new example for the {dataset} as one that exists (409).")


def _add_missing(api: Api, dataset: Target, wanted: Mapping[str, Json]) -> bool:
    """False if an id is taken by something else."""

    def attempt() -> bool:
        present = {row["id"]: row for row in api.by_offset("/api/v1/examples", dataset=dataset.id, id=list(wanted))}
        if any(inputs_digest(row["inputs"]) != inputs_digest(wanted[key]["inputs"]) for key, row in present.items()):
            return False
        missing = [{"id": key, "dataset_id": dataset.id, **row} for key, row in wanted.items() if key not in present]
        return not missing or unless(409, lambda: api.send("POST", "/api/v1/examples/bulk", missing)) is not None

    return api.retrying(attempt)
