"""The workspace itself, its projects and its datasets."""

from collections import Counter

from ..common.records import Data, Json
from .store import Store
from .threads import check_idle_time
from .versions import V2_RUN_QUERY_SINCE
from .wire import HttpError, Request, Routes, found, without_nulls

routes = Routes()

_PROJECT_ORDERS = ("name", "start_time", "last_run_start_time")
_ENVIRONMENTS = ("LOCAL", "DEVELOPMENT", "STAGING", "PRODUCTION")
_V2_TIERS = {"longlived": "LONG_LIVED", "shortlived": "SHORT_LIVED"}


class Named(Data, extra="allow"):
    name: str


class ProjectChanges(Data, extra="forbid"):
    name: str = ""
    description: str | None = None
    end_time: str | None = None
    extra: Json | None = None


class NewExample(Data, extra="allow"):
    dataset_id: str
    inputs: Json = {}


@routes.add("GET /v1/info")
def info(store: Store, request: Request) -> Json:
    scaling = {"scale_up_qsize_trigger": 1000, "scale_up_nthreads_limit": 4, "scale_down_nempty_trigger": 4}
    ingestion = {"use_multipart_endpoint": False, "size_limit": 100, "size_limit_bytes": 20 * 2**20, **scaling}
    flags = {"sdb_query_enabled": store.has_smithdb} if store.version >= V2_RUN_QUERY_SINCE else {}
    major, minor = store.version
    return {"version": f"{major}.{minor}.0", "instance_flags": flags, "batch_ingest_config": ingestion}


@routes.add("GET /v1/settings")
def settings(store: Store, request: Request) -> Json:
    return store.record(id=store.workspace_id, display_name="Practice workspace", tenant_handle=None)


@routes.add("GET /v1/workspaces/current/secrets")
def secrets(store: Store, request: Request) -> list[Json]:
    return [{"key": key} for key in sorted(store.secrets)]


@routes.add("GET /v2/workspaces/current/secrets")
def secrets_v2(store: Store, request: Request) -> Json:
    return request.cursor_page(secrets(store, request))


@routes.add("GET /v1/playground-settings")
def model_configurations(store: Store, request: Request) -> list[Json]:
    return store.model_configurations


@routes.add("GET /v2/sessions")
def projects_v2(store: Store, request: Request) -> Json:
    request.choices("type", ("PROJECT", "AGENT", "EXPERIMENT"))
    request.choices("sort_by", [order.upper() for order in _PROJECT_ORDERS])
    rows = [_as_v2(store, project) for project in store.projects.values()]
    rows = request.narrow(rows, id="id", name="name", type="type", reference_dataset_id="reference_dataset_id")
    return request.cursor_page(_sorted_projects(request, rows))


@routes.add("GET /v1/sessions")
def projects(store: Store, request: Request) -> list[Json]:
    request.choices("sort_by", _PROJECT_ORDERS)
    rows = [p for p in store.projects.values() if not (request.flag("reference_free") and p["reference_dataset_id"])]
    rows = request.narrow(rows, id="id", name="name", reference_dataset="reference_dataset_id")
    return request.offset_page(_sorted_projects(request, rows))


@routes.add("POST /v1/sessions")
def create_project(store: Store, request: Request) -> Json:
    return store.projects[store.add_project(**_uniquely_named(store.projects, request, "Session"))]


@routes.add("GET /v1/sessions/resolutions")
def resolve_agent(store: Store, request: Request) -> Json:
    address = (request.param("id"), request.param("environment").upper())
    if request.param("kind").upper() != "AGENT" or address[1] not in _ENVIRONMENTS:
        raise HttpError(400, f"An address needs the kind AGENT, an id and one of {', '.join(_ENVIRONMENTS)}")
    if address not in store.agents:
        raise HttpError(404, "Address not found")
    return {"session_id": store.agents[address]}


@routes.add("GET /v1/sessions/*")
def project(store: Store, request: Request, project_id: str) -> Json:
    return found(store.projects, project_id, "Session")


@routes.add("PATCH /v1/sessions/*", after_scoring=True)
def update_project(store: Store, request: Request, project_id: str) -> Json:
    """A given `extra` replaces all of the old one."""
    check_idle_time(request.body.get("extra"))
    project(store, request, project_id).update(request.given)
    return store.projects[project_id]


@routes.add("GET /v2/sessions/*")
def project_v2(store: Store, request: Request, project_id: str) -> Json:
    return _as_v2(store, project(store, request, project_id))


@routes.add("PATCH /v2/sessions/*", after_scoring=True)
def update_project_v2(store: Store, request: Request, project_id: str) -> Json:
    """The keys of a given `extra` are merged into the old one, and a null removes what it is given for."""
    stored = project(store, request, project_id)
    changes = ProjectChanges.model_validate(request.body).model_dump(exclude_unset=True)
    if changes.get("extra") is not None:
        check_idle_time(changes["extra"])
        changes["extra"] = without_nulls((stored.get("extra") or {}) | changes["extra"])
    stored.update(changes)
    return _as_v2(store, stored)


@routes.add("DELETE /v1/sessions/*", after_scoring=True)
def delete_project(store: Store, request: Request, project_id: str) -> None:
    del store.projects[project(store, request, project_id)["id"]]
    store.runs = {key: run for key, run in store.runs.items() if run.get("session_id") != project_id}
    store.rules = {key: rule for key, rule in store.rules.items() if rule.get("session_id") != project_id}


@routes.add("GET /v2/datasets")
def datasets_v2(store: Store, request: Request) -> Json:
    return request.cursor_page(request.narrow(_datasets(store).values(), id="id", name="name"))


@routes.add("GET /v1/datasets")
def datasets(store: Store, request: Request) -> list[Json]:
    return request.offset_page(request.narrow(_datasets(store).values(), id="id", name="name"))


@routes.add("GET /v1/datasets/*")
def dataset(store: Store, request: Request, dataset_id: str) -> Json:
    return found(_datasets(store), dataset_id, "Dataset")


@routes.add("POST /v1/datasets")
def create_dataset(store: Store, request: Request) -> Json:
    return dataset(
        store, request, store.add_dataset(examples=[], **_uniquely_named(store.datasets, request, "Dataset"))
    )


@routes.add("GET /v1/examples")
def examples(store: Store, request: Request) -> list[Json]:
    if not {"dataset", "id"} & request.query.keys():
        raise HttpError(400, "Either dataset or id is required")
    return request.offset_page(request.narrow(store.examples.values(), id="id", dataset="dataset_id"))


@routes.add("POST /v1/examples/bulk")
def create_examples(store: Store, request: Request) -> list[Json]:
    new = [NewExample.model_validate(example).model_dump() for example in request.body]
    for example in new:
        found(store.datasets, example["dataset_id"], "Dataset")
    ids = [example["id"] for example in new if example.get("id")]
    if len(set(ids) - store.examples.keys()) < len(ids):
        raise HttpError(409, "An example with this id already exists")
    return [store.add_example(example) for example in new]


def _uniquely_named(rows: dict[str, Json], request: Request, noun: str) -> Json:
    fields = Named.model_validate(request.body).model_dump(exclude_none=True)
    if any(row["name"] == fields["name"] for row in rows.values()):
        raise HttpError(409, f"{noun} with this name already exists")
    return fields


def _as_v2(store: Store, project: Json) -> Json:
    kind = "PROJECT"
    if project["reference_dataset_id"]:
        kind = "EXPERIMENT"
    elif project["id"] in store.agents.values():
        kind = "AGENT"
    return project | {"type": kind, "trace_tier": _V2_TIERS.get(project.get("trace_tier", ""))}


def _sorted_projects(request: Request, rows: list[Json]) -> list[Json]:
    field = request.param("sort_by", "start_time").lower()
    ascending = request.param("sort_order") == "asc" or request.param("sort_by_desc").lower() == "false"
    return sorted(rows, key=lambda row: row.get(field) or "", reverse=not ascending)


def _datasets(store: Store) -> dict[str, Json]:
    sizes = Counter(example["dataset_id"] for example in store.examples.values())
    experiments = Counter(row["reference_dataset_id"] for row in store.projects.values())
    return {
        key: row | {"example_count": sizes[key], "session_count": experiments[key]}
        for key, row in store.datasets.items()
    }
