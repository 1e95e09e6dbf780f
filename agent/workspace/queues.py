"""Annotation queues, and the question that reviewers answer there about one evaluator's failures."""

import uuid

from ..common import progress
from ..common.records import Json
from ..errors import InfrastructureError
from ..evaluators.spec import MAX_NAME_LENGTH
from .api import Api, unless

PATH = "/api/v1/annotation-queues"
CONFIGS_PATH = "/api/v1/feedback-configs"
ANSWERS = {"pass": 1, "fail": 0}
_KEY_ENDING = "-review"


def review_key(name: str) -> str:
    """Not the evaluator's own: a filter matches a key from any source, so an answer would count as its score."""
    return name[: MAX_NAME_LENGTH - len(_KEY_ENDING)] + _KEY_ENDING


def queues_named(api: Api, name: str) -> list[Json]:
    return [queue for queue in api.by_offset(PATH, name=name) if queue["name"] == name]


def get_queue(api: Api, queue_id: str) -> Json | None:
    """With its rubric, which a list leaves out."""
    queue: Json | None = api.find(f"{PATH}/{queue_id}")
    return queue


def asks_for(queue: Json, key: str) -> bool:
    return any(item["feedback_key"] == key for item in queue.get("rubric_items") or [])


def has_config(api: Api, key: str) -> bool:
    return any(config["feedback_key"] == key for config in api.get(CONFIGS_PATH, key=key))


def ensure_config(api: Api, key: str) -> None:
    """Gives reviewers the choice of pass and fail."""
    categories = [{"label": label, "value": value} for label, value in ANSWERS.items()]
    body = {"feedback_key": key, "feedback_config": {"type": "categorical", "categories": categories}}

    def attempt() -> None:
        if not has_config(api, key):
            unless(409, lambda: api.send("POST", CONFIGS_PATH, body))

    api.retrying(attempt)


def ensure_queue(api: Api, name: str, evaluator_name: str) -> Json:
    """The queue of this name, which is made if there is none."""
    # Every attempt sends the same id, so that one which lands late cannot make a second queue.
    body = {"id": str(uuid.uuid4()), "name": name, "rubric_items": [_question(evaluator_name)]}

    def attempt() -> None:
        if not queues_named(api, name):
            progress.report(f"Creating the queue {name}")
            unless(409, lambda: api.send("POST", PATH, body))

    api.retrying(attempt)
    for listed in queues_named(api, name):
        if queue := get_queue(api, listed["id"]):
            return queue
    raise InfrastructureError(f"LangSmith does not list the annotation queue {name}, which it was asked to create.")


def ensure_question(api: Api, queue: Json, evaluator_name: str) -> None:
    """A rubric is replaced whole, so its other questions are sent too."""
    if not asks_for(queue, review_key(evaluator_name)):
        body = {"rubric_items": [*(queue.get("rubric_items") or []), _question(evaluator_name)]}
        api.retrying(lambda: api.send("PATCH", f"{PATH}/{queue['id']}", body))


def _question(evaluator_name: str) -> Json:
    """Optional, since a queue may also hold runs that are there for other reasons."""
    description = f"If {evaluator_name} flagged this run: choose fail if the run is bad, and pass if it is good."
    return {"feedback_key": review_key(evaluator_name), "description": description, "is_required": False}
