"""An evaluator's cases in the conversation: where they come from, and the person's changes to them."""

from collections.abc import Sequence
from pathlib import Path

from ..common.files import private_folder
from ..errors import BadInput
from ..evaluators import files
from ..evaluators.cases import Case, cases_beside, cases_file, combined, edit_cases, read_cases
from ..evaluators.catalogue import BY_NAME
from ..evaluators.catalogue.example import Example
from ..evaluators.conversation_cases import case_maker, cases_of_entry
from ..evaluators.generation.staging import DoesNotFit
from ..evaluators.spec import slug
from ..llm.case_writing import CaseWriter
from ..llm.drafting import GaveUp
from ..views.cases import changes_view
from .consulting import consulting
from .intents import EditCases
from .services import Services
from .state import State, known

NEUTRAL_REQUEST = "Can you help me with this?"


def supply_cases(state: State, services: Services) -> None:
    """For a draft that has just been made."""
    work, draft = state.work, known(state.work.draft)
    if work.request.file:
        _offer(state, services, cases_beside(services.settings.folder / known(work.own_file), work.function))
    elif draft.previous is None:
        _offer(state, services, _kept_from_before(state, services) or _first_cases(state, services))
    elif work.request.words and not work.request.is_repair:  # a repair fits the cases, never the reverse
        before = services.cases(state)
        _offer(state, services, *_following_the_request(state, services, before))
        state.shown += changes_view(before, services.cases(state))


def change_cases(state: State, services: Services) -> str:
    work, edit = state.work, known(state.work.cases_edit)
    pending = work.new_cases, work.dismissed_cases
    try:
        before = services.cases(state)
        if unknown := [number for number in edit.dismiss if not 1 <= number <= len(before)]:
            raise BadInput(f'There is no case {unknown[0]}. Say "show the cases" to see them.')
        added, dismissed = _added(state, services, edit), [before[number - 1] for number in edit.dismiss]
        _change(state, added, dismissed)
        if state.draft_is_built:
            save_cases(state, services)
        edit_cases(_dismissals_file(state, services), added=dismissed, dismissed=added)
    except BadInput as error:
        work.new_cases, work.dismissed_cases = pending
        return state.back(str(error))
    state.shown += changes_view(before, services.cases(state))
    if not state.draft_is_built:
        return "retest"
    work.must_backtest = True
    return "backtest"


def save_cases(state: State, services: Services) -> None:
    work = state.work
    edit_cases(cases_file(services.settings.folder / known(work.file)), work.new_cases, work.dismissed_cases)
    work.new_cases, work.dismissed_cases = [], []


def _kept_from_before(state: State, services: Services) -> list[Case]:
    """An earlier conversation may have saved this very evaluator, and the person may have edited its cases since."""
    evaluator = known(state.work.draft).evaluator
    path = services.settings.folder / "evaluators" / (slug(evaluator.name) + evaluator.suffix)
    return cases_beside(path) if files.holds(path, evaluator) else []


def _first_cases(state: State, services: Services) -> list[Case]:
    candidate = known(state.work.candidate)
    if known(state.work.draft).origin == "catalogue":
        return _entry_cases(state, services)
    if not services.settings.has_model:
        return []
    try:
        with consulting(state, services) as drafter:
            return CaseWriter(drafter, candidate, _categories(state)).write()
    except GaveUp as error:
        state.say(f'It has no cases. {error} You can add some: "add case fail: a bad reply".', "warning")
        return []


def _entry_cases(state: State, services: Services, strictness: int = 0) -> list[Case]:
    return cases_of_entry(BY_NAME[known(state.work.candidate).catalogue], services.reader(state), strictness)


def _following_the_request(state: State, services: Services, current: list[Case]) -> tuple[list[Case], list[Case]]:
    """The cases to add, and those that no longer hold."""
    work, draft = state.work, known(state.work.draft)
    if draft.origin == "catalogue" and work.request.strictness:
        old = _entry_cases(state, services, draft.strictness - work.request.strictness)
        new = _entry_cases(state, services, draft.strictness)
        return [case for case in new if case not in old], [case for case in old if case not in new]
    if not services.settings.has_model or not (current or work.candidate):
        return [], []
    try:
        with consulting(state, services) as drafter:
            writer = CaseWriter(drafter, work.candidate, _categories(state))
            return writer.follow(known(work.request.words), state.history, current)
    except GaveUp as error:
        state.say(f"The cases are as they were. {error} Dismiss any that no longer hold.", "warning")
        return [], []


def _categories(state: State) -> list[str]:
    """The draft's own, or for code, which does not list them, those that were proposed."""
    work = state.work
    listed = known(work.draft).evaluator.model_dump(include={"categories"}).get("categories")
    return listed or (work.candidate.categories if work.candidate and work.candidate.kind == "code" else [])


def _offer(state: State, services: Services, cases: Sequence[Case], outdated: Sequence[Case] = ()) -> None:
    """A case that the person has dismissed does not come back, unless it is in a file that they name."""
    path = _dismissals_file(state, services)
    unwanted = read_cases(path) if path.exists() and not state.work.request.file else []
    _change(state, [case for case in cases if case not in unwanted], [case for case in outdated if case not in cases])


def _dismissals_file(state: State, services: Services) -> Path:
    name = slug(known(state.work.draft).evaluator.name)
    return private_folder(services.settings.folder) / "dismissed" / f"{name}.cases.yaml"


def _change(state: State, added: Sequence[Case], dismissed: Sequence[Case]) -> None:
    work = state.work
    work.new_cases = combined(work.new_cases, added, dismissed)
    work.dismissed_cases = combined(work.dismissed_cases, dismissed, added)


def _added(state: State, services: Services, edit: EditCases) -> list[Case]:
    if edit.file:
        return read_cases(services.settings.folder / Path(edit.file).expanduser())
    if not edit.expect:
        return []
    example = Example(edit.expect, "Added by hand", request=edit.request or NEUTRAL_REQUEST, answer=edit.reply)
    try:
        return [case_maker(services.aim(state))(example, {})]
    except DoesNotFit as error:
        raise BadInput(f"{error} Write the case in a .cases.yaml file, and name that.") from None
