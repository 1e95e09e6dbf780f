"""How the sample applications reach the practice workspace: through the real SDK, and nowhere else."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import requests
from langsmith import Client, tracing_context

if TYPE_CHECKING:
    from .server import PracticeServer

SECONDS_TO_FINISH = 2


@contextmanager
def tracing_to(server: "PracticeServer", project: str) -> Iterator[None]:
    """At the end, the traces have arrived and the rules have been offered them."""
    with (
        client_of(server) as client,
        tracing_context(enabled=True, client=client, project_name=project, parent=False, replicas=[]),
    ):
        yield
    server.store.score_new_runs()


@contextmanager
def client_of(server: "PracticeServer", *, traces: bool = True) -> Iterator[Client]:
    """Every option that the SDK would take from the user's environment or profile is given. Closing flushes."""
    session = requests.Session()
    session.trust_env = False  # a proxy is somewhere else
    # The constructor refuses this beside LANGSMITH_ENDPOINT, even when its arguments override both.
    replicas = os.environ.pop("LANGSMITH_RUNS_ENDPOINTS", None)
    try:
        client = Client(
            server.url,
            api_key=server.api_key,
            workspace_id=server.workspace_id,
            session=session,
            auto_batch_tracing=traces,
            tracing_mode="langsmith",
            tracing_sampling_rate=1,
            hide_inputs=False,
            hide_outputs=False,
            hide_metadata=False,
            omit_traced_runtime_info=True,
            disable_prompt_cache=True,
        )
    finally:
        if replicas is not None:
            os.environ["LANGSMITH_RUNS_ENDPOINTS"] = replicas
    try:
        yield client
    finally:
        _close(client)


def _close(client: Client) -> None:
    try:
        client.close()
    except KeyboardInterrupt:
        # Once the server has gone, the SDK would hold up the exit to retry whatever is left.
        client.close(timeout=SECONDS_TO_FINISH)
        raise
