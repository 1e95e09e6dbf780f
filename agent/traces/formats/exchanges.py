"""Makes a run of a record that holds one request and its answer."""

from ...common.records import Json
from ..reading.names import name_score
from .chats import as_messages
from .columns import fit_as_request, names_a_reference, snake_case
from .log_fields import LogFields
from .log_ids import LogIds, digest_of


def exchange_run(record: Json, request: str, answer: str, thread: str | None, ids: LogIds) -> Json:
    parts: dict[str | None, Json] = {
        "inputs": {request: record[request]},
        "outputs": {answer: record[answer]},
        "reference_outputs": {},
        None: {},
    }
    for key, value in record.items():
        if key not in (request, answer):
            parts[side_of(key)][key] = value
    fields = LogFields(parts[None])
    thread = fields.thread or thread
    run_id = ids.unique(fields.id or digest_of(thread, record[request], record[answer]))
    inputs, outputs = _unwrapped(parts["inputs"], request, "input"), _unwrapped(parts["outputs"], answer, "output")
    if thread:
        inputs.setdefault("messages", as_messages("user", record[request]))
        outputs.setdefault("messages", as_messages("assistant", record[answer]))
    sides = {"inputs": inputs, "outputs": outputs, "reference_outputs": parts["reference_outputs"] or None}
    return fields.as_run(thread) | sides | {"id": run_id}


def side_of(key: str) -> str | None:
    """Where in the run a field beside the request and the answer goes. None for one that only describes it."""
    if names_a_reference(key):
        return "reference_outputs"
    if name_score(key, "tools"):
        return "outputs"
    if fit_as_request(key) > 1 or name_score(key, "context") or name_score(key, "instructions"):
        return "inputs"
    return None


def _unwrapped(side: Json, key: str, wrapper: str) -> Json:
    """An object called `input` is the run's inputs, not one of them."""
    if snake_case(key).removesuffix("s") != wrapper or not isinstance(side[key], dict):
        return side
    inner: Json = side.pop(key)
    return side | inner
