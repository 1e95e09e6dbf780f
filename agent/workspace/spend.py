"""What LangSmith has recorded of its judges' model costs."""

from datetime import date

from .api import Api
from .evaluators import PATH
from .targets import Target


def spend_in_week(api: Api, project: Target, first_day: date) -> list[tuple[str, float]]:
    """Each rule's id, and its dollars over the seven days."""
    reply = api.get(f"{PATH}/spend", group_by="run_rule", resource_id=project.id, period_start=first_day.isoformat())
    groups = [group for group in reply.get("groups") or [] if group.get("run_rule_id")]
    return [(group["run_rule_id"], float(group.get("total_spend_usd") or 0)) for group in groups]
