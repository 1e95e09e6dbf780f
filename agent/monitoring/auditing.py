"""An audit that also has the report's test for an outage, so that it never passes a rule which a report calls blind."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from ..manage.audit import Audit, audit
from ..manage.audited import Audited, AuditRemark
from ..traces.run import moment
from ..workspace.api import Api
from ..workspace.feedback import is_from_an_evaluator
from ..workspace.snapshot import one_snapshot
from .outage import LATE
from .reporting import outages_of

_FIX = "Backtest it on today's traces. Then mend its filter or what it reads, or check its logs and spend limit."


@one_snapshot()
def audit_with_outages(api: Api, project: str | None) -> Audit:
    return audit(api, project, _outages)


def _outages(audited: Sequence[Audited]) -> Iterator[AuditRemark]:
    by_project: dict[str, dict[str, Audited]] = defaultdict(dict)
    for each in audited:
        if each.target.kind == "project" and each.is_enabled and not _is_scoring(each):
            by_project[each.target.id][each.rule["id"]] = each
    for doubtful in by_project.values():
        first = next(iter(doubtful.values()))
        for rule_id, outage in outages_of(first.api, first.target, doubtful.keys()).items():
            yield doubtful[rule_id].fault("outage", outage.text[0].upper() + outage.text[1:], _FIX)


def _is_scoring(each: Audited) -> bool:
    """It has scored a run of the last hour, and mostly without errors. That spares counting a busy rule's month."""
    if len(each.feedback) <= len(each.feedback_rows) / 2:
        return False
    scores = [row for row in each.feedback if row.get("score") is not None or row.get("value") is not None]
    starts = [moment(row.get("start_time") or row["created_at"]) for row in scores if is_from_an_evaluator(row)]
    return any(datetime.now(UTC) - start < LATE for start in starts)
