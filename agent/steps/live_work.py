"""Takes up an evaluator that is live, as if this conversation had just attached it."""

import os
from collections.abc import Collection
from contextlib import suppress

from ..errors import BadInput
from ..evaluators import rules_file
from ..manage.live_version import LiveVersion
from ..manage.plan import Plan
from ..traces.child_steps import ChildStep
from ..traces.filter import parse_filter
from ..traces.inspection import runs_of
from ..traces.records import Group
from ..views.backtest import remarks_view
from ..workspace.evaluators import get_evaluator
from ..workspace.rule_filters import is_aimed_at_a_step
from .services import Services
from .state import State, known
from .visit_state import LiveEvaluator
from .work_state import Draft, Work


def live_version(
    state: State, services: Services, live: LiveEvaluator, run_ids: Collection[str] | None = ()
) -> LiveVersion:
    """See `LiveVersion.of`. Raises BadInput for one that no file can express."""
    hosted = get_evaluator(services.api, live.evaluator_id) if live.evaluator_id else None
    if hosted is None:
        raise BadInput(f"{live.name} is written into its rule, or has been deleted. Change it in LangSmith.")
    version = LiveVersion.of(services.api, services.settings.folder, known(state.target), hosted, run_ids)
    state.shown += remarks_view([], version.remarks)
    return version


def work_on(state: State, services: Services, version: LiveVersion) -> Work:
    target, root, evaluator = known(state.target), services.settings.folder, version.evaluator
    plan = Plan.of(services.api, services.settings, evaluator, target, "any")
    draft = Draft(evaluator=evaluator, definition=plan.definition, origin="file")
    rule_filter = plan.live_rule.get("filter") or ""
    return Work(
        draft=draft,
        hosted_draft=draft,
        built=evaluator,
        held=plan.held,
        file=os.path.relpath(version.file, root) if version.file else None,
        function=version.function,
        also_listed_for=rules_file.others_sharing(root, evaluator.name, target.name),
        own_step=ChildStep(name=rule_filter, filter=rule_filter) if is_aimed_at_a_step(rule_filter) else None,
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
