"""The rule settings that need a permission of their own. A server may refuse them, or silently ignore them."""

from collections.abc import Callable, Iterable

from ..common.records import Json
from .failures import Refused

RETENTION = "extend_evaluator_trace_retention"
SPEND_LIMIT = "spend_limit"

_ADVICE = {
    RETENTION: (
        "Choosing whether a rule extends trace retention needs the rules:configure-retention permission, which Editors "
        "lack; without it LangSmith extends retention, at a cost. Use a workspace admin's key, or approve extended "
        "retention."
    ),
    SPEND_LIMIT: (
        "Setting a spend limit needs the organization:manage permission. Use an organisation admin's key, or do "
        "without the limit."
    ),
}


def guarded(fields: Iterable[str]) -> list[str]:
    return [field for field in fields if field in _ADVICE]


def permission_advice(fields: Iterable[str]) -> list[str]:
    return [_ADVICE[field] for field in guarded(fields)]


def write_rule[T](send: Callable[[Json], T], fields: Json, *, retention_locked: bool) -> T:
    """A refused write goes again without its retention setting, but only where leaving that out costs nothing more.

    Left out, retention is extended. That is harmless if it was wanted, or if the project extends it anyway.
    """
    body = {field: value for field, value in fields.items() if value is not None}
    try:
        return send(body)
    except Refused as refusal:
        lacks_permission = refusal.status == 403
        meets_lock = retention_locked and refusal.status in (400, 403, 409, 422)
        if RETENTION in body and (meets_lock or (lacks_permission and body[RETENTION])):
            return write_rule(send, body | {RETENTION: None}, retention_locked=retention_locked)
        if lacks_permission:
            raise Refused(" ".join([str(refusal), *permission_advice(body)]), refusal.status) from None
        raise
