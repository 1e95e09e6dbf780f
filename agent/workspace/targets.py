"""Projects and datasets: what a rule is attached to."""

import difflib
import uuid
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from ..common.records import Data, Json
from ..errors import BadInput
from .api import Api

NAMES_COMPARED = 500

type TargetKind = Literal["project", "dataset"]


class Target(Data):
    kind: TargetKind
    id: str
    name: str
    started: str | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def rule_field(self) -> Json:
        return {"session_id" if self.kind == "project" else "dataset_id": self.id}


def recent_names(api: Api, kind: TargetKind, limit: int) -> list[str]:
    return [row["name"] for row in islice(_rows(api, kind), limit)]


def find_target(api: Api, kind: TargetKind, name: str) -> Target:
    for row in _rows(api, kind, name=name):
        if row["name"] == name:
            return _target(kind, row)
    names = {known.lower(): known for known in recent_names(api, kind, NAMES_COMPARED)}
    near = difflib.get_close_matches(name.lower(), names, n=3) or [n for n in names if name.lower() in n][:3]
    if near:
        advice = f"Did you mean {' or '.join(repr(names[match]) for match in near)}?"
    else:
        advice = f"It has: {', '.join(list(names.values())[:5]) or 'none'}. Check the name and LANGSMITH_WORKSPACE_ID."
    raise BadInput(f"This workspace has no {kind} named {name!r}. {advice}")


def target_by_id(api: Api, kind: TargetKind, identifier: str) -> Target:
    try:
        identifier = str(uuid.UUID(identifier))
    except ValueError:
        raise BadInput(f"{identifier!r} is not a {kind} id, which is a UUID.") from None
    for row in _rows(api, kind, id=identifier):
        if row["id"] == identifier:
            return _target(kind, row)
    raise BadInput(f"This workspace has no {kind} with the id {identifier}. Check it and LANGSMITH_WORKSPACE_ID.")


def _target(kind: TargetKind, row: Json) -> Target:
    return Target(kind=kind, id=row["id"], name=row["name"], started=row.get("start_time"))


def _rows(api: Api, kind: TargetKind, **match: str) -> Iterator[Json]:
    if kind == "dataset":
        return api.listing("/api/v2/datasets", lambda: api.by_offset("/api/v1/datasets", **match), **match)
    return api.listing(
        "/api/v2/sessions",
        lambda: api.by_offset("/api/v1/sessions", reference_free=True, sort_by="last_run_start_time", **match),
        type=["PROJECT", "AGENT"],
        sort_by="LAST_RUN_START_TIME",
        sort_order="desc",
        **match,
    )
