"""`upload` aimed at a child, with a direction, or with an idle time."""

from pathlib import Path

import pytest
from chats import ANY_TEXT, GOAL, add_chat
from support import only, write, writes

from evalsmith.frontends.terminal.screen import Screen

STORED = Path(__file__).parents[1] / "stored" / "2" / "units"
TO_CHAT = ("--project", "chat", "--sampling-rate", "1")


@pytest.fixture(autouse=True)
def project(workspace):
    return workspace.store.projects[add_chat(workspace)]


def test_a_filter_aims_it_at_a_child_and_failing_categories_are_noted(workspace, cli):
    ran = cli("upload", STORED / "booking.py", *TO_CHAT, "--filter", 'eq(name, "book")', "--failing", "refused", "-y")
    assert (ran.code, only(workspace.store.rules)["filter"]) == (0, 'eq(name, "book")') and "6 of 18" in ran.text
    assert only(cli("audit", "--json").json["rules"])["meaning"]["failing"] == ["refused"]


def test_a_direction_is_checked_and_noted(workspace, cli):
    command = ("upload", STORED / "tokens.py", *TO_CHAT, "--pass-at", "900", "--yes", "--better")
    assert (cli(*command, "less").code, writes(workspace)) == (2, [])
    assert "6 of 18" in cli(*command, "lower").text
    assert only(workspace.store.rules)["include_extended_stats"]


def test_the_idle_time_is_asked_about_apart_from_the_rule(workspace, project, cli, monkeypatch):
    command = ("upload", write("goal.yaml", GOAL), *TO_CHAT, "--idle-time", "180", "--replace", "--json")
    monkeypatch.setattr(Screen, "confirm", lambda self, text, yes: yes or "idle time" not in text)
    assert cli(*command).json["idle_time"] == {"before": 600, "after": 180, "written": False}
    assert (len(workspace.store.rules), project["extra"]["thread_idle_seconds"]) == (1, 600)
    assert (cli(*command, "--yes").json["changes"], project["extra"]["thread_idle_seconds"]) == ([], 180)


def test_a_declined_rule_leaves_the_idle_time(workspace, cli, monkeypatch):
    monkeypatch.setattr(Screen, "confirm", lambda self, text, yes: "idle time" in text)
    assert (cli("upload", write("goal.yaml", GOAL), *TO_CHAT, "--idle-time", "180").code, writes(workspace)) == (0, [])


@pytest.mark.parametrize(("file", "text", "seconds"), [("goal.yaml", GOAL, 60), ("cheap.py", ANY_TEXT, 300)])
def test_an_idle_time_that_is_too_short_or_of_no_use_is_refused(workspace, cli, file, text, seconds):
    ran = cli("upload", write(file, text), *TO_CHAT, "--idle-time", seconds, "--yes")
    assert (ran.code, writes(workspace)) == (2, []) and "idle time" in ran.text
