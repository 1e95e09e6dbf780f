"""Step 7: test the evaluator on real runs, and offer ways to test it further."""

from ..backtest.allowance import QUOTE_MARGIN, AllowanceReached, Quote
from ..backtest.engine import Backtest
from ..errors import InfrastructureError
from ..views.backtest import report_view
from .approving import refused, request_change
from .asking import approval, ask
from .consulting import show_spend
from .intents import CasualYes, EditLabels, No, Pick, Revise, Yes, intent_of, is_one_stray_word
from .labelling import keeps_last_backtest, request_labels_edit
from .questions import AFTER_BACKTEST_OPTIONS, Answer, Question
from .sampling import tested_price
from .services import Services
from .state import State, known
from .verdicts import conclude, standing
from .words import yes_or_no

_ONLY_THE_PERSON_SKIPS = "Only the person can skip the backtest."


def quote_backtest(state: State, services: Services) -> str:
    work = state.work
    _note_quote(state, services.backtest(state, afresh=True).quote())
    if _is_compulsory(state):
        return "costly" if work.is_costly else "compulsory"
    # A script can decline the backtest as such, which is not the same as balking at its cost.
    return "costly" if work.is_costly and state.by != "script" else "next"


def offer_backtest(state: State, _: Services) -> str:
    reason = "A rule scores only new traces, so this is the one chance to see its verdicts first."
    text = " ".join(filter(None, ["Backtest it on your recent runs?", reason, state.work.quote]))
    question = Question(key="backtest", text=text, default="yes", why=reason)

    def understand(answer: Answer) -> bool:
        if not yes_or_no(answer.text) and answer.by == "assistant":
            raise ValueError(_ONLY_THE_PERSON_SKIPS)
        return yes_or_no(answer.text)

    if not ask(state, question, understand):
        state.work.report = None
        return "no"
    return "costly" if state.work.is_costly else "yes"


def approve_cost(state: State, _: Services) -> str:
    question = Question(
        key="approve_cost",
        text=f"Backtest it on your recent runs? A rule scores only new traces. {state.work.quote}",
        why="It would take this conversation past the $1, or whatever you last allowed.",
    )
    if approval(state, question):
        _allow_the_quote(state)
        return "yes"
    if state.by == "assistant":
        return state.back(_ONLY_THE_PERSON_SKIPS)
    if state.by == "script":
        return state.stop(2, f"Its backtest needs `approve_cost: yes`, so the judge is untested. {standing(state)}")
    if keeps_last_backtest(state):
        return "tested"
    if _is_compulsory(state):
        state.say(f"This version cannot go ahead without a backtest. {standing(state)}", "warning")
        return refused(state)
    state.work.report = None
    return "untested"


def backtest(state: State, services: Services) -> str:
    test = _allowed_backtest(state, services)
    try:
        report = test.run() if test.evaluator.calls_model else services.free_report(test)
    except AllowanceReached as reached:
        return _ask_again(state, reached, test.quote())
    except InfrastructureError as error:
        raise InfrastructureError(f"The backtest could not run; the evaluator is not at fault. {error}") from None
    state.shown += report_view(report)
    if report.usage and report.usage.calls:
        show_spend(state, services)
    if test.evaluator.calls_model and not state.draft_is_built:
        state.work.price = tested_price(state, services)
    return conclude(state, report)


def ask_next(state: State, services: Services) -> str:
    state.work.labels_edit = None
    report, offered = known(state.work.report), _next_steps(state, services)
    question = Question(
        key="after_backtest",
        text="What next? You can also say what to change.",
        options=[option for option in AFTER_BACKTEST_OPTIONS if offered[option.value]],
        default="continue",
        why="An evaluator that runs can still be wrong. Your own labels show how far it agrees with you.",
    )
    if not report.is_fit:
        question.text = (
            f"It is {report.verdict}, so it cannot be attached. Say what to change, or answer no to drop it. "
            'If the evidence is mistaken, say "show the cases", "dismiss case 2" or "relabel".'
        )
        question.default = None

    def understand(answer: Answer) -> str:
        intent = intent_of(answer, question.options)
        match intent:
            case Yes() | CasualYes() | Pick("continue") if report.is_fit:
                return "continue" if state.draft_is_built else "approve"
            case No() if not report.is_fit:
                return "no"
            case EditLabels():
                return request_labels_edit(state, intent)
            case Pick("threshold"):
                raise ValueError('Give the lowest score that passes, as in "threshold 0.7".')
            case Pick(option):
                return option
        if not is_one_stray_word(intent) and (outcome := request_change(state, intent)):
            return outcome
        choices = ", ".join(option.value for option in question.options) or "no"
        raise ValueError(f"Answer {choices}, or say what to change.")

    outcome = ask(state, question, understand)
    return refused(state) if outcome == "no" else outcome


def quote_revision(state: State, services: Services) -> str:
    _note_quote(state, services.backtest(state).quote_improvement())
    return "costly" if state.work.is_costly else "next"


def approve_revision(state: State, _: Services) -> str:
    question = Question(
        key="approve_cost",
        text=f"Try a revision? {state.work.quote}",
        why="It would take this conversation past what is allowed.",
    )
    if not approval(state, question):
        return "no"
    _allow_the_quote(state)
    return "yes"


def improve_judge(state: State, services: Services) -> str:
    test = _allowed_backtest(state, services)
    try:
        improvement = test.improve()
    except AllowanceReached as reached:
        return _ask_again(state, reached, test.quote_improvement())
    state.say(improvement.text)
    if improvement.revised is None:
        return "no_better"
    state.work.request = Revise(revised=improvement.revised)
    return "better"


def _note_quote(state: State, quote: Quote) -> None:
    work = state.work
    work.quote, work.quoted_usd = quote.text, quote.charge
    work.is_costly = quote.charge > state.spend.left


def _allow_the_quote(state: State) -> None:
    state.spend.allow(QUOTE_MARGIN * state.work.quoted_usd)


def _allowed_backtest(state: State, services: Services) -> Backtest:
    test = services.backtest(state, afresh=True)
    state.spend.draw_on(test.tester.allowance)
    return test


def _ask_again(state: State, reached: AllowanceReached, corrected: Quote) -> str:
    if state.by == "script" and state.work.is_costly:  # its yes was for the first quote
        return state.stop(2, f"{reached} {corrected.text} To allow that, run the script again. {standing(state)}")
    state.say(str(reached), "warning")
    _note_quote(state, corrected)
    state.work.is_costly = True
    return "costly"


def _is_compulsory(state: State) -> bool:
    return state.work.must_backtest or not state.draft_is_built


def _next_steps(state: State, services: Services) -> dict[str, object]:
    """Whether each would have anything to work on."""
    report, evaluator = known(state.work.report), known(state.work.draft).evaluator
    has_mistakes = report.agreement and report.agreement.mistakes
    return {
        "continue": report.is_fit,
        "label": report.count("pass", "fail"),
        "sample": evaluator.calls_model and report.results,
        "relabel": has_mistakes,
        "share": report.agreement and state.work.file,
        "threshold": any(result.awaits_threshold for result in report.results),
        "improve": has_mistakes and evaluator.calls_model and services.settings.has_model,
        "save": report.is_fit and report.count("fail") and not (state.traces or state.is_dataset),
    }
