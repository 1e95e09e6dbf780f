"""Applies rules to finished runs, and stores the feedback and the logs."""

import random
import threading
import time
from typing import NamedTuple

from ..common.records import Json
from ..evaluators.spec import CodeEvaluator
from . import graders
from .filters import run_test
from .store import Store, timestamp
from .wire import HttpError

PATIENCE_SECONDS = 20
"""How long a read waits for scores. A slow model's come later, as they do on LangSmith."""


class Batch(NamedTuple):
    rule: Json
    evaluator: Json
    runs: list[Json]
    backfill: bool


class Engine:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._workers: list[tuple[threading.Thread, float]] = []
        self.stopped = False

    def catch_up(self) -> None:
        """Scores all traffic so far in one batch for each rule, because starting a sandbox is the costly part."""
        with self._store.lock:
            if batches := self._take_batches():
                worker = threading.Thread(target=self._work, args=(batches,), daemon=True)
                worker.start()
                self._workers.append((worker, time.monotonic() + PATIENCE_SECONDS))
            self._workers = [entry for entry in self._workers if entry[0].is_alive()]
        for worker, deadline in self._workers:
            worker.join(max(deadline - time.monotonic(), 0))

    def _take_batches(self) -> list[Batch]:
        store = self._store
        offers = [(rule, store.new_runs, False) for rule in store.rules.values() if store.new_runs]
        for rule in store.new_backfills:
            since, fresh = timestamp(rule["backfill_from"]), {run["id"] for run in store.new_runs}
            older = [run for run in store.runs.values() if run["end_time"] and run["id"] not in fresh]
            offers.append((rule, [run for run in older if run["start_time"] >= since], True))
        store.new_runs, store.new_backfills = [], []
        return [
            Batch(rule, graders.inline_form(store.evaluators[rule["evaluator_id"]]), chosen, backfill)
            for rule, runs, backfill in offers
            if rule.get("is_enabled", True) and rule.get("evaluator_id") in store.evaluators
            if not rule.get("group_by") and (chosen := self._choose(rule, runs))
        ]

    def _choose(self, rule: Json, runs: list[Json]) -> list[Json]:
        store = self._store
        try:
            matches = run_test(store, rule)
        except HttpError:
            rule.update(is_enabled=False, disabled_reason="invalid_filter")
            return []
        if dataset_id := rule.get("dataset_id"):
            runs = [
                run | {"reference_outputs": example.get("outputs") or {}}
                for run in runs
                if (example := store.examples.get(run.get("reference_example_id", "")))
                if example["dataset_id"] == dataset_id and not run["parent_run_id"]
            ]
        return [
            run
            for run in runs
            if (dataset_id or run["session_id"] == rule["session_id"])
            and matches(run)
            and random.Random(rule["id"] + run["id"]).random() < rule["sampling_rate"]
        ]

    def _work(self, batches: list[Batch]) -> None:
        for batch in batches:
            if self.stopped:
                return
            try:
                (self._run_code if "code_evaluators" in batch.evaluator else self._run_judge)(batch)
            except Exception as error:  # whatever stops a rule belongs in its logs, and the other rules go on
                for run in batch.runs:
                    self._record_failure(batch, run, str(error))

    def _run_code(self, batch: Batch) -> None:
        from ..backtest.sandbox import score_runs

        [code] = batch.evaluator["code_evaluators"]
        evaluator = CodeEvaluator(name="hosted", source=code["code"], language=code["language"])
        for run, result in zip(batch.runs, score_runs(evaluator, batch.runs), strict=True):
            if result.outcome == "crashed":
                self._record_failure(batch, run, result.comment)
            else:
                key = result.key or batch.rule["display_name"]
                self._record(batch, run, "success", [{"key": key, "score": result.score, "comment": result.comment}])

    def _run_judge(self, batch: Batch) -> None:
        prompt = graders.runnable_judge(self._store, batch.evaluator["evaluators"][0]["structured"])
        settings = self._store.model_settings
        for run in batch.runs:
            if settings and not self.stopped:
                self._record(batch, run, "success", graders.judge(settings, prompt, run))
            else:
                self._record(batch, run, "skipped", [], reason=graders.NO_PRACTICE_MODEL)

    def _record_failure(self, batch: Batch, run: Json, error: str) -> None:
        feedback = {"key": batch.rule["display_name"], "comment": error, "error": True}
        self._record(batch, run, "error", [feedback], error=error)

    def _record(self, batch: Batch, run: Json, outcome: str, feedback: list[Json], **payload: str) -> None:
        source = {"type": "auto_eval", "metadata": {"rule_id": batch.rule["id"]}}
        log = {f"run_{field}": run.get(field) for field in ("id", "name", "session_id", "trace_id")}
        log |= dict.fromkeys(("start_time", "end_time", "application_time"), timestamp())
        log |= {"rule_id": batch.rule["id"], "backfill": batch.backfill}
        with self._store.lock:
            for fields in feedback:
                self._store.add_feedback(run, feedback_source=source, **fields)
            self._store.rule_logs.append(log | {"evaluators": {"outcome": outcome, "payload": payload or None}})
