"""Evaluators on disk: code as its own source, a judge as YAML."""

from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from pydantic import ValidationError

from ..common import yaml_text
from ..common.files import private_folder, read_text, write_whole
from ..common.records import explain
from ..errors import BadInput
from ..settings import Settings
from .adapt import adapt, prefixed
from .cases import is_cases_file
from .remark import Remark
from .spec import Evaluator, Judge, slug

CODE_SUFFIXES = (".py", ".js", ".ts")
JUDGE_SUFFIXES = (".yaml", ".yml")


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


def parse(
    text: str, path: Path, *, name: str | None, prefix: str, function: str | None = None, for_dataset: bool
) -> tuple[Evaluator, list[Remark]]:
    suffix = path.suffix.lower()
    try:
        if suffix in JUDGE_SUFFIXES:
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
    return parsed.model_copy(update=evaluator.model_dump(include={"own_name", "pass_at", "better", "failing"}))


def save(folder: Path, evaluator: Evaluator, replacing: Evaluator | None = None) -> Path:
    """Overwrites nothing but `replacing`, unedited. Any other file of that name is kept, and this one is numbered."""
    ours = {version.file_text.encode() for version in (evaluator, replacing) if version}
    stem = slug(evaluator.name) or "evaluator"
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    names = (each + evaluator.suffix for each in stems)
    paths = (folder / name for name in names if name != "rules.yaml")
    path = next(path for path in paths if not path.exists() or path.read_bytes() in ours)
    write_whole(path, evaluator.file_text)
    return path


def save_draft(root: Path, evaluator: Evaluator) -> Path:
    """A copy to edit by hand, outside version control."""
    path = save(private_folder(root, "drafts"), evaluator)
    return path.relative_to(root) if root == Path.cwd() else path


def _judge(fields: object, path: Path, name: str | None, prefix: str) -> Judge:
    if not isinstance(fields, dict):
        raise BadInput(f"{path}: a judge has the keys name, rubric, score and variables.")
    given = {key: value for key, value in fields.items() if value is not None}
    return Judge.model_validate(given | {"name": prefixed(prefix, str(name or given.get("name") or slug(path.stem)))})
