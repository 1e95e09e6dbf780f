"""Step 7: test the evaluator on real runs, and offer ways to prove it further."""

import re

from ..backtest.judge.improve import improve
from ..common.display import Facts, counted
from ..errors import InfrastructureError
from ..evaluators.spec import Judge
from ..views.backtest import masked_remarks, report_view
from ..workspace.datasets import save_examples
from ..workspace.validation import hosted_blanks
from .approving import change_request
from .asking import approval, ask, offer
from .questions import Answer, Question, chosen, explicit, options
from .services import Services
from .state import DraftOrder, State, Write, known

THRESHOLD = re.compile(r"(?:threshold|pass.at):? *(-?[0-9]*\.?[0-9]+)", re.IGNORECASE)


def quote_backtest(state: State, services: Services) -> str:
    quote = services.backtest(state, known(state.work.built)).quote()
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
    work, definition = state.work, known(state.work.draft).definition
    try:
        report = services.backtest(state, known(work.built)).run()
    except InfrastructureError as error:
        raise InfrastructureError(f"The backtest could not run; the evaluator is not at fault. {error}") from None
    state.shown += report_view(report)
    if definition.prompt and not state.dry_run:
        for variable in hosted_blanks(
            services.api, known(work.evaluator_id), known(state.target), definition.prompt, services.runs(state)
        ):
            state.say(
                f"Warning: LangSmith resolves {variable} to a blank on a run where it has a value here.", "warning"
            )
    # Comments can quote a trace, and the state is written to disk.
    report.results = [result.model_copy(update={"comment": ""}) for result in report.results]
    work.report, work.faults = (
        report.model_copy(update={"problems": [], "warnings": []}),
        masked_remarks(report.problems),
    )
    return "fault" if work.faults else "tested" if report.results else "not_run"


def ask_next(state: State, services: Services) -> str:
    work, report = state.work, known(state.work.report)
    failing = report.count("fail")
    can_improve = isinstance(work.built, Judge) and report.agreement and report.agreement.mistakes
    offers = {
        "continue": "go on to attach it",
        "label": report.count("pass", "fail") and "check it against your own verdicts; takes two minutes",
        "threshold": report.count("scored") and 'say which score passes, as in "threshold 0.7"',
        "improve": can_improve and services.settings.has_model and "revise the rubric from its mistakes",
        "save": failing
        and not (state.traces or state.is_dataset)
        and f"add the {counted(failing, 'failing run')} to a dataset",
    }
    question = Question(
        key="after_backtest",
        text="What next? You can also say what to change.",
        options=options(**{value: label for value, label in offers.items() if isinstance(label, str)}),
        default="continue",
        why="An evaluator that runs can still be wrong. Your own labels are the only proof that it agrees with you.",
    )

    def understand(answer: Answer) -> str:
        if threshold := THRESHOLD.fullmatch(answer.text):
            work.request = DraftOrder(pass_at=float(threshold[1]))
            return "change"
        picked = "continue" if explicit(answer.text) else chosen(answer.text, question.options)
        if picked == "threshold":
            raise ValueError('Give the lowest score that passes, as in "threshold 0.7".')
        if picked:
            return picked
        if " " not in answer.text and "." not in answer.text and not answer.draft:
            raise ValueError(
                f"Choose one of {', '.join(option.value for option in question.options)}, or say what to change."
            )
        work.request = change_request(answer)
        return "change"

    return ask(state, question, understand)


def improve_judge(state: State, services: Services) -> str:
    judge = known(state.work.built)
    assert isinstance(judge, Judge)
    tested = services.backtest(state, judge)
    improvement = improve(services.settings, judge, list(tested.selection.runs), tested.labels.by_run)
    state.say(improvement.text)
    if improvement.judge is None:
        return "no_better"
    state.work.request = DraftOrder(revised=improvement.judge)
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
        save_examples(services.api, name, [run for run in services.runs(state) if run["id"] in failing])
        state.say(f"The dataset {name} now has {counted(len(failing), 'failing run')}.", "good")
    return "next"


def _failing_ids(state: State) -> list[str]:
    return [result.run_id for result in known(state.work.report).results if result.outcome == "fail"]
