"""What this server can do."""

import re

from ..evaluators.units import TRAJECTORY, Unit
from .api import Api

TRAJECTORIES_SINCE = (0, 17)
NO_TRAJECTORIES = (
    "This LangSmith server has no trajectory rules: they need Cloud, or self-hosted v0.17 with SmithDB. Aim a run's "
    """judge at the child run that holds the data instead, with a filter such as eq(run_type, "llm")."""
)


def supports(api: Api, unit: Unit) -> bool | None:
    """Whether the server has rules of this unit. None if it does not say, and only reading a rule back will show."""
    if unit != TRAJECTORY:
        return True
    info = api.find("/api/v1/info") or {}
    release = re.match(r"v?(\d+)\.(\d+)", str(info.get("version")))
    if release and (int(release[1]), int(release[2])) < TRAJECTORIES_SINCE:
        return False
    has_smithdb = (info.get("instance_flags") or {}).get("sdb_query_enabled")
    return None if has_smithdb is None else bool(has_smithdb)
