"""The rule settings that not every key may set, and that not every project lets be set."""

from ..common.records import Json
from .store import Store
from .wire import HttpError

RETENTION = "extend_evaluator_trace_retention"
_RETENTIONS = (RETENTION, "extend_annotation_queue_trace_retention")
_PERMISSIONS = dict.fromkeys(_RETENTIONS, "rules:configure-retention") | {"spend_limit": "organization:manage"}


def permitted(store: Store, body: Json, stored: Json) -> Json:
    """The body of a write to the rule `stored`, as the server takes it. The refusal names no permission."""
    forbidden = {field for field, permission in _PERMISSIONS.items() if permission in store.missing_permissions}
    if store.projects.get(body.get("session_id", ""), {}).get("trace_tier") == "longlived":
        forbidden.update(_RETENTIONS)
    if store.ignores_forbidden_settings:
        return body | {field: stored.get(field) for field in forbidden}
    if any(body.get(field) is not None for field in forbidden):
        raise HttpError(403, "Forbidden")
    return body
