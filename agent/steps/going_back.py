"""Returning to an earlier question. What LangSmith holds stays, unless the person approves its removal."""

from .approving import back_to_review
from .services import Services
from .state import State, known

_INTERVIEW = ("application", "concern", "never", "prefix")
_OF_THE_RULE = ("sampling_rate", "spend_limit", "backfill")
_OF_THE_DRAFT = ("after_backtest", *_OF_THE_RULE)
ORDER = ("project", "group", "answer_field", *_INTERVIEW, "choice", *_OF_THE_DRAFT)
"""The questions that can be returned to."""

_COMES_AFTER = {
    **dict.fromkeys(("agent", "visit", "which_failure"), "project"),
    **dict.fromkeys(("approve_config", "revision", "backtest", "approve_cost", "approve_remove", "another"), "choice"),
    **dict.fromkeys(("label", "examples_dataset", "references", "reference", "approve_examples"), "after_backtest"),
    **dict.fromkeys(("approve_attach", "wait", "review"), "backfill"),
}


def go_back(state: State, key: str) -> str:
    """With no key, to the question before the open one. Raises ValueError where there is no way back."""
    open_key = known(state.last_question).key
    if state.work.is_revisited or open_key == "which_failure":
        return "visit"
    if not key and state.work.status and _COMES_AFTER.get(open_key) == "choice":
        return back_to_review(state)
    if not key:
        unasked = [*state.skipped, *_OF_THE_RULE] if state.is_dataset else state.skipped
        asked = [each for each in ORDER if is_behind(state, each) and each not in unasked]
        if not asked:
            raise ValueError("This is the first question, so there is nothing to go back to.")
        key = asked[-1]
    if key == open_key:
        return "back"
    if not is_behind(state, key):
        raise ValueError(f"There is no answer for {key.replace('_', ' ')} to go back to from here.")
    require_open_to_change(state, key)
    if earlier := state.interview.pop(key, None):
        state.say(f'You had said: "{earlier}".', "quiet")
    return leave_for(state, key)


def is_behind(state: State, key: str) -> bool:
    """Whether this conversation has such a question, and has passed it."""
    open_key = known(state.last_question).key
    if open_key in _COMES_AFTER:
        passed = ORDER[: ORDER.index(_COMES_AFTER[open_key]) + 1]
    else:
        passed = ORDER[: ORDER.index(open_key)]
    return key in passed and _applies(state, key)


def require_open_to_change(state: State, key: str) -> None:
    if key == "project" and state.traces:
        raise ValueError("This conversation reads an export. For a project, start another.")
    if key == "project" and state.evaluators:
        made = f"{state.evaluators[0].name} is set up for {known(state.target).name}, and stays so."
        raise ValueError(f"{made} For another project, finish and start a new conversation.")
    if key == "group" and not _applies(state, key):
        raise ValueError("There are no groups of runs to choose between.")


def leave_for(state: State, key: str) -> str:
    work = state.work
    key = state.going_back_to = min(key, state.going_back_to or key, key=ORDER.index)  # one may be under way
    is_left_without_rule = work.built and not work.status and not work.was_live
    return "leave_built" if is_left_without_rule and key not in _OF_THE_DRAFT else "reopen"


def reopen(state: State, _: Services) -> str:
    """Forgets what depended on the answer, approvals included."""
    key, state.going_back_to = known(state.going_back_to), None
    state.skipped = [each for each in state.skipped if each != key]
    if key in _OF_THE_DRAFT:
        state.work.approved_rule, state.work.unlabelled = None, []
        return key
    _say_what_is_left(state)
    state.put_work_down()
    state.queue = []
    if key == "choice":
        return key
    state.candidates = []
    if key in _INTERVIEW:
        return "interview"
    state.answer_field = None
    if key == "answer_field":
        return key
    state.group = None
    if key == "project":
        state.project = state.target = state.inspected_at = state.inspection = None
        state.agent = state.agent_outputs = state.last_look = None
        state.measured, state.visit = [], None
        state.interview = {key: said for key, said in state.interview.items() if said != state.remembered.get(key)}
    return key


def _say_what_is_left(state: State) -> None:
    work = state.work
    if work.built and work.status:
        state.say(f"{work.built.name} stays as it is.", "quiet")
    elif work.draft and not work.hosted_draft:
        state.say(f"The draft of {work.draft.evaluator.name} is dropped. It was never written.", "quiet")
    if state.queue:
        state.say(f"No longer waiting to be drafted: {', '.join(each.name for each in state.queue)}.", "quiet")


def _applies(state: State, key: str) -> bool:
    work = state.work
    if key in _OF_THE_DRAFT and not work.draft:
        return False
    # A draft that is not yet approved and built must not get nearer to a rule by this way.
    has_rule_settings = key in _OF_THE_RULE and state.draft_is_built and work.rule
    match key:
        case "project":
            return not state.traces
        case "group":
            return bool(state.inspection and len(state.inspection.groups) > 1 and not state.is_dataset)
        case "answer_field":
            return state.answer_field is not None
        case "after_backtest":
            return bool(work.report and work.report.results)
        case "sampling_rate":
            return bool(has_rule_settings)
        case "spend_limit":
            return bool(has_rule_settings and work.economics and state.plan.evaluator.calls_model)
        case "backfill":
            return bool(has_rule_settings and work.economics and state.can_backfill)
    return True
