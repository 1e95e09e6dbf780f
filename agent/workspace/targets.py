"""Projects and datasets: what a rule is attached to."""

import difflib
import uuid
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from pydantic import Field

from ..common.records import Data, Json
from ..errors import BadInput
from ..settings import AGENT_PREFIX
from .api import NO_SUCH_ROUTE, Api, Refused
from .snapshot import once_a_snapshot

NAMES_COMPARED = 500
ENVIRONMENTS = ("local", "development", "staging", "production")

type TargetKind = Literal["project", "dataset"]


class Target(Data):
    kind: TargetKind
    id: str
    name: str
    started: str | None = None
    extends_retention: bool = Field(default=False, exclude_if=lambda extends: not extends)
    """The project keeps all its traces long, which locks its rules' retention setting.

    Not stored when false, so that a rule approved before this was known keeps its fingerprint.
    """

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def rule_field(self) -> Json:
        return {"session_id" if self.kind == "project" else "dataset_id": self.id}


def recent_names(api: Api, kind: TargetKind, limit: int) -> list[str]:
    return [row["name"] for row in islice(_rows(api, kind), limit)]


@once_a_snapshot
def find_target(api: Api, kind: TargetKind, name: str) -> Target:
    for row in _rows(api, kind, name=name):
        if row["name"] == name:
            return _target(kind, row)
    if kind == "project" and name.startswith(AGENT_PREFIX):
        return _project_of_agent(api, name)
    names = {known.lower(): known for known in recent_names(api, kind, NAMES_COMPARED)}
    near = difflib.get_close_matches(name.lower(), names, n=3) or [n for n in names if name.lower() in n][:3]
    if near:
        advice = f"Did you mean {' or '.join(repr(names[match]) for match in near)}?"
    else:
        advice = f"It has: {', '.join(list(names.values())[:5]) or 'none'}. Check the name and LANGSMITH_WORKSPACE_ID."
    raise BadInput(f"This workspace has no {kind} named {name!r}. {advice}")


def target_by_id(api: Api, kind: TargetKind, identifier: str) -> Target:
    return _target(kind, row_by_id(api, kind, identifier))


def row_by_id(api: Api, kind: TargetKind, identifier: str) -> Json:
    try:
        identifier = str(uuid.UUID(identifier))
    except ValueError:
        raise BadInput(f"{identifier!r} is not a {kind} id, which is a UUID.") from None
    for row in _rows(api, kind, id=identifier):
        if row["id"] == identifier:
            return row
    raise BadInput(f"This workspace has no {kind} with the id {identifier}. Check it and LANGSMITH_WORKSPACE_ID.")


def _project_of_agent(api: Api, address: str) -> Target:
    """It keeps the address as its name, because that is how its owner knows it."""
    agent, _, environment = address.removeprefix(AGENT_PREFIX).partition("/")
    if not agent or environment.lower() not in ENVIRONMENTS:
        raise BadInput(
            f"{address!r} needs an agent's id and one of the environments {', '.join(ENVIRONMENTS)}. Set "
            f"LANGSMITH_AGENT_ID and LANGSMITH_AGENT_ENVIRONMENT, or write {AGENT_PREFIX}ID/ENVIRONMENT."
        )
    try:
        resolved = api.get("/api/v1/sessions/resolutions", kind="AGENT", id=agent, environment=environment.upper())
    except Refused as refusal:
        if refusal.status not in NO_SUCH_ROUTE:
            raise
        raise BadInput(
            f"LangSmith finds no agent {agent!r} with a {environment} environment ({refusal.status}). Check "
            "LANGSMITH_AGENT_ID, LANGSMITH_AGENT_ENVIRONMENT and LANGSMITH_WORKSPACE_ID. Self-hosted servers before "
            "0.18 and BYOC cannot look up agents: name the project there."
        ) from None
    identifier = resolved["session_id"]
    listed = next((row for row in _rows(api, "project", id=identifier) if row["id"] == identifier), {})
    return _target("project", listed | {"id": identifier, "name": address})


def _target(kind: TargetKind, row: Json) -> Target:
    is_long_lived = row.get("trace_tier") in ("LONG_LIVED", "longlived")  # as v2 and v1 spell it
    return Target(
        kind=kind, id=row["id"], name=row["name"], started=row.get("start_time"), extends_retention=is_long_lived
    )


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
