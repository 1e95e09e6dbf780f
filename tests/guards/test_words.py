"""Words are taken for a yes, or for a choice, only where they plainly are one."""

import pytest

from evalsmith.steps.discovery_state import brings_back_a_mode
from evalsmith.steps.questions import Option
from evalsmith.steps.words import chosen, one_of, parse_approval, strictness_step, yes_or_no

OPTIONS = [Option(value=value) for value in ("has-answer", "no-refusal", "drop")]


@pytest.mark.parametrize(("text", "meaning"), [("Yes.", True), (" I approve ", True), ("No, thanks!", False)])
def test_an_explicit_answer(text, meaning):
    assert (parse_approval(text), yes_or_no(text)) == (meaning, meaning)


@pytest.mark.parametrize("text", ["", "yes?", "yes, but stricter", "not approved", "yesterday"])
@pytest.mark.parametrize("parse", [parse_approval, yes_or_no])
def test_anything_unclear_is_asked_again(parse, text):
    with pytest.raises(ValueError, match="yes or no"):
        parse(text)


def test_a_casual_yes_approves_no_write():
    assert yes_or_no("looks good") is True
    with pytest.raises(ValueError, match="explicit yes"):
        parse_approval("looks good")


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("1", "has-answer"),
        ("go with the second one", "no-refusal"),
        ("drop it", "drop"),
        ("I like has-answer best", "has-answer"),
        ("anything but has-answer", None),
        ("has-answer or no-refusal", None),
        ("drop the whitespace check", None),
        ("4", None),
        ("", None),
    ],
)
def test_choosing(text, option):
    assert chosen(text, OPTIONS) == option


def test_a_choice_must_be_one_of_the_options():
    assert one_of("3", OPTIONS) == "drop"
    with pytest.raises(ValueError, match="not one of"):
        one_of("4", OPTIONS)


@pytest.mark.parametrize(
    ("step", "texts"),
    [
        (1, ["make it stricter", "be more strict", "it is too lenient", "not strict enough"]),
        (-1, ["loosen it", "more lenient please", "it is too strict", "don't be so harsh"]),
        (0, ["shorter", "more polite", "too long", "stricter about dates"]),
    ],
)
def test_strictness(step, texts):
    assert [strictness_step(text) for text in texts] == [step] * len(texts)


@pytest.mark.parametrize(
    ("reply", "brings_back"),
    [("undo", True), (" Restore late refunds", True), ("Undocumented fees", False), ("Restored data is stale", False)],
)
def test_a_modes_name_is_not_taken_for_undo_or_restore(reply, brings_back):
    assert brings_back_a_mode(reply) == brings_back
