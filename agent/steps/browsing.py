"""Shows what the person asks to see. None of it needs a model."""

from ..common.display import Block, Text, counted
from ..errors import BadInput
from ..evaluators.catalogue.scanning import flagged_in
from ..exploring.explorer import Explorer
from ..views.backtest import excerpt_view
from ..views.cases import cases_view
from ..views.inspection import findings_view, group_view, run_view, tools_view
from ..views.transcript import found_view, transcript_view
from .meanings import Look
from .services import Services
from .state import State


def show(state: State, services: Services, look: Look) -> list[Block]:
    if not state.group:
        return [Text(text="No traces have been read yet.")]
    group = services.aim(state).group
    explorer = Explorer(services.settings, services.source(state), is_owner=state.by == "person")
    try:
        match look.at:
            case "fields":
                return group_view(group)
            case "findings":
                return [findings_view(group.findings, group.count)]
            case "tools":
                return tools_view(group.tools, group.count) or [Text(text="No tool call was seen in these runs.")]
            case "cases" if state.work.draft:
                return cases_view(services.cases(state), services.reader(state))
            case "cases":
                return [Text(text="There is no draft yet, and so no cases.")]
            case "run":
                return [transcript_view(explorer.open(look.text))]
        state.last_look = _continued(state, look)
        return _listed(state, services, explorer, state.last_look)
    except BadInput as error:
        return [Text(text=str(error), tone="warning")]


def _continued(state: State, look: Look) -> Look:
    """Runs that were just shown are not shown again."""
    last = state.last_look
    if last and (look.at == "more" or (look.at == last.at and look.at != "matches")):
        return last.model_copy(update={"skipped": last.skipped + last.count, "count": look.count})
    if look.at != "more":
        return look
    if _has_verdicts(state) and (report := state.work.report):
        return Look(at="failing", count=look.count, skipped=len(report.worst))
    return Look(at="runs", count=look.count, skipped=1)  # the inspection showed one


def _listed(state: State, services: Services, explorer: Explorer, look: Look) -> list[Block]:
    keep = slice(look.skipped, look.skipped + look.count)
    if look.at == "matches":
        found = explorer.search(text=look.text, keep=keep)
        return found_view(found.searched, found.matched, found.hits, look.skipped)
    titles = _failing(state, services) if look.at == "failing" else _all(state, services)
    kind = "failing run" if look.at == "failing" else "run"
    if not titles:
        return [Text(text=f"I have seen no {kind}.")]
    if look.skipped >= len(titles):
        state.last_look = None
        return [Text(text=f"There are no more: you have seen {counted(len(titles), kind)}.")]
    report = state.work.report if look.at == "failing" and _has_verdicts(state) else None
    excerpts = {each.result.run_id: each for each in report.worst} if report else {}
    return [
        excerpt_view(excerpts[run_id], state.work.unit)
        if run_id in excerpts
        else run_view(explorer.open(run_id), titles[run_id])
        for run_id in list(titles)[keep]
    ]


def _all(state: State, services: Services) -> dict[str, str]:
    return {run["id"]: "Run" for run in services.reader(state).runs}


def _failing(state: State, services: Services) -> dict[str, str]:
    """A title for each, by its id: those that the draft flags, or else those that the scan does."""
    if _has_verdicts(state) and (report := state.work.report):
        flagged = report.flagged_ids
        return dict.fromkeys([*(each.result.run_id for each in report.worst), *flagged], f"Flagged by {report.name}")
    aim = services.aim(state)
    findings = aim.group.findings
    at_hand = {each.run["id"]: each.title for finding in findings for each in flagged_in(aim.reader, finding.kind)}
    return at_hand | {finding.example_run_id: finding.title for finding in findings if finding.counted_on}


def _has_verdicts(state: State) -> bool:
    """Not while labelling, where the evaluator's own verdicts would bias the labels."""
    return bool(state.work.report and state.work.report.worst and not state.work.unlabelled)
