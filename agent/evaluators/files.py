"""Evaluators on disk: code as its own source, a judge as YAML."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from ..common.files import private_folder, read_text, write_whole
from ..common.records import explain, fingerprint
from ..errors import BadInput
from ..settings import Settings
from .adapt import adapt, prefixed
from .cases import cases_file, has_several_evaluators, is_cases_file
from .grading import GRADING_KEYS
from .remark import Remark
from .spec import CodeEvaluator, Evaluator, Judge, Language, slug

CODE_SUFFIXES = (".py", ".js", ".ts")
JUDGE_SUFFIXES = (".yaml", ".yml")


class Saved(NamedTuple):
    path: Path
    unapplied_edit: Path | None = None
    """Where the file's former text is, if it was not what LangSmith had."""


def is_evaluator_file(path: Path) -> bool:
    return not is_cases_file(path) and path.suffix.lower() in CODE_SUFFIXES + JUDGE_SUFFIXES


def load(
    path: Path, *, name: str | None = None, prefix: str = "", function: str | None = None, for_dataset: bool = False
) -> tuple[Evaluator, list[Remark]]:
    """The evaluator as it would be uploaded, and warnings about the file."""
    if is_cases_file(path):
        raise BadInput(f"{path} holds cases. Name the evaluator beside it, and they are read too.")
    if not is_evaluator_file(path):
        raise BadInput(f"{path} is not an evaluator file: code ends in .py, .js or .ts, and a judge in .yaml.")
    text = read_text(path)
    evaluator, warnings = parse(text, path, name=name, prefix=prefix, function=function, for_dataset=for_dataset)
    if name or prefix:
        with suppress(BadInput):  # its own name may be one that LangSmith would refuse
            own = parse(text, path, name=None, prefix="", function=function, for_dataset=for_dataset)[0].name
            evaluator.own_name = own if own != evaluator.name else None
    return evaluator, warnings


def load_verbatim(path: Path, name: str | None) -> CodeEvaluator:
    """Code that another tool uploaded. Adapting it would change its text, and might rename its scores."""
    if path.suffix.lower() not in (".py", ".js"):
        raise BadInput(f"{path} cannot be uploaded verbatim: only a .py or .js file can.")
    language: Language = "python" if path.suffix.lower() == ".py" else "javascript"
    try:
        return CodeEvaluator(name=name or path.stem, source=read_text(path), language=language)
    except ValidationError as error:
        raise BadInput(f"{path}: {explain(error)}.") from None


def parse(
    text: str, path: Path, *, name: str | None, prefix: str, function: str | None = None, for_dataset: bool
) -> tuple[Evaluator, list[Remark]]:
    suffix = path.suffix.lower()
    try:
        if suffix in JUDGE_SUFFIXES:
            from ..common import yaml_text

            return _judge(yaml_text.parse(text, path), path, name, prefix), []
        try:
            return adapt(
                text,
                suffix,
                default_name=path.stem,
                name=name,
                prefix=prefix,
                function=function,
                for_dataset=for_dataset,
            )
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from None
    except ValidationError as error:
        raise BadInput(f"{path}: {explain(error)}.") from None


def refuse_keys(evaluator: Evaluator, settings: Settings) -> None:
    if settings.without_keys(text := evaluator.file_text) != text:
        raise BadInput(f"{evaluator.name} holds one of your API keys, which anyone in the workspace could then read.")


def renamed(evaluator: Evaluator, name: str, for_dataset: bool) -> Evaluator:
    path = Path(f"draft{evaluator.suffix}")
    parsed, _ = parse(evaluator.file_text, path, name=name, prefix="", for_dataset=for_dataset)
    return parsed.model_copy(update=evaluator.model_dump(include={"own_name", *GRADING_KEYS}))


def save(folder: Path, evaluator: Evaluator, replacing: Evaluator | None = None) -> Path:
    """Overwrites nothing but `replacing`, unedited. Any other file of that name is kept, and this one is numbered."""
    ours = {version.file_text.encode() for version in (evaluator, replacing) if version}
    stem = slug(evaluator.name) or "evaluator"
    names = (each + evaluator.suffix for each in numbered_stems(stem))
    paths = (folder / name for name in names if name != "rules.yaml")
    path = next(path for path in paths if not path.exists() or path.read_bytes() in ours)
    write_whole(path, evaluator.file_text)
    return path


def numbered_stems(stem: str) -> Iterator[str]:
    """check, check-2, check-3 and so on, without end."""
    return chain([stem], (f"{stem}-{number}" for number in count(2)))


def holds(path: Path, evaluator: Evaluator) -> bool:
    """Whether there is such a file, with exactly this evaluator's text."""
    return path.is_file() and path.read_bytes() == evaluator.file_text.encode()


def replace(root: Path, path: Path, revised: Evaluator, function: str | None, *, is_applied: bool) -> Saved:
    """Puts a revision in the place of a file, beside its cases and labels. The former text is always kept."""
    if function and path.exists() and has_several_evaluators(path):  # the others still need that file
        own = save(path.parent, revised)
        _move_companions(path, function, own)
        return Saved(own)
    is_new_text = path.exists() and not holds(path, revised)
    former = set_aside(root, path, path.read_bytes()) if is_new_text else None
    keeps_suffix = path.suffix.lower() in (JUDGE_SUFFIXES if revised.calls_model else (revised.suffix,))
    place = path if keeps_suffix else path.with_suffix(revised.suffix)
    if place != path and place.exists():
        place = save(path.parent, revised)
    write_whole(place, revised.file_text)
    if place != path:
        path.unlink(missing_ok=True)
    return Saved(place, None if is_applied else former)


def set_aside(root: Path, path: Path, content: bytes) -> Path:
    """Keeps a text that is about to be overwritten, where no command looks for evaluators."""
    copy = private_folder(root, "replaced") / f"{path.stem}.{fingerprint(content.hex())[:8]}{path.suffix}"
    copy.write_bytes(content)
    return copy


def labels_file(evaluator_file: Path, function: str | None = None) -> Path:
    stem = f"{evaluator_file.stem}.{function}" if function else evaluator_file.stem
    return evaluator_file.with_name(f"{stem}.labels.csv")


def _move_companions(shared: Path, function: str, own: Path) -> None:
    for beside in (cases_file, labels_file):
        old, new = beside(shared, function), beside(own)
        if old.exists() and not new.exists():
            old.rename(new)


def save_draft(root: Path, evaluator: Evaluator) -> Path:
    """A copy to edit by hand, outside version control."""
    return as_typed(root, save(private_folder(root, "drafts"), evaluator))


def as_typed(root: Path, path: Path) -> Path:
    """In full, unless the person is in the project's folder."""
    return path.relative_to(root) if root == Path.cwd() and path.is_relative_to(root) else path


def _judge(fields: object, path: Path, name: str | None, prefix: str) -> Judge:
    if not isinstance(fields, dict):
        raise BadInput(f"{path}: a judge has the keys name, rubric, score and variables.")
    given = {key: value for key, value in fields.items() if value is not None}
    return Judge.model_validate(given | {"name": prefixed(prefix, str(name or given.get("name") or slug(path.stem)))})
