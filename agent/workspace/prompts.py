"""The prompts that hold judges' rubrics."""

from urllib.parse import quote

from ..common.records import Json
from ..evaluators.manifest import read_manifest
from .api import PAGE_SIZE, Api, Unsettled, unless
from .snapshot import once_a_snapshot

OUR_DESCRIPTION = "Rubric of an evaluator built with evalsmith."


def find_prompt(api: Api, handle: str) -> Json | None:
    reply = api.find(f"/api/v1/repos/-/{handle}")
    return reply["repo"] if reply else None


@once_a_snapshot
def manifest_at(api: Api, handle: str, commit: str | None) -> Json | None:
    reply = api.find(f"{_commits_path(handle)}/{quote(commit or 'latest')}", include_model=True)
    return reply["manifest"] if reply else None


def commits_of(api: Api, handle: str) -> list[Json]:
    """The latest hundred, newest first."""
    reply = api.find(_commits_path(handle), limit=PAGE_SIZE)
    return reply["commits"] if reply else []


def ensure_commit(api: Api, handle: str, manifest: Json) -> str:
    """The hash of a commit with this manifest, made only if the newest commit differs."""
    if find_prompt(api, handle) is None:
        body = {"repo_handle": handle, "description": OUR_DESCRIPTION, "is_public": False}
        # Handles are unique, so 409 means that an attempt whose reply was lost has made it.
        unless(409, lambda: api.retrying(lambda: api.send("POST", "/api/v1/repos", body)))
    path = f"/api/v1/commits/-/{handle}"

    def newest() -> str | None:
        return next((commit["commit_hash"] for commit in api.get(path, limit=1)["commits"]), None)

    def attempt() -> str:
        parent = newest()
        if parent and read_manifest(manifest_at(api, handle, parent) or {}) == read_manifest(manifest):
            return parent
        if reply := unless(409, lambda: api.send("POST", path, {"parent_commit": parent, "manifest": manifest})):
            return str(reply["commit"]["commit_hash"])
        if parent and newest() == parent:  # the parent was not stale, so 409 meant "unchanged"
            return parent
        raise Unsettled(f"The prompt {handle} keeps changing while evalsmith commits to it. Try again later.")

    return api.retrying(attempt)


def delete_prompt(api: Api, handle: str) -> None:
    """Only one that evalsmith made."""
    if (find_prompt(api, handle) or {}).get("description") == OUR_DESCRIPTION:
        api.delete(f"/api/v1/repos/-/{handle}")


def _commits_path(handle: str) -> str:
    """A dash stands for this workspace as the owner."""
    return "/api/v1/commits/" + quote(handle if "/" in handle else f"-/{handle}")
