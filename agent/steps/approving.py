"""Step 5, second half: the approval of a configuration, and requests to change it."""

from pathlib import Path

from ..common.display import Text
from ..evaluators import files
from ..views.evaluators import definition_view
from .asking import approval, ask
from .questions import Answer, Question, explicit, plain
from .services import Services
from .state import DraftOrder, State, known

_NEAR_YES = ("ok", "okay", "sure", "fine", "good", "looks good", "lgtm", "go ahead", "do it", "yeah", "yep", "great")


def approve_config(state: State, _: Services) -> str:
    work, made = state.work, known(state.work.draft)
    action = "Update" if work.evaluator_id else "Create"
    place = "(Dry run: nothing is written.)" if state.dry_run else "It scores nothing until a rule is attached."
    if work.rule_id:
        place = "Its rule is live, so the change applies to new runs at once."
    question = Question(
        key="approve_config",
        text=f"{action} this evaluator? {place} Answer yes, no, or what to change.",
        details=definition_view(made.definition),
        why="Nothing is written to LangSmith until you approve this exact text. Any change needs a new approval.",
    )
    said = approval(state, question, change_request)
    if isinstance(said, DraftOrder):
        work.request = said
        return "change"
    if not said:
        return refused(state)
    if state.by == "script" and made.origin == "model" and not state.dry_run:
        return "unread"
    work.approved_config = state.config_fingerprint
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
        form = "Python source" if candidate.kind == "code" else "YAML with rubric, score and variables"
        question.text = f"No model is configured to write {candidate.name}. Supply the draft ({form}), or a file."
        question.details = [Text(text=services.drafter(state).instructions(candidate, candidate.name))]

    def understand(answer: Answer) -> DraftOrder | None:
        if explicit(answer.text) is False:
            return None
        request = change_request(answer)
        if request.words and work.draft is None:
            raise ValueError("Supply the draft itself, or the path of an evaluator file.")
        return request

    if (request := ask(state, question, understand)) is None:
        return "review" if work.status else refused(state)
    work.request = request
    return "change"


def change_request(answer: Answer) -> DraftOrder:
    if answer.draft:
        return DraftOrder(text=answer.draft)
    if plain(answer.text) in _NEAR_YES:
        raise ValueError("Only an explicit yes approves. Answer yes, no, or what to change.")
    return DraftOrder(file=answer.text) if files.is_evaluator_file(Path(answer.text)) else DraftOrder(words=answer.text)


def refused(state: State) -> str:
    if state.by != "script":
        return "review" if state.work.status else "no"
    if name := state.work.built and not state.work.status and state.work.built.name:
        state.planned_writes = [write for write in state.planned_writes if write.name != name]
    return state.stop(0, "The script declined, so this evaluator was not attached.")
