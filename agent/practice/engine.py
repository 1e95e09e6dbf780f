"""Applies rules to finished runs and idle threads, and stores the feedback and the logs."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from ..common.records import Json
from ..evaluators.spec import CodeEvaluator
from ..evaluators.units import RUN
from ..traces.run import thread_of
from . import graders
from .batches import Backlog, Batch
from .grouped_rules import unit_of_rule
from .store import Store

PAST_RUNS_JUDGED_AT_ONCE = 8
PATIENCE_SECONDS = 20
"""How long a read waits for scores. A slow model's come later, as they do on LangSmith."""


class Engine:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._backlog = Backlog(store)
        self._workers: dict[threading.Thread, set[str]] = {}
        """Each with the ids of the rules that it serves."""
        self._patient_until = 0.0
        self.stopped = False

    def catch_up(self) -> None:
        """Scores all traffic so far in one batch for each rule, because starting a sandbox is the costly part."""
        with self._store.lock:
            workers = {worker: rules for worker, rules in self._workers.items() if worker.is_alive()}
            if not workers:  # one request can get here twice, and its waits must not add up to a time-out
                self._patient_until = time.monotonic() + PATIENCE_SECONDS
            if batches := self._backlog.take():
                worker = threading.Thread(target=self._work, args=(batches,), daemon=True)
                worker.start()
                workers[worker] = {batch.rule["id"] for batch in batches}
            self._workers, deadline = workers, self._patient_until
        for worker in workers:
            worker.join(max(deadline - time.monotonic(), 0))

    def is_scoring(self, rule_id: str) -> bool:
        return any(worker.is_alive() and rule_id in rules for worker, rules in self._workers.items())

    def finish(self) -> None:
        """Catches up, however long that takes."""
        self.catch_up()
        for worker in self._workers:
            worker.join()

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
        results = score_runs(evaluator, batch.runs, statistics=bool(batch.rule.get("include_extended_stats")))
        for run, result in zip(batch.runs, results, strict=True):
            if result.outcome == "crashed":
                self._record_failure(batch, run, result.comment)
            else:
                key = result.key or batch.rule["display_name"]
                feedback = {"key": key, "score": result.score, "value": result.value, "comment": result.comment}
                self._record(batch, run, "success", [feedback])

    def _run_judge(self, batch: Batch) -> None:
        prompt = graders.runnable_judge(self._store, batch.evaluator["evaluators"][0]["structured"])
        settings = self._store.model_settings

        def judge(run: Json) -> None:
            if settings and not self.stopped:
                self._record(batch, run, "success", graders.judge(settings, prompt, run, unit_of_rule(batch.rule)))
            else:
                self._record(batch, run, "skipped", [], reason=graders.NO_PRACTICE_MODEL)

        if batch.runs[0]["id"] in self._store.past_runs:  # someone is waiting for days of scores
            with ThreadPoolExecutor(PAST_RUNS_JUDGED_AT_ONCE) as pool:
                list(pool.map(judge, batch.runs))
        else:
            for run in batch.runs:
                judge(run)

    def _when_due(self, batch: Batch, run: Json) -> str:
        """Scoring waits for a read. Dated by the clock, scores would be too new for the very reader who set it off."""
        if run["id"] in self._store.past_runs and not batch.backfill:
            return str(run["end_time"])
        return max(self._store.arrivals.get(run["id"], ""), batch.saved_at)

    def _record_failure(self, batch: Batch, run: Json, error: str) -> None:
        feedback = {"key": batch.rule["display_name"], "comment": error, "error": True}
        self._record(batch, run, "error", [feedback], error=error)

    def _record(self, batch: Batch, run: Json, outcome: str, feedback: list[Json], **payload: str) -> None:
        source = {"type": "auto_eval", "metadata": {"rule_id": batch.rule["id"]}}
        log = {f"run_{field}": run.get(field) for field in ("id", "name", "session_id", "trace_id")}
        when = self._when_due(batch, run)
        log |= dict.fromkeys(("start_time", "end_time", "application_time"), when)
        log |= {"rule_id": batch.rule["id"], "backfill": batch.backfill}
        thread_id = None if unit_of_rule(batch.rule) is RUN else thread_of(run)
        shared = {"feedback_source": source, "feedback_thread_id": thread_id}
        shared |= dict.fromkeys(("created_at", "updated_at", "modified_at"), when)
        with self._store.lock:
            for fields in feedback:
                self._store.add_feedback(run, **shared, **fields)
            self._store.rule_logs.append(log | {"evaluators": {"outcome": outcome, "payload": payload or None}})
