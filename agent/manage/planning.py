"""The changes that an upload, or a folder with a `rules.yaml`, asks for."""

from collections import Counter
from functools import cache, partial
from pathlib import Path

from ..common.records import Json
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.rules_file import RuleEntry, parse_rate, read_rules
from ..settings import Settings
from ..sources import connect
from ..workspace.rules import picks_runs, safe_filter
from ..workspace.targets import TargetKind, find_target, target_by_id
from .change import Change


def upload_change(
    settings: Settings,
    file: Path,
    *,
    name: str | None,
    function: str | None,
    project: str | None,
    project_id: str | None,
    dataset: str | None,
    sampling_rate: str | None,
    trace_filter: str | None,
    replace: bool,
) -> Change:
    if sum(map(bool, (project, project_id, dataset))) != 1:
        raise BadInput("Give exactly one of --project, --project-id and --dataset: there are no global evaluators.")
    try:
        wanted: Json = {} if sampling_rate is None else {"sampling_rate": parse_rate(sampling_rate)}
    except ValueError as error:
        raise BadInput(f"{error}.") from None
    evaluator, warnings = files.load(settings.folder / file, name=name, function=function, for_dataset=bool(dataset))
    api = connect(settings)
    if project_id:
        target = target_by_id(api, "project", project_id)
    else:
        target = find_target(api, "dataset" if dataset else "project", dataset or project or "")
    change = Change(api, evaluator, target, wanted | ({"trace_filter": trace_filter} if trace_filter else {}), warnings)
    if change.rule and not replace:
        raise BadInput(f"{evaluator.name} is already attached to the {target}. Use --replace, or another --name.")
    return change


def folder_changes(settings: Settings, folder: Path) -> list[Change]:
    """One for each entry, needed or not."""
    path = settings.folder / folder / "rules.yaml"
    entries = read_rules(path)
    loaded = [
        files.load(path.parent / entry.file, name=entry.name, function=entry.function, for_dataset=bool(entry.dataset))
        for entry in entries
    ]
    api = connect(settings)
    find = cache(partial(find_target, api))
    changes = []
    for entry, (evaluator, warnings) in zip(entries, loaded, strict=True):
        kind: TargetKind = "dataset" if entry.dataset else "project"
        target = find(kind, entry.dataset or entry.project or "")
        changes.append(Change(api, evaluator, target, _wanted(entry, evaluator.kind), warnings, forks=True))
    for (name, place), count in Counter((change.evaluator.name, str(change.target)) for change in changes).items():
        if count > 1:
            raise BadInput(f"{path} lists {name} twice for the {place}. Remove one, or give it another name.")
    return changes


def _wanted(entry: RuleEntry, kind: str) -> Json:
    """A trace filter, spend limit or retention that the file does not mention stays as LangSmith has it."""
    narrowed = entry.filter if entry.dataset or picks_runs(entry.filter) else safe_filter(kind, entry.filter)
    stated = entry.model_dump(include={"trace_filter", "weekly_limit", "extend_retention"}, exclude_none=True)
    return stated | {"sampling_rate": entry.sampling_rate or 1, "filter": narrowed, "enabled": True}
