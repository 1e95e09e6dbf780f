"""What the person has said of a project's application, kept from one conversation to the next."""

from pathlib import Path

from pydantic import ValidationError

from ..common.files import private_folder, read_text, write_whole
from ..common.records import Data, fingerprint
from ..errors import BadInput
from .state import State, known

FORMAT = 1
KEPT = ("application", "never", "prefix")


class ProjectNotes(Data):
    format: int = FORMAT
    project: str
    said: dict[str, str]


def recall(state: State, root: Path) -> None:
    """A script says everything itself, so that it does the same in every checkout."""
    state.remembered = {}
    if state.by != "script" and (path := _path(state, root)) and path.exists():
        try:
            state.remembered = _read(path).said
        except BadInput as error:
            state.say(f"{error} So I have forgotten what you said of this project.", "warning")


def remember(state: State, root: Path) -> None:
    path = _path(state, root)
    said = {key: state.interview[key] for key in KEPT if key in state.interview and key not in state.skipped}
    if not path or state.by == "script" or state.remembered | said == state.remembered:
        return
    try:
        earlier = _read(path).said if path.exists() else {}
    except BadInput:
        return  # `recall` has said so, and a newer release's file is not ours to replace
    private_folder(root, "projects")
    write_whole(path, ProjectNotes(project=known(state.target).name, said=earlier | said).model_dump_json(indent=1))
    state.remembered |= said


def _path(state: State, root: Path) -> Path | None:
    """None for an export, which may be of any project."""
    target = known(state.target)
    return root / ".evalsmith" / "projects" / f"{fingerprint(target.id)}.json" if target.id else None


def _read(path: Path) -> ProjectNotes:
    try:
        notes = ProjectNotes.model_validate_json(read_text(path))
    except ValidationError:
        raise BadInput(f"{path} is damaged, or from a newer evalsmith.") from None
    if notes.format > FORMAT:
        raise BadInput(f"{path} is from a newer evalsmith.")
    return notes
