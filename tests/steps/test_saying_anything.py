"""With no model: questions, several answers at once, going back and several choices."""

import pytest
from support import advance, only, said, script, shop_runs, writes

from evalsmith.api import Conversation
from evalsmith.steps.meanings import Asks, Gives, GoBack, Look
from evalsmith.steps.phrases import phrased
from evalsmith.steps.questions import options
from evalsmith.steps.words import several_chosen


def at(key, **changes):
    conversation = Conversation.start("shop")
    advance(conversation, key, **changes)
    return conversation


def details(turn):
    return turn.question.model_dump_json(include={"details"})


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Go back.", GoBack()),
        ("change the rate", GoBack("sampling_rate")),
        ("change my concern to rude replies", Gives({"concern": "rude replies"})),
        ("use project My Bot", Gives({"project": "My Bot"})),
        ("use dataset sums", Gives({"project": "dataset:sums"})),
        ("check for blanks on bot at 10%", Gives({"concern": "blanks", "project": "bot", "sampling_rate": "10%"})),
        ("Can you check for rudeness in greetings?", Gives({"concern": "rudeness in greetings"})),
        ("show me three more", Look(at="more", count=3)),
        ("show me 2 failing runs", Look(at="failing", count=2)),
        ("search refund", Look(at="matches", text="refund", count=3)),
        ('search "a full refund"', Look(at="matches", text="a full refund", count=3)),
        ("open run r-1", Look(at="run", text="r-1")),
        ("show me refund runs", Asks()),
        ("Search results are irrelevant", None),
        ("back orders get no date", None),
        ("more polite replies", None),
    ],
)
def test_plain_phrasings(text, meaning):
    assert phrased(text, "application", lambda name: name == "bot") == meaning


def test_once_there_is_a_draft_a_check_is_a_change_to_it():
    assert phrased("check for apologies", "approve_config", bool) is None


@pytest.mark.parametrize(
    ("text", "names"),
    [("1 and 2", "ab"), ("3, 1", "ca"), ("the first and the third", "ac"), ("all", "abc"), ("1 and 4", ""), ("1", "")],
)
def test_several_choices(text, names):
    assert several_chosen(text, options(a="", b="", c="")) == list(names)


def test_a_question_is_never_kept_as_an_answer(workspace):
    conversation = Conversation.start("shop")
    for key, answer in (("application", ""), ("concern", "Empty replies"), ("never", ""), ("prefix", "")):
        assert "No tool call was seen" in said(conversation.answer("Which tools fail?"))
        turn = conversation.answer("Are the dates real?")
        assert (turn.question.key, turn.rejected) == (key, None) and "OPENAI_API_KEY" in said(turn)
        conversation.answer(answer)
    assert conversation.question.key == "choice"


def test_a_program_that_insists_on_a_question_is_told_so(workspace):
    conversation = at("concern")
    conversation.answer("Is it polite?")
    assert "never kept" in conversation.answer("Is it polite?").rejected


def test_the_interview_offers_its_own_reading(workspace):
    conversation = Conversation.start("shop")
    assert "Where is parcel" in details(conversation.turn)
    assert conversation.answer("").question.key == "concern"


def test_more_goes_on_from_what_was_shown(workspace):
    conversation = Conversation.start("shop")
    first, second = conversation.answer("search Friday"), conversation.answer("show me two more")
    assert "24 of 30 runs match. These are 1 to 3" in said(first) and "These are 4 to 5" in said(second)
    assert "Parcel" in said(conversation.answer(f"open run {second.shown[1].title.split()[-1]}"))
    failing = [*conversation.answer("show 4 failing runs").shown, *conversation.answer("more").shown]
    assert len({block.title for block in failing}) == len(failing) == 7  # six blanks and a card
    assert "no more" in said(conversation.answer("more"))


def test_one_sentence_skips_its_questions_but_no_approval(workspace):
    conversation, asked = Conversation.start(), []
    turn = conversation.answer("check for empty replies on shop at 10%")
    assert "Understood" in said(turn)
    while (key := conversation.question.key) != "approve_attach":
        asked.append(key)
        turn = conversation.answer("yes" if key == "approve_config" else "")
    assert asked == ["choice", "approve_config", "backtest", "after_backtest", "backfill"]
    assert "I read the rate, 10%" in details(turn) and not workspace.store.rules
    conversation.answer("yes")
    assert only(workspace.store.rules)["sampling_rate"] == 0.1


@pytest.mark.parametrize("key", ["application", "concern"])
def test_a_volunteered_concern_is_passed_in_five_replies(workspace, key):
    conversation = at(key)
    turn, replies = conversation.answer("Catch empty replies"), 1
    while turn.question.key != "after_backtest":
        turn, replies = conversation.answer("yes" if turn.question.is_approval else ""), replies + 1
    assert replies <= 5 and "passed" in said(turn).lower()


def test_an_assistant_cannot_give_a_rate_ahead(workspace):
    turn = Conversation.start("shop").answer("check for empty replies at 10%", by="assistant")
    assert turn.question.key == "application" and "Only the person" in turn.rejected


def test_back_walks_to_the_project_and_another_can_be_read(workspace):
    workspace.store.add_runs(workspace.store.add_project("depot"), shop_runs(7))
    conversation = at("prefix")
    keys = [conversation.answer("go back").question.key for _ in range(4)]
    assert keys == ["never", "concern", "application", "project"]
    assert "first question" in conversation.answer("back").rejected
    assert "depot: 7 root runs" in said(conversation.answer("depot"))
    assert "shop: 30 root runs" in said(conversation.answer("use project shop"))


def test_a_changed_prefix_drops_the_draft_and_keeps_the_other_answers(workspace):
    conversation = at("approve_config")
    assert "cannot be a prefix" in conversation.answer("change the prefix to A B").rejected
    turn = conversation.answer("change the prefix to acme")
    assert turn.question.key == "choice" and "never written" in said(turn)
    assert "acme-has-answer" in details(conversation.answer("")) and writes(workspace) == []


@pytest.mark.parametrize("removes", ["yes", "no"])
def test_going_back_past_a_write_asks_what_becomes_of_it(workspace, removes):
    conversation = at("backtest")
    assert conversation.answer("go back").question.key == "approve_remove"
    assert conversation.answer(removes).question.key == "choice"
    assert len(workspace.store.evaluators) == (removes == "no")
    assert conversation.answer("2").question.key == "approve_config"
    conversation.answer("no")
    assert ("has-answer exists with no rule" in said(conversation.answer("no"))) == (removes == "no")


def test_a_live_rule_changes_only_by_a_new_approval(workspace):
    conversation = at("review", backtest="no")
    assert "start a new conversation" in conversation.answer("use project depot").rejected
    assert conversation.answer("change the rate to 50%").question.key == "approve_attach"
    assert only(workspace.store.rules)["sampling_rate"] == 0.25
    advance(conversation, "review")
    assert only(workspace.store.rules)["sampling_rate"] == 0.5
    conversation.answer("make it stricter")
    assert conversation.answer("rate 10%").question.key == "approve_config"
    assert conversation.answer("go back").question.key == "review"


def test_two_choices_each_get_their_own_approvals(workspace):
    conversation, asked = at("choice"), []
    names = [option.value for option in conversation.question.options[:2]]
    conversation.answer("1 and 2")
    answers = {"approve_config": "yes", "approve_attach": "yes", "sampling_rate": "0.5", "backtest": "no", "wait": "no"}
    while question := conversation.question:
        asked.append(question.key)
        assert not conversation.answer(answers.get(question.key, "")).rejected
    assert [built.name for built in conversation.turn.evaluators] == names and len(workspace.store.rules) == 2
    assert (asked.count("approve_config"), asked.count("approve_attach"), asked.count("choice")) == (2, 2, 0)


def test_turning_down_the_first_choice_leads_to_the_second(workspace):
    conversation = at("choice")
    second = conversation.question.options[1].value
    conversation.answer("1, 2")
    assert second in details(conversation.answer("no")) and writes(workspace) == []


@pytest.mark.parametrize(("choice", "count"), [("1 and 2", 2), (["1", "2"], 1)])
def test_in_a_script_a_list_is_still_one_choice_each_time_it_is_asked(workspace, cli, choice, count):
    ran = cli("chat", "--script", script(choice=choice, backtest="no"), "--yes")
    assert (ran.code, len(workspace.store.rules)) == (0, count)


def test_a_concern_is_picked_by_its_ordinal_and_a_no_to_the_summary_asks_for_more(workspace):
    conversation = Conversation.start("shop")
    assert "in a sentence" in conversation.answer("no").rejected
    assert conversation.answer("").question.options[0].value == "Empty answer"
    conversation.answer("the first one")
    assert advance(conversation, "choice").question.default == "recommended"
