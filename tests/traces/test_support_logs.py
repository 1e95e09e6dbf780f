"""Exports of help desks and chat widgets: each customer's chat stays whole and apart, and every guess is told."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write

from evalsmith.backtest.judge.thread_checks import nothing_to_grade
from evalsmith.errors import BadInput
from evalsmith.evaluators.units import THREAD
from evalsmith.traces.exports import Export
from evalsmith.traces.thread import messages_of, threads_of


def sheet(rows, name="log.csv"):
    """Rows are parted by " / "."""
    write(name, rows.replace(" / ", "\n") + "\n")
    return Export(Path(name))


def chats(log):
    said = ([message["content"].replace("\n\n", "+") for message in messages_of(each)] for each in threads_of(log))
    return sorted(map(" ".join, said))


def notes(log):
    return " ".join(log.notes[1:]) if len(log) else None


TWO_CHATS = ["Q1 A1 Q2 A2", "Q3 A3"]


def two_chats(heading, cells):
    said = zip(cells.split(), ["user", "bot"] * 3, " ".join(TWO_CHATS).split(), strict=True)
    return " / ".join([f"{heading},role,text", *(",".join(row).replace("_", "") for row in said)])


@pytest.mark.parametrize(
    ("heading", "cells", "told"),
    [
        ("Conversation ID", "a _ _ _ b _", "blank in 4 rows. As with merged cells"),
        ("chat_id", "a _ a _ b _", "blank in 3 rows"),
        ("chat_id", "a a a _ b b", "blank in 1 row"),
        ("chat_id", "a a a a _ _", "a conversation of its own"),
        ("policy_id", "a a a a b b", 'told apart by "policy_id"'),
        ("Case No.", "7 _ _ _ 8 _", 'told apart by "case_no"'),
        ("Vorgang", "ann ann ann ann bob bob", 'told apart by "vorgang"'),
        ("team_id,order", "t,K1 t,K1 t,K1 t,K1 t,K2 t,K2", 'told apart by "order"'),
        ("id,topic,case", "1,x,K1 2,x,K1 3,y,K1 4,y,K1 5,x,K2 6,x,K2", 'told apart by "case"'),
        ("policy,wait_ms", "K1,_ K1,90 K1,_ K1,75 K2,_ K2,60", 'told apart by "policy"'),
        ("policy,mood", "K1,3 K1,_ K1,2 K1,_ K2,5 K2,_", 'told apart by "policy"'),
        ("policy,zeit", "K1,9:01 K1,9:01 K1,9:02 K1,9:02 K2,9:03 K2,9:03", 'told apart by "policy"'),
        ("from,to", "+31,+9 +9,+31 +31,+9 +9,+31 +32,+9 +9,+32", 'told apart by "from/to"'),
        ("turn", "1 2 3 4 1 2", "turn numbers start again"),
        ("session_id,user_id", "1,ann 1,_ 1,ann 1,_ 1,bob 1,_", "different customers share"),
    ],
)
def test_each_customers_chat_is_a_thread_of_its_own(heading, cells, told):
    log = sheet(two_chats(heading, cells))
    assert (chats(log), len(log)) == (TWO_CHATS, 3)
    assert told in notes(log)


def test_a_table_that_names_no_conversation_says_so():
    assert "all 6 messages were read as one" in notes(sheet(two_chats("channel", "web " * 6)))


def test_messages_in_json_are_told_apart_too():
    said = [("k1", "user", "Q1"), ("k2", "user", "Q2"), ("k2", "bot", "A2"), ("k1", "bot", "A1")]
    lines = [json.dumps({"caseRef": case, "sender": who, "text": text}) for case, who, text in said]
    assert chats(sheet(" / ".join(lines), "log.jsonl")) == ["Q1 A1", "Q2 A2"]


def test_merged_cells_in_a_table_of_exchanges():
    assert chats(sheet("session_id,question,answer / a,Q1,A1 / ,Q2,A2 / b,Q3,A3")) == TWO_CHATS
    assert chats(sheet("session_id,question,answer / a,Q1,A1 / a,Q2,A2 / ,Q,A / b,Q3,A3")) == TWO_CHATS


@settings(max_examples=25)
@given(st.permutations(["user,Q1", "bot,A1", "user,Q2", "bot,A2", "user,Q3", "bot,A3"]), st.booleans())
def test_turn_numbers_order_the_rows(rows, counts_messages):
    numbers = [int(row[-1]) * 5 + (counts_messages and "bot" in row) for row in rows]
    log = sheet("chat_id,Turn #,role,text" + "".join(f" / c,{n},{row}" for n, row in zip(numbers, rows, strict=True)))
    assert (chats(log), notes(log)) == (["Q1 A1 Q2 A2 Q3 A3"], "")


def test_turn_numbers_order_exchanges_unless_they_repeat():
    assert chats(sheet("chat_id,turn_index,question,answer / c,10,Q2,A2 / c,9,Q1,A1")) == ["Q1 A1 Q2 A2"]
    log = sheet(two_chats("chat_id,seq", "c,1 c,2 c,3 c,4 c,1 c,2"))
    assert chats(log) == [" ".join(TWO_CHATS)] and "turn numbers repeat" in notes(log)


def test_a_turn_holds_all_that_each_side_said(cli):
    sheet("chat_id,role,text / c,user,Hi / c,user,My card? / c,bot,It is 4242 4242 4242 4242 / c,,More? / c,bot,")
    [run] = cli("inspect", "--traces", "log.csv", "--each", "--json").json["runs"]
    assert (run["request"], run["answer"]) == ("Hi\n\nMy card?", "It is 4242 4242 4242 4242\n\nMore?")


def test_framework_messages_in_a_row_are_one_reply_and_a_tool_call_stays():
    call = {"type": "ai", "content": "", "tool_calls": [{"id": "1", "name": "look", "args": {}}]}
    wrapped = [{"type": "ai", "data": {"content": words}} for words in ("A1", "A2")]
    messages = [{"type": "human", "content": "Q"}, call, {"type": "tool", "content": "T"}, *wrapped]
    assert chats(sheet(json.dumps({"messages": messages}), "log.json")) == ["Q  T A1+A2"]


def test_an_abandoned_chat_is_a_thread_to_judge():
    log = sheet("chat_id,role,text / a,user,Q1 / a,bot,A1 / b,user,Anyone?")
    assert nothing_to_grade(THREAD, threads_of(log)) is None
    assert chats(log) == ["Anyone? ", "Q1 A1"] and "no reply at all in 1 conversation" in notes(log)


@pytest.mark.parametrize(
    ("user", "assistant", "told"),
    [
        ("End-User", "Virtual Agent", ""),
        ("Visitor 31", "AI assistant", ""),
        ("inbound", "outbound-api", ""),
        ("user", "Acme Bot", ""),
        ("customer", "Live Agent", 'read as the assistant: "Live Agent"'),
        ("customer", "Priya", 'read as the assistant: "Priya"'),
        ("Ai Tanaka", "bot", 'read as the user: "Ai Tanaka"'),
    ],
)
def test_speakers(user, assistant, told):
    log = sheet(f"chat_id,sender,text / c,{user},Q1 / c,{assistant},A1 / c,{user},Q2 / c,{assistant},A2")
    assert chats(log) == ["Q1 A1 Q2 A2"]
    assert told in notes(log) and bool(told) == bool(notes(log))


def test_speakers_that_cannot_be_placed_are_named_with_those_that_can():
    with pytest.raises(BadInput, match=r'not known: "Klant", "\[EMAIL.*user, assistant, system or tool'):
        len(sheet("chat_id,role,text / c,Klant,Q / c,jo@shop.example.nl,A"))


def test_a_tickets_comments_leave_out_notes_and_keep_a_persons_reply():
    comments = [
        {"author": "End user", "body": "Q1"},
        {"author": "Priya", "body": "He is rude", "public": False},
        {"author": "Priya", "body": "A1", "public": True},
    ]
    log = sheet(json.dumps({"id": 4, "comments": comments}), "log.json")
    assert chats(log) == ["Q1 A1"] and "private notes and events were left out: 1" in notes(log)


@pytest.mark.parametrize("column", ["Agent", "reply_to", "summary"])
def test_a_column_beside_the_messages_is_not_their_answer(column):
    log = sheet(f"ticket_id,sender,message,{column} / t,customer,Q1,Bo / t,note,Hm,Bo / t,agent,A1,Bo")
    assert chats(log) == ["Q1 A1"] and f'no evaluator reads: "{column.lower()}"' in notes(log)


def test_a_database_dump_with_nulls_and_joined_rows():
    log = sheet("message_id,chat_id,role,text,tag / 1,c,user,Q1,x / 1,c,user,Q1,y / 2,c,bot,NULL,\\N")
    assert chats(log) == ["Q1 "] and "read once: 1 row" in notes(log)


def test_chats_that_hold_only_a_greeting_do_not_hide_the_id():
    greetings = "".join(f" / v{n},bot,Hi" for n in range(3, 20))
    log = sheet(f"visitor_id,from,text / v1,visitor,Q1 / v2,visitor,Q2 / v2,bot,A2 / v1,bot,A1{greetings}")
    assert chats(log) == ["Q1 A1", "Q2 A2"] and "no user speaks in 17" in notes(log)


@pytest.mark.parametrize(("ids", "step"), [((1, 2, 9, 10), -1), ((70, 12, 55, 31), 1)])
def test_ids_that_count_up_order_a_dump_with_no_times(ids, step):
    rows = [f" / {n},c,{row}" for n, row in zip(ids, ["user,Q1", "bot,A1", "user,Q2", "bot,A2"], strict=True)]
    assert chats(sheet("id,chat_id,role,text" + "".join(rows[::step]))) == ["Q1 A1 Q2 A2"]


def test_a_messages_own_time_outranks_its_tickets():
    rows = "c,2027-01-04 09:03,2027-01-04,bot,A1 / c,2027-01-04 09:01,2027-01-04,user,Q1"
    assert chats(sheet(f"chat_id,Sent At,Created At,role,text / {rows}")) == ["Q1 A1"]


@pytest.mark.parametrize(
    "rows",
    [
        "chat_id,date,question,answer / c,14/1/2027,Q1,A1 / c,,Q2,A2",
        "chat_id,date,role,text / c,2027-01-04,user,Q1 / c,,bot,A1 / c,,user,Q2 / c,,bot,A2",
        "chat_id,ts,role,text / c,1800000004,bot,A2 / c,1800000003,user,Q2 / c,,bot,A1 / c,1800000001,user,Q1",
    ],
)
def test_a_missing_time_does_not_move_its_turn(rows):
    log = sheet(rows)
    assert chats(log) == ["Q1 A1 Q2 A2"] and "time is missing" in notes(log)


def test_a_row_in_which_nothing_is_said_is_a_run_only_if_it_failed():
    log = sheet("question,answer,tokens,error / ,,(count), / Q,A,5, / ,,,Timeout")
    assert [run["error"] for run in log] == [None, "Timeout"] and "neither a request" in notes(log)


def test_rounded_ids_and_a_transcript_in_one_cell_are_refused_with_the_cause():
    with pytest.raises(BadInput, match="rounded its ids"):
        len(sheet(two_chats("chat_id", "4.81516E+15 " * 6)))
    with pytest.raises(BadInput, match="one message a row"):
        len(sheet("id,conversation / 1,User: Hi. Bot: Hello."))


def test_a_help_desks_actions_are_no_replies():
    rows = "c,comment,lead,Q1 / c,note,bot,Hm / c,close,bot,A1 / c,comment,lead,Thanks / c,close,bot,"
    log = sheet(f"conversation_id,part_type,author.type,body / {rows}")
    assert (chats(log), len(log)) == (["Q1 A1 Thanks"], 1)


def test_a_message_that_looks_like_json_keeps_its_words():
    assert chats(sheet('chat_id,role,text / c,user,[7] / c,bot,"{""pin"": 12}"')) == ['[7] {"pin": 12}']


def test_an_answer_with_no_request_goes_on_from_the_row_above():
    log = sheet("chat_id,user,bot,tokens / a,Q1,,1 / a,,A1,2 / a,,A2,4 / b,,Hi,8 / b,Q3,A3,16")
    assert (chats(log), [run["total_tokens"] for run in log]) == ([" Hi Q3 A3", "Q1 A1+A2"], [7, 8, 16])
    assert len(sheet("id,question,answer / 1,Q1,A1 / 2,,A2 / ,,more")) == 3


def test_the_correct_answer_is_not_taken_for_the_one_given():
    [run] = sheet("type,Message,Correct answer,Our answer,Order reference / user,Q,right,given,K1")
    assert (run["outputs"], run["reference_outputs"]) == ({"our_answer": "given"}, {"correct_answer": "right"})
    assert next(iter(sheet("author,message,response / support,Q,A")))["outputs"] == {"response": "A"}


@pytest.mark.parametrize(("ratings", "low"), [("1 2 3 5", 2), ("1 0 1", 1), ("good bad so-so", 1)])
def test_low_ratings_are_found_on_the_files_own_scale(cli, ratings, low):
    log = sheet("question,answer,rating" + "".join(f" / Q,A,{rating}" for rating in ratings.split()))
    assert f"{low} of {len(log)} runs match" in cli("runs", "--traces", "log.csv", "--finding", "negative_feedback").out
    assert ('ratings under "rating" were not read' in notes(log)) == ("so-so" in ratings)


def folder(heading, **files):
    for name, rows in files.items():
        sheet(f"{heading} / {rows}", f"logs/{name}.csv")
    return Export(Path("logs"))


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("chat_id,role,text", "1,user,Q1 / 1,bot,A1", "1,user,Q2 / 1,bot,A2"),
        ("chat_id,question,answer", "c1,Q1,A1", "c1,Q2,A2"),
        ("chat_id,turn,question,answer", "1,1,Q1,A1", "1,1,Q2,A2"),
        ("chat_id,time,question,answer", "1,2027-01-04 09:00,Q1,A1", "1,2027-01-05 09:00,Q2,A2"),
    ],
)
def test_files_that_each_count_from_one_hold_different_chats(heading, first, second):
    log = folder(heading, a=first, b=second)
    assert chats(log) == ["Q1 A1", "Q2 A2"] and "read as different ones" in notes(log)


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("chat_id,role,text", "k481,user,Q1 / k481,bot,A1", "k481,user,Q2 / k481,bot,A2"),
        ("chat_id,role,text", "1,user,Q1 / 1,bot,A1 / 1,user,Q2", "1,bot,A2"),
        ("chat_id,turn,role,text", "1,1,user,Q1 / 1,2,bot,A1", "1,3,user,Q2 / 1,4,bot,A2"),
        ("chat_id,time,question,answer", "1,2027-01-04 23:58,Q1,A1", "1,2027-01-05 00:03,Q2,A2"),
        (
            "chat_id,ts,role,text",
            "70,1800000001,user,Q1 / 70,1800000002,bot,A1",
            "70,1800000002,bot,A1 / 70,1800000003,user,Q2 / 70,1800000004,bot,A2",
        ),
    ],
)
def test_a_conversation_that_spans_files_stays_whole(heading, first, second):
    log = folder(heading, part9=first, part10=second)
    assert (chats(log), len(log), log.skipped_lines) == (["Q1 A1 Q2 A2"], 2, 0)
    assert "read as the same conversation" in notes(log) and "Skipped" not in notes(log)


def test_amounts_that_are_not_read_are_named():
    log = sheet('question,answer,total_tokens,total_cost / Q,A,2.5k,"0,03 €" / Q,A,lots,USD 0.5 / Q,A,1.5E+03,-')
    assert [(run.get("total_tokens"), run.get("total_cost")) for run in log] == [
        (2500, None),
        (None, 0.5),
        (1500, None),
    ]
    assert 'costs were not read, and count as unknown: "0,03 €".' in notes(log) and ': "lots".' in notes(log)


def test_columns_are_read_or_named():
    log = sheet("Question,Answer,Tokens Used,Cost (USD),CSAT,Cost (£),Plan / Q,A,90,0.5,2/5,0.4,Pro / Total,,90,0.5,,,")
    [run] = log
    assert (run["total_tokens"], run["total_cost"], run["feedback_stats"]["csat"]["avg"]) == (90, 0.5, 2)
    assert 'reads: "cost_pound", "plan".' in notes(log) and "row of totals" in notes(log)
    assert "total_cost" not in next(iter(sheet("question,answer,Cost (€) / Q,A,0.4")))


def test_a_turn_has_the_amounts_and_the_rating_of_its_messages():
    rows = "c,user,Q1,10,,web / c,bot,A1,30,👎,web / c,user,Q2,5,,web / c,bot,A2,7,,web"
    first, second = sheet(f"chat_id,role,text,tokens,thumbs,channel / {rows}")
    assert (first["total_tokens"], second["total_tokens"], first["feedback_stats"]["thumbs"]["avg"]) == (40, 12, 0)
    assert first["extra"]["metadata"]["channel"] == "web" and "feedback_stats" not in second
    assert first["inputs"] == {"messages": [{"role": "user", "content": "Q1"}]}
