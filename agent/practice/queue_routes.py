"""Annotation queues and their items."""

from typing import Literal

from pydantic import Field

from ..common.records import Data, Json
from .queueing import add_item
from .store import Store, timestamp
from .wire import HttpError, Request, Routes, found

routes = Routes()

ITEMS_SINCE = (0, 17)
"""LangSmith does not say which release brought items, nor which drops the routes before them."""
RUN_ROUTES_GONE = (0, 19)
_OPEN = ("open", "needs_my_review")
_STATUSES = (*_OPEN, "archived", "needs_others_review", "waiting_on_others")


class RubricItem(Data, extra="allow"):
    feedback_key: str
    description: str | None = None
    is_required: bool | None = None


class QueueFields(Data):
    name: str = Field(min_length=1)
    description: str | None = None
    rubric_instructions: str | None = None
    rubric_items: list[RubricItem] | None = None
    num_reviewers_per_item: int | None = 1
    default_dataset: str | None = None
    metadata: Json | None = None


class NewItem(Data):
    item_type: Literal["RUN", "THREAD"]
    project_id: str
    run_id: str | None = None
    start_time: str | None = None
    thread_id: str | None = None


@routes.add("GET /v1/annotation-queues")
def list_queues(store: Store, request: Request) -> list[Json]:
    rows = request.offset_page(request.narrow(store.queues.values(), name="name", ids="id"))
    return [{field: value for field, value in row.items() if not field.startswith("rubric_")} for row in rows]


@routes.add("POST /v1/annotation-queues")
def create_queue(store: Store, request: Request) -> Json:
    queue = store.record(id=request.body.get("id"), **_checked(store, request.body))
    if queue["id"] in store.queues or any(other["name"] == queue["name"] for other in store.queues.values()):
        raise HttpError(409, "Annotation queue already exists")
    store.queues[queue["id"]] = queue
    return queue


@routes.add("GET /v1/annotation-queues/*")
def get_queue(store: Store, _: Request, queue_id: str) -> Json:
    return found(store.queues, queue_id, "Annotation queue")


@routes.add("PATCH /v1/annotation-queues/*")
def update_queue(store: Store, request: Request, queue_id: str) -> Json:
    queue = found(store.queues, queue_id, "Annotation queue")
    queue.update(_checked(store, queue | request.given), updated_at=timestamp())
    return {}


@routes.add("DELETE /v1/annotation-queues/*")
def delete_queue(store: Store, _: Request, queue_id: str) -> Json:
    found(store.queues, queue_id, "Annotation queue")
    del store.queues[queue_id]
    store.queue_items = [item for item in store.queue_items if item["queue_id"] != queue_id]
    return {}


@routes.add("POST /v1/platform/annotation-queues/*/items", 201)
def add_items(store: Store, request: Request, queue_id: str) -> Json:
    _require(store.version >= ITEMS_SINCE)
    found(store.queues, queue_id, "Annotation queue")
    new = [NewItem.model_validate(item) for item in request.body["items"]]
    for item in new:
        found(store.projects, item.project_id, "Project")
        if item.item_type == "THREAD" and not item.thread_id:
            raise HttpError(422, "thread_id is required")
        if item.item_type == "RUN":
            found(store.runs, item.run_id or "", "Run")
            if not item.start_time:
                raise HttpError(422, "start_time is required")
    extends = request.flag("extend_trace_retention")
    return {"items": [add_item(store, queue_id, item.model_dump(), extends_retention=extends) for item in new]}


@routes.add("GET /v1/platform/annotation-queues/*/items", after_scoring=True)
def list_items(store: Store, request: Request, queue_id: str) -> Json:
    return request.cursor_page(request.narrow(_with_status(store, request, queue_id), source_rule_id="source_rule_id"))


@routes.add("GET /v1/platform/annotation-queues/*/items/count", after_scoring=True)
def count_items(store: Store, request: Request, queue_id: str) -> Json:
    return {"count": len(_with_status(store, request, queue_id))}


@routes.add("POST /v1/annotation-queues/*/runs")
def add_runs(store: Store, request: Request, queue_id: str) -> list[Json]:
    _require(store.version < RUN_ROUTES_GONE)
    found(store.queues, queue_id, "Annotation queue")
    runs = [found(store.runs, run_id, "Run") for run_id in request.body]
    extends = request.param("extend_trace_retention", "true").lower() == "true"
    items = [{"item_type": "RUN", "run_id": run["id"], "project_id": run["session_id"]} for run in runs]
    return [add_item(store, queue_id, item, extends_retention=extends) for item in items]


@routes.add("GET /v1/annotation-queues/*/runs", after_scoring=True)
def list_runs(store: Store, request: Request, queue_id: str) -> list[Json]:
    _require(store.version < RUN_ROUTES_GONE)
    items = [item for item in _items(store, queue_id) if item["item_type"] == "RUN" and not item["is_reviewed"]]
    return request.offset_page([store.runs[item["run_id"]] | {"queue_run_id": item["id"]} for item in items])


def _with_status(store: Store, request: Request, queue_id: str) -> list[Json]:
    """There is one reviewer, so no item waits for others."""
    _require(store.version >= ITEMS_SINCE)
    status = request.required("status")
    request.choices("status", _STATUSES)
    statuses = {True: ("archived",), False: _OPEN}
    return [item for item in _items(store, queue_id) if status in statuses[item["is_reviewed"]]]


def _items(store: Store, queue_id: str) -> list[Json]:
    found(store.queues, queue_id, "Annotation queue")
    return [item for item in store.queue_items if item["queue_id"] == queue_id]


def _checked(store: Store, fields: Json) -> Json:
    queue = QueueFields.model_validate(fields)
    keys = [item.feedback_key for item in queue.rubric_items or []]
    if len(set(keys)) < len(keys):
        raise HttpError(400, "A feedback key may appear only once in a rubric")
    for key in keys:
        found(store.feedback_configs, key, "Feedback config")
    return queue.model_dump()


def _require(has_route: bool) -> None:
    if not has_route:
        raise HttpError(404, "Not Found")
