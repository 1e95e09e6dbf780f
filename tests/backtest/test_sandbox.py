import math
import os
import signal
import socket
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pytest

from evalsmith.backtest import workers
from evalsmith.backtest.results import Report
from evalsmith.backtest.sandbox import Invocation, Metric, call_each, encoding, metric_of, score_runs, scoring
from evalsmith.errors import InfrastructureError
from evalsmith.evaluators.spec import CodeEvaluator


def runs(count, **fields):
    for number in range(count):
        run = {"id": str(number), "name": "bot", "run_type": "chain", "inputs": {}, "outputs": {"n": number}}
        yield run | {"error": None} | fields


def python(body, **fields):
    source = "def perform_eval(run, example=None):\n" + textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return CodeEvaluator(name="check", source=source, **fields)


def javascript(body):
    return CodeEvaluator(
        name="check", language="javascript", source=f"function performEval(run, example) {{\n{body}\n}}"
    )


def outcomes(evaluator, count=3):
    return [result.outcome for result in score_runs(evaluator, runs(count))]


@pytest.mark.parametrize(
    ("returned", "metric"),
    [
        ({"key": "k", "score": 0.5, "comment": "why"}, Metric("k", 0.5, "why")),
        ({"score": False, "reasoning": "why"}, Metric(None, False, "why")),
        ({"k": 1}, Metric("k", 1, "")),
        ({"k": 0, "comment": "why"}, Metric("k", 0, "why")),
        ({"k": None}, Metric("k", None, "")),
        (False, Metric(None, False, "")),
        (None, Metric(None, None, "")),
        ({}, Metric(None, None, "")),
    ],
)
def test_documented_returns_are_one_metric(returned, metric):
    assert metric_of(returned) == metric


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        ({"a": 1, "b": 0}, "several metrics: a, b"),
        ({"key": "k", "score": 1, "other": 0}, "several"),
        ({"results": [{"key": "a", "score": 1}]}, "not one boolean or number"),
        ([1, 0], "not one boolean or number"),
        ({"score": "1"}, "'1'"),
        (math.nan, "finite"),
        ({"k": math.inf}, "finite"),
        ({"key": 3, "score": 1}, "key"),
        ({"key": "score", "score": 1}, "key"),
    ],
)
def test_other_returns_are_refused_with_the_cause(returned, cause):
    with pytest.raises(ValueError, match=cause):
        metric_of(returned)


@pytest.mark.parametrize("evaluator", [python('return run["outputs"]["n"]'), javascript("return run.outputs.n")])
def test_results_keep_their_order_across_chunks(evaluator):
    results = score_runs(evaluator, runs(1201))
    assert [(result.run_id, result.score) for result in results] == [(str(n), n) for n in range(1201)]


def test_numbers_pass_at_the_threshold():
    assert outcomes(python('return run["outputs"]["n"]', pass_at=1)) == ["fail", "pass", "pass"]


def test_the_evaluator_sees_what_langsmith_passes():
    evaluator = python('return {"score": 1, "comment": repr(["children" in run, example])}')
    (alone,) = score_runs(evaluator, runs(1, children=[]))
    (paired,) = score_runs(evaluator, runs(1, reference_outputs={"a": 1}))
    assert alone.comment == "[False, None]"
    assert paired.comment == "[False, {'inputs': {}, 'outputs': {'a': 1}, 'metadata': {}}]"


def test_text_arrives_unchanged():
    evaluator = python('return run["outputs"]["t"] == "é\\ud83d\\n\'\\\\"')
    assert score_runs(evaluator, runs(1, outputs={"t": "é\ud83d\n'\\"}))[0].score is True


def test_a_comment_with_half_a_surrogate_pair_can_be_stored():
    for evaluator in (
        python('return {"score": 1, "comment": "\\ud83d"}'),
        javascript('return {score: 1, comment: "😀"[0]}'),
    ):
        report = Report(name="check", kind="code", results=score_runs(evaluator, runs(1)))
        assert '"score":1' in report.model_dump_json()


def test_files_are_out_of_reach(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("private")
    assert outcomes(python(f"return len(open({str(secret)!r}).read())"), 1) == ["crashed"]
    assert outcomes(python(f"return open({str(secret)!r}, 'w').write('x')"), 1) == ["crashed"]
    assert secret.read_text() == "private"


def test_sockets_are_out_of_reach():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        connect = f"import socket\nsocket.create_connection({server.getsockname()!r}).sendall(b'x')\nreturn True"
        assert outcomes(python(connect), 1) == ["crashed"]
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_new_worker_takes_nothing_from_the_environment_or_the_folder(monkeypatch, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("LANGSMITH_API_KEY", "private")
    workers.close_idle_workers()
    assert outcomes(python('import os\nreturn "private" not in str(os.environ)'), 1) == ["pass"]


def test_prints_are_muted_and_forge_nothing(capfd):
    evaluator = python(r"""
        import os, sys
        forged = '{"returned": true}\n'
        print(forged * 100_000)
        sys.stdout.write(forged), sys.stderr.write(forged), sys.__stdout__.write(forged), os.write(1, forged.encode())
        return False
    """)
    assert outcomes(evaluator) == ["fail"] * 3
    assert outcomes(javascript("console.log('x'); return false")) == ["fail"] * 3
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "evaluator",
    [
        python('import os\nreturn run["id"] != "1" or os._exit(0)'),
        python('import sys\nreturn run["id"] != "1" or sys.exit()'),
        python('import json\nreturn run["id"] != "1" or json.loads("[" * 50_000)'),
        python('return run["id"] != "1" or perform_eval(run)'),
        python('return run["id"] != "1" or [bytearray(2**24) for _ in range(100)]'),
        python('return run["id"] != "1" or {1, 2}'),
        javascript('return run.id != "1" || performEval(run) + 1'),
        javascript('return run.id != "1" || Array.from({length: 100}, () => new Uint8Array(2 ** 24)).length'),
        javascript('return run.id != "1" || NaN'),
    ],
    ids=lambda evaluator: evaluator.source[-45:],
)
def test_a_failure_costs_that_run_only(evaluator):
    assert outcomes(evaluator) == ["pass", "crashed", "pass"]


@pytest.mark.parametrize(
    "evaluator", [python('while run["id"] != "0": pass\nreturn True'), javascript('while (run.id != "0"); return true')]
)
def test_it_stops_at_the_first_hang(evaluator, monkeypatch):
    monkeypatch.setattr(scoring, "SECONDS_PER_RUN", 1)
    first, hung, *rest = score_runs(evaluator, runs(1100))
    assert all(result.outcome == "crashed" for result in rest)
    assert first.outcome == "pass"
    assert "did not finish" in hung.comment
    assert sum("not run" not in result.comment for result in rest) < workers.WORKERS


def test_a_slow_call_within_the_limit_is_no_hang(monkeypatch):
    monkeypatch.setattr(scoring, "SECONDS_PER_BATCH", 0.1)
    evaluator = python(
        'import time\nend = time.time() + 0.3\nwhile run["id"] == "1" and time.time() < end: pass\nreturn True'
    )
    assert outcomes(evaluator) == ["pass"] * 3


def test_a_run_arrives_as_json_would_bring_it():
    shared = [1]
    evaluator = python('run["inputs"]["a"].append(2)\nreturn {"score": 1, "comment": repr(run["outputs"])}')
    (odd,) = score_runs(evaluator, runs(1, inputs={"a": []}, outputs={1: (2,), "day": date(2026, 1, 2), "n": 2**70}))
    assert odd.comment == repr({"1": [2], "day": "2026-01-02", "n": 2**70})
    (call,) = call_each(evaluator, map(Invocation, runs(1, inputs={"a": shared}, outputs={"b": shared})))
    assert call.result.comment == "{'b': [1]}"


def test_javascript_gets_text_with_line_separators_whole():
    evaluator = javascript('return run.outputs.t == "é\\u2028\\n"')
    assert score_runs(evaluator, runs(1, outputs={"t": "é\u2028\n"}))[0].score is True


def test_one_evaluator_leaves_nothing_for_the_next():
    leaving = python('import json, sys\njson.left = 1\nsys.modules["__main__"].serve = None\nreturn True')
    looking = python('import json\nreturn not hasattr(json, "left")')
    assert [outcomes(each, 1) for each in (leaving, looking, leaving, looking)] == [["pass"]] * 4


def test_an_evaluator_that_always_exits_is_given_up_on(monkeypatch):
    monkeypatch.setattr(scoring, "MAX_ABORTS", 2)
    results = score_runs(python("import os\nos._exit(0)"), runs(4))
    assert [result.comment[:7] for result in results] == ["it stop", "it stop", "not run", "not run"]


def test_an_oversized_run_is_left_out(monkeypatch):
    monkeypatch.setattr(encoding, "MAX_RUN_BYTES", 1000)
    results = score_runs(python("return True"), [*runs(1, outputs={"text": "x" * 1000}), *runs(1)] * 2)
    assert [result.outcome for result in results] == ["crashed", "pass"] * 2


def test_threads_get_their_own_results():
    with ThreadPoolExecutor(3) as pool:
        scored = pool.map(lambda n: {result.score for result in score_runs(python(f"return {n}"), runs(20))}, range(6))
        assert list(scored) == [{n} for n in range(6)]


def test_a_runtime_folder_that_others_can_write_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (folder := tmp_path / f"evalsmith-sandbox-{os.getuid()}").mkdir()
    folder.chmod(0o777)
    with pytest.raises(InfrastructureError, match="Others can write"):
        workers.Worker()


def test_a_busy_worker_dies_with_its_parent_and_leaves_no_runs_behind():
    # The worker gets the parent's standard error, which therefore closes only when both have ended.
    script = """
import marshal, subprocess, time
subprocess.DEVNULL = None
from evalsmith.backtest.workers import Worker
worker = Worker()
job = {"language": "python", "source": "while True: pass", "parts": [{"watch": False, "count": 1}], "in_batches": True}
worker.start(job, [marshal.dumps([0, [{}]])])
print(worker._invocations, flush=True)
time.sleep(60)
"""
    parent = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    calls = Path(parent.stdout.readline().decode().strip())
    assert calls.is_file()
    assert calls.parent.stat().st_mode & 0o777 == 0o700
    parent.send_signal(signal.SIGKILL)
    assert parent.communicate(timeout=30) == (b"", b"")
    assert not calls.parent.exists()
