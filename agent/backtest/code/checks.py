"""Tells a broken code evaluator from a sound one. `check_code` lists the checks in order."""

from collections.abc import Iterable, Sequence

from ...common.display import counted
from ...evaluators.adapt import language_of
from ...evaluators.adapt.own_text import in_own_names, is_wrapper_line
from ...evaluators.remark import Remark
from ...evaluators.spec import CodeEvaluator
from ...traces.masking import mask
from ...traces.reading.reader import Reader
from ...traces.records import Run
from ..results import Report
from ..sandbox import Fault, Invocation, Part, call_each, call_in_parts
from .blindness import check_data_use
from .categories import check_categories
from .faults import by_cause, cause_of, metrics_in, remark_on
from .not_passed import advice_on_crash
from .probes import Probed, probes_for
from .sample import Sample, Sampler
from .stability import check_stability, repeats_of

KEYS_NAMED = 4


def check_code(
    evaluator: CodeEvaluator,
    runs: Iterable[Run],
    *,
    for_dataset: bool = False,
    reader: Reader | None = None,
    cases: Sequence[Run] = (),
) -> Report:
    """With no runs, only the text is checked. `cases` can show that it reads a field which these runs lack."""
    language = language_of(evaluator)
    report = Report(name=evaluator.name, kind="code", pass_at=evaluator.pass_at)
    report.describe(evaluator)
    report.problems += language.static_problems(evaluator.source, for_dataset=for_dataset)
    if report.problems:
        return _in_own_terms(report, evaluator)  # running it would add only the crashes that follow from them
    report.warnings += language.static_warnings(evaluator.source)

    sampler = Sampler(evaluator.source)
    faults, seconds = _score_all(report, evaluator, sampler.passing(runs))
    evaluator = _settle_verdicts(report, evaluator)
    _report_run_faults(report, evaluator, faults, sampler, for_dataset=for_dataset)
    sample = sampler.sample(report.results)
    was_cut_short = any(fault.kind in ("hang", "not_run") for fault, _ in faults)
    if any(metrics_in(fault) for fault, _ in faults):
        report.results = []  # it is refused, which is not to have crashed
    elif sample.runs and not was_cut_short:
        probes = probes_for(evaluator, reader or Reader(sample.runs), sample.runs)
        parts = [
            Part([Invocation(probe.run) for probe in probes]),
            Part([Invocation(run) for run in sample.runs], watch=True),
            Part(repeats_of(sample.runs, seconds / len(report.results))),
        ]
        on_probes, watched, repeated = call_in_parts(evaluator, parts)
        probed = [Probed(probe, call) for probe, call in zip(probes, on_probes, strict=True)]
        _report_probe_faults(report, evaluator, probed, known={cause_of(fault) for fault, _ in faults})
        if not _has_problem(report, "hang"):
            _check_keys(report, probed)
            check_categories(report, evaluator, probed)
            check_stability(report, sample, repeated)
            if not _has_problem(report, "unstable"):
                check_data_use(report, evaluator, sample, probed, watched, cases, for_dataset=for_dataset)
            _check_spread(report, evaluator, sample)

    for problem in report.problems:
        if problem.line is None or is_wrapper_line(evaluator.source, problem.line):  # no one line is to blame
            problem.line = language.scoring_line(evaluator.source)
    return _in_own_terms(report, evaluator)


def _in_own_terms(report: Report, evaluator: CodeEvaluator) -> Report:
    """The user's file has neither the wrapper's lines nor the names that it gave."""
    for remark in (*report.problems, *report.warnings):
        remark.message = in_own_names(evaluator.source, remark.message)
        remark.fix = in_own_names(evaluator.source, remark.fix)
        if remark.line and is_wrapper_line(evaluator.source, remark.line):
            remark.line = None
    return report


def _has_problem(report: Report, kind: str) -> bool:
    return any(problem.kind == kind for problem in report.problems)


def _score_all(report: Report, evaluator: CodeEvaluator, runs: Iterable[Run]) -> tuple[list[tuple[Fault, str]], float]:
    """Fills in the results. Returns each fault with its run's id, and the seconds that the evaluator took."""
    faults, seconds = [], 0.0
    for call in call_each(evaluator, map(Invocation, runs)):
        report.results.append(call.result)
        seconds += call.seconds
        if call.fault:
            faults.append((call.fault, call.result.run_id))
    return faults, seconds


def _settle_verdicts(report: Report, evaluator: CodeEvaluator) -> CodeEvaluator:
    """Beside True and False, 0 and 1 are verdicts too. Returns the evaluator with the threshold that says so."""
    numbers = [result for result in report.results if result.awaits_threshold]
    if numbers and all(result.score in (0, 1) for result in numbers) and report.count("pass", "fail"):
        evaluator = evaluator.model_copy(update={"pass_at": evaluator.grading.as_verdicts().pass_at})
        for result in numbers:
            result.outcome = evaluator.grading.outcome(result.score)
    report.pass_at = evaluator.pass_at
    return evaluator


def _report_run_faults(
    report: Report, evaluator: CodeEvaluator, faults: list[tuple[Fault, str]], sampler: Sampler, *, for_dataset: bool
) -> None:
    for fault, run_ids in by_cause(faults):
        where = f"{len(run_ids):,} of {counted(len(report.results), 'run')}"
        remarks = report.warnings if fault.kind == "too_large" else report.problems
        remark = remark_on(fault, where, run_ids[0], evaluator.source)
        if fault.kind == "crash" and (run := sampler.first_ordinary(set(run_ids))):
            remark.fix = advice_on_crash(evaluator, run, for_dataset=for_dataset) or remark.fix
        remarks.append(remark)


def _report_probe_faults(report: Report, evaluator: CodeEvaluator, probed: list[Probed], known: set[object]) -> None:
    """Leaves out the causes that real runs have already shown."""
    faults = [(call.fault, probe) for probe, call in probed if call.fault and cause_of(call.fault) not in known]
    for fault, probes in by_cause(faults):
        inevitable = [probe for probe in probes if probe.must_survive]
        named = inevitable or probes
        where = ", ".join(dict.fromkeys(probe.description for probe in named))
        if inevitable and fault.kind != "too_large":
            remarks, where = report.problems, f"{where} (made from a real run)"
        else:
            remarks, where = report.warnings, f"{where}, which no trace showed"
        remarks.append(remark_on(fault, where, named[0].run["id"], evaluator.source))


def _check_keys(report: Report, probed: list[Probed]) -> None:
    results = report.results + [call.result for probe, call in probed if probe.must_survive]
    run_by_key = {result.key or report.name: result.run_id for result in results if result.reply is not None}
    keys = list(run_by_key)
    if len(keys) > 1:
        message = f"It returns several metrics, under keys that vary: {mask(', '.join(keys[:KEYS_NAMED]))}."
        fix = "Always return the same key."
        report.problems.append(Remark(kind="bad_result", message=message, fix=fix, run_id=run_by_key[keys[1]]))
    elif keys and keys[0] != report.name:
        message = f"Its feedback key is {keys[0]}, which is not its name."
        report.warnings.append(Remark(kind="other_key", message=message, fix=f"Return the key {report.name}."))


def _check_spread(report: Report, evaluator: CodeEvaluator, sample: Sample) -> None:
    scores = [result.reply for result in report.results if result.reply is not None]
    if not scores and not language_of(evaluator).can_score(evaluator.source):
        message = "It can give no score on any run."
        fix = "Return a score where the check applies. None means that it does not."
        report.problems.append(Remark(kind="no_result", message=message, fix=fix, run_id=sample.first_id))
    elif len(scores) > 1 and len(set(scores)) == 1 and not report.problems:
        only = mask(str(scores[0]))
        message = f"Every run that it scored got {only}, so the sample does not show that it tells runs apart."
        report.warnings.append(Remark(kind="never_varies", message=message))
