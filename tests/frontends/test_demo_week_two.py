"""The demo's second week."""

import re
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from support import PROGRAM, only

from evalsmith.frontends.commands import demo, demo_week_two
from evalsmith.frontends.terminal.screen import Screen
from evalsmith.practice.releases import BAD_RELEASE

VARYING = re.compile(r"[0-9a-f]{8}-[0-9a-f-]+|127\.0\.0\.1:\d+")


def test_it_reports_the_bad_release_alike_each_time_and_calls_no_model(cli, model):
    ran, again = cli("demo", "--week-two", "--auto", "--json"), cli("demo", "--week-two", "--auto", "--json")
    watched = only(ran.json["evaluators"])
    assert (ran.code, watched["name"]) == (0, "has-answer")
    assert watched["change"]["since"] == str(datetime.now(UTC).date() - timedelta(days=3))
    assert BAD_RELEASE in ran.err
    assert "talk to a person" in watched["failures"][0]["request"], "a false alarm is there to be corrected"
    assert VARYING.sub("", ran.err) == VARYING.sub("", again.err)
    assert not model.requests


def test_a_served_second_week_can_be_reported_on_from_its_folder(cli, monkeypatch):
    command = [*PROGRAM, "demo", "--week-two", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as served:
        try:
            exports = next(line for line in served.stdout if line.startswith("export "))
            folder = next(line for line in served.stdout if line.startswith("cd "))
            for assignment in exports.split()[1:]:
                monkeypatch.setenv(*assignment.split("="))
            monkeypatch.chdir(folder.removeprefix("cd ").strip())
            ran = cli("report", "--project", "support-bot")
        finally:
            served.send_signal(signal.SIGINT)
    assert ran.code == 1 and BAD_RELEASE in ran.out


@pytest.fixture
def at_a_terminal(monkeypatch):
    """The first conversation is the script's. Then someone answers by each question's key, and otherwise leaves."""

    def sit(script, **answers):
        def read(screen, question):
            if question.key not in answers:
                raise EOFError
            return answers[question.key]

        converse, scripts = demo.converse, iter([script, None])
        monkeypatch.setattr(demo, "converse", lambda *given, **named: converse(*given[:2], next(scripts), **named))
        monkeypatch.setattr(Screen, "is_interactive", True)
        monkeypatch.setattr(Screen, "read", read)

    return sit


@pytest.mark.parametrize(("answer", "skips"), [("", True), ("no", False)])
def test_after_the_first_visit_it_offers_to_skip_ahead(cli, at_a_terminal, answer, skips):
    at_a_terminal(demo.AUTO, review_page="no", skip_ahead=answer)
    ran = cli("demo")
    assert "Skip ahead two weeks" in ran.out
    assert (BAD_RELEASE in ran.out, "$ evalsmith chat" in ran.out) == (skips, skips)


def test_with_nothing_attached_there_is_no_offer(cli, at_a_terminal):
    at_a_terminal(demo.Script(demo.AUTO.answers | {"approve_attach": "no"}), review_page="no")
    ran = cli("demo")
    assert "That was practice" in ran.out and "Skip ahead" not in ran.out


@pytest.mark.parametrize(("answer", "calls"), [("", 0), ("yes", 14)])
def test_a_judge_scores_the_two_weeks_only_on_a_yes(at_a_terminal, model, monkeypatch, capsys, answer, calls):
    monkeypatch.setattr(demo_week_two, "MOST_JUDGED", 14)
    at_a_terminal(None, judge_weeks=answer)
    with demo.PracticeServer(demo.Settings.load()) as server:
        store = server.store
        judge = {
            "prompt": [["human", "{{{said}}}"]],
            "variable_mapping": {"said": "output"},
            "schema": {"title": "verdict", "properties": {"good": {"type": "boolean"}}},
            "model": store.model_configurations[0]["settings"],
        }
        evaluator = store.record(type="llm", llm_evaluator={}, inline=judge)
        rule = store.record(display_name="good", sampling_rate=1, is_enabled=True, evaluator_id=evaluator["id"])
        store.evaluators[evaluator["id"]] = evaluator
        store.rules[rule["id"]] = rule | {"session_id": store.add_project("support-bot")}
        demo_week_two.skip_ahead(Screen(as_json=False), server)
    assert "14 paid calls" in " ".join(capsys.readouterr().out.split())
    assert len(model.requests) == calls
