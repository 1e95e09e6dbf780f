"""The commands that keep a folder and the workspace alike: apply and pull."""

from pathlib import Path

from ...backtest.allowance import Allowance
from ...common.display import counted
from ...errors import BadInput, EvaluatorFault
from ...manage import unlisted as unlisted_evaluators
from ...manage.applying import of_folder
from ...manage.reconciling import plan_pull
from ...manage.rollout import Rollout
from ...manage.unlisted import Unlisted
from ...settings import Settings
from ...views.folders import left_out_view, overwriting_view, pruning_view, unlisted_view
from ...views.plans import difference_view
from ...views.routing import queue_view
from ...workspace.connection import connect
from ...workspace.snapshot import one_snapshot
from ..terminal.screen import Screen
from .rollout import ALREADY_MATCHES, change_row, check_standing, roll_out, routing_row


def apply(screen: Screen, settings: Settings, folder: Path, *, dry_run: bool, prune: bool, yes: bool) -> int:
    rollouts, unlisted = _compare(screen, settings, folder, dry_run=dry_run)
    if prune and not rollouts:
        raise BadInput(
            f"{folder / 'rules.yaml'} lists nothing, which may be a mistake, so nothing is pruned. "
            "`evalsmith delete` removes one evaluator."
        )
    screen.show(*unlisted_view(unlisted, prunes=prune))
    report, has_faults = roll_out(screen, rollouts, dry_run=dry_run, yes=yes)
    strays, pruned = [each for each in unlisted if each.is_difference], []
    removable = [each for each in strays if not (yes and each.doubt)]
    # What replaces an evaluator goes live before that one goes.
    if prune and removable and (dry_run or all(each.is_attached for each in rollouts)):
        pruned = _prune(screen, settings, removable, dry_run=dry_run, yes=yes)
    if not (strays or any(each.is_needed for each in rollouts)):
        screen.say(ALREADY_MATCHES, "good")
    rows = [each.model_dump(mode="json") | {"pruned": each in pruned} for each in unlisted]
    screen.report(report | {"unlisted": rows})
    return EvaluatorFault.exit_code if has_faults else 0


@one_snapshot()
def check(screen: Screen, settings: Settings, folder: Path) -> int:
    rollouts, unlisted = _compare(screen, settings, folder, dry_run=True)
    check_standing(screen, rollouts, Allowance())
    changed = [each for each in rollouts if each.plan.is_needed]
    for each in changed:
        screen.show(*difference_view(each.plan))
    routings = [each.routing for each in rollouts if each.routing and each.routing.is_needed]
    for routing in routings:
        screen.show(*queue_view(routing))
    screen.show(*unlisted_view(unlisted, prunes=False))
    differences = sum(each.is_needed for each in rollouts) + sum(each.is_difference for each in unlisted)
    if differences:
        screen.say(f"{counted(differences, 'difference')} from LangSmith. Nothing was written.", "problem")
    else:
        screen.say(ALREADY_MATCHES, "good")
    screen.report(
        {
            "differences": differences,
            "changes": [change_row(each, priced=False) for each in changed],
            "routings": [routing_row(routing, is_written=False) for routing in routings],
            "unlisted": [each.model_dump(mode="json") for each in unlisted],
        }
    )
    return EvaluatorFault.exit_code if differences else 0


def pull(screen: Screen, settings: Settings, folder: Path, *, yes: bool) -> int:
    with screen.working():
        plan = plan_pull(connect(settings), settings.folder / folder)
    screen.show(*overwriting_view(plan))
    paths, copies = list(plan.outputs), []
    if plan.overwritten and not screen.confirm(f"Overwrite {counted(len(plan.overwritten), 'file')}?", yes=yes):
        paths = []
        screen.say("Nothing was written.")
    elif paths:
        copies = plan.write(settings.folder)
        screen.say(f"Wrote to {folder}: {', '.join(path.name for path in paths)}.", "good")
    else:
        screen.say(f"{folder} already matches; there is nothing to write.", "good")
    for copy in copies:
        screen.say(f"The former text is kept as {copy}.")
    screen.show(*left_out_view(plan))
    screen.report(
        {
            "written": [str(path) for path in paths],
            "set_aside": [str(copy) for copy in copies],
            "unexpressed": [each.model_dump() for each in plan.unexpressed],
            "notes": plan.notes,
        }
    )
    return 0


@one_snapshot()
def _compare(
    screen: Screen, settings: Settings, folder: Path, *, dry_run: bool
) -> tuple[list[Rollout], list[Unlisted]]:
    with screen.working():
        rollouts = of_folder(settings, folder, dry_run=dry_run)
        unlisted = unlisted_evaluators.find_unlisted(connect(settings), settings.folder / folder, rollouts)
    unlisted_evaluators.carry_pauses(rollouts, unlisted)
    return rollouts, unlisted


def _prune(screen: Screen, settings: Settings, strays: list[Unlisted], *, dry_run: bool, yes: bool) -> list[Unlisted]:
    screen.show(*pruning_view(strays))
    if dry_run or not screen.confirm(f"Delete {counted(len(strays), 'evaluator')}?", yes=yes):
        screen.say("Nothing was deleted.")
        return []
    api = connect(settings)
    for each in strays:
        with screen.working():
            copy = unlisted_evaluators.prune(api, each)
        screen.say(f"Deleted {each.name} from the {each.target}.", "good")
        if copy:
            screen.say(f"A copy is kept in {copy.relative_to(settings.folder)}.")
    return strays
