"""The model says what a reply means, and code holds it to the person's words."""

import json

import pytest
from support import NOT_EMPTY, advance, said, write, writes

from evalsmith.api import Conversation
from evalsmith.steps.asking import approval
from evalsmith.steps.intents import parse_sampling_rate
from evalsmith.steps.questions import Answer, Given, Question
from evalsmith.steps.state import State


@pytest.fixture
def reader(model):
    """It proposes nothing, so the catalogue does."""
    model.otherwise = lambda body: 401
    return model


def readings(model):
    return [body for body in model.requests if body["messages"][0]["content"].startswith("You sort")]


def gives(**quoted):
    answers = [{"key": key, "quote": quote, "value": value} for key, (quote, value) in quoted.items()]
    return {"act": "answers", "answers": answers}


def at_approval():
    conversation = Conversation.start("shop")
    advance(conversation, "approve_config", choice=write("mine.py", NOT_EMPTY))
    return conversation


def test_what_it_understood_is_echoed_and_its_rate_is_shown_in_the_approval(workspace, reader):
    reader.replies.append(gives(concern=("goes silent", "Empty replies"), sampling_rate=("one in ten", "0.1")))
    conversation = Conversation.start("shop")
    turn = conversation.answer("It goes silent now and then, so score one in ten")
    assert turn.question.key == "send_runs" and "sampling rate 10%" in said(turn)
    turn = advance(conversation, "approve_attach", choice=write("mine.py", NOT_EMPTY), backtest="no")
    assert "I read the rate, 10%" in turn.question.model_dump_json()
    assert len(readings(reader)) == 1


@pytest.mark.parametrize(
    "understanding",
    [gives(sampling_rate=("all of them", "1")), gives(project=("bot", "depot")), {"act": "option", "option": "yes"}],
)
def test_what_the_words_do_not_bear_out_changes_nothing(workspace, reader, understanding):
    reader.replies.append(understanding)
    turn = Conversation.start("shop").answer("It is a bot for parcels")
    assert turn.question.key == "application" and "Nothing has changed" in turn.rejected


def test_no_reading_approves(workspace, reader):
    conversation = at_approval()
    for understanding in (
        {"act": "option", "option": "yes"},
        {"act": "yes"},
        {"act": "as_is", "option": "yes"},
        gives(approve_config=("yes", "yes")),
        gives(sampling_rate=("yes", "yes")),
    ):
        reader.replies.append(understanding)
        turn = conversation.answer("yes that will do nicely")
        assert turn.question.key == "approve_config" and writes(workspace) == []
    assert not reader.replies


def test_a_yes_that_was_kept_ahead_approves_nothing(monkeypatch):
    monkeypatch.setattr("evalsmith.steps.asking.interrupt", lambda payload: "no")
    state = State(given={"approve_config": Given(answer=Answer(text="yes"))})
    assert approval(state, Question(key="approve_config", text="Create it?")) is False


def test_it_is_sent_no_trace_text(workspace, reader):
    conversation = Conversation.start("shop")
    reader.replies += [{"act": "more", "count": 2}, {"act": "back"}]
    assert len(conversation.answer("let me see a couple of others").shown) == 2
    conversation.answer("")
    assert conversation.answer("wait, I got that wrong").question.key == "application"
    assert len(readings(reader)) == 2 and "parcel" not in json.dumps(readings(reader)).lower()


def test_when_it_fails_the_words_are_taken_as_they_are(workspace, reader):
    reader.replies.append("no idea")
    turn = Conversation.start("shop").answer("It tracks parcels for a shop")
    assert turn.question.key == "concern" and "by the words alone" in said(turn)


@pytest.mark.parametrize(("words", "rate"), [("all of them", 1), ("Every run", 1), ("half of the threads", 0.5)])
def test_a_rate_in_everyday_words_needs_no_model(words, rate):
    assert parse_sampling_rate(words) == rate
