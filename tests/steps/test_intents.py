import pytest
from support import ON_TOPIC, advance, configuration, only, write

from evalsmith.api import Conversation
from evalsmith.steps.intents import CasualYes, No, Pick, Revise, SetRate, SetRetention, Yes, intent_of
from evalsmith.steps.questions import AFTER_BACKTEST_OPTIONS, REVIEW_OPTIONS, Answer, options


def read(text, among=()):
    return intent_of(Answer(text=text), among)


@pytest.mark.parametrize(
    ("text", "step"),
    [
        *[(text, 1) for text in ("It is too lenient", "less lenient", "not strict enough", "Make it stricter.")],
        *[(text, 1) for text in ("it’s way too soft", "be more strict please", "tighten it up", "can you be harsher?")],
        *[(text, -1) for text in ("It is too strict", "more lenient", "don't be so harsh", "less strict", "relax it")],
        *[(text, 0) for text in ("It is lenient", "not too strict", "don't make it stricter", "strict about dates")],
    ],
)
def test_strictness_follows_the_whole_sentence(text, step):
    assert read(text) == Revise(words=text, strictness=step)


@pytest.mark.parametrize(
    "text",
    [
        "Drop the whitespace check",
        "drop the length limit",
        "Next time also flag apologies",
        "approve only replies with a date",
        "revise the wording about refunds",
        "continue to flag short replies",
        "save tokens with a shorter rubric",
        "label apologies as failures",
        "rate politeness higher",
        "retention questions should pass",
        "yes, but stricter about dates",
    ],
)
def test_a_sentence_that_holds_a_command_word_asks_for_a_change(text):
    assert read(text, [*REVIEW_OPTIONS, *AFTER_BACKTEST_OPTIONS]) == Revise(words=text)


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Yes.", Yes()),
        ("looks good", CasualYes()),
        ("no thanks", No()),
        ("drop", Pick("drop")),
        ("Please drop this evaluator", Pick("drop")),
        ("the second one", Pick("revise")),
        ("rate 10%", SetRate(0.1)),
        ("extend retention", SetRetention(extend=True)),
        ("don't extend retention", SetRetention(extend=False)),
        ("threshold 0.7", Revise(pass_at=0.7)),
        ("threshold 3,000", Revise(pass_at=3000)),
        ("threshold 0,750", Revise(pass_at=0.75)),
        ("threshold -2,5", Revise(pass_at=-2.5)),
        ("drop.py", Revise(file="drop.py")),
    ],
)
def test_plain_commands(text, intent):
    assert read(text, REVIEW_OPTIONS) == intent


def test_a_hyphenated_name_is_picked_from_a_sentence_unless_it_is_refused():
    among = options(**{"has-answer": "", "tone": ""})
    assert read("has-answer sounds right", among) == Pick("has-answer")
    assert isinstance(read("anything but has-answer", among), Revise)


def test_a_judge_that_is_too_lenient_gets_stricter(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "approve_config", concern="Rude tone", choice="tone")
    rubric = configuration(conversation.answer("It is too lenient").question)
    assert "Be strict" in rubric and "Be lenient" not in rubric


def test_dropping_a_part_of_an_evaluator_does_not_drop_it(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "review")
    turn = conversation.answer("Drop the whitespace check")
    assert turn.question.key == "review" and "With no model" in turn.rejected
    assert only(workspace.store.rules)["is_enabled"]


def test_revising_a_judge_keeps_its_spend_limit_by_default(workspace):
    conversation = Conversation.start("shop")
    advance(conversation, "review", choice=write("mine.yaml", ON_TOPIC), spend_limit="20")
    conversation.answer("add: It names a day.")
    advance(conversation)
    assert only(workspace.store.rules)["spend_limit"]["limit_usd"] == 20
