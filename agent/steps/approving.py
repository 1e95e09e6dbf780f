"""Step 5, second half: the approval of a configuration, and requests to change it."""

from ..backtest.results import Report
from ..common.display import Block, Text
from ..evaluators import files
from ..llm.draft_forms import DRAFT_FORMS
from ..views.backtest import comparison_view, evidence_view, remarks_view
from ..views.evaluators import change_view, definition_view
from .asking import approval, ask
from .cases import save_cases
from .intents import EditCases, Intent, No, Revise, intent_of
from .questions import DRY_RUN_NOTE, Answer, Question
from .services import Services
from .state import State, known


def approve_config(state: State, _: Services) -> str:
    work, made = state.work, known(state.work.draft)
    action = "Update" if work.held else "Create"
    report = report_of(state)
    details = [*evidence_view(report), *_price(state), *remarks_view([], report.warnings), *comparison_view(report)]
    if work.also_listed_for:
        shared = f"rules.yaml lists {work.file} for {' and '.join(work.also_listed_for)} too."
        details.append(Text(text=f"{shared} The next `evalsmith apply` would make this change there.", tone="warning"))
    details += definition_view(made.definition)
    if made.previous:
        details.append(change_view(made.previous, made.definition))
    question = Question(
        key="approve_config",
        text=f"Verdict: {report.verdict}. {action} this evaluator? {_effect(state)} Answer yes, no, or what to change.",
        details=details,
        why="Nothing is written to LangSmith until you approve this exact text. Any change needs a new approval.",
    )
    said = approval(state, question, lambda intent: request_change(state, intent))
    if isinstance(said, str):
        return said
    if not said:
        return refused(state)
    if state.by == "script" and made.origin == "model" and not state.dry_run:
        return "unread"
    work.approved_config = state.plan.evaluator_fingerprint
    return "yes"


def save_unread(state: State, services: Services) -> str:
    """A script approves only what its author could have read."""
    root = services.settings.folder
    path = files.save(root / "evaluators", known(state.work.draft).evaluator).relative_to(root)
    state.work.file = str(path)
    save_cases(state, services)
    return state.stop(2, f"A model drafted this, so nothing was written. Read {path}, then name it as `choice`.")


def ask_revision(state: State, services: Services) -> str:
    work = state.work
    question = Question(
        key="revision",
        text="What should change? Say it in words, name a file of your own, or answer no to leave it.",
        free_text=True,
        why="You will see the change as a diff, and approve it before anything is written.",
    )
    if work.draft is None:
        candidate = known(work.candidate)
        form = DRAFT_FORMS[candidate.kind].form
        question.text = f"No model is configured to write {candidate.name}. Supply the draft ({form}), or a file."
        question.details = [Text(text=services.drafter(state).instructions(candidate, candidate.name))]

    def understand(answer: Answer) -> str:
        intent = intent_of(answer)
        if isinstance(intent, No):
            return "no"
        if work.draft is None and not (isinstance(intent, Revise) and not intent.words):
            raise ValueError("Supply the draft itself, or the path of an evaluator file.")
        if outcome := request_change(state, intent):
            return outcome
        raise ValueError("Say what should change in the evaluator, or answer no.")

    outcome = ask(state, question, understand)
    if outcome != "no":
        return outcome
    return back_to_review(state) if work.status else refused(state)


def request_change(state: State, intent: Intent) -> str | None:
    """The outcome, if the reply asks for a change to the evaluator or to its cases."""
    if isinstance(intent, Revise):
        state.work.request = intent
        return "change"
    if isinstance(intent, EditCases):
        if intent.dismiss and state.by == "assistant":
            raise ValueError("Only the person can dismiss a case.")
        state.work.cases_edit = intent
        return "cases"
    return None


def report_of(state: State) -> Report:
    evaluator = known(state.work.draft).evaluator
    return state.work.report or Report(name=evaluator.name, kind=evaluator.kind)


def back_to_review(state: State) -> str:
    """A revision that was turned down leaves the attached version in hand."""
    work = state.work
    if work.hosted_draft and not state.draft_is_built:
        work.draft, work.report = work.hosted_draft, None
        work.new_cases, work.dismissed_cases = [], []
    return "review"


def refused(state: State) -> str:
    if state.work.is_revisited:
        state.say("The live version stays as it is.", "quiet")
        return "visit"
    if state.by != "script":
        return back_to_review(state) if state.work.status else "no"
    if state.work.built and not state.work.status:
        state.forget_writes(state.work.built.name)
    return state.stop(0, "The script declined, so this evaluator was not attached.")


def _effect(state: State) -> str:
    if state.dry_run:
        return DRY_RUN_NOTE
    if state.work.rule_id or state.plan.live_rule:
        first = " That rule is first asked for extended statistics." if state.plan.starts_statistics else ""
        others = state.work.held.shared_with if state.work.held else []
        also = f" It changes for the {' and the '.join(others)} too." if others else ""
        return f"Its rule is live, so any change applies to new runs at once.{first}{also}"
    return "It scores nothing until a rule is attached."


def _price(state: State) -> list[Block]:
    return [Text(text=state.work.price, tone="quiet")] if state.work.price else []
