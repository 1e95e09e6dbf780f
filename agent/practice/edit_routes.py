"""Changes to one feedback or one example."""

from ..common.records import Data, Json
from .store import Store, timestamp
from .wire import Request, Routes, found

routes = Routes()


class FeedbackEdit(Data):
    score: float | None = None
    value: float | str | Json | None = None
    comment: str | None = None
    correction: Json | str | None = None


class ExampleEdit(Data):
    inputs: Json | None = None
    outputs: Json | None = None
    metadata: Json | None = None


@routes.add("PATCH /v1/feedback/*")
def update_feedback(store: Store, request: Request, feedback_id: str) -> Json:
    row = found({each["id"]: each for each in store.feedback}, feedback_id, "Feedback")
    row.update(FeedbackEdit.model_validate(request.body).model_dump(exclude_unset=True), modified_at=timestamp())
    return row


@routes.add("PATCH /v1/examples/*")
def update_example(store: Store, request: Request, example_id: str) -> Json:
    example = found(store.examples, example_id, "Example")
    example.update(ExampleEdit.model_validate(request.body).model_dump(exclude_none=True), modified_at=timestamp())
    return {"message": "Example updated"}
