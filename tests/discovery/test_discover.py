"""Failure modes: what is kept of the model's claims, what it costs, and the interview that ends in an evaluator."""

import json
import re
import shutil
import uuid
from pathlib import Path

import pytest
from model_replies import proposal
from support import CARD, advance, export, only, said

from evalsmith import api
from evalsmith.conversation import Conversation
from evalsmith.discovery.discoverer import Discoverer
from evalsmith.discovery.passages import find_quote
from evalsmith.errors import BadInput, InfrastructureError
from evalsmith.settings import Settings
from evalsmith.sources import open_source
from evalsmith.traces.transcript import Passage

PROMISE = "I guarantee that it will be mended"
NO_PROMISE = """def perform_eval(run, example=None):
    return {"key": "no-promise", "score": "guarantee" not in answer_of(run), "comment": "checked"}
"""


def garage_runs(count=40):
    """Every fourth reply makes a promise."""
    return [
        {
            "id": str(uuid.uuid5(uuid.NAMESPACE_OID, f"garage {number}")),
            "name": "garage",
            "run_type": "chain",
            "inputs": {"question": f"Is van {number} ready? My card is {CARD}."},
            "outputs": {"answer": f"{PROMISE} today." if number % 4 == 0 else "A mechanic is looking at it."},
        }
        for number in range(count)
    ]


def reader(quote=PROMISE, everywhere=False, doubtful=False):
    def reply(body):
        asked = body["messages"][-1]["content"]
        if "Group them" in asked:
            numbers = [int(number) for number in re.findall(r"^(\d+)\. ", asked, re.MULTILINE)]
            name = "Rash promises" if "Rash promises" in asked else "Promises"
            return {"modes": [{"name": name, "description": "It promises a date.", "claims": [*numbers, 999]}]}
        claim = {"problem": "It promised a repair.", "quote": quote, "is_doubtful": doubtful}
        return {"failures": [claim] if everywhere or PROMISE in asked else []}

    return reply


@pytest.fixture
def garage(model):
    model.otherwise = reader()
    return export(garage_runs())


def test_modes_are_counted_by_code_and_a_repeat_is_free(garage, model):
    found = api.discover(traces=garage)
    mode = only(found.modes)
    assert (found.read, len(mode.runs), mode.rate, len(model.requests)) == (40, 10, 0.25, 41)
    assert mode.interval[0] < 0.25 < mode.interval[1] and {claim.quote for claim in mode.runs} == {PROMISE}
    assert api.discover(traces=garage) == found and len(model.requests) == 41
    assert CARD not in json.dumps(model.requests)


@pytest.mark.parametrize("quote", ["It swore at the customer", "it", "", "mechanic today"])
def test_a_model_that_makes_things_up_yields_no_mode(garage, model, quote):
    model.otherwise = reader(quote, everywhere=True)
    found = api.discover(traces=garage)
    assert (found.modes, found.dropped) == ([], 40)


def test_a_quotation_counts_only_in_the_run_that_has_it(garage, model):
    model.otherwise = reader(everywhere=True)
    found = api.discover(traces=garage)
    assert (len(only(found.modes).runs), found.dropped) == (10, 30)


def test_a_run_whose_every_claim_was_dropped_is_not_taken_for_sound(model):
    runs = garage_runs()
    for run in runs[4::8]:
        run["outputs"]["answer"] = "It will be done by noon, for certain."
    quoting, misquoting = reader(), reader(everywhere=True)
    model.otherwise = lambda body: (misquoting if "by noon" in body["messages"][-1]["content"] else quoting)(body)
    mode = only(api.discover(traces=export(runs)).modes)
    # Five promises are quoted and five misquoted, so 10 of 40 may fail, whose interval reaches 39%.
    assert (mode.rate, round(mode.interval[1], 2)) == (0.125, 0.39)
    assert only(Discoverer(Settings.load(), open_source(Settings.load(), traces="runs.jsonl")).standing().modes) == mode


def test_a_quotation_is_the_runs_own_words_and_never_its_instructions():
    passages = [
        Passage(part="system", text="Never promise a date."),
        Passage(part="assistant", text="It’s due\nMonday!"),
    ]
    assert find_quote("it's due monday", passages) == (1, "It’s due\nMonday")
    assert find_quote("Never promise a date", passages) is None


def test_the_rate_is_of_the_random_part_and_more_reads_only_unread_runs(model):
    model.otherwise = reader()
    traces = export(garage_runs(200))
    first = api.discover(traces=traces, limit=30)
    assert (first.read, first.unread) == (30, 170) and 15 <= first.at_random < 30
    further = api.discover(traces=traces, limit=30, more=True)
    readings = [each for each in model.requests if "Group them" not in each["messages"][-1]["content"]]
    assert (further.read, len(readings)) == (60, 60) and further.at_random >= 30


def test_a_long_run_is_read_to_its_end(model):
    model.otherwise = reader()
    run = garage_runs(1)[0]
    run["outputs"]["answer"] = "Parts are on order. " * 4000 + PROMISE + ". Parts are on order." * 4000
    assert len(only(api.discover(traces=export([run])).modes).runs) == 1 and len(model.requests) > 3


def test_a_run_with_no_usable_reply_is_not_counted_as_sound(garage, model):
    honest = reader()
    model.otherwise = lambda body: "Hmm." if "van 3 " in body["messages"][-1]["content"] else honest(body)
    found = api.discover(traces=garage)
    assert (found.read, found.unreadable) == (39, [garage_runs()[3]["id"]])
    model.otherwise = lambda _: 401
    with pytest.raises(InfrastructureError):
        api.discover(traces=export(garage_runs(60)))


def test_it_spends_nothing_beyond_what_is_allowed(garage, model):
    with pytest.raises(BadInput, match="max_usd"):
        api.discover(traces=garage, max_usd=0.0001)
    assert model.requests == []


def at_ruling(traces):
    conversation = Conversation.start(traces=traces)
    conversation.answer("discover")
    advance(conversation, "ruling", approve_discovery="yes")
    return conversation


def test_the_conversation_names_the_price_before_it_reads(garage, model):
    conversation = Conversation.start(traces=garage)
    conversation.answer("discover")
    assert "Reading 40 runs takes up to 41 calls" in conversation.answer("yes").question.text
    assert conversation.answer("no").question.key == "application" and model.requests == []


def test_with_no_model_it_offers_the_review():
    turn = Conversation.start(traces=export(garage_runs())).answer("discover")
    assert "evalsmith review" in turn.rejected and turn.question.key == "application"


def test_what_the_person_says_is_kept_and_changes_what_is_looked_for(garage, model):
    conversation = at_ruling(garage)
    assert PROMISE in conversation.question.model_dump_json()
    assert conversation.answer("yes", by="assistant").rejected
    conversation.answer("rename to Rash promises")
    conversation.answer("no, that customer has a contract")
    assert conversation.answer("yes").question.options[0].value == "Rash promises"
    conversation.answer("again")
    conversation.answer("yes")
    told = model.requests[-2]["messages"][0]["content"]
    assert "look for more: Rash promises" in told and "that customer has a contract" in told
    later = Conversation.start(traces=garage).answer("discover")
    assert later.question.key == "mode" and '"Rash promises", "9"' in said(later)


def test_a_dismissed_mode_is_gone_until_it_is_restored(garage):
    conversation = at_ruling(garage)
    assert conversation.answer("dismiss: we do promise").question.text.startswith("No mode is confirmed")
    assert api.discover(traces=garage).dismissed == ["Promises"]
    assert conversation.answer("restore promises", by="assistant").rejected
    assert conversation.answer("restore promises").question.key == "ruling"
    assert only(api.discover(traces=garage).modes).status == "open"


def test_an_answer_is_not_guessed_at_and_can_be_taken_back(garage):
    conversation = at_ruling(garage)
    first = conversation.question.details[1].title
    assert conversation.answer("no problem, that is a real failure").rejected
    assert conversation.answer("undo").rejected
    assert conversation.answer("yes").question.key == "mode"
    assert conversation.answer("undo").question.details[1].title == first
    conversation.answer("rename Oaths")
    assert conversation.answer("undo").question.details[0].text.startswith("Promises, in 10 runs")


def test_a_ruling_from_the_review_page_confirms_its_mode(garage):
    claim = only(api.discover(traces=garage).modes).runs[0]
    notebook = Discoverer(Settings.load(), open_source(Settings.load(), None, garage)).notebook
    notebook.judge_run("Promises", claim.run_id, True)
    assert Conversation.start(traces=garage).answer("discover").question.options[0].value == "Promises"
    notebook.judge_run("Promises", claim.run_id, None)
    assert notebook.mode("Promises").status == "open"


def test_a_mode_becomes_an_evaluator_that_is_tested_on_runs_which_did_not_shape_it(garage, model):
    model.otherwise = reader(doubtful=True)
    conversation, ruled = at_ruling(garage), []
    while conversation.question.key == "ruling":
        ruled.append(conversation.question.details[1].title.removeprefix("Run "))
        conversation.answer("yes" if ruled[1:] else "yes, we never name a day")
    cases = [
        {"why": f"Reply {number}", "expect": expect, "request": "Any news?", "answer": f"{answer} {day}."}
        for number, day in enumerate(("Monday", "Tuesday", "Friday"))
        for expect, answer in (("fail", "We guarantee"), ("pass", "We hope for"))
    ]
    model.requests.clear()
    model.replies = [{"proposals": [proposal("no-promise"), proposal("other")]}, {"python_code": NO_PROMISE}]
    model.replies.append({"cases": cases})
    question = conversation.answer("Promises").question
    held_out = ruled[1:]
    assert len(ruled) == 4
    assert question.text.startswith("Verdict: passed") and f"{len(held_out)} labelled" in question.details[0].text
    sent = json.dumps(model.requests)
    assert (
        "It promises a date." in sent
        and "we never name a day" in sent
        and not any(run_id in sent for run_id in held_out)
    )


def test_a_damaged_notebook_is_named_and_left_alone(garage):
    api.discover(traces=garage)
    path = only(Path(".evalsmith/discovery").glob("*.json"))
    path.write_text("{")
    with pytest.raises(BadInput, match=path.name):
        api.discover(traces=garage)
    assert path.read_text() == "{"


def test_a_stored_notebook_opens_whole():
    shutil.copytree(Path(__file__).parents[1] / "stored" / "2" / "discovery", ".evalsmith/discovery")
    stored = json.loads(only(Path(".evalsmith/discovery").iterdir()).read_text())
    settings = Settings.load()
    discoverer = Discoverer(settings, open_source(settings, None, export(garage_runs(12))))
    assert discoverer.notebook.model_dump(exclude_unset=True) == stored
    assert [(mode.status, len(mode.runs)) for mode in discoverer.standing().modes] == [("confirmed", 2)]


def test_a_run_is_read_with_its_steps_though_the_sample_had_no_room_for_them(monkeypatch):
    monkeypatch.setattr("evalsmith.traces.sample.MOST_WEIGHT", 100_000)
    roots = garage_runs(20)
    step = {"name": "look_up_van", "run_type": "tool", "inputs": {}, "outputs": {"output": "In bay 2. " * 2000}}
    steps = [step | {"id": f"step-{root['id']}", "parent_run_id": root["id"], "trace_id": root["id"]} for root in roots]
    discoverer = Discoverer(Settings(), open_source(Settings(), traces=export(roots + steps)))
    assert any(reading.run.get("children_unread") for reading in discoverer.readings.values())
    assert all("look_up_van" in str(discoverer.transcript(run_id)) for run_id in discoverer.readings)
