"""The return visit: what a project's live evaluators have found, and what to do about it."""

from collections.abc import Sequence
from contextlib import suppress

from ..backtest.labels import Label
from ..common.plain_text import plain_text
from ..errors import BadInput
from ..exploring.explorer import Explorer
from ..monitoring.records import Failure
from ..monitoring.reporting import recent_failures, report_on
from ..views.report import report_view, summary_view
from ..views.transcript import transcript_view
from ..views.visit import failures_heading, numbered_failures
from ..workspace.api import Refused
from .asking import ask
from .errands import VISIT_OPTIONS, Errand, errand_of
from .inspecting import towards_a_new_evaluator
from .live_work import live_version, work_on
from .questions import Answer, Given, Question
from .services import Services
from .state import State, known
from .visit_state import ListedFailure, LiveEvaluator, Visit
from .words import chosen
from .work_state import Work

LISTED_OF_ONE, LISTED_OF_EACH = 10, 4
MOST_SAVED = 200

_VERBS = {"fix": "fix", "pause": "pause", "resume": "resume", "queue": "queue", "save": "save the failures of"}
_OUTCOMES = {"pause": "switch", "resume": "switch", "more": "failures"}
_HELP = (
    'You can say "show this week\'s failures", "open 2", "2 is a false alarm", "fix it", "pause it", "queue", "save", '
    '"report", "add" or "done".'
)


def open_visit(state: State, services: Services) -> str:
    try:
        report = report_on(services.settings, services.api, known(state.target), brief=True)
    except (Refused, BadInput) as error:  # a key that may not read scores can still add an evaluator
        state.say(f"I could not read what its evaluators found. {error}", "warning")
        return "add"
    if not report.evaluators:
        return "add"
    live = [LiveEvaluator(**each.model_dump(), has_risen=each.change is not None) for each in report.evaluators]
    state.shown += (summary := summary_view(report))
    state.visit = Visit(live=live, summary=plain_text(summary))
    state.group = known(state.inspection).groups[0]  # until an evaluator is taken up, for questions about the runs
    return "ask"


def ask_visit(state: State, _: Services) -> str:
    visit = known(state.visit)
    if "concern" in state.given:  # as in "check for rudeness"
        return "add"
    is_offered = {"pause": any(each.enabled for each in visit.live), "resume": not all(e.enabled for e in visit.live)}
    choices = [option for option in VISIT_OPTIONS if is_offered.get(option.value, True)]
    question = Question(
        key="visit",
        text='What would you like to do? Or say what a new evaluator should check, as in "check for rudeness".',
        options=choices,
        default="add",
        why=f"This project has evaluators already, so I begin with what they found. {_HELP}",
    )

    def understand(answer: Answer) -> Errand:
        if answer.proposals or answer.draft:
            raise ValueError('First answer "add" for a new evaluator, or "fix" for a live one.')
        errand = errand_of(chosen(answer.text, choices) or answer.text, visit.names)
        if errand is None:
            raise ValueError(_HELP)
        if errand.action in _VERBS:
            errand.name = visit.meant(errand.name, _VERBS[errand.action]).name
        state.queue_name = errand.words if errand.action == "queue" else ""
        if errand.action in ("open", "false_alarm", "real"):
            visit.to_label = visit.failures_meant(errand)
        return errand

    visit.errand = ask(state, question, understand)
    return _OUTCOMES.get(visit.errand.action, visit.errand.action)


def show_failures(state: State, services: Services) -> str:
    visit = known(state.visit)
    errand = known(visit.errand)
    if errand.action == "more" and visit.listing:
        errand = visit.listing
    else:
        visit.listed, visit.opened, visit.listing = [], None, errand
    asked_for = [each for each in visit.live if errand.name in (None, each.name)]
    for live in sorted(asked_for, key=lambda each: not each.has_risen):
        try:
            _list_failures(state, services, live, errand.days, LISTED_OF_ONE if len(asked_for) == 1 else LISTED_OF_EACH)
        except BadInput as error:  # it has no pass or fail, or was deleted meanwhile
            state.say(str(error), "quiet")
    if len(names := {each.name for each in visit.listed}) == 1:
        visit.focus = names.pop()
    if visit.listed:
        state.say('Say "open 1" to read one whole, "1 is a false alarm", or "show more".', "quiet")
    return "next"


def _list_failures(state: State, services: Services, live: LiveEvaluator, days: int, count: int) -> None:
    """The newest that are not listed yet."""
    listed = known(state.visit).listed
    seen = {each.run_id for each in listed if each.name == live.name}
    found = recent_failures(services.api, known(state.target), live.name, days=days, limit=len(seen) + count)
    failures = [each for each in found if each.run_id not in seen][:count]
    labels: dict[str, Label] = {}
    if failures:
        with suppress(BadInput):
            labels = live_version(state, services, live, _ids(failures)).store.read().given
    state.shown += [
        failures_heading(live.name, len(failures), days, is_more=bool(seen)),
        *numbered_failures(failures, len(listed), labels),
    ]
    listed += [ListedFailure(run_id=failure.run_id, name=live.name) for failure in failures]


def _ids(failures: Sequence[Failure]) -> list[str]:
    return [failure.run_id for failure in failures]


def open_failure(state: State, services: Services) -> str:
    visit = known(state.visit)
    if not visit.to_label:
        return state.back('Say which, as in "open 2".')
    failure = visit.to_label[0]
    explorer = Explorer(services.settings, services.source(state, Work()), is_owner=state.by == "person")
    try:
        state.shown.append(transcript_view(explorer.open(failure.run_id)))
    except BadInput as error:
        return state.back(str(error))
    visit.opened, visit.focus = failure, failure.name
    return "next"


def show_report(state: State, services: Services) -> str:
    state.shown += report_view(report_on(services.settings, services.api, known(state.target)))
    return "next"


def leave_visit(state: State, services: Services) -> str:
    state.work, state.group = Work(), None
    return towards_a_new_evaluator(state, services)


def gather_failures(state: State, services: Services) -> str:
    """To save them to a dataset."""
    visit = known(state.visit)
    errand = known(visit.errand)
    live = visit.meant(errand.name, "save")
    try:
        failures = recent_failures(services.api, known(state.target), live.name, days=errand.days, limit=MOST_SAVED)
        work = work_on(state, services, live_version(state, services, live, _ids(failures)))
    except BadInput as error:
        return state.back(str(error))
    work.failing_ids = [each.run_id for each in failures if not each.is_corrected]
    if not work.failing_ids:
        return state.back(f"{live.name} has no failure from the last {errand.days} days to save.")
    if len(failures) == MOST_SAVED:
        state.say(f"These are its latest {MOST_SAVED} failures.", "quiet")
    state.work = work
    if errand.words:
        state.given["examples_dataset"] = Given(answer=Answer(text=errand.words, by=state.by))
    return "next"
