"""A log's turns are each read once, whole and in order, with their times and amounts."""

import json
from pathlib import Path

import pytest

from evalsmith.traces.exports import Export
from evalsmith.traces.formats.log_fields import LogFields
from evalsmith.traces.reading.portable import text_of
from evalsmith.traces.thread import messages_of, threads_of


def read(text):
    if not isinstance(text, str):
        text = "".join(json.dumps(record) + "\n" for record in text)
    Path("log.txt").write_text(text)
    return Export(Path("log.txt"))


def chat(words):
    return [{"role": "user" if word[0] == "Q" else "assistant", "content": word} for word in words.split()]


def conversations(log):
    return [" ".join(map(text_of, messages_of(thread))) for thread in threads_of(log)]


def notes(log):
    return " ".join(log.notes[1:]) if len(log) else None


@pytest.mark.parametrize(
    "record",
    [
        {"messages": chat("Q1 A1 Q2"), "response": "A2"},
        {"messages": chat("Q1 A1 Q2"), "response": "A2", "user": "ann", "agent": "bob", "expected_answer": "no"},
        {"messages": chat("Q1 A1 Q2"), "completion": chat("A2")},
        {"messages": chat("Q1 A1 Q2"), "response": {"choices": [{"message": chat("A2")[0]}]}},
        {"messages": chat("Q1 A1 Q2 A2"), "response": "A2"},
        {"messages": chat("Q1 A1"), "question": "Q2", "answer": "A2"},
    ],
)
def test_an_answer_beside_the_messages_ends_them(record):
    assert conversations(read([record])) == ["Q1 A1 Q2 A2"]


GROWING = ["Q1 A1", "Q1 A1 Q2 A2", "Q1 A1 Q2 A2 Q3 A3"]


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize(
    ("lines", "session", "step"),
    [
        (GROWING, "s", 1),
        (GROWING, "s", -1),
        (GROWING, None, 1),
        (["Q1 A1", "Q1 A1 Q2 A2", "Q2 A2 Q3 A3"], "s", 1),
    ],
)
def test_repeated_history_is_counted_once(lines, session, step, has_ids):
    records = [
        {"session_id": session, "messages": chat(line), "total_tokens": n, "time": f"2027-01-04T09:0{n}"}
        | ({"id": f"r{n}"} if has_ids else {})
        for n, line in enumerate(lines, start=1)
    ]
    log = read(records[::step])
    assert sorted(run["total_tokens"] for run in log) == [1, 2, 3]
    assert conversations(log) == [GROWING[-1]]


@pytest.mark.parametrize(
    ("lines", "session", "runs"),
    [(["Q A", "Q A"], "s", 2), (["Q A", "Q A Q A", "Q A Q A Q A"], "s", 3), (["Q A Q1 A1", "Q A Q2 A2"], None, 4)],
)
def test_what_was_said_twice_is_two_runs(lines, session, runs):
    assert len(read([{"session_id": session, "messages": chat(line)} for line in lines])) == runs


def test_an_unanswered_last_message_is_in_the_thread_and_in_no_answer():
    log = read([{"messages": chat("Q1 A1 Q2")}])
    assert [run["outputs"] for run in log] == [{"messages": chat("A1")}]
    assert conversations(log) == ["Q1 A1 Q2"] and "no reply in 1 conversation" in notes(log)


@pytest.mark.parametrize(
    ("later", "earlier", "start"),
    [
        ("1/4/2027 9:03", "1/4/2027 9:00", "2027-01-04T09:00"),
        ("1/4/27 1:00 PM", "1/4/27 9:00 AM", "2027-01-04T09:00"),
        ("1/2/2027 9:00", "31/1/2027 9:00", "2027-01-31T09:00"),
        ("13/1/2027 9:00", "2/1/2027 9:00", "2027-01-02T09:00"),
        ("04.01.2027 09:03", "04.01.2027 09:00", "2027-01-04T09:00"),
        ("2027/01/04 9:03", "2027/01/04 9:00", "2027-01-04T09:00"),
        ("4 Jan 2027 9:03", "4 Jan 2027 9:00", "2027-01-04T09:00"),
    ],
)
def test_a_spreadsheets_dates_order_a_log_that_is_newest_first(later, earlier, start):
    rows = [(later, 3), (later, 2), (earlier, 1)]
    exchanges = "session_id,timestamp,question,answer\n" + "".join(f"c,{at},Q{n},A{n}\n" for at, n in rows)
    messages = "session_id,timestamp,role,content\n"
    messages += "".join(f"c,{at},assistant,A{n}\nc,{at},user,Q{n}\n" for at, n in rows)
    for text in (exchanges, messages):
        log = read(text)
        assert conversations(log) == [GROWING[-1]] and notes(log) == ""
        assert min(run["start_time"] for run in log).startswith(start)


@pytest.mark.parametrize(
    ("cells", "time"),
    [
        ({"timestamp": "46391.375"}, "2027-01-04T09:00:00"),
        ({"Date": 46391}, "2027-01-04"),
        ({"date": "46391", "time": "0.395833333"}, "2027-01-04T09:30:00"),
        ({"date": "46391", "time": "09:30"}, "2027-01-04 09:30"),
        ({"time": 46391.375}, ""),
        ({"timestamp": 46391}, ""),
    ],
)
def test_a_spreadsheets_serial_number_is_a_date_and_a_count_of_milliseconds_is_not(cells, time):
    assert (LogFields(cells).time or "")[:19] == time


def test_a_date_and_a_time_in_two_columns_and_a_table_of_runs():
    [run] = read("date,time,question,answer\n13/1/2027,9:03,Q,A\n")
    assert run["start_time"].startswith("2027-01-13T09:03")
    [run] = read("id,inputs,outputs,start_time,end_time\nr,Q,A,2/1/2027 9:03,13/1/2027 9:04\n")
    assert (run["start_time"][:10], run["end_time"][:10]) == ("2027-01-02", "2027-01-13")


@pytest.mark.parametrize(
    ("times", "said"),
    [(("1/2/2027", "2/1/2027"), "the day or the month first"), (("yesterday", "9:03"), "2 times cannot be read")],
)
def test_doubtful_times_are_mentioned(times, said):
    assert said in notes(read("timestamp,question,answer\n" + "".join(f"{time},Q,A\n" for time in times)))


@pytest.mark.parametrize(
    ("tokens", "cost"), [("1,200", "$0.02"), ("1.200", "0,02"), ("1\u202f200", "0,02 $"), ("1,200.00", "2E-02")]
)
def test_amounts_are_read_as_a_spreadsheet_shows_them(tokens, cost):
    [run] = read(f'question,answer,total_tokens,total_cost\nQ,A,"{tokens}","{cost}"\n')
    assert (run["total_tokens"], run["total_cost"]) == (1200, 0.02)
