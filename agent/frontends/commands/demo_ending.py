"""The demo ends on a failure that only someone who knows the sample shop would see."""

from ...common.display import Text, counted
from ...discovery.discoverer import Discoverer
from ...discovery.requests import Cluster, Observation
from ...practice import sample_app
from ...settings import Settings
from ...sources import open_source
from ...steps.questions import Question
from ...steps.words import yes_or_no
from ...views.discovery import claim_view
from ..review.queues import ModeQueue
from ..terminal.screen import Screen
from .review import review

_NAME = "Refunds before delivery"
_RULE = "This shop refunds only orders that have been delivered."
_HOW_IT_IS_KNOWN = (
    "No model found this: the demo knows its own sample agent. On your traces, `evalsmith discover` has a model look "
    "for such failures, and `evalsmith review` lets you."
)
_OFFER = Question(key="review_page", text="Open these runs to review them?", default="no")


def show_particular_failure(screen: Screen, settings: Settings, *, may_ask: bool) -> None:
    source = open_source(settings, sample_app.PROJECT)
    discoverer = Discoverer(settings, source)
    observed = {
        run_id: [Observation(problem="It refunded an order that had not arrived.", quote=said, is_doubtful=False)]
        for run_id, reading in discoverer.readings.items()
        if (said := sample_app.refunded_early(reading.calls))
    }
    claims, _ = discoverer.checked(observed)
    if not claims:
        return
    numbers = list(range(1, len(claims) + 1))
    discoverer.keep(observed, claims, [Cluster(name=_NAME, description=_RULE, claims=numbers)])
    heading = f"One more failure, which no scan can see. {_RULE} The agent broke that in {counted(len(claims), 'run')}."
    example = claim_view(claims[0], discoverer.transcript(claims[0].run_id))
    screen.show(Text(text=heading, tone="heading"), example, Text(text=_HOW_IT_IS_KNOWN, tone="quiet"))
    if may_ask and screen.ask(_OFFER, lambda text: yes_or_no(text or "no")):
        review(screen, settings, ModeQueue(discoverer.notebook, _NAME, source, discoverer.readings))
