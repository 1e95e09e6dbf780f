"""Which models OpenAI serves, and until when, as the installed SDK lists them."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from ..common.records import Json
from .manifest import class_of, model_name, unbound

NEAR = timedelta(days=90)

ANNOUNCED = {
    "gpt-5-mini": date(2026, 12, 11),
    "gpt-4o": date(2027, 1, 14),
    "gpt-4o-mini": date(2027, 1, 14),
    "gpt-4.1": date(2027, 1, 14),
    "gpt-4.1-mini": date(2027, 1, 14),
}
"""These hold with an SDK that lists no dates. A date in the SDK wins, since a shutdown can be moved."""

_QUOTED_NAME = re.compile(r'"([\w.:-]+)"')
_SHUTDOWN = re.compile(r"shutdown\s+date:\s+(\d{4}-\d\d-\d\d)")


def today() -> date:
    return datetime.now(UTC).date()


def shutdown_date(model: Json | None) -> date | None:
    """Only for a model that OpenAI itself serves: Azure and other hosts keep their own calendars."""
    if not model or class_of(unbound(model)) != "ChatOpenAI":
        return None
    fields = unbound(model).get("kwargs", {})
    host = fields.get("openai_api_base") or fields.get("base_url")
    if host and not str(host).startswith("https://api.openai.com/"):
        return None
    return shutdown_dates().get(model_name(model))


def is_retired(model: Json | None) -> bool:
    ends = shutdown_date(model)
    return ends is not None and ends <= today()


def ends_soon(model: Json | None) -> bool:
    """Also true of a model that has ended."""
    ends = shutdown_date(model)
    return ends is not None and ends <= today() + NEAR


@cache
def shutdown_dates() -> dict[str, date]:
    return ANNOUNCED | {name: ends for name, ends in deprecated_in_sdk().items() if ends}


def openai_names() -> set[str]:
    """Those that OpenAI serves or once served."""
    listed, _ = _sdk_list()
    never_served = {name for name, ends in deprecated_in_sdk().items() if not ends}
    return (set(_QUOTED_NAME.findall(listed)) - never_served) | shutdown_dates().keys()


def deprecated_in_sdk() -> dict[str, date | None]:
    _, notes = _sdk_list()
    deprecated: dict[str, date | None] = {}
    for note in notes.split("\n- "):
        names, _, explanation = note.partition('":')
        found = _SHUTDOWN.search(explanation)
        ends = date.fromisoformat(found[1]) if found else None
        deprecated |= dict.fromkeys(_QUOTED_NAME.findall(names + '"'), ends)
    return deprecated


@cache
def _sdk_list() -> tuple[str, str]:
    """The names, and the notes below them. The notes exist only in the source: no import gives them."""
    path = distribution("openai").locate_file("openai/types/shared/chat_model.py")
    source = Path(str(path)).read_text(encoding="utf-8")
    listed, _, notes = source.partition("Literal[")[2].partition("Deprecated values:")
    return listed, notes
