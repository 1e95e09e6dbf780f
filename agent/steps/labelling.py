"""Step 7's labelling round: one key a run, with the verdict hidden until it is answered."""

from ..backtest import agreement
from ..backtest.labelling import round_of
from ..backtest.labels import store_label, stored_labels
from ..views.backtest import agreement_view, revealed_view, unlabelled_view
from .asking import ask
from .questions import LABEL_QUESTION, one_of
from .services import Services
from .state import State, known


def draw_runs(state: State, services: Services) -> str:
    work = state.work
    labelled = stored_labels(services.settings.folder, known(work.built).name)
    work.unlabelled = round_of(known(work.built), known(work.report), services.runs(state), labelled)
    return "next" if work.unlabelled else "done"


def ask_label(state: State, _: Services) -> str:
    work = state.work
    question = LABEL_QUESTION.model_copy(
        update={"details": [unlabelled_view(work.unlabelled[0], len(work.unlabelled))]}
    )
    initials = {option.value[0]: option.value for option in question.options}
    work.label = ask(state, question, lambda answer: one_of(initials.get(answer.text, answer.text), question.options))
    return "done" if work.label == "done" else "next"


def keep_label(state: State, services: Services) -> str:
    work = state.work
    run_id = work.unlabelled.pop(0).run_id
    if work.label in ("pass", "fail"):
        store_label(services.settings.folder, known(work.built).name, run_id, work.label)
        state.shown.append(revealed_view(known(work.report), run_id, work.label))
    return "more" if work.unlabelled else "done"


def measure_agreement(state: State, services: Services) -> str:
    work, report = state.work, known(state.work.report)
    work.unlabelled = []
    report.agreement = agreement.measure(
        report.results, stored_labels(services.settings.folder, known(work.built).name)
    )
    state.shown += agreement_view(report.agreement)
    return "next"
