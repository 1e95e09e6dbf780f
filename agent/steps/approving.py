"""Step 5, second half: the approval of a configuration, and requests to change it."""

from ..common.display import Text
from ..evaluators import files
from ..llm.draft_forms import DRAFT_FORMS
from ..views.evaluators import change_view, definition_view
from .asking import approval, ask
from .intents import No, Revise, intent_of
from .questions import Answer, Question
from .services import Services
from .state import State, known


def approve_config(state: State, _: Services) -> str:
    work, made = state.work, known(state.work.draft)
    action = "Update" if work.held else "Create"
    details = definition_view(made.definition)
    if made.previous:
        details.append(change_view(made.previous, made.definition))
    question = Question(
        key="approve_config",
        text=f"{action} this evaluator? {_effect(state)} Answer yes, no, or what to change.",
        details=details,
        why="Nothing is written to LangSmith until you approve this exact text. Any change needs a new approval.",
    )
    said = approval(state, question, lambda intent: intent if isinstance(intent, Revise) else None)
    if isinstance(said, Revise):
        work.request = said
        return "change"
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

    def understand(answer: Answer) -> Revise | No:
        intent = intent_of(answer)
        if not isinstance(intent, Revise | No):
            raise ValueError("Say what should change in the evaluator, or answer no.")
        if isinstance(intent, Revise) and intent.words and work.draft is None:
            raise ValueError("Supply the draft itself, or the path of an evaluator file.")
        return intent

    request = ask(state, question, understand)
    if isinstance(request, No):
        return "review" if work.status else refused(state)
    work.request = request
    return "change"


def refused(state: State) -> str:
    if state.by != "script":
        return "review" if state.work.status else "no"
    if state.work.built and not state.work.status:
        state.forget_writes(state.work.built.name)
    return state.stop(0, "The script declined, so this evaluator was not attached.")


def _effect(state: State) -> str:
    if state.dry_run:
        return "(Dry run: nothing is written.)"
    if state.work.rule_id or state.plan.live_rule:
        return "Its rule is live, so any change applies to new runs at once."
    return "It scores nothing until a rule is attached."
