"""Rules that add a run to an annotation queue once its feedback matches, and the people who then answer."""

from ..common.records import Json
from .filters import run_test
from .store import Store, timestamp
from .wire import HttpError

_IN_THE_UI = {"type": "app"}


def route_scored_runs(store: Store) -> None:
    """Offers the runs that have had feedback since the last call to the rules that are on now."""
    with store.lock:
        new, store.feedback_routed = store.feedback[store.feedback_routed :], len(store.feedback)
        runs = {row["run_id"]: store.runs[row["run_id"]] for row in new if row["run_id"] in store.runs}
        for rule in store.rules.values():
            if runs and rule.get("is_enabled", True) and rule.get("add_to_annotation_queue_id") in store.queues:
                _apply(store, rule, [run for run in runs.values() if run["session_id"] == rule.get("session_id")])


def add_item(store: Store, queue_id: str, fields: Json, *, extends_retention: bool) -> Json:
    """Whether LangSmith queues a run twice is not known. Doing so is the guess that shows a client's mistakes."""
    item = store.record(queue_id=queue_id, is_reviewed=False, **fields)
    store.queue_items.append(item)
    if extends_retention and item.get("run_id"):
        store.runs[item["run_id"]]["trace_tier"] = "longlived"
    return item


def give_feedback(store: Store, run_id: str, key: str, **fields: object) -> Json:
    """As a person does in the UI. It completes the run's item in each queue that asks for this key."""
    with store.lock:
        route_scored_runs(store)
        for item in store.queue_items:
            asked = [each["feedback_key"] for each in store.queues[item["queue_id"]]["rubric_items"] or []]
            if item.get("run_id") == run_id and key in asked:
                item["is_reviewed"] = True
        return store.add_feedback(store.runs[run_id], key=key, feedback_source=dict(_IN_THE_UI), **fields)


def correct(store: Store, run_id: str, key: str, score: float) -> None:
    """As a person does to an evaluator's score."""
    with store.lock:
        row = next(row for row in store.feedback if (row["run_id"], row["key"]) == (run_id, key))
        row.update(correction={"score": score}, modified_at=timestamp())


def _apply(store: Store, rule: Json, runs: list[Json]) -> None:
    try:
        matches = run_test(store, rule)
    except HttpError:
        rule.update(is_enabled=False, disabled_reason="invalid_filter")
        return
    done = {item["run_id"] for item in store.queue_items if item.get("source_rule_id") == rule["id"]}
    extends = rule.get("extend_annotation_queue_trace_retention") is not False
    for run in runs:
        if run["id"] not in done and matches(run):
            item = {"item_type": "RUN", "run_id": run["id"], "project_id": run["session_id"]}
            queue_id = rule["add_to_annotation_queue_id"]
            add_item(store, queue_id, item | {"source_rule_id": rule["id"]}, extends_retention=extends)
