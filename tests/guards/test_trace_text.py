"""Customers' words reach no evaluator, and private values reach no model or screen."""

import pytest
from support import CARD, NOT_EMPTY, ON_TOPIC, advance, configuration, export, only, said, shop_runs, write

from evalsmith.api import Conversation, Settings
from evalsmith.backtest.judge.improve import is_held_out
from evalsmith.backtest.labels import Label, Labels
from evalsmith.backtest.setup import set_up_file

WORDS = "my late grandmother left this blue vase to me and it has not come"


def personal_runs():
    runs = shop_runs(24)
    return [run | {"id": f"run-{n}", "inputs": {"question": f"{WORDS} ({n})"}} for n, run in enumerate(runs)]


@pytest.mark.parametrize(("file", "text", "place"), [("a.py", NOT_EMPTY, "checked"), ("a.yaml", ON_TOPIC, "addresses")])
def test_an_assistants_draft_that_quotes_a_trace_is_refused(file, text, place):
    conversation = Conversation.start(traces=export(personal_runs()))
    advance(conversation, "approve_config", choice=write(file, text))
    for words, is_refused in [(WORDS.upper(), True), ("a lost heirloom", False)]:
        turn = conversation.answer(draft=text.replace(place, words), by="assistant")
        assert ("copies text from a trace" in (turn.rejected or "")) == is_refused
        assert (words in configuration(turn.question)) != is_refused


def test_a_models_draft_that_quotes_a_trace_is_handed_back(model):
    conversation = Conversation.start(traces=export(personal_runs()))
    model.otherwise = lambda _: 401  # no proposals, so the catalogue's are offered
    advance(conversation, "approve_config", choice=write("mine.py", NOT_EMPTY))
    model.replies = [{"act": "as_is"}]
    model.replies += [{"python_code": NOT_EMPTY.replace("checked", words)} for words in (WORDS, "looked")]
    turn = conversation.answer("Say more in the comment")
    assert "copies text from a trace" in said(turn) and "looked" in configuration(turn.question)


@pytest.mark.parametrize(
    ("rubric", "outcome"),
    [
        ("BETTER: a date is given.", "kept"),
        (f"BETTER: as for '{WORDS}'.", "copied text from a trace"),
        ("No better.", "current one stays"),
    ],
)
def test_an_improved_rubric_is_kept_only_if_it_is_better_and_quotes_nothing(model, rubric, outcome):
    def reply(body):
        if "rubric" in body["response_format"]["json_schema"]["schema"]["properties"]:
            revision_requests.append(str(body["messages"]))
            return {"rubric": rubric}
        prompt = str(body["messages"])
        return {"comment": "read it", "on-topic": "Friday" in prompt or "BETTER" not in prompt}

    runs, revision_requests, model.otherwise = personal_runs(), [], reply
    rows = [f"{run['id']},{'pass' if run['outputs']['answer'] else 'fail'}\n" for run in runs]
    labels = write("labels.csv", "run_id,label\n" + "".join(rows))
    improvement = set_up_file(Settings.load(), write("j.yaml", ON_TOPIC), traces=export(runs), labels=labels).improve()
    if outcome == "kept":
        assert improvement.revised.rubric == rubric
    else:
        assert improvement.revised is None and outcome in improvement.text
    seen = [run["id"] for run in runs if run["inputs"]["question"] in only(revision_requests)]
    assert seen and not any(map(is_held_out, seen))
    assert CARD not in str(model.requests)


def test_a_revision_is_given_the_whole_mistaken_run_and_the_owners_note(model):
    def reply(body):
        is_revision = "rubric" in body["response_format"]["json_schema"]["schema"]["properties"]
        return {"rubric": "Stricter."} if is_revision else {"comment": "read it", "on-topic": True}

    model.otherwise = reply
    runs = [run | {"outputs": {"answer": f"{'Well. ' * 500}The end {run['id']}."}} for run in personal_runs()]
    test = set_up_file(Settings.load(), write("j.yaml", ON_TOPIC), traces=export(runs))
    test.labels = Labels({run["id"]: Label("fail", note="It rambles") for run in runs})
    test.improve()
    revision = only([str(each) for each in model.requests if "owner: fail" in str(each)])
    assert "The end run-" in revision and "It rambles" in revision
