"""Takes up an evaluator that is live, as if this conversation had just attached it."""

from contextlib import suppress
from pathlib import Path

from ..errors import BadInput
from ..evaluators import rules_file
from ..evaluators.spec import Evaluator
from ..manage.plan import Plan
from ..manage.pulling import evaluator_of
from ..traces.child_steps import ChildStep
from ..traces.filter import parse_filter
from ..traces.inspection import runs_of
from ..traces.records import Group
from ..workspace.evaluators import get_evaluator
from ..workspace.rule_filters import keeps_to_roots, picks_runs
from .services import Services
from .state import Draft, State, Work, known
from .visit_state import LiveEvaluator


def work_on(state: State, services: Services, live: LiveEvaluator) -> Work:
    """Raises BadInput for one that no file can express."""
    target, root = known(state.target), services.settings.folder
    hosted = get_evaluator(services.api, live.evaluator_id) if live.evaluator_id else None
    if hosted is None:
        raise BadInput(f"{live.name} is written into its rule, or has been deleted. Change it in LangSmith.")
    evaluator = evaluator_of(services.api, hosted)
    listed, file = _listed(root, evaluator.name, target.name)
    if listed and listed.dimension:  # which its labels are kept under, and which LangSmith does not hold for a judge
        evaluator = evaluator.declaring(listed.dimension)
    plan = Plan.of(services.api, services.settings, evaluator, target, "any")
    draft = Draft(evaluator=evaluator, definition=plan.definition, origin="file")
    rule_filter = plan.live_rule.get("filter") or ""
    is_on_a_step = picks_runs(rule_filter) and not keeps_to_roots(rule_filter)
    return Work(
        draft=draft,
        hosted_draft=draft,
        built=evaluator,
        held=plan.held,
        file=file,
        own_step=ChildStep(name=rule_filter, filter=rule_filter) if is_on_a_step else None,
        was_live=True,
        is_revisited=True,
    )


def group_scored(state: State, services: Services) -> Group:
    """Of a project's several applications, the one with most of the runs that the live rule scores."""
    groups, runs = known(state.inspection).groups, services.traces(state).runs
    with suppress(BadInput):  # a filter that only LangSmith can read
        is_scored = parse_filter(state.plan.live_rule.get("filter"))
        runs = [run for run in runs if is_scored(run)] or runs
    return max(groups, key=lambda group: len(runs_of(group, runs)))


def _listed(root: Path, name: str, project: str) -> tuple[Evaluator | None, str | None]:
    """What `rules.yaml` lists for it. A file that is being edited may not load, and still has its cases beside it."""
    file = rules_file.file_of(root, name, project)
    if file is None or not file.exists():
        return None, None
    relative = str(file.relative_to(root))
    try:
        return known(rules_file.entry_of(root, name, project)).load(root / "evaluators")[0], relative
    except BadInput:
        return None, relative
