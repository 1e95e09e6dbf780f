"""The conversations that the manual quotes are what the program prints."""

import io
import re
import textwrap
from pathlib import Path

import pytest
from docs.reference import PAGE
from rich.console import Console

from evalsmith.api import Conversation, report
from evalsmith.frontends.terminal.screen import Screen
from evalsmith.practice.samples import open_samples
from evalsmith.practice.two_weeks import pass_two_weeks
from evalsmith.views.report import report_view

MANUAL = "\n".join(
    path.read_text(encoding="utf-8") for path in [PAGE.parents[1] / "README.md", *PAGE.parent.glob("*.md")]
)
IDS_AND_DATES = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}|\d{4}-\d\d-\d\d|\b[A-Z][a-z]{2} \d\d\b")
BY_THE_HOUR = re.compile(r"(?<=is in )\d+ of \d+ failures and \d+|(?<=rose from )[\d.]+%")
"""These also count the first day's runs, which a test that is run near midnight spreads over two days."""


@pytest.fixture
def screen(workspace):
    open_samples(workspace)
    shown = Screen(False)
    shown.console = Console(file=io.StringIO(), width=88)
    return shown


def talk(screen, conversation, *answers):
    for answer in (*answers, None):
        turn = conversation.turn
        screen.show(*turn.shown)
        if turn.question:
            screen.show(*turn.question.details)
            screen.pose(turn.question)
        if answer is not None:
            screen.say(f"> {answer}")
            assert not conversation.answer(answer).rejected


def comparable(text):
    return " ".join(BY_THE_HOUR.sub("*", IDS_AND_DATES.sub("*", text)).split())


def assert_quoted_in_order(title, screen):
    printed, place = comparable(screen.console.file.getvalue()), 0
    quoted = "".join(re.findall(rf'^```text title="{title}"\n(.*?)^```', MANUAL, re.DOTALL | re.MULTILINE))
    assert quoted
    for line in map(comparable, quoted.splitlines()):
        if line != "…":
            assert line in printed[place:], line
            place = printed.index(line, place)


def test_the_readme(screen):
    talk(screen, Conversation.start("support-bot"), "", "2", "", "", "", "yes", "", "", "1", "", "yes")
    assert_quoted_in_order("demo", screen)


def test_the_opening_of_the_conversations_page(screen):
    talk(screen, Conversation.start("support-bot"), "check for empty replies at 10%")
    assert_quoted_in_order("one sentence", screen)


def test_the_tutorial(screen, workspace):
    talk(screen, Conversation.start("support-bot"), "", "1", "", "", "", "yes", "", "", "1", "", "yes", "")
    pass_two_weeks(workspace)
    screen.show(*report_view(report("support-bot")))
    again = Conversation.start("support-bot")
    talk(screen, again, "show this week's failures", "open 1", "that one is a false alarm: it handed over", "fix it")
    [added] = re.findall(r"^```python\n(.*?)^```", PAGE.with_name("tutorial.md").read_text("utf-8"), re.DOTALL | re.M)
    file = Path("evaluators/has-answer.py")
    file.write_text(file.read_text().replace("    if error:", textwrap.indent(added, "    ") + "    if error:"))
    talk(screen, again, str(file), "yes", "done")
    assert_quoted_in_order("tutorial", screen)
