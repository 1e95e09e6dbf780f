"""Tells the records of one run, such as its start and its end, from different runs that were given one id."""

from collections.abc import Iterable, Iterator

from ..common.records import Json
from .formats.log_ids import digest_of
from .run import UUID_TEXT, moment, normalise

NOTE = (
    "Found {} with the id of another run, but other inputs or outputs. The last run of an id keeps it, and the others "
    "have an ending added, which labels must use too."
)
_ENDING_LENGTH = 8


def new_ids(records: Iterable[tuple[int, Json]]) -> Iterator[tuple[int, str]]:
    """Takes the rows of one id, last first. Gives those that are of another run, with an id made from its content."""
    run_of: dict[object, str] = {}
    """By each thing that only that run can have."""
    unfinished = []
    for row, record in records:
        run = normalise(record)
        if not run["inputs"]:  # a patch
            continue
        is_uuid, inputs = UUID_TEXT.fullmatch(run["id"]), digest_of(run["inputs"])
        if not (run["outputs"] or run["error"] or "end_time" in run):
            if not is_uuid:  # the SDK may post a placeholder, and send the real inputs at the end
                unfinished.append((row, run["id"], inputs))
            continue
        content = digest_of(inputs, run["outputs"], bool(run["error"]))
        signs = [content, moment(run["start_time"])] if is_uuid and "start_time" in run else [content]
        own_id = _with_ending(run["id"], content) if run_of else run["id"]
        own_id = next((run_of[sign] for sign in signs if sign in run_of), own_id)
        for sign in (*signs, inputs):
            run_of.setdefault(sign, own_id)
        if own_id != run["id"]:
            yield row, own_id
    for row, shared_id, inputs in unfinished:
        own_id = run_of.setdefault(inputs, _with_ending(shared_id, inputs) if run_of else shared_id)
        if own_id != shared_id:
            yield row, own_id


def _with_ending(shared_id: str, digest: str) -> str:
    return f"{shared_id}-{digest[:_ENDING_LENGTH]}"
