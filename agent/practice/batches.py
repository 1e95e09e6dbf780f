"""Which runs and threads each rule is due to score, and what its evaluator is given of them."""

import random
from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from ..common.records import Json
from ..evaluators.units import RUN
from ..traces.run import STATISTICS
from . import graders
from .feedback_routes import feedback_stats
from .filters import run_test, thread_test
from .grouped_rules import unit_of_rule
from .store import Store, timestamp
from .threads import assembled, group_of, idle_time, roots_by_thread
from .usage import with_subtree_usage
from .wire import HttpError

OLDEST_TURN = timedelta(days=7)
MOST_THREADS_IN_A_PASS = 500
MOST_FEEDBACK_IN_A_BATCH = 100


class Batch(NamedTuple):
    rule: Json
    evaluator: Json
    runs: list[Json]
    """A thread or a trajectory is one run, its latest root."""
    backfill: bool
    saved_at: str
    """When the rule or its evaluator was last saved."""


class Backlog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[tuple[str, bool], set[str]] = defaultdict(set)
        """Threads with a turn that a rule has yet to score, by the rule and whether it is backfilling."""

    def take(self) -> list[Batch]:
        """One pass over every rule."""
        store = self._store
        batches = []
        for rule, runs, backfill in self._offers():
            if not rule.get("is_enabled", True) or rule.get("evaluator_id") not in store.evaluators:
                continue
            try:
                due = self._runs(rule, runs) if unit_of_rule(rule) is RUN else self._threads(rule, runs, backfill)
            except HttpError:
                rule.update(is_enabled=False, disabled_reason="invalid_filter")
                continue
            evaluator = graders.inline_form(store.evaluators[rule["evaluator_id"]])
            if "code_evaluators" not in evaluator and not backfill:
                due = self._affordable(due)
            if due:
                batches.append(Batch(rule, evaluator, due, backfill, store.saved_at(rule)))
        return batches

    def _affordable(self, runs: list[Json]) -> list[Json]:
        """All but the past runs, and of those as many as a judge may score, evenly spread."""
        store = self._store
        past = [run for run in runs if run["id"] in store.past_runs]
        allowed = min(store.most_past_runs_judged, len(past))
        chosen = [past[number * len(past) // allowed] for number in range(allowed)]
        return chosen + [run for run in runs if run["id"] not in store.past_runs]

    def _offers(self) -> list[tuple[Json, list[Json], bool]]:
        """Each rule with the runs that are new to it, and whether they are its backfill."""
        store = self._store
        offers = []
        for rule in store.rules.values():
            if store.new_runs or self._waiting.get((rule["id"], False)):
                offers.append((rule, store.new_runs, False))
            if self._waiting.get((rule["id"], True)):
                offers.append((rule, [], True))
        for rule in store.new_backfills:
            since, fresh = timestamp(rule["backfill_from"]), {run["id"] for run in store.new_runs}
            older = [run for run in store.runs.values() if run["end_time"] and run["id"] not in fresh]
            offers.append((rule, [run for run in older if run["start_time"] >= since], True))
        store.new_runs, store.new_backfills = [], []
        return offers

    def _runs(self, rule: Json, runs: list[Json]) -> list[Json]:
        store = self._store
        matches = run_test(store, rule)
        if dataset_id := rule.get("dataset_id"):
            runs = [
                run | {"reference_outputs": example.get("outputs") or {}}
                for run in runs
                if (example := store.examples.get(run.get("reference_example_id", "")))
                if example["dataset_id"] == dataset_id and not run["parent_run_id"]
            ]
        else:
            runs = [run for run in runs if run["session_id"] == rule["session_id"]]
        chosen = [run for run in runs if matches(run) and _is_sampled(rule, run["id"])]
        return _as_given(store, chosen, with_statistics=bool(rule.get("include_extended_stats")))

    def _threads(self, rule: Json, runs: list[Json], backfill: bool) -> list[Json]:
        """A thread that is resumed is scored again. LangSmith may not do that, but it is the costlier guess."""
        store, unit, project_id = self._store, unit_of_rule(rule), rule["session_id"]
        matches, waiting = thread_test(store, rule), self._waiting[rule["id"], backfill]
        for run in runs:
            if run["session_id"] == project_id and not run["parent_run_id"] and (thread_id := group_of(unit)(run)):
                waiting.add(thread_id)
        threads, due = roots_by_thread(store, project_id, unit), {}
        for thread_id in waiting & threads.keys():
            if min(map(store.age, threads[thread_id])) < idle_time(store.projects[project_id]):
                continue
            turns = [root for root in threads[thread_id] if root["end_time"] and store.age(root) < OLDEST_TURN]
            if matches(turns) and _is_sampled(rule, thread_id):
                due[thread_id] = turns
            else:
                waiting.remove(thread_id)
        newest_first = sorted(due, key=lambda thread_id: due[thread_id][-1]["start_time"], reverse=True)
        taken = newest_first[:MOST_THREADS_IN_A_PASS]
        waiting.difference_update(taken)
        return assembled(store, unit, [due[thread_id] for thread_id in taken])


def _is_sampled(rule: Json, key: str) -> bool:
    return bool(random.Random(rule["display_name"] + key).random() < rule["sampling_rate"])


def _as_given(store: Store, runs: list[Json], *, with_statistics: bool) -> list[Json]:
    by_run, room = store.feedback_by_run(), MOST_FEEDBACK_IN_A_BATCH
    given = []
    for run in with_subtree_usage(store, runs) if with_statistics else runs:
        feedback = by_run.get(run["id"], [])
        if with_statistics:
            shown = {"feedback_stats": feedback_stats(feedback)} | run
        else:
            shown = {field: value for field, value in run.items() if field not in STATISTICS}
        shown["feedback"] = feedback[:room]
        room -= len(shown["feedback"])
        given.append(shown)
    return given
