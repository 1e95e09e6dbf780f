"""Step 7: test the evaluator on real runs, and offer ways to prove it further."""

from ..common.display import Facts, counted
from ..errors import InfrastructureError
from ..manage.plan import Write
from ..views.backtest import masked_remarks, report_view
from ..workspace.datasets import save_examples
from .asking import approval, ask, offer
from .intents import CasualYes, Pick, Revise, Yes, intent_of, is_one_stray_word
from .questions import AFTER_BACKTEST_OPTIONS, Answer, Question
from .services import Services
from .state import State, known


def quote_backtest(state: State, services: Services) -> str:
    quote = services.backtest(state).quote()
    state.work.quote = quote.text
    return "costly" if quote.needs_consent else "next"


def offer_backtest(state: State, _: Services) -> str:
    reason = "A rule scores only new traces, so this is the one chance to see its verdicts first."
    text = " ".join(filter(None, ["Backtest it on your recent runs?", reason, state.work.quote]))
    return "yes" if offer(state, "backtest", text, default=True, why=reason) else "no"


def approve_cost(state: State, _: Services) -> str:
    question = Question(
        key="approve_cost",
        text=f"Backtest it on your recent runs? A rule scores only new traces. {state.work.quote}",
        why="Any backtest over $1 needs your yes.",
    )
    return "yes" if approval(state, question) else "no"


def backtest(state: State, services: Services) -> str:
    work = state.work
    try:
        report = services.backtest(state).run()
    except InfrastructureError as error:
        raise InfrastructureError(f"The backtest could not run; the evaluator is not at fault. {error}") from None
    state.shown += report_view(report)
    # Comments can quote a trace, and the state is written to disk.
    report.results = [result.model_copy(update={"comment": ""}) for result in report.results]
    work.report, work.faults = (
        report.model_copy(update={"problems": [], "warnings": []}),
        masked_remarks(report.problems),
    )
    if work.faults:
        return "fault"
    return "tested" if report.results else "not_run"


def ask_next(state: State, services: Services) -> str:
    offered = _next_steps(state, services)
    question = Question(
        key="after_backtest",
        text="What next? You can also say what to change.",
        options=[option for option in AFTER_BACKTEST_OPTIONS if offered[option.value]],
        default="continue",
        why="An evaluator that runs can still be wrong. Your own labels are the only proof that it agrees with you.",
    )

    def understand(answer: Answer) -> str:
        match intent_of(answer, question.options):
            case Yes() | CasualYes():
                return "continue"
            case Pick("threshold"):
                raise ValueError('Give the lowest score that passes, as in "threshold 0.7".')
            case Pick(option):
                return option
            case Revise() as request if not is_one_stray_word(request):
                state.work.request = request
                return "change"
        raise ValueError(
            f"Choose one of {', '.join(option.value for option in question.options)}, or say what to change."
        )

    return ask(state, question, understand)


def _next_steps(state: State, services: Services) -> dict[str, object]:
    """Whether each would have anything to work on."""
    report, evaluator = known(state.work.report), known(state.work.built)
    has_mistakes = report.agreement and report.agreement.mistakes
    return {
        "continue": True,
        "label": report.count("pass", "fail"),
        "threshold": report.count("scored"),
        "improve": has_mistakes and evaluator.calls_model and services.settings.has_model,
        "save": report.count("fail") and not (state.traces or state.is_dataset),
    }


def improve_judge(state: State, services: Services) -> str:
    improvement = services.backtest(state).improve()
    state.say(improvement.text)
    if improvement.revised is None:
        return "no_better"
    state.work.request = Revise(revised=improvement.revised)
    return "better"


def ask_dataset_name(state: State, _: Services) -> str:
    question = Question(
        key="examples_dataset",
        text="Which dataset should they go to? A new name creates one.",
        default=f"{known(state.work.built).name}-failures",
        why="Failing runs make regression tests: run your next version on them with `evalsmith experiment`.",
    )
    state.work.examples_dataset = ask(state, question, lambda answer: answer.text)
    return "next"


def approve_examples(state: State, _: Services) -> str:
    failing = _failing_ids(state)
    facts = {"dataset": known(state.work.examples_dataset), "runs": ", ".join(failing)}
    question = Question(
        key="approve_examples",
        text=f"Add the inputs of {counted(len(failing), 'run')} to that dataset?",
        details=[Facts(title="New examples", facts=facts)],
        why="A dataset keeps their text, unmasked, after the traces expire. The failing outputs are not copied.",
    )
    return "yes" if approval(state, question) else "no"


def add_examples(state: State, services: Services) -> str:
    name, failing = known(state.work.examples_dataset), set(_failing_ids(state))
    if state.dry_run:
        state.planned_writes.append(
            Write(action="add", object="examples", name=name, detail=counted(len(failing), "run"))
        )
    else:
        save_examples(services.api, name, [run for run in services.reader(state).runs if run["id"] in failing])
        state.say(f"The dataset {name} now has {counted(len(failing), 'failing run')}.", "good")
    return "next"


def _failing_ids(state: State) -> list[str]:
    return [result.run_id for result in known(state.work.report).results if result.outcome == "fail"]
