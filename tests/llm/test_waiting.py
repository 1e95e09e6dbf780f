import signal
import subprocess
import threading
import time

import pytest
from support import ON_TOPIC, PROGRAM, export, script, shop_runs, verdict_on, write

from evalsmith.backtest.judge.runner import JudgeRunner
from evalsmith.evaluators.judge_prompt import JudgePrompt
from evalsmith.evaluators.spec import Judge
from evalsmith.llm import client
from evalsmith.llm.endpoint import CONCURRENCY, ModelTimedOut
from evalsmith.settings import Settings

PROMPT = JudgePrompt.of(Judge(name="on-topic", rubric="It answers.", score="bool", variables={"a": "output.answer"}))
ANSWERED = [run for run in shop_runs(40) if run["outputs"]["answer"]]


@pytest.fixture
def hanging(model):
    """Answers nothing until the test is over. `asked` is set by the first request."""
    over, model.asked = threading.Event(), threading.Event()

    def hang(_):
        model.asked.set()
        over.wait()
        return 401

    model.otherwise, model.handle_error = hang, lambda *_: None
    yield model
    over.set()


@pytest.fixture
def impatient(monkeypatch, model):
    monkeypatch.setenv("EVALSMITH_MODEL_TIMEOUT", "1")
    settings = Settings.load()
    client.chat_model(settings)  # so that imports do not count against the limit
    return settings


@pytest.fixture
def patient(monkeypatch, impatient):
    """For tests in which some calls must be answered in time, even on a busy machine."""
    monkeypatch.setenv("EVALSMITH_MODEL_TIMEOUT", "4")
    return Settings.load()


def test_a_hanging_call_is_not_sent_again_and_the_error_names_the_setting(hanging, impatient):
    with pytest.raises(ModelTimedOut, match=r"no answer in 1 seconds.*EVALSMITH_MODEL_TIMEOUT"):
        client.complete(impatient, [("human", "Hello")], PROMPT.response_schema, retries=4)
    assert len(hanging.requests) <= 1


def test_a_backtest_on_a_hanging_endpoint_waits_once(cli, hanging, impatient):
    ran = cli("backtest", write("judge.yaml", ON_TOPIC), "--traces", export(shop_runs(100)), "--limit", 100)
    assert ran.code == 3 and "EVALSMITH_MODEL_TIMEOUT" in ran.text
    assert len(hanging.requests) < 2 * CONCURRENCY


def test_a_judge_that_scores_one_run_at_a_time_waits_once(hanging, impatient):
    runner = JudgeRunner(impatient, PROMPT)
    for run in ANSWERED[:3]:
        with pytest.raises(ModelTimedOut):
            runner.score([run])
    assert len(hanging.requests) <= 1


def test_one_hanging_call_among_many_is_only_unscored(hanging, patient):
    hang = hanging.otherwise
    hanging.otherwise = lambda body: hang(body) if "Parcel 2 " in body["messages"][-1]["content"] else verdict_on(body)
    outcomes = [result.outcome for result in JudgeRunner(patient, PROMPT).score(ANSWERED[:4])]
    assert outcomes == ["pass", "crashed", "pass", "pass"]


def test_a_server_that_takes_one_request_at_a_time_is_not_hanging(model, patient):
    busy = threading.Lock()

    def in_turn(body):
        with busy:
            time.sleep(0.6)
        return verdict_on(body)

    model.otherwise = in_turn
    assert {result.outcome for result in JudgeRunner(patient, PROMPT).score(ANSWERED[:CONCURRENCY])} == {"pass"}


@pytest.mark.parametrize(("status", "calls"), [(429, 3), (503, 3), (401, 1), (404, 1)])
def test_only_a_fault_that_may_pass_is_tried_again(model, status, calls):
    model.otherwise = lambda _: status
    with pytest.raises(client.ModelUnavailable):
        client.complete(Settings.load(), [("human", "Hello")], PROMPT.response_schema, retries=2)
    assert len(model.requests) == calls


@pytest.mark.parametrize("command", ["backtest", "chat"])
def test_ctrl_c_ends_the_process_while_the_model_hangs(hanging, monkeypatch, command):
    monkeypatch.setenv("EVALSMITH_MODEL_TIMEOUT", "600")
    arguments = [write("judge.yaml", ON_TOPIC)] if command == "backtest" else ["--script", script(), "--dry-run"]
    process = subprocess.Popen(
        [*PROGRAM, command, *arguments, "--traces", export(shop_runs())],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        assert hanging.asked.wait(60)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    finally:
        process.kill()
    assert process.returncode == 130 and "Traceback" not in errors
