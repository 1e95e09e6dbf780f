"""The demo's second week: time passes in the practice workspace, and the real report says what was found."""

from ...common.display import Text, counted
from ...monitoring.reporting import DEFAULT_DAYS
from ...practice import sample_app, two_weeks
from ...practice.server import PracticeServer
from ...settings import Settings
from ...steps.questions import Question
from ...steps.words import yes_or_no
from ..terminal.screen import Screen
from .report import report

MOST_JUDGED = 10 * two_weeks.DAYS

_OFFER = Question(key="skip_ahead", text="Skip ahead two weeks, to see what it finds?", default="yes")


def wants_to_skip_ahead(screen: Screen, server: PracticeServer) -> bool:
    """Asked only if something would score the new traffic."""
    if not two_weeks.kinds_attached(server.store):
        return False
    try:
        return screen.ask(_OFFER, lambda text: yes_or_no(text or "yes"))
    except (KeyboardInterrupt, EOFError):  # the first visit is complete, so to leave here is no failure
        return False


def skip_ahead(screen: Screen, server: PracticeServer) -> None:
    most_judged = MOST_JUDGED if _may_call_judges(screen, server) else 0
    with screen.working():
        weeks = two_weeks.pass_two_weeks(server, most_judged=most_judged)
    passed = f"Two weeks later. {sample_app.PROJECT} has had {weeks.traces:,} more requests, and two releases."
    screen.show(Text(text=passed, tone="heading"))


def show_report(screen: Screen, settings: Settings) -> None:
    screen.say(f"$ evalsmith report --project {sample_app.PROJECT}\n", tone="quiet")
    exit_code = report(screen, settings, sample_app.PROJECT, days=DEFAULT_DAYS, html=None)
    if exit_code:
        screen.show(Text(text=f"The report exits with {exit_code}, so a nightly job would have failed.", tone="quiet"))


def _may_call_judges(screen: Screen, server: PracticeServer) -> bool:
    judges, model = two_weeks.kinds_attached(server.store).count("llm"), server.store.model_settings
    if not (judges and model):
        return False
    text = (
        f"To score {MOST_JUDGED} of those runs with {counted(judges, 'judge')} takes up to "
        f"{MOST_JUDGED * judges} paid calls to {model.model}. Make them? If not, only code scores."
    )
    return screen.ask(Question(key="judge_weeks", text=text, default="no"), lambda said: yes_or_no(said or "no"))
