"""The history of a judge's prompt."""

from urllib.parse import quote

from ..common.records import Json
from .api import PAGE_SIZE, Api


def commits_of(api: Api, handle: str) -> list[Json]:
    """The latest hundred, newest first."""
    owned = handle if "/" in handle else f"-/{handle}"
    reply = api.find(f"/api/v1/commits/{quote(owned)}", limit=PAGE_SIZE)
    return reply["commits"] if reply else []
