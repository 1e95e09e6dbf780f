"""Evidence that a folder's `rules.yaml` listed a live evaluator, and that someone therefore took it out."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..common.records import Json
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.rules_file import RuleEntry, read_rules
from ..traces.run import moment
from ..workspace.api import Api
from ..workspace.definitions import Definition, define
from ..workspace.rules import target_of
from .folder_mark import git


def was_committed(folder: Path, name: str, rule: Json) -> bool:
    """At some time since the rule was made. An entry from before then was about an earlier evaluator of that name."""
    if not rule.get("created_at"):
        return False
    since = moment(rule["created_at"]).isoformat(timespec="seconds")
    changes = git(folder, "log", f"--since={since}", "--format=%H", "--", "rules.yaml").split()
    commits = ["HEAD", *(f"{change}^" for change in changes)]
    return any(name in _names_listed(folder, commit, rule) for commit in commits)


def has_file_of(api: Api, folder: Path, live: Definition, rule: Json, besides: Collection[Path]) -> bool:
    """Whether a file of the folder would upload as exactly this evaluator."""
    for path in sorted(set(folder.iterdir()).difference(besides)):
        with suppress(BadInput):  # most files are not it, and some are no evaluator
            evaluator, _ = files.load(path, name=live.name, for_dataset=target_of(rule).kind == "dataset")
            if evaluator.kind == live.kind and define(api, api.settings, evaluator, live) == live:
                return True
    return False


def _names_listed(folder: Path, commit: str, rule: Json) -> Iterator[str]:
    """For the rule's target. An entry with no name takes that of its file, as the file was then."""
    target = target_of(rule)
    with TemporaryDirectory() as scratch:

        def checked_out(file: str) -> Path:
            copy = Path(scratch, Path(file).name)
            copy.write_text(git(folder, "show", f"{commit}:./{file}"), encoding="utf-8")
            return copy

        entries: list[RuleEntry] = []
        with suppress(BadInput):  # such a commit could not be applied
            entries = read_rules(checked_out("rules.yaml"))
        for entry in entries:
            if getattr(entry, target.kind) == target.name:
                yield entry.name or entry.model_copy(update={"file": str(checked_out(entry.file))}).name_in(folder)
