"""What each feature is compared with. Run as: python peers.py NAME ARGUMENT..."""

import itertools
import json
import sys
from pathlib import Path


def loads(path):
    with Path(path).open(encoding="utf-8") as file:
        for text in [file.read()] if str(path).endswith(".json") else file:
            json.loads(text)


def evaluate_runs(path, evaluator):
    """The SDK replays each run's output through the same function, with no sandbox, checks or upload."""
    import runpy
    import uuid
    from datetime import UTC, datetime

    from langsmith import evaluate
    from langsmith.schemas import Example

    perform_eval, dataset, now = runpy.run_path(evaluator)["perform_eval"], uuid.uuid4(), datetime.now(UTC)
    with Path(path).open(encoding="utf-8") as file:
        records = json.load(file) if str(path).endswith(".json") else map(json.loads, file)
        runs = {run["id"]: run for run in records if not run.get("parent_run_id")}
    examples = [Example(id=key, dataset_id=dataset, created_at=now, inputs={"id": key}) for key in runs]

    def score(run, example):
        return perform_eval({"inputs": run.inputs, "outputs": run.outputs})

    results = evaluate(lambda inputs: runs[inputs["id"]]["outputs"], examples, [score], upload_results=False)
    assert len(results) == len(runs)


def evaluate_dataset(dataset):
    import runpy

    from langsmith import evaluate

    agent, same = runpy.run_path("agent.py")["run"], runpy.run_path("same.py")["same"]
    assert len(evaluate(agent, dataset, [same], max_concurrency=8, disable_evaluator_tracing=True))


def list_with_sdk():
    import os

    from langsmith import Langsmith

    client = Langsmith(base_url=os.environ["LANGSMITH_ENDPOINT"])
    assert len(list(client.online_evaluators.list(limit=100))) == len(list(client.evaluators.list_v2(page_size=100)))


def read_with_sdk(project):
    """The newest thousand roots, whole."""
    assert sum(1 for _ in itertools.islice(_roots(project, ["ID", "NAME", "INPUTS", "OUTPUTS", "ERROR"]), 1000))


def scores_with_sdk(project):
    """Every root's scores by the cheapest way, its statistics, and nothing of the rules or the failing runs."""
    assert sum(bool(run.feedback_stats) for run in _roots(project, ["ID", "START_TIME", "FEEDBACK_STATS"]))


def _roots(project, fields):
    import os
    from datetime import UTC, datetime, timedelta

    from langsmith import Client, Langsmith

    project_id = str(Client().read_project(project_name=project).id)
    since = datetime.now(UTC) - timedelta(days=30)
    runs = Langsmith(base_url=os.environ["LANGSMITH_ENDPOINT"]).runs
    return runs.query_v2(project_ids=[project_id], is_root=True, min_start_time=since, selects=fields, page_size=1000)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
