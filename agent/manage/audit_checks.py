"""What can be wrong with a live evaluator, each with its fix."""

import re
import threading
from collections.abc import Iterator, Sequence

from ..backtest.code.checks import check_code
from ..backtest.cost import RETENTION_PRICE_DATE, RETENTION_USD_PER_TRACE
from ..backtest.engine import Backtest
from ..backtest.judge.checks import check_mapping
from ..backtest.judge.thread_checks import missing_turns, nothing_to_grade
from ..backtest.workers import WORKERS
from ..evaluators.adapt.protocol import HOSTED_PACKAGES
from ..evaluators.catalogue.defects import defects_of
from ..evaluators.grading import GRADING_KEYS
from ..evaluators.judge_prompt import JudgePrompt
from ..evaluators.paths import path_fault
from ..evaluators.remark import Remark
from ..evaluators.spec import CodeEvaluator
from ..evaluators.units import RUN
from ..sources.selection import Selection
from ..traces.masking import mask
from ..workspace.definitions import CodeDefinition
from ..workspace.evaluators import RETENTION_CHOSEN
from ..workspace.rule_filters import keeps_to_roots, picks_runs
from ..workspace.rules import EXTENDED_STATS
from .audit_judges import judge_setup
from .audit_rise import rising_failures
from .audit_scores import fails_nearly_all, scoring
from .audited import Audited, AuditRemark

_WHAT_IT_SCORES = ("group_by", "filter", "trace_filter", "tree_filter", "thread_filter")
_HOSTED_PACKAGES = re.compile(rf"^\s*(?:import|from) ({'|'.join(HOSTED_PACKAGES)})\b", re.MULTILINE)
_SANDBOXES = threading.BoundedSemaphore(WORKERS)
"""More rules than this wait for LangSmith at once, but each further sandbox would be a new process."""


def rule_settings(each: Audited) -> Iterator[AuditRemark]:
    rule = each.rule
    if not each.is_enabled:
        reason = f" ({rule['disabled_reason']})" if rule.get("disabled_reason") else ""
        yield each.fault("disabled", f"The rule is disabled{reason}.", 'Say "resume it" in the chat, or delete it.')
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
        extends = "It extends retention" if each.unit == RUN else "It extends the retention of every turn"
        problem = f"{extends}, at ${RETENTION_USD_PER_TRACE} a scored trace ({RETENTION_PRICE_DATE} prices)."
        chosen = (each.hosted.get("metadata") or {}).get(RETENTION_CHOSEN)
        fix = "Turn that off on the rule, or apply it with extend_retention: yes to keep it."
        yield each.fault("retention", problem, "" if chosen else fix, unless=chosen)


def on_todays_traces(each: Audited) -> Iterator[AuditRemark]:
    if isinstance(each.definition, CodeDefinition):
        yield from _code_today(each, each.definition)
    else:
        yield from _judge_today(each, each.definition.prompt)


def _code_today(each: Audited, code: CodeDefinition) -> Iterator[AuditRemark]:
    if each.unit != RUN or _needs_advanced_mode(code.code):
        yield each.fault("not_tested", "Not backtested: it needs threads or packages of LangSmith's.", "", unless=True)
        return
    runs, grading = each.runs or [], each.notes.model_dump(include=GRADING_KEYS, exclude_defaults=True)
    evaluator = CodeEvaluator(name="audited", source=code.code, language=code.language, **grading)
    if evaluator.needs_statistics and not each.rule.get(EXTENDED_STATS):
        yield _no_statistics(each)
        return
    with _SANDBOXES:
        if each.target.kind == "project" and defects_of(evaluator.dimension):
            report = Backtest(each.api.settings, evaluator, Selection(runs)).run()
        else:
            report = check_code(evaluator, runs, for_dataset=each.target.kind == "dataset", problems_only=True)
    if each.target.kind == "project" and not report.problems:
        yield from fails_nearly_all(each, [result.reply for result in report.results if result.reply is not None])
    yield from _as_faults(each, report.problems)


def _judge_today(each: Audited, prompt: JudgePrompt) -> Iterator[AuditRemark]:
    runs, paths = each.runs or [], prompt.variables.values()
    if not prompt.messages:
        return
    if any(path.startswith("run.") for path in paths) and not each.rule.get(EXTENDED_STATS):
        yield _no_statistics(each)
        return
    if mismatch := each.unit.mapping_fault(prompt.variables):
        problem = f"Its rule scores each {each.unit.name}, and its variables do not suit that: {mismatch}."
        yield each.fault("grades_blanks", problem, "Correct the variables, or attach it again with the right unit.")
    elif each.unit != RUN and (blank := nothing_to_grade(each.unit, runs)):
        yield each.fault("grades_blanks", blank.message, blank.fix)
    else:
        unseen = [name for name, path in prompt.variables.items() if _only_langsmith_resolves(path)]
        yield from _as_faults(each, check_mapping("audited", prompt, runs, unseen).problems)
        if each.unit != RUN and (gaps := missing_turns(each.unit, runs)):
            yield each.fault(gaps.kind, gaps.message, gaps.fix, unless=True)


def _as_faults(each: Audited, problems: Sequence[Remark]) -> Iterator[AuditRemark]:
    for problem in problems:
        message = mask(str(problem.model_copy(update={"fix": ""})))
        yield each.fault(problem.kind, message, problem.fix or "Correct it.", unless=_langsmith_allows(problem))


def _no_statistics(each: Audited) -> AuditRemark:
    problem = "It reads tokens, cost or earlier feedback, but its rule does not ask for them, so it finds none."
    if each.unit != RUN:
        return each.fault("no_statistics", problem, f"A {each.unit.name} rule cannot have them: remove the variable.")
    fix = "Turn on extended stats on the rule in LangSmith, or upload it again with `evalsmith upload --replace`."
    return each.fault("no_statistics", problem, fix)


def _only_langsmith_resolves(path: str) -> bool:
    return path.startswith("attachment") or (path.startswith("run.") and bool(path_fault(path)))


CHECKS = (rule_settings, judge_setup, on_todays_traces, scoring, rising_failures)


def duplicates(audited: Sequence[Audited]) -> Iterator[AuditRemark]:
    first: dict[tuple[object, ...], Audited] = {}
    for each in (each for each in audited if each.is_enabled):
        scope = (each.target.id, *(each.rule.get(field) or None for field in _WHAT_IT_SCORES))
        traits = (each.definition.text, each.rule["display_name"])
        twins = [first.setdefault((*scope, trait), each) for trait in traits]
        if twin := next((other for other in twins if other is not each), None):
            problem = f"It duplicates {twin.rule['display_name']} (rule {twin.rule['id']}) on the same runs."
            yield each.fault("duplicate", problem, "Delete one of the two.")


def _langsmith_allows(problem: Remark) -> bool:
    """evalsmith would not build it so, but it works."""
    has_several_metrics = problem.kind == "bad_result" and "several metrics" in problem.message
    return has_several_metrics or "never uses it" in problem.message


def _needs_advanced_mode(code: str) -> bool:
    return bool(_HOSTED_PACKAGES.search(code) or re.search(r"def evaluate\(ctx\b", code))
