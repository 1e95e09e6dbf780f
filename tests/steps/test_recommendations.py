from pathlib import Path

import pytest
import yaml
from support import advance, only, said, script, shop_runs, writes

from evalsmith.api import Conversation
from evalsmith.evaluators.catalogue import BY_NAME
from evalsmith.evaluators.catalogue.concerns import entries_named, names_only

CONCERNS = yaml.safe_load(Path(__file__).with_name("concerns.yaml").read_text(encoding="utf-8"))


def test_no_concern_is_given_a_wrong_entry_and_most_are_given_theirs():
    matched = [(name, entry.name) for name in CONCERNS for text in CONCERNS[name] for entry in entries_named(text)]
    assert [pair for pair in matched if pair[0] != pair[1]] == []
    assert len(matched) >= 0.8 * sum(len(texts) for name, texts in CONCERNS.items() if name != "none")


@pytest.mark.parametrize("entry", BY_NAME.values(), ids=BY_NAME)
def test_each_entry_answers_to_its_own_titles_and_says_what_it_misses(entry):
    assert entry.misses and all(names_only(entry, title) for title in entry.titles)


@pytest.mark.parametrize("text", ["I'm not worried about empty replies", "Verbosity isn't the problem", "not tone"])
def test_a_dismissed_concern_is_no_match(text):
    assert entries_named(text) == []


@pytest.mark.parametrize("concern", ["Responses take too long", "Far slower than usual"])
def test_when_nothing_fits_a_script_ends_with_no_write(workspace, cli, concern):
    assert cli("chat", "--script", script(concern=concern), "--yes").code == 2
    assert not writes(workspace)


def test_when_nothing_fits_nothing_is_recommended_and_a_number_still_picks(workspace):
    conversation = Conversation.start("shop")
    turn = advance(conversation, "choice", concern="hallucination against documents")
    assert "hold no context" in said(turn) and turn.question.default is None
    assert "(recommended)" not in str(turn.question.details) and "concern you named" not in str(turn.question.details)
    assert conversation.answer("recommended").rejected
    assert conversation.answer("1").question.key == "approve_config"


def test_half_a_concern_is_called_a_part(workspace):
    turn = advance(Conversation.start("shop"), "choice", concern="Empty replies and high costs")
    assert "It measures part of the concern" in str(turn.question.details)


def test_a_check_for_english_is_not_offered_for_another_language(workspace):
    runs = [run | {"outputs": {"answer": "Su pedido llegará el jueves."}} for run in shop_runs()]
    workspace.store.add_runs(workspace.store.add_project("tienda"), runs)
    turn = advance(Conversation.start("tienda"), "choice", concern="Too many refusals")
    assert "reads only English" in said(turn) and turn.question.default is None


@pytest.mark.parametrize(("says", "expected"), [(True, ["tone (recommended)"]), (False, []), (None, [])])
def test_a_models_proposal_is_recommended_only_if_it_says_that_it_measures_the_concern(
    workspace, model, says, expected
):
    blank = dict.fromkeys(("name", "dimension", "passes", "fails", "why"), "x")
    blank |= {"kind": "code", "score": "bool", "fields": []}
    nearby = blank | {"catalogue": "has-answer", "measures_concern": False}
    model.replies = [{"proposals": [nearby, blank | {"catalogue": "tone", "measures_concern": says}]}]
    turn = advance(Conversation.start("shop"), "choice", concern="Snark")
    table = only([block for block in turn.question.details if block.title == "Candidates"])
    assert [row[1] for row in table.rows if "recommended" in row[1]] == expected


@pytest.mark.parametrize("recorded", [{}, {"finish_reason": "stop"}])
def test_a_cut_off_is_checked_for_only_where_runs_say_why_they_stopped(workspace, recorded):
    runs = [run | {"outputs": run["outputs"] | recorded} for run in shop_runs()]
    workspace.store.add_runs(workspace.store.add_project("other"), runs)
    turn = advance(Conversation.start("other"), "choice", concern="Replies get cut off mid-sentence")
    assert ("not-cut-off" in str(turn.question.details)) == bool(recorded)
    assert ("hold no finish reason" in said(turn)) != bool(recorded)
