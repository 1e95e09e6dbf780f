"""Addresses of pages in LangSmith's own site."""

import re
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

_CLOUD_HOST = re.compile(r"(?P<region>\w+\.)?api\.smith\.langchain\.com")


def site_of(endpoint: str) -> str:
    """A cloud region keeps its prefix, and a self-hosted site is its API without the `/api`."""
    parts = urlsplit(endpoint)
    if cloud := _CLOUD_HOST.fullmatch(parts.hostname or ""):
        return f"https://{cloud['region'] or ''}smith.langchain.com"
    host = parts.netloc.rpartition("@")[2]  # a link gets shared, so it must not hold a password
    path = parts.path.rstrip("/").removesuffix("/api/v1").removesuffix("/api")
    return f"{parts.scheme}://{host}{path}"


@dataclass(frozen=True)
class ProjectLinks:
    endpoint: str
    workspace_id: str | None
    project_id: str

    @property
    def project(self) -> str | None:
        return self._page(f"projects/p/{quote(self.project_id)}")

    def run(self, run_id: str) -> str | None:
        return self.project and f"{self.project}/r/{quote(run_id, safe='')}?poll=true"

    def thread(self, thread_id: str) -> str | None:
        return self.project and f"{self.project}?runview=threads&peekedConversationId={quote(thread_id, safe='')}"

    def evaluator(self, evaluator_id: str, rule_id: str) -> str | None:
        place = f"ruleId={quote(rule_id)}&sourceKind=session&sourceId={quote(self.project_id)}"
        return self._page(f"evaluators/{quote(evaluator_id)}?{place}")

    def _page(self, path: str) -> str | None:
        """Every page lies under its workspace's id."""
        return f"{site_of(self.endpoint)}/o/{quote(self.workspace_id)}/{path}" if self.workspace_id else None
