"""What can be wrong with a live evaluator, each with its fix."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from ..backtest.code.checks import check_code
from ..backtest.cost import RETENTION_PRICE_DATE, RETENTION_USD_PER_TRACE
from ..backtest.engine import Backtest
from ..backtest.judge.checks import check_mapping
from ..backtest.verdict import FEWEST_RUNS_FLAGGED, FLAGS_NEARLY_ALL
from ..common.display import counted
from ..evaluators.adapt.protocol import HOSTED_PACKAGES
from ..evaluators.catalogue.defects import defects_of
from ..evaluators.remark import Remark
from ..evaluators.spec import CodeEvaluator
from ..sources.selection import Selection
from ..traces.masking import mask, preview
from ..traces.run import moment
from ..workspace.definitions import CodeDefinition
from ..workspace.evaluators import RETENTION_CHOSEN, our_mark
from ..workspace.rule_filters import keeps_to_roots, picks_runs
from ..workspace.rules import logged_error, rule_logs
from .audit_judges import judge_setup
from .audited import TREND_DAYS, Audited, AuditRemark

FEWEST_TO_CALL_CONSTANT = 20
SCORING_DELAY = timedelta(minutes=10)
UNLUCKY = 0.01
"""Sampling alone may explain a lack of scores, unless its chance is below this."""
_HOSTED_PACKAGES = re.compile(rf"^\s*(?:import|from) ({'|'.join(HOSTED_PACKAGES)})\b", re.MULTILINE)
_UNSEEN_ROOTS = re.compile(r"(run|attachments?|trajectory|all_messages|human_ai_pairs|first_human_last_ai)\b")


def rule_settings(each: Audited) -> Iterator[AuditRemark]:
    rule = each.rule
    if not each.is_enabled:
        reason = f" ({rule['disabled_reason']})" if rule.get("disabled_reason") else ""
        yield each.fault("disabled", f"The rule is disabled{reason}.", "Enable it in LangSmith, or delete it.")
    if each.runs is None:
        yield each.fault("filter", "LangSmith cannot read its filter.", "Rewrite it, as in eq(is_root, true).")
    if each.target.kind == "dataset":
        return
    if not rule.get("group_by") and not keeps_to_roots(rule.get("filter")):
        if not picks_runs(rule.get("filter")):
            yield each.fault("child_runs", "The rule scores child runs too.", "Add eq(is_root, true) to its filter.")
        elif any(run.get("parent_run_id") for run in each.runs or ()):
            yield each.fault("child_runs", f"It is aimed at child runs: {rule['filter']}.", "", unless=True)
    if rule.get("extend_evaluator_trace_retention") and not each.is_retention_locked:
        problem = f"It extends retention, at ${RETENTION_USD_PER_TRACE} a scored trace ({RETENTION_PRICE_DATE} prices)."
        chosen = (each.hosted.get("metadata") or {}).get(RETENTION_CHOSEN)
        fix = "Turn that off on the rule, or apply it with extend_retention: yes to keep it."
        yield each.fault("retention", problem, "" if chosen else fix, unless=chosen)


def on_todays_traces(each: Audited) -> Iterator[AuditRemark]:
    definition, runs = each.definition, each.runs or []
    if each.rule.get("group_by") or (isinstance(definition, CodeDefinition) and _needs_advanced_mode(definition.code)):
        yield each.fault("not_tested", "Not backtested: it needs threads or packages of LangSmith's.", "", unless=True)
        return
    if isinstance(definition, CodeDefinition):
        evaluator = CodeEvaluator(name="audited", source=definition.code, language=definition.language)
        if each.target.kind == "project" and defects_of(evaluator.dimension):
            report = Backtest(each.api.settings, evaluator, Selection(runs)).run()
        else:
            report = check_code(evaluator, runs, for_dataset=each.target.kind == "dataset")
        problems = report.problems
        if each.target.kind == "project" and not problems:
            scores = [result.score for result in report.results if result.score is not None]
            yield from _fails_nearly_all(each, scores)
    else:
        prompt = definition.prompt
        unseen = [name for name, path in prompt.variables.items() if _UNSEEN_ROOTS.match(path)]
        problems = check_mapping("audited", prompt, runs, unseen).problems if prompt.messages else []
    for problem in problems:
        message = mask(str(problem.model_copy(update={"fix": ""})))
        yield each.fault(problem.kind, message, problem.fix or "Correct it.", unless=_langsmith_allows(each, problem))


def scoring(each: Audited) -> Iterator[AuditRemark]:
    logs = rule_logs(each.api, each.rule["id"])
    changed = moment(each.hosted["updated_at"]) if each.hosted.get("updated_at") else None
    current = [log for log in logs if not (changed and log.get("end_time") and moment(log["end_time"]) < changed)]
    if errors := list(filter(None, map(logged_error, current))):
        problem = f"{len(errors)} of its last {counted(len(current), 'log')} show an error: {preview(errors[0], 200)}"
        fix = "Reproduce it with `evalsmith backtest`, or correct the key or quota that it names."
        yield each.fault("log_errors", each.api.settings.without_keys(problem), fix)
    if each.target.kind == "dataset" or not each.is_enabled:
        return
    scores = [row["score"] for row in each.feedback if row.get("score") is not None]
    due = _due(each)
    if not each.feedback and due and (not (rate := each.rule["sampling_rate"]) or (1 - rate) ** due < UNLUCKY):
        problem = f"It has no scores, though {counted(due, 'recent run')} matched its filter."
        yield each.fault("no_scores", problem, "Check the rule's logs, sampling rate and spend limit.")
    if len(scores) >= FEWEST_TO_CALL_CONSTANT and len(set(scores)) == 1:
        # evalsmith's own were shown to depend on the run, so all passes may just be a healthy application.
        tested = our_mark(each.hosted).get("evalsmith_fingerprint") == each.definition.fingerprint and scores[0] == 1
        problem = f"Its score never varies: all {len(scores)} recent ones are {scores[0]:g}."
        yield each.fault(
            "never_varies", problem, "Backtest it, and see whether it catches planted defects.", unless=tested
        )
    elif not isinstance(each.definition, CodeDefinition):  # code is tried on today's traces
        yield from _fails_nearly_all(each, scores)


CHECKS = (rule_settings, judge_setup, on_todays_traces, scoring)


def duplicates(audited: Sequence[Audited]) -> Iterator[AuditRemark]:
    first: dict[tuple[object, ...], Audited] = {}
    for each in (each for each in audited if each.is_enabled):
        scope = (each.target.id, *(each.rule.get(field) or None for field in ("filter", "trace_filter", "tree_filter")))
        traits = (each.definition.text, each.rule["display_name"])
        twins = [first.setdefault((*scope, trait), each) for trait in traits]
        if twin := next((other for other in twins if other is not each), None):
            problem = f"It duplicates {twin.rule['display_name']} (rule {twin.rule['id']}) on the same runs."
            yield each.fault("duplicate", problem, "Delete one of the two.")


def _fails_nearly_all(each: Audited, scores: Sequence[float]) -> Iterator[AuditRemark]:
    zeros = scores.count(0)
    if len(scores) >= FEWEST_RUNS_FLAGGED and zeros >= FLAGS_NEARLY_ALL * len(scores):
        problem = f"It gives false or 0 to {zeros} of {len(scores)} recent runs."
        fix = "Check that true means good, by backtesting it with cases or labels."
        # In an evaluator made with another tool, 0 may be the good score, as for toxicity.
        yield each.fault("fails_nearly_all", problem, fix, unless=not our_mark(each.hosted))


def _due(each: Audited) -> int:
    """How many of the runs should have been scored by now."""
    if any(each.rule.get(field) for field in ("group_by", "trace_filter", "tree_filter")):
        return 0
    now = datetime.now(UTC)
    since = max(moment(each.rule.get("created_at") or "2000-01-01"), now - timedelta(days=TREND_DAYS))
    return sum(since <= moment(run["start_time"]) <= now - SCORING_DELAY for run in each.runs or ())


def _langsmith_allows(each: Audited, problem: Remark) -> bool:
    """evalsmith would not build it so, but it works."""
    reads_statistics = problem.kind in ("no_data", "no_result", "crash") and each.rule.get("include_extended_stats")
    has_several_metrics = problem.kind == "bad_result" and "several metrics" in problem.message
    return bool(reads_statistics or has_several_metrics or "never uses it" in problem.message)


def _needs_advanced_mode(code: str) -> bool:
    return bool(_HOSTED_PACKAGES.search(code) or re.search(r"def evaluate\(ctx\b", code))
