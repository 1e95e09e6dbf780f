"""Keeps `evaluators/rules.yaml` in step with a conversation, so that the next `apply` does not undo it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import BadInput
from ..evaluators import rules_file
from ..evaluators.grading import GRADING_KEYS
from .state import State, known


def rule_entry(state: State) -> rules_file.RuleEntry | None:
    """None for an export whose project is not known."""
    rule = known(state.work.rule)
    if not state.project:
        return None
    fields = {
        "file": Path(known(state.work.file)).name,
        "name": rule.name,
        rule.target.kind: rule.target.name,
        "extend_retention": rule.extend_retention or None,
    }
    evaluator = known(state.work.built)
    if not evaluator.calls_model:  # a judge's own file says these
        fields |= evaluator.model_dump(include=GRADING_KEYS, exclude_defaults=True)
    return rules_file.RuleEntry.model_validate(
        fields | rule.model_dump(include={"sampling_rate", "filter", "trace_filter", "weekly_limit"})
    )


def list_attached(state: State, root: Path) -> None:
    work = state.work
    with _unless_unusable(state):
        if not (entry := rule_entry(state)):
            return
        if state.dry_run and not work.status:  # `apply` would ship a setting that was only being tried
            work.keeps_entry = rules_file.lists(root, entry)
        if work.keeps_entry:
            state.say("evaluators/rules.yaml has an entry for it already, which a dry run does not change.", "quiet")
            return
        rules_file.record(root, entry)
        if state.dry_run:
            state.say("Noted in evaluators/rules.yaml, so `evalsmith apply evaluators` would attach it.", "quiet")


def list_revised(state: State, root: Path) -> None:
    """An entry that it has already changes only in what the scores mean."""
    entry = known(rule_entry(state))
    with _unless_unusable(state):
        if listed := rules_file.entry_of(root, known(state.work.built).name, known(state.target).name):
            entry = listed.model_copy(update=entry.model_dump(include=GRADING_KEYS))
        rules_file.record(root, entry)


def list_setting(state: State, root: Path, name: str, key: str, value: object, *, if_stated: bool = False) -> None:
    """In the entry of the evaluator of this name, if it has one."""
    with _unless_unusable(state):
        entry = rules_file.entry_of(root, name, known(state.target).name)
        if entry and not (if_stated and getattr(entry, key) is None):
            rules_file.record(root, entry.model_copy(update={key: value}))


@contextmanager
def _unless_unusable(state: State) -> Iterator[None]:
    """LangSmith has been written to by now, so a fault in the file is only a warning."""
    try:
        yield
    except BadInput as error:
        state.say(f"rules.yaml was left as it is. {error}", "warning")
