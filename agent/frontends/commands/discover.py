"""`evalsmith discover`."""

from pathlib import Path

from ...common.files import write_whole
from ...discovery.discoverer import USUAL_RUNS, Discoverer
from ...errors import BadInput
from ...settings import Settings
from ...sources import Source
from ...views.discovery import mode_view, modes_view
from ...views.discovery_page import discovery_page
from ..terminal.screen import Screen
from .consent import with_consent

_NO_MODEL = (
    "Reading runs needs a model: set OPENAI_API_KEY. Without one, read them yourself with `evalsmith review`, "
    "or ask an IDE assistant to."
)
_NEXT = 'To confirm or dismiss these, and make an evaluator of one, say "discover" in `evalsmith chat`.'


def discover(
    screen: Screen,
    settings: Settings,
    source: Source,
    *,
    limit: int = USUAL_RUNS,
    more: bool = False,
    yes: bool = False,
    html: Path | None = None,
) -> int:
    """`more` reads runs that have not been read before. `yes` allows a cost above $1."""
    if not settings.has_model:
        raise BadInput(_NO_MODEL)
    discoverer = Discoverer(settings, source)
    with screen.working():
        run_ids = discoverer.draw(limit, more=more)
    screen.say(f"The runs go, masked, to {settings.model} at {settings.model_host}.", "quiet")
    found = with_consent(
        screen, discoverer.allowance, lambda: discoverer.quote(run_ids), lambda: discoverer.read(run_ids), yes=yes
    )
    screen.report(found.model_dump(mode="json"))
    screen.show(*map(mode_view, found.modes), *modes_view(found))
    if html:
        write_whole(html, settings.without_keys(discovery_page(discoverer, found)))
        screen.say(f"Wrote {html}.")
    if found.modes:
        screen.say(_NEXT, "quiet")
    return 0
