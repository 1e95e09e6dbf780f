"""Keeping failing runs as a dataset's examples, with the right answers that the person gives."""

from pathlib import Path

from ..errors import BadInput
from ..manage.examples_plan import ExamplesPlan, failing_runs
from ..manage.references import read_references
from ..views.routing import examples_view, failure_view, saved_text
from .asking import approval, ask
from .questions import DRY_RUN_NOTE, REFERENCE_QUESTION, Answer, Question, options
from .services import Services
from .state import State, known
from .words import explicit, plain


def ask_dataset_name(state: State, _: Services) -> str:
    question = Question(
        key="examples_dataset",
        text="Which dataset should they go to? A new name creates one.",
        default=f"{known(state.work.draft).evaluator.name}-failures",
        why="Failing runs make regression tests: run your next version on them with `evalsmith experiment`.",
    )
    state.work.examples_dataset = ask(state, question, lambda answer: answer.text)
    state.work.references, state.work.references_asked = {}, []
    return "next"


def ask_references(state: State, services: Services) -> str:
    question = Question(
        key="references",
        text="Do you want to give the right answers too? You can name a sheet with the columns run_id and reference.",
        options=options(skip="save only their inputs", each="type them, one run at a time"),
        default="skip",
        why="With a reference, an experiment can compare what your next version says with what it should say.",
    )

    def understand(answer: Answer) -> str:
        if plain(answer.text) in ("each", "2") or explicit(answer.text):
            return "each"
        if plain(answer.text) not in ("skip", "1") and explicit(answer.text) is None:
            sheet = services.settings.folder / Path(answer.text).expanduser()
            try:
                state.work.references = read_references(sheet, _failing_ids(state, services))
            except BadInput as error:
                raise ValueError(f"{error} Answer skip, each, or the path of a sheet.") from None
        return "next"

    return ask(state, question, understand)


def ask_reference(state: State, services: Services) -> str:
    work = state.work
    left = [run_id for run_id in _failing_ids(state, services) if run_id not in work.references_asked]
    if not left:
        return "done"
    if run := failing_runs(services.api, known(state.target), left[:1], work.unit).get(left[0]):
        question = REFERENCE_QUESTION.model_copy(update={"details": [failure_view(run, len(left))]})
        said = ask(state, question, lambda answer: answer.text)
        if plain(said) == "done":
            return "done"
        if plain(said) != "skip":
            work.references[left[0]] = said
    work.references_asked.append(left[0])
    return "more"


def approve_examples(state: State, services: Services) -> str:
    plan = _plan(state, services)
    if not plan.is_needed:
        state.shown += examples_view(plan)
        state.say(saved_text(plan), "quiet")
        return "no"
    dry = f" {DRY_RUN_NOTE}" if state.dry_run else ""
    question = Question(
        key="approve_examples",
        text=f"Add these to that dataset?{dry}",
        details=examples_view(plan),
        why="A dataset keeps their text, unmasked, after the traces expire. The failing outputs are not copied.",
    )
    if not approval(state, question):
        return "no"
    state.work.examples_plan = plan
    return "yes"


def add_examples(state: State, services: Services) -> str:
    # A conversation from before plans were stored has the approval of its failing runs, and no plan.
    plan = state.work.examples_plan or _plan(state, services)
    try:
        plan.write(services.api, plan.fingerprint)
    except BadInput as error:
        state.say(str(error), "warning")
        return "next"
    if state.dry_run:
        state.planned_writes += plan.writes
    else:
        state.say(saved_text(plan), "good")
    return "next"


def after_examples(state: State, _: Services) -> str:
    return "visit" if state.work.failing_ids else "next"


def _plan(state: State, services: Services) -> ExamplesPlan:
    work = state.work
    return ExamplesPlan.of(
        services.api,
        known(state.target),
        known(work.examples_dataset),
        _failing_ids(state, services),
        unit=work.unit,
        references=work.references,
        dry_run=state.dry_run,
    )


def _failing_ids(state: State, services: Services) -> list[str]:
    """Without the false alarms that have been labelled as such."""
    labels = services.label_store(state).read().by_run
    flagged = state.work.failing_ids or known(state.work.report).flagged_ids
    return [run_id for run_id in flagged if labels.get(run_id) != "pass"]
