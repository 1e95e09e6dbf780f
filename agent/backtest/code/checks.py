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
from ..comments import CommentFile
from ..results import Report
from ..sandbox import Invocation, Part, call_each, call_in_parts
from .blindness import check_data_use, may_show_a_problem
from .categories import check_categories
from .faults import Faults, remark_on
from .not_passed import advice_on_crash
from .probes import Probe, Probed, probes_for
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
    are_parsed: bool = False,
    problems_only: bool = False,
) -> Report:
    """With no runs, only the text is checked. `cases` can show that it reads a field which these runs lack.

    `are_parsed` is as in `Invocation`. `problems_only` leaves out the work that could yield nothing but a warning.
    """
    language = language_of(evaluator)
    report = Report(name=evaluator.name, kind="code", pass_at=evaluator.pass_at)
    report.describe(evaluator)
    report.problems += language.static_problems(evaluator.source, for_dataset=for_dataset)
    if report.problems:
        return _in_own_terms(report, evaluator)  # running it would add only the crashes that follow from them
    report.warnings += language.static_warnings(evaluator.source)

    sampler = Sampler(evaluator.source)
    invocations = (Invocation(run, is_parsed=are_parsed) for run in sampler.passing(runs))
    faults, seconds = _score_all(report, evaluator, invocations)
    evaluator = _settle_verdicts(report, evaluator)
    _report_run_faults(report, evaluator, faults, sampler, for_dataset=for_dataset)
    sample = sampler.sample(report.results)
    if faults.show_several_metrics:
        report.results = []  # it is refused, which is not to have crashed
    elif sample.runs and not faults.cut_it_short:
        probes = probes_for(evaluator, reader or Reader(sample.runs), sample.runs)
        needs_watching = not problems_only or may_show_a_problem(evaluator, sample)
        parts = [
            Part([Invocation(probe.run) for probe in probes]),
            Part([Invocation(run) for run in sample.runs], watch=True) if needs_watching else Part([]),
            Part(repeats_of(evaluator, sample.runs, seconds / len(report.results))),
        ]
        on_probes, watched, repeated = call_in_parts(evaluator, parts)
        probed = [Probed(probe, call) for probe, call in zip(probes, on_probes, strict=True)]
        _report_probe_faults(report, evaluator, probed, known=faults)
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


def _score_all(
    report: Report, evaluator: CodeEvaluator, invocations: Iterable[Invocation]
) -> tuple[Faults[str], float]:
    """Fills in the results. Returns the faults with their runs' ids, and the seconds that the evaluator took."""
    comments, faults, seconds = CommentFile(), Faults[str](), 0.0
    for call in call_each(evaluator, invocations):
        report.results.append(comments.lightened(call.result))
        seconds += call.seconds
        if call.fault:
            faults.add(call.fault, call.result.run_id)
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
    report: Report, evaluator: CodeEvaluator, faults: Faults[str], sampler: Sampler, *, for_dataset: bool
) -> None:
    for fault, run_ids in faults.by_cause():
        where = f"{len(run_ids):,} of {counted(len(report.results), 'run')}"
        remarks = report.warnings if fault.kind == "too_large" else report.problems
        remark = remark_on(fault, where, run_ids[0], evaluator.source)
        if fault.kind == "crash" and (run := sampler.first_ordinary(set(run_ids))):
            remark.fix = advice_on_crash(evaluator, run, for_dataset=for_dataset) or remark.fix
        remarks.append(remark)


def _report_probe_faults(report: Report, evaluator: CodeEvaluator, probed: list[Probed], known: Faults[str]) -> None:
    """Leaves out the causes that real runs have already shown."""
    faults = Faults[Probe]()
    for probe, call in probed:
        if call.fault and not known.has_the_cause_of(call.fault):
            faults.add(call.fault, probe)
    for fault, probes in faults.by_cause():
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
