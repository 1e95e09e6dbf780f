"""An evaluator's cases in the conversation: where they come from, and the person's changes to them."""

from pathlib import Path

from ..errors import BadInput
from ..evaluators.cases import Case, cases_beside, cases_file, combined, edit_cases, read_cases
from .intents import EditCases
from .services import Services
from .state import State, known


def supply_cases(state: State, services: Services) -> None:
    """For a draft that has just been made."""
    if state.work.request.file:
        _change(state, added=cases_beside(services.settings.folder / known(state.work.own_file)))


def change_cases(state: State, services: Services) -> str:
    edit, cases = known(state.work.cases_edit), services.cases(state)
    try:
        if unknown := [number for number in edit.dismiss if not 1 <= number <= len(cases)]:
            raise BadInput(f'There is no case {unknown[0]}. Say "show the cases" to see them.')
        _change(state, _added(state, services, edit), [cases[number - 1] for number in edit.dismiss])
    except BadInput as error:
        return state.back(str(error))
    if not state.draft_is_built:
        return "retest"
    save_cases(state, services)
    state.work.must_backtest = True
    return "backtest"


def save_cases(state: State, services: Services) -> None:
    work = state.work
    edit_cases(cases_file(services.settings.folder / known(work.file)), work.new_cases, work.dismissed_cases)
    work.new_cases, work.dismissed_cases = [], []


def _change(state: State, added: list[Case], dismissed: list[Case] | None = None) -> None:
    work = state.work
    work.new_cases = combined(work.new_cases, added, dismissed or [])
    work.dismissed_cases = combined(work.dismissed_cases, dismissed or [], added)


def _added(state: State, services: Services, edit: EditCases) -> list[Case]:
    if edit.file:
        return read_cases(services.settings.folder / Path(edit.file).expanduser())
    return []
