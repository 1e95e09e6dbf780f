"""Saved evaluators, and the prompt repositories that hold judges' rubrics."""

import hashlib
import json
from collections import defaultdict
from typing import Literal

from pydantic import Field

from ..common.records import Data, Json
from ..evaluators.manifest import read_manifest
from .graders import check_code, check_judge, find_commit, inline_form
from .store import Store, timestamp
from .wire import HttpError, Request, Routes, found

routes = Routes()


class NewRepo(Data):
    repo_handle: str = Field(pattern=r"^[a-z][a-z0-9_-]*$")
    is_public: bool
    description: str | None = None
    readme: str | None = None
    tags: list[str] | None = None


class NewCommit(Data):
    manifest: Json
    parent_commit: str | None = None


class NewEvaluator(Data):
    name: str = Field(min_length=1)
    type: Literal["code", "llm"]
    code_evaluator: Json | None = None
    llm_evaluator: Json | None = None
    metadata: Json | None = None


@routes.add("POST /v1/repos")
def create_repo(store: Store, request: Request) -> Json:
    new = NewRepo.model_validate(request.body)
    if new.repo_handle in store.repos:
        raise HttpError(409, "A repo with this handle already exists")
    store.repos[new.repo_handle] = store.record(**new.model_dump() | {"tags": new.tags or [], "commits": []})
    return repo(store, request, new.repo_handle)


@routes.add("GET /v1/repos/-/*")
def repo(store: Store, request: Request, handle: str) -> Json:
    row = dict(found(store.repos, handle, "Repo"))
    commits = row.pop("commits")
    row |= {"num_commits": len(commits), "last_commit_hash": commits[-1]["commit_hash"] if commits else None}
    row |= {"owner": None, "full_name": handle, "repo_type": "prompt", "is_archived": False}
    return {"repo": row | dict.fromkeys(("num_likes", "num_downloads", "num_views"), 0)}


@routes.add("PATCH /v1/repos/-/*")
def update_repo(store: Store, request: Request, handle: str) -> Json:
    found(store.repos, handle, "Repo").update(request.body)
    return repo(store, request, handle)


@routes.add("DELETE /v1/repos/-/*", after_scoring=True)
def delete_repo(store: Store, request: Request, handle: str) -> None:
    found(store.repos, handle, "Repo")
    del store.repos[handle]


@routes.add("GET /v1/commits/-/*")
def commits(store: Store, request: Request, handle: str) -> Json:
    rows = found(store.repos, handle, "Repo")["commits"]
    return {"commits": request.offset_page(rows[::-1]), "total": len(rows)}


@routes.add("GET /v1/commits/-/*/*")
def commit(store: Store, request: Request, handle: str, reference: str) -> Json:
    if not (row := find_commit(store, handle, reference)):
        raise HttpError(404, "Commit not found")
    manifest = row["manifest"]
    if not request.flag("include_model"):
        manifest = manifest.get("kwargs", {}).get("first", manifest)
    return {"commit_hash": row["commit_hash"], "manifest": manifest, "examples": []}


@routes.add("POST /v1/commits/-/*", after_scoring=True)
def create_commit(store: Store, request: Request, handle: str) -> Json:
    new, rows = NewCommit.model_validate(request.body), found(store.repos, handle, "Repo")["commits"]
    newest = rows[-1] if rows else {}
    if new.parent_commit != newest.get("commit_hash"):
        raise HttpError(409, "The parent commit is not the latest commit")
    if new.manifest == newest.get("manifest"):
        raise HttpError(409, "Nothing to commit: the prompt has not changed since the latest commit")
    digest = hashlib.sha256(json.dumps(new.model_dump()).encode()).hexdigest()
    rows.append(store.record(commit_hash=digest, manifest=new.manifest, parent_commit_hash=new.parent_commit))
    return {"commit": rows[-1]}


@routes.add("POST /v1/platform/evaluators", 201)
def create_evaluator(store: Store, request: Request) -> Json:
    row = store.record(**NewEvaluator.model_validate(request.body).model_dump())
    return _save(store, request, row)


@routes.add("PATCH /v1/platform/evaluators/*", after_scoring=True)
def update_evaluator(store: Store, request: Request, evaluator_id: str) -> Json:
    old = found(store.evaluators, evaluator_id, "Evaluator")
    changes = NewEvaluator.model_validate(old | request.body).model_dump(exclude={"type"}, exclude_none=True)
    part = f"{old['type']}_evaluator"
    changes[part] = old[part] | changes.get(part, {})
    return _save(store, request, old | changes | {"updated_at": timestamp()})


@routes.add("GET /v1/platform/evaluators/*")
def evaluator(store: Store, request: Request, evaluator_id: str) -> Json:
    return _shown(store, found(store.evaluators, evaluator_id, "Evaluator"), _attachments(store)[evaluator_id])


@routes.add("GET /v1/platform/evaluators")
def evaluators(store: Store, request: Request) -> Json:
    attachments, resources = _attachments(store), set(request.query.get("resource_id", []))
    metadata = json.loads(request.param("metadata", "{}"))
    rows = [
        row
        for row in request.narrow(store.evaluators.values(), type="type")
        if metadata.items() <= (row.get("metadata") or {}).items()
        if not resources or resources & {rule["session_id"] or rule["dataset_id"] for rule in attachments[row["id"]]}
    ]
    page = [_shown(store, row, attachments[row["id"]]) for row in request.offset_page(rows)]
    return {"evaluators": page, "total": len(rows)}


@routes.add("DELETE /v1/platform/evaluators/*", 204, after_scoring=True)
def delete_evaluator(store: Store, request: Request, evaluator_id: str) -> None:
    rules = evaluator(store, request, evaluator_id)["run_rules"]
    if rules and not request.flag("delete_run_rules"):
        raise HttpError(409, "The evaluator is used by run rules")
    for rule in rules:
        del store.rules[rule["id"]]
    del store.evaluators[evaluator_id]


def target_names(store: Store, rule: Json) -> Json:
    return {
        "session_name": store.projects.get(rule.get("session_id") or "", {}).get("name"),
        "dataset_name": store.datasets.get(rule.get("dataset_id") or "", {}).get("name"),
    }


def _save(store: Store, request: Request, row: Json) -> Json:
    if [kind for kind in ("code", "llm") if row.get(f"{kind}_evaluator")] != [row["type"]]:
        raise HttpError(400, f"An evaluator of type {row['type']} needs {row['type']}_evaluator, and only that")
    if code := row.get("code_evaluator"):
        check_code(code, on_project=any(rule["session_id"] for rule in _attachments(store)[row["id"]]))
        row["code_evaluator"] = {"language": "python"} | code
    else:
        check_judge(store, inline_form(row)["evaluators"][0]["structured"])
    store.evaluators[row["id"]] = row
    return {"evaluator": evaluator(store, request, row["id"])}


def _commit_of(store: Store, row: Json) -> Json | None:
    judge = row.get("llm_evaluator") or {}
    return find_commit(store, judge.get("prompt_repo_handle") or "", judge.get("commit_hash_or_tag"))


def _attachments(store: Store) -> dict[str, list[Json]]:
    by_evaluator = defaultdict(list)
    for rule in store.rules.values():
        fields = {field: rule.get(field) for field in ("id", "session_id", "dataset_id", "group_by", "spend_limit")}
        by_evaluator[rule.get("evaluator_id", "")].append(fields | target_names(store, rule))
    return by_evaluator


def _shown(store: Store, row: Json, rules: list[Json]) -> Json:
    """Code has no schema to name its feedback, so it is listed under the evaluator's name."""
    schema = row.get("inline", {}).get("schema") or {}
    if pinned := _commit_of(store, row):
        schema = read_manifest(pinned["manifest"])[0].response_schema
    keys = [row["name"]] if row["type"] == "code" else [key for key in schema.get("properties", {}) if key != "comment"]
    return {"feedback_keys": keys} | {k: v for k, v in row.items() if k != "inline"} | {"run_rules": rules}
