"""What the options of `upload` ask for."""

from collections.abc import Sequence
from pathlib import Path

from ..common.records import Json
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.rules_file import parse_rate
from ..evaluators.units import RUN
from ..settings import Settings
from ..workspace.connection import connect
from ..workspace.snapshot import one_snapshot
from ..workspace.targets import find_target, target_by_id
from .idle_plan import IdlePlan
from .plan import Plan
from .rollout import Rollout, graded


@one_snapshot()
def of_upload(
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
    replaces: bool,
    filter: str | None = None,
    better: str | None = None,
    failing: Sequence[str] | None = None,
    pass_at: float | None = None,
    idle_time: int | None = None,
    queue: str | None = None,
) -> Rollout:
    if sum(map(bool, (project, project_id, dataset))) != 1:
        raise BadInput("Give exactly one of --project, --project-id and --dataset: there are no global evaluators.")
    wanted: Json = {"trace_filter": trace_filter} if trace_filter else {}
    if sampling_rate is not None:
        try:
            wanted["sampling_rate"] = parse_rate(sampling_rate)
        except ValueError as error:
            raise BadInput(f"{error}.") from None
    evaluator, warnings = files.load(settings.folder / file, name=name, function=function, for_dataset=bool(dataset))
    api = connect(settings)
    if project_id:
        target = target_by_id(api, "project", project_id)
    else:
        target = find_target(api, "dataset" if dataset else "project", dataset or project or "")
    plan = Plan.of(api, settings, evaluator, target, "any" if replaces else "unattached")
    plan = graded(plan, {"better": better, "failing": failing, "pass_at": pass_at})
    if filter:
        wanted["filter"] = plan.filter_for(filter)
    rollout = Rollout(api, settings.folder / file, plan, wanted, warnings, function, queue=queue)
    if idle_time is not None:
        if evaluator.scope == RUN:
            raise BadInput(f"{evaluator.name} scores single runs, which wait for no idle time. Leave out --idle-time.")
        rollout.idle = IdlePlan.of(api, target, idle_time)
    return rollout
