"""Checks a judge: its mapping against the runs, then its verdicts."""

from collections.abc import Collection, Container, Sequence

from ...common.display import counted
from ...errors import InfrastructureError
from ...evaluators.judge_prompt import JudgePrompt
from ...evaluators.paths import along, is_blank, path_fault, resolve
from ...evaluators.remark import Remark
from ...evaluators.spec import Judge
from ...evaluators.units import RUN, UNITS, unit_of
from ...traces.reading.portable import parsed
from ...traces.records import Run
from ...traces.thread import is_blank_whole
from ..child_advice import advice_on_path
from ..results import Report, Result
from .runner import BLANK_COMMENT, JudgeRunner
from .speakers import wrong_speaker
from .thread_checks import blank_wholes, missing_turns, nothing_to_grade

REPEATED_RUNS = 5
MOST_FAILED_CALLS = 0.2
PROBES: dict[str, Run] = {
    "an empty output": {"outputs": {}},
    "an output of unexpected structure": {"outputs": {"unexpected": [{"value": 1}]}},
}


def check_mapping(name: str, prompt: JudgePrompt, runs: Sequence[Run], unseen: Container[str] = ()) -> Report:
    """LangSmith raises no error for a path that leads nowhere. `unseen` are variables that only it can resolve."""
    report = Report(name=name, kind="judge")
    try:
        placeholders = prompt.placeholders()
    except (ValueError, SyntaxError) as error:
        report.problems.append(Remark(kind="template", message=f"The prompt is not a valid template: {error}."))
        return report
    for variable in sorted(placeholders ^ prompt.variables.keys()):
        if variable in placeholders:
            lack = "has no mapping"
            fix = f"Give it a path under variables, or write {{ {variable} }}, with spaces, if the braces are text."
        else:
            lack, fix = "is mapped, but the prompt never uses it", "Use it in the prompt, or remove its mapping."
        report.problems.append(Remark(kind="mapping", message=f"The variable {variable} {lack}.", fix=fix))
    seen = {variable: path for variable, path in prompt.variables.items() if variable not in unseen}
    unit = unit_of(seen.values())
    report.unit = unit.name
    if unit is not RUN:
        if problem := nothing_to_grade(unit, runs):
            report.problems.append(problem)
            return report
        blanks = blank_wholes(unit, runs)
        runs = [run for run in runs if not is_blank_whole(run)]
        report.warnings += filter(None, [blanks, missing_turns(unit, runs)])
    for variable, path in seen.items():
        blank = [run["id"] for run in runs if is_blank(resolve(path, run))]
        if fault := path_fault(path):
            report.problems.append(Remark(kind="unresolved", message=f"The variable {variable} is unusable: {fault}."))
        elif runs and len(blank) == len(runs):
            message = f"The variable {variable} ({path}) resolves on none of {unit.counted(len(runs))}."
            fix = _fix_for_blank(path, runs, seen.values())
            report.problems.append(Remark(kind="unresolved", message=message, fix=fix, run_id=blank[0]))
        elif blank:
            share = f"{len(blank)} of {len(runs)} {unit.plural} ({len(blank) / len(runs):.0%})"
            message = f"The variable {variable} ({path}) is blank on {share}."
            report.warnings.append(Remark(kind="sometimes_blank", message=message, run_id=blank[0]))
        if warning := wrong_speaker(variable, path, runs):
            report.warnings.append(warning)
    return report


def _fix_for_blank(path: str, runs: Sequence[Run], others: Collection[str]) -> str:
    for run in runs:
        for beginning, value in along(path, run):
            if beginning != path and isinstance(value, str) and isinstance(parsed(value), dict | list):
                return (
                    f"{beginning} is JSON text, which a path cannot enter: "
                    f"map it to {beginning}, and say in the rubric which part is meant."
                )
    if advice := advice_on_path(path, runs, others):
        return advice
    if path.startswith("run."):
        return "These runs do not record it. An export may have left it out: backtest on the project."
    return "The judge would grade a blank: map it to a judge's path that the inspection shows."


def gradable(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if not run.get("error") and not is_blank_whole(run)]


def probes_for(judge: Judge) -> dict[str, Run]:
    """A thread leaves such a turn out. A classifier, or a judge that reads no output, is not meant to fail one."""
    reads_output = any(path.startswith("output") for path in judge.variables.values())
    return PROBES if judge.scope is RUN and reads_output and not judge.categories else {}


def run_judge(report: Report, runner: JudgeRunner, runs: Sequence[Run], probes: dict[str, Run]) -> None:
    """Adds verdicts, the flip rate and what the probes show."""
    unit = UNITS[report.unit]
    verdicts = {result.run_id: result for result in runner.score(gradable(runs))}
    report.results = [verdicts.get(run["id"]) or _left_out(run, unit.name) for run in runs]
    scored = [(run, result) for run, result in zip(runs, report.results, strict=True) if result.reply is not None]
    _report_failed_calls(report, runner, len(verdicts))
    if report.problems:
        return
    if changed := runner.masked_runs & {run["id"] for run in runs}:
        message = f"Masking changed what the judge saw on {unit.counted(len(changed))}; LangSmith's sees the true text."
        report.warnings.append(Remark(kind="masked", message=message))

    again = runner.score([run for run, _ in scored[:REPEATED_RUNS]], repeat=1)
    pairs = [(first, second) for (_, first), second in zip(scored, again, strict=False) if second.reply is not None]
    probed = runner.score([runs[0] | change for change in probes.values()])
    if passed := [probe for probe, result in zip(probes, probed, strict=True) if result.outcome == "pass"]:
        fix = "If that should fail, say so in the rubric."
        report.warnings.append(Remark(kind="probe", message=f"The judge passes {', '.join(passed)}.", fix=fix))
    report.usage = runner.usage()
    report.usage.repeated = len(pairs)
    report.usage.flipped = sum(first.differs_from(second) for first, second in pairs)


def _left_out(run: Run, unit_name: str) -> Result:
    why = BLANK_COMMENT if is_blank_whole(run) else f"The {unit_name} errored, and a judge's rule leaves those out."
    return Result(run_id=run["id"], outcome="not_applicable", comment=why)


def _report_failed_calls(report: Report, runner: JudgeRunner, calls: int) -> None:
    """An endpoint that fails is no fault of the judge's. Replies that cannot be used are."""
    failed = [result for result in report.results if result.outcome == "crashed"]
    unanswered = [result for result in failed if result.run_id in runner.unanswered]
    unusable = [result for result in failed if result.run_id not in runner.unanswered]
    if len(unusable) > MOST_FAILED_CALLS * calls:
        message = f"{len(unusable)} of the judge's {calls} replies are unusable. {unusable[0].comment}"
        fix = "Use a model that keeps to a JSON schema, and a rubric that asks for nothing but the score."
        report.problems.append(Remark(kind="unusable_replies", message=message, fix=fix))
    elif len(failed) > MOST_FAILED_CALLS * calls:
        total = UNITS[report.unit].counted(calls)
        raise InfrastructureError(f"The model gave no verdict on {len(failed)} of {total}. {unanswered[0].comment}")
    elif failed:
        message = f"{counted(len(failed), 'call')} failed, and count as neither pass nor fail. {failed[0].comment}"
        report.warnings.append(Remark(kind="unscored", message=message))
