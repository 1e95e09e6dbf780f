"""Step 7's labels: a round of one key a run, a file of them, corrections, and more runs to test."""

import shlex
from pathlib import Path

from ..backtest.label_warnings import unusable_labels
from ..backtest.labelling import disputed, round_of, with_only_next_shown
from ..backtest.labels import Label, read_given_labels
from ..common.display import counted
from ..errors import BadInput
from ..traces.run import canonical_id
from ..views.backtest import agreement_view, remarks_view, revealed_view, shared_view, unlabelled_view, verdict
from .asking import ask
from .intents import EditLabels, parse_label
from .questions import DATASET_PREFIX, LABEL_QUESTION
from .services import Services
from .state import State, known
from .verdicts import conclude


def draw_runs(state: State, services: Services) -> str:
    work = state.work
    test = services.backtest(state)
    work.unlabelled = with_only_next_shown(test, round_of(test, known(work.report)))
    if not work.unlabelled:
        state.say('Every run that it was tested on has a label. For more, say "sample" and a number.')
        return "done"
    if work.file:
        state.say(
            'To read whole runs in your browser, run this in another terminal, and then answer "done" here:\n'
            f"{_review_command(state, work.file)}",
            "quiet",
        )
    return "next"


def _review_command(state: State, file: str) -> str:
    if state.traces:
        source = ["--traces", state.traces]
    elif state.is_dataset:
        source = ["--dataset", known(state.project).removeprefix(DATASET_PREFIX).strip()]
    else:
        source = ["--project", known(state.project)]
    evaluator, step = known(state.work.draft).evaluator, state.work.step
    options = [] if evaluator.pass_at is None else ["--pass-at", str(evaluator.pass_at)]
    if evaluator.better == "lower":
        options += ["--better", "lower"]
    for category in evaluator.failing or ():
        options += ["--failing", category]
    if step:
        options += ["--filter", step.filter]
    return shlex.join(["evalsmith", "review", *source, "--evaluator", file, *options])


def ask_label(state: State, _: Services) -> str:
    work = state.work
    question = LABEL_QUESTION.model_copy(
        update={"details": [unlabelled_view(work.unlabelled[0], len(work.unlabelled), work.unit)]}
    )
    work.label = ask(state, question, lambda answer: parse_label(answer.text))
    return "done" if work.label == "done" else "next"


def keep_label(state: State, services: Services) -> str:
    work = state.work
    run = work.unlabelled.pop(0)
    store = services.label_store(state)
    earlier = store.read().given
    if work.label in ("pass", "fail"):
        store.keep(run.labelled(work.label, earlier))
        state.shown.append(revealed_view(known(work.report), run.run_id, work.label))
    if not (work.labels_edit and work.labels_edit.action == "relabel"):
        # The review page may have labelled some of the round meanwhile.
        work.unlabelled = [each for each in work.unlabelled if each.run_id not in earlier]
    if work.unlabelled and not work.unlabelled[0].parts:
        work.unlabelled = with_only_next_shown(services.backtest(state), work.unlabelled)
    return "more" if work.unlabelled else "done"


def measure_agreement(state: State, services: Services) -> str:
    work, report = state.work, known(state.work.report)
    work.unlabelled = []
    services.backtest(state).weigh_labels(report)
    state.shown += agreement_view(report.agreement, report.plural) if report.agreement else []
    state.shown += [*remarks_view(report.problems), verdict(report)]
    outcome = conclude(state, report)
    return outcome if outcome == "stop" else "next"


def request_labels_edit(state: State, edit: EditLabels) -> str:
    if edit.action == "sample" and not edit.size:
        raise ValueError('Say how many runs, as in "sample 100".')
    if edit.action in ("read", "correct") and state.by == "assistant":
        raise ValueError("Only the person can give or change a label.")
    state.work.labels_edit = edit
    return "labels"


def change_labels(state: State, services: Services) -> str:
    edit = known(state.work.labels_edit)
    actions = {"read": _read_file, "sample": _enlarge, "correct": _correct, "relabel": _relabel, "share": _share}
    try:
        return actions[edit.action](state, services, edit)
    except BadInput as error:
        return state.back(str(error))


def keeps_last_backtest(state: State) -> bool:
    """Someone who asked for more runs, and then declines their cost, is left with the backtest that they had."""
    work = state.work
    if not (work.labels_edit and work.report and work.report.results):
        return False
    if work.labels_edit.action == "sample":
        work.sample = None
    return True


def carry_labels(state: State, services: Services) -> None:
    """For an evaluator that has just been saved."""
    services.label_store(state).carry_over()


def _read_file(state: State, services: Services, edit: EditLabels) -> str:
    labels = read_given_labels(services.settings.folder / Path(edit.file).expanduser())
    store, report = services.label_store(state), known(state.work.report)
    earlier = store.read().by_run
    changed = [run_id for run_id, said in labels.by_run.items() if earlier.get(run_id, said) != said]
    store.keep(labels.given)
    state.say(f"Kept {counted(len(labels.given), 'label')} from {edit.file}.")
    if changed:
        state.say(f"That changed {counted(len(changed), 'earlier label')}.", "warning")
    test = services.backtest(state)
    to_test = {run["id"] for run in test.selection.runs}
    state.shown += remarks_view([], list(unusable_labels(labels, to_test)))
    if to_test <= {result.run_id for result in report.results}:
        return "weigh"
    # The labels on runs already tested count even if the cost of the others is declined.
    test.weigh_labels(report)
    state.work.must_backtest = True
    return "backtest"


def _enlarge(state: State, services: Services, edit: EditLabels) -> str:
    """Never shrinks the sample, which could hide the runs that it got wrong."""
    work = state.work
    before, size = work.sample, len(services.backtest(state).selection.population or ())
    work.sample = edit.size
    if len(services.backtest(state).selection.population or ()) <= size:
        work.sample = before
        reason = "There are no more." if edit.size > size else "Ask for more than that."
        state.say(f"Its sample is {counted(size, 'run')} already. {reason}")
        return "next"
    work.must_backtest = True
    return "backtest"


def _correct(state: State, services: Services, edit: EditLabels) -> str:
    store = services.label_store(state)
    run_id = canonical_id(edit.run_id)
    if run_id not in {result.run_id for result in known(state.work.report).results}:
        raise BadInput(f"It was not tested on a run with the id {run_id}.")
    if edit.verdict:
        store.keep({run_id: Label(edit.verdict)})
    else:
        store.forget(run_id)
    return "weigh"


def _relabel(state: State, services: Services, _: EditLabels) -> str:
    test = services.backtest(state)
    state.work.unlabelled = with_only_next_shown(test, disputed(test, known(state.work.report)))
    if not state.work.unlabelled:
        raise BadInput('It differs from none of your labels. To change one, say "label RUN_ID pass", or fail.')
    return "relabel"


def _share(state: State, services: Services, _: EditLabels) -> str:
    store = services.label_store(state)
    labels = store.read().given
    state.shown.append(shared_view(store.share(labels), len(labels)))
    return "next"
