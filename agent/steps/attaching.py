"""Step 9: attach the rule, read it back, and look for a real score."""

import time

from ..backtest import hosted
from ..backtest.pricing import bill_for
from ..common import progress
from ..common.display import Text, counted, percent
from ..evaluators.remark import Remark
from ..evaluators.units import RUN
from ..views.backtest import evidence_view, masked_remarks, remarks_view, verdict
from ..views.rules import rule_edits_view, rule_view, scores_line
from ..workspace.runs import feedback, runs_by_id
from ..workspace.scores import Scores, first_scores
from .approving import refused, report_of, request_change
from .asking import approval, offer
from .building import needs_new_model
from .intents import Intent, Revise, SetIdleTime, SetRate, SetRetention, is_one_stray_word
from .listing import list_attached
from .questions import DRY_RUN_NOTE, Question
from .services import Services
from .state import State, known
from .verdicts import conclude
from .work_state import Built, Status

WAIT_SECONDS = 180
POLL_SECONDS = 5


def approve_attach(state: State, _: Services) -> str:
    work, plan, rule = state.work, state.plan, known(state.work.rule)
    action = "Update the live rule to this" if plan.live_rule else "Attach this rule"
    dry = f" {DRY_RUN_NOTE}" if state.dry_run else ""
    changes = '"rate 10%"' if state.is_dataset else '"rate 10%", "extend retention"'
    report = report_of(state)
    if rule.scope is not RUN:
        changes += ', "idle time 5 minutes"'
    details = [*evidence_view(report), rule_view(rule, work.economics, state.idle_seconds)]
    details += remarks_view([], report.warnings)
    if (read := state.rate_read) and read.rate == rule.sampling_rate:
        details.append(Text(text=f'I read the rate, {percent(read.rate)}, from your words: "{read.words}"'))
    if plan.rule_edits:
        details.append(rule_edits_view(plan.rule_edits))
    question = Question(
        key="approve_attach",
        text=f"Verdict: {report.verdict}. {action}?{dry} Answer yes, no, or a change: {changes}.",
        details=details,
        why="The rule starts the scoring, and any cost. It is created exactly as shown, and then read back.",
    )

    def amend(intent: Intent) -> str | None:
        if state.by == "assistant":
            raise ValueError("Only the person can change the rule.")
        match intent:
            case SetRate(rate):
                rule.sampling_rate = rate
            case SetRetention(extend) if not state.is_dataset:
                rule.extend_retention = work.chose_retention = extend
            case SetIdleTime(seconds) if rule.scope is not RUN:
                work.wanted_idle_seconds = seconds
                return "idle_time"
            case Revise() if state.by != "script" and not is_one_stray_word(intent):
                return request_change(state, intent)
            case _:
                return None
        return "back"

    said = approval(state, question, amend)
    if said is True:
        work.approved_rule = plan.fingerprint
        return "yes"
    return said or refused(state)


def attach(state: State, services: Services) -> str:
    work, plan = state.work, state.plan
    if needs_new_model(state):
        return "redraft"
    if work.report and work.report.results:  # the review page may have saved labels since the backtest
        services.backtest(state).weigh_labels(work.report)
    if work.report and not work.report.is_fit:
        state.shown.append(verdict(work.report))
        return conclude(state, work.report)
    if attached := plan.write_rule(services.api_for(state), work.approved_rule, work.held):
        work.rule_id, work.attached_at = attached
        known(work.held).rule = known(work.rule).settings
    state.note_writes(plan)
    list_attached(state, services.settings.folder)
    state.rate_read = None
    note_built(state, "planned" if state.dry_run else "attached")
    return "planned" if state.dry_run else "attached"


def verify(state: State, services: Services) -> str:
    work, rule = state.work, known(state.work.rule)
    deadline = time.monotonic() + (WAIT_SECONDS if work.wait else 0)
    while not (scores := _look(state, services)).any and time.monotonic() < deadline:
        progress.report(f"Waiting for a first score ({deadline - time.monotonic():.0f} s left)")
        time.sleep(POLL_SECONDS)
    waited, work.wait = work.wait, False
    if scores.infrastructure_errors:
        text = f"LangSmith could not run {rule.name}; the evaluator is not at fault. {scores.infrastructure_errors[0]}"
        if state.by == "script":
            return state.stop(3, text)
        state.say(text, "problem")
        return "next"
    work.faults = [
        Remark(kind="hosted_error", message=f"In LangSmith: {e}", run_id=run) for run, e in scores.errors[:3]
    ]
    if scores.run_ids and not work.faults:
        work.faults = _compare(state, services, scores)
    if work.faults:
        work.faults = masked_remarks(work.faults)
        state.shown += remarks_view(work.faults)
        return "fault"
    if scores.count:
        note_built(state, "scoring")
        state.say(f"{rule.name} is scoring: {scores_line(scores)}.", "warning" if scores.out_of_range else "good")
        return "next"
    state.say(f"{rule.name} is attached, no score yet. {_when_it_scores(state)}".strip())
    return "next" if waited or state.by == "script" or state.is_dataset else "no_score"


def offer_wait(state: State, _: Services) -> str:
    why = "LangSmith scores a new trace about 30 seconds to 2 minutes after it ends. Send your application a request."
    if state.work.unit != "run":
        why = f"{_when_it_scores(state)} One that ended a while ago may be scored sooner."
    state.work.wait = offer(state, "wait", "Wait up to three minutes for a first score?", default=True, why=why)
    return "yes" if state.work.wait and state.by != "script" else "no"


def _when_it_scores(state: State) -> str:
    if state.is_dataset:
        return "It scores each new experiment."
    if state.work.unit == "run":
        return ""
    return f"A {state.work.unit} is scored once it has been quiet for {state.idle_seconds} seconds."


def _look(state: State, services: Services) -> Scores:
    work = state.work
    since, notes = known(work.attached_at), state.plan.notes
    return first_scores(services.api, known(work.rule_id), known(work.rule), since=since, notes=notes)


def _compare(state: State, services: Services, scores: Scores) -> list[Remark]:
    work, ids = state.work, scores.run_ids[: hosted.REPLAYED_RUNS]
    if state.is_dataset:
        return []
    progress.report("Replaying the first scored runs here")
    runs = runs_by_id(services.api, known(state.target), ids)
    rows = feedback(services.api, 1000, run=ids, min_created_at=work.attached_at)
    usage = work.report.usage if work.report else None
    compared, mismatches = hosted.compare(services.backtest(state), runs, rows, usage)
    if compared and not mismatches:
        state.say(f"LangSmith's scores agree with a local replay of {counted(compared, 'run')}.", "quiet")
    return mismatches


def note_built(state: State, status: Status) -> None:
    work, evaluator = state.work, known(state.work.built)
    work.status = status
    built = Built(
        name=evaluator.name,
        kind=evaluator.kind,
        id=work.held.id if work.held else None,
        rule_id=work.rule_id,
        sampling_rate=known(work.rule).sampling_rate,
        status=status,
        was_revised=work.is_revisited,
        file=work.file,
        verdict=report_of(state).verdict,
        reason=report_of(state).reason,
        dimension=work.candidate.dimension if work.candidate else evaluator.name,
        **bill_for(known(work.rule), work.economics, state.plan.definition).model_dump(),
    )
    state.evaluators = [*(other for other in state.evaluators if other.name != built.name), built]
