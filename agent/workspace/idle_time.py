"""How long a thread must be quiet before it is scored. The project holds it, for all of its thread rules."""

from ..common import progress
from ..common.records import Json
from ..errors import InfrastructureError
from ..traces.pace import USUAL_IDLE_TIME
from .api import NO_SUCH_ROUTE, Api, Refused
from .targets import Target, row_by_id

USUAL_SECONDS = int(USUAL_IDLE_TIME.total_seconds())
FEWEST_SECONDS = 120
_KEY = "thread_idle_seconds"


def idle_seconds(api: Api, target: Target) -> int:
    return int(_extra(api, target).get(_KEY) or USUAL_SECONDS)


def set_idle_seconds(api: Api, target: Target, seconds: int) -> None:
    """Keeps the project's other metadata, and reads the time back."""
    progress.report(f"Setting the idle time of {target.name}")

    def replace_extra() -> None:
        """v1 replaces all of `extra`, so each attempt reads it afresh."""
        api.send("PATCH", f"/api/v1/sessions/{target.id}", {"extra": _extra(api, target) | {_KEY: seconds}})

    try:
        api.retrying(lambda: api.send("PATCH", f"/api/v2/sessions/{target.id}", {"extra": {_KEY: seconds}}))
    except Refused as refusal:
        if refusal.status not in NO_SUCH_ROUTE:
            raise
        api.retrying(replace_extra)
    if (held := idle_seconds(api, target)) != seconds:
        raise InfrastructureError(
            f"LangSmith accepted an idle time of {seconds} s, but the {target} still has {held} s. Set it in LangSmith."
        )


def _extra(api: Api, target: Target) -> Json:
    return dict(row_by_id(api, "project", target.id).get("extra") or {})
