"""Ctrl-C while the program starts. An import hook sends the signal, so nothing here depends on timing."""

import json
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from langsmith import Client
from support import PROGRAM, export, shop_runs, write

from evalsmith.practice import sample_app

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
HOOK = """import runpy, signal, sys, time, weakref

def plainly():
    signal.raise_signal(signal.SIGINT)

def disguised():
    try:
        plainly()
    except KeyboardInterrupt:
        pass
    raise ImportError("initialization failed")

def in_a_finaliser():
    weakref.finalize(Hook(), plainly)
    while True:
        time.sleep(0.01)

def in_generated_code():
    exec("plainly()")

class Hook:
    def find_spec(self, name, *_):
        if name == module:
            sys.meta_path.remove(self)
            globals()[how]()

module, how = sys.argv.pop(1), sys.argv.pop(1)
sys.meta_path.insert(0, Hook())
"""
AS_MODULE = "runpy.run_module('evalsmith', run_name='__main__')"
AS_SCRIPT = "from {} import {} as main\nsys.exit(main())".format(*PROJECT["scripts"]["evalsmith"].split(":"))


def interrupted(entry, module, how, *arguments):
    command = [sys.executable, "-m", Path(write("hooked.py", HOOK + entry)).stem, module, how, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=25)
    return done.returncode, done.stderr.replace("Stopped.", "").strip()


@pytest.mark.parametrize("entry", [AS_MODULE, AS_SCRIPT], ids=["module", "script"])
@pytest.mark.parametrize("module", ["evalsmith.frontends", "typer", "evalsmith.settings", "pydantic"])
@pytest.mark.parametrize("command", ["inspect", "mcp"])
def test_an_import_can_be_interrupted(entry, module, command):
    assert interrupted(entry, module, "plainly", command) == (130, "")


@pytest.mark.parametrize("how", ["disguised", "in_a_finaliser", "in_generated_code"])
@pytest.mark.parametrize("module", ["typer", "evalsmith.sources"])
def test_the_signal_counts_wherever_python_delivers_it(module, how):
    assert interrupted(AS_MODULE, module, how, "inspect", "--traces", export(shop_runs())) == (130, "")


def test_the_ide_server_stops_while_its_input_is_open():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PROGRAM, "mcp"], text=True, **pipes) as server:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["id"] == 1
        server.send_signal(signal.SIGINT)
        assert (server.wait(10), server.stderr.read()) == (130, "")


def test_the_ide_server_names_a_bad_setting(cli, monkeypatch):
    monkeypatch.setenv("EVALSMITH_MODEL_TIMEOUT", "soon")
    ran = cli("mcp")
    assert (ran.code, ran.out, "EVALSMITH_MODEL_TIMEOUT" in ran.err) == (2, "", True)


def test_the_demo_leaves_no_trace_to_be_retried_on_the_way_out(workspace, monkeypatch):
    clients = []

    def interrupt_once(client, timeout=None):
        monkeypatch.setattr(Client, "flush", flush)
        clients.append(client)
        raise KeyboardInterrupt

    flush = Client.flush
    monkeypatch.setattr(Client, "flush", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        sample_app.send_traffic(workspace, 3)
    assert clients[0].tracing_queue.unfinished_tasks == 0
