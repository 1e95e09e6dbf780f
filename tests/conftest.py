import io
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings
from support import OWN_SETTINGS, Ran, ScriptedModel, shop_runs

from evalsmith.frontends.cli import run_command
from evalsmith.practice.server import PracticeServer

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and so would the programs that tests start and then interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test has its own folder and home, and none of the developer's keys."""
    for name in list(os.environ):
        if name.startswith(OWN_SETTINGS):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def workspace(monkeypatch):
    """A practice workspace with the project `shop`, which the environment points at."""
    with PracticeServer() as server:
        server.project = server.store.add_project("shop")
        server.store.add_runs(server.project, shop_runs())
        for name, value in {
            "ENDPOINT": server.url,
            "API_KEY": server.api_key,
            "WORKSPACE_ID": server.workspace_id,
        }.items():
            monkeypatch.setenv(f"LANGSMITH_{name}", value)
        monkeypatch.setattr("evalsmith.workspace.api.FIRST_DELAY_SECONDS", 0.001)
        yield server


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", server.api_key)
        yield server


@pytest.fixture
def cli(monkeypatch, capsys):
    """The real command line, in this process."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["evalsmith", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as stop:
            run_command()
        return Ran(stop.value.code, *capsys.readouterr())

    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(sys, "path", list(sys.path))
    return run
