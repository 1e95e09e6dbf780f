"""What a folder with a `rules.yaml` asks for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..common.records import Json
from ..common.together import side_by_side
from ..errors import BadInput
from ..evaluators.grading import GRADING_KEYS
from ..evaluators.remark import Remark
from ..evaluators.rules_file import RATE_DIGITS, RuleEntry, read_rules
from ..evaluators.spec import Evaluator
from ..settings import Settings
from ..workspace.api import Api
from ..workspace.connection import connect
from ..workspace.targets import Target, find_target
from .plan import Plan
from .rollout import Rollout, graded


def of_folder(settings: Settings, folder: Path, *, dry_run: bool) -> list[Rollout]:
    """One for each entry, needed or not. Call it within a snapshot, or each lists the workspace again."""
    path = settings.folder / folder / "rules.yaml"
    entries = read_rules(path)
    loaded = [entry.load(path.parent) for entry in entries]
    api = connect(settings)
    rollouts = []
    for entry, (evaluator, warnings) in zip(entries, loaded, strict=True):
        target = find_target(api, "dataset" if entry.dataset else "project", entry.target_name)
        rollouts.append(of_entry(api, path.parent, entry, evaluator, target, warnings, dry_run=dry_run))
    places = Counter((each.base.evaluator.name, str(each.base.target)) for each in rollouts)
    for (name, place), count in places.items():
        if count > 1:
            raise BadInput(f"{path} lists {name} twice for the {place}. Remove one, or give it another name.")
    side_by_side(Rollout.gather_labels, filter(_is_held_to_labels, rollouts))  # later, each would wait for the last
    return rollouts


def _is_held_to_labels(rollout: Rollout) -> bool:
    plan = rollout.plan
    if plan.is_needed:
        return not plan.only_pauses
    return rollout.stays_live and not plan.evaluator.calls_model


def of_entry(
    api: Api,
    folder: Path,
    entry: RuleEntry,
    evaluator: Evaluator,
    target: Target,
    warnings: Sequence[Remark] = (),
    *,
    dry_run: bool = False,
) -> Rollout:
    plan = graded(Plan.of(api, api.settings, evaluator, target, "any"), entry.model_dump(include=GRADING_KEYS))
    plan = replace(plan, copies_shared=True, dry_run=dry_run, folder=folder)
    return Rollout(api, folder / entry.file, plan, _wanted(entry, plan), warnings, entry.function, queue=entry.queue)


def _wanted(entry: RuleEntry, plan: Plan) -> Json:
    """A trace filter, spend limit, retention or pause that the file does not mention stays as LangSmith has it."""
    optional = {"trace_filter", "weekly_limit", "extend_retention", "enabled"}
    rate, live_rate = entry.sampling_rate or 1, plan.live_rule.get("sampling_rate", 0)
    return entry.model_dump(include=optional, exclude_none=True) | {
        "sampling_rate": live_rate if round(live_rate, RATE_DIGITS) == rate else rate,
        "filter": entry.filter if entry.exact_filter else plan.filter_for(entry.filter),
    }
