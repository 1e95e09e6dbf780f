"""Step 7's labelling round: one key a run, with the verdict hidden until it is answered."""

from ..backtest.labelling import round_of
from ..backtest.labels import store_label
from ..views.backtest import agreement_view, remarks_view, revealed_view, unlabelled_view, verdict
from .asking import ask
from .intents import parse_label
from .questions import LABEL_QUESTION
from .services import Services
from .state import State, known
from .verdicts import conclude


def draw_runs(state: State, services: Services) -> str:
    work = state.work
    work.unlabelled = round_of(services.backtest(state), known(work.report))
    return "next" if work.unlabelled else "done"


def ask_label(state: State, _: Services) -> str:
    work = state.work
    question = LABEL_QUESTION.model_copy(
        update={"details": [unlabelled_view(work.unlabelled[0], len(work.unlabelled))]}
    )
    work.label = ask(state, question, lambda answer: parse_label(answer.text))
    return "done" if work.label == "done" else "next"


def keep_label(state: State, services: Services) -> str:
    work = state.work
    run_id = work.unlabelled.pop(0).run_id
    if work.label in ("pass", "fail"):
        store_label(services.settings.folder, known(work.report).name, run_id, work.label)
        state.shown.append(revealed_view(known(work.report), run_id, work.label))
    return "more" if work.unlabelled else "done"


def measure_agreement(state: State, services: Services) -> str:
    work, report = state.work, known(state.work.report)
    work.unlabelled = []
    services.backtest(state).weigh_labels(report)
    state.shown += agreement_view(report.agreement) if report.agreement else []
    state.shown += [*remarks_view(report.problems), verdict(report)]
    outcome = conclude(state, report)
    return outcome if outcome == "stop" else "next"
