"""The workspace's evaluators. Each write may be repeated, after any fault, without making a second one."""

from ..common import progress
from ..common.records import Json
from ..errors import BadInput
from .api import PAGE_SIZE, Api
from .definitions import Definition, saved_definition
from .score_notes import ScoreNotes, notes_on
from .snapshot import is_in_snapshot, once_a_snapshot
from .targets import Target

PATH = "/api/v1/platform/evaluators"
RETENTION_CHOSEN = "evalsmith_retention_chosen"
FOLDER = "evalsmith_folder"
WRITER = "evalsmith_writer"


def list_evaluators(api: Api, name: str | None = None) -> list[Json]:
    """All of them, or all with exactly this name: LangSmith's own search is by substring."""
    rows = _evaluators_containing(api, None if is_in_snapshot() else name)
    return [row for row in rows if name in (None, row["name"])]


def evaluators_by_id(api: Api) -> dict[str | None, Json]:
    """To look up a rule's `evaluator_id`, which it may lack."""
    return {hosted["id"]: hosted for hosted in list_evaluators(api)}


@once_a_snapshot
def _evaluators_containing(api: Api, name: str | None) -> list[Json]:
    rows: list[Json] = []
    while True:
        page = api.get(PATH, name_contains=name, limit=PAGE_SIZE, offset=len(rows))
        rows += page.get("evaluators") or []
        if not page.get("evaluators") or len(rows) >= page.get("total", float("inf")):
            return rows


def get_evaluator(api: Api, evaluator_id: str) -> Json | None:
    found: Json | None = api.find(f"{PATH}/{evaluator_id}")
    return found


def kind_of(hosted: Json) -> str:
    return "code" if str(hosted.get("type")).lower() == "code" else "judge"


def our_mark(hosted: Json) -> Json:
    """What evalsmith recorded when it last wrote this evaluator; empty if it never did."""
    metadata = hosted.get("metadata") or {}
    return metadata if "evalsmith_target" in metadata else {}


def is_ours_for(hosted: Json, target: Target) -> bool:
    return our_mark(hosted).get("evalsmith_target") == target.id


def is_edited(hosted: Json, definition: Definition) -> bool:
    """Whether what LangSmith holds has been changed there since evalsmith last wrote it."""
    return our_mark(hosted).get("evalsmith_fingerprint") not in (None, definition.fingerprint)


def create_evaluator(
    api: Api,
    definition: Definition,
    target: Target,
    besides: str | None = None,
    notes: ScoreNotes | None = None,
    origin: Json | None = None,
) -> str:
    """`besides` is the id of a shared evaluator of this name, which this one takes the place of.

    `origin` has the marks of the folder that lists it.
    """
    progress.report(f"Creating {definition.name}")
    body = {
        "name": definition.name,
        "metadata": _mark(definition, target, 1, notes) | (origin or {}),
        **definition.wire_fields(api),
    }

    def is_as_defined(hosted: Json) -> bool:
        return saved_definition(api, hosted).fingerprint == definition.fingerprint

    def is_twin(hosted: Json) -> bool:
        attached_to = {rule.get("session_id") or rule.get("dataset_id") for rule in hosted.get("run_rules") or []}
        if hosted["id"] == besides or kind_of(hosted) != definition.kind or attached_to - {target.id}:
            return False
        if our_mark(hosted):
            return is_ours_for(hosted, target)
        return not attached_to and is_as_defined(hosted)  # servers from before evaluator metadata drop the mark

    hosted = api.create_once(lambda: list(filter(is_twin, list_evaluators(api, definition.name))), PATH, body)
    if not is_as_defined(hosted):
        raise BadInput(
            f"Another job has just created a different {definition.name} for the {target}, and that one is kept. "
            "To see it and overwrite it, run `evalsmith upload FILE --replace`."
        )
    return str(hosted["id"])


def update_evaluator(
    api: Api, hosted: Json, definition: Definition, target: Target, notes: ScoreNotes, origin: Json
) -> None:
    """In place, for every rule that uses it. Nothing is sent if it already is as defined and noted."""
    if saved_definition(api, hosted).fingerprint == definition.fingerprint:
        if "metadata" in hosted and notes.differ_from(notes_on(hosted)):
            noted = {"metadata": (hosted["metadata"] or {}) | notes.metadata}
            api.retrying(lambda: api.send("PATCH", f"{PATH}/{hosted['id']}", noted))
        return
    progress.report(f"Updating {definition.name}")
    mark = _mark(definition, target, int(our_mark(hosted).get("version", 1)) + 1, notes) | origin
    if FOLDER in our_mark(hosted):  # it stays with the first folder that listed it
        mark.pop(FOLDER, None)
    body = {"name": definition.name, "metadata": (hosted.get("metadata") or {}) | mark, **definition.wire_fields(api)}
    del body["type"]  # it cannot be changed
    api.retrying(lambda: api.send("PATCH", f"{PATH}/{hosted['id']}", body))


def mark_retention_chosen(api: Api, evaluator_id: str) -> None:
    """Lets an audit tell a choice from LangSmith's costly default. Rules have no metadata of their own."""
    metadata = (get_evaluator(api, evaluator_id) or {}).get("metadata") or {}
    if not metadata.get(RETENTION_CHOSEN):
        body = {"metadata": metadata | {RETENTION_CHOSEN: True}}
        api.retrying(lambda: api.send("PATCH", f"{PATH}/{evaluator_id}", body))


def delete_evaluator(api: Api, evaluator_id: str) -> None:
    """LangSmith refuses while a rule still uses it, so a rule that nobody was shown is never lost."""
    api.delete(f"{PATH}/{evaluator_id}")


def _mark(definition: Definition, target: Target, version: int, notes: ScoreNotes | None) -> Json:
    mark = {"evalsmith_target": target.id, "evalsmith_fingerprint": definition.fingerprint, "version": version}
    return mark | notes.metadata if notes else mark
