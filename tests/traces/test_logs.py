"""Files as people have them: tables, chat logs, other platforms' exports, and folders of several kinds."""

import csv
import gzip
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import export, shop_runs, write

from evalsmith.errors import BadInput
from evalsmith.traces.exports import LOG_NOTE, Export
from evalsmith.traces.formats import dialogues, tables
from evalsmith.traces.reading.roles import Reading
from evalsmith.traces.run import thread_of
from evalsmith.traces.thread import messages_of, threads_of, why_blank

PAIRS = [("Is the pool open; or not?", 'Yes, "all" day.\nCome early.'), ("And the café?", "Until five, I think.")]
TRACE_ID = "3b0c15fe-1e3a-4aef-afa8-48df15879c00"


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def chat(pairs=PAIRS, speaker="role", words="content", names=("user", "assistant")):
    return [{speaker: name, words: text} for pair in pairs for name, text in zip(names, pair, strict=True)]


def read(text, name="log.txt"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Export(Path(name))


QUESTIONS = [("Question", "Answer"), *PAIRS]
EXCHANGES = {
    "csv": table(QUESTIONS),
    "excel": "\ufeffsep=;\r\n" + table(QUESTIONS, delimiter=";"),
    "titled": table([("Answers to the questions of March", ""), (), *QUESTIONS, ("", "")], delimiter=";"),
    "tsv": table([("User Message", "Bot Message"), *PAIRS], delimiter="\t"),
    "gzip": gzip.compress(table(QUESTIONS).encode()),
    "pandas": table([("", "inputs", "outputs"), *((0, {"question": q}, {"answer": a}) for q, a in PAIRS)]),
    "flattened": table([("inputs.question", "outputs.answer"), *PAIRS]),
    "completions": lines({"id": 1, "end_time": 5, "prompt": q, "completion": a} for q, a in PAIRS),
    "wrapped": json.dumps({"day": {"rows": [{"userQuery": q, "botReply": a} for q, a in PAIRS]}}),
    "named user": lines({"user": "Bo", "message": q, "reply": a} for q, a in PAIRS),
    "shared ids": table(
        [("id", "role", "content"), *((n % 2, *chat()[i].values()) for n, i in enumerate([0, 2, 1, 3]))]
    ),
    "by column": json.dumps({"question": [q for q, _ in PAIRS], "answer": [a for _, a in PAIRS]}),
    "pandas json": json.dumps({name: dict(enumerate(cells)) for name, *cells in zip(*QUESTIONS, strict=True)}),
    "pandas split": json.dumps({"columns": QUESTIONS[0], "data": PAIRS}),
    "json twice": lines(json.dumps({"You": q, "Bot": a}) for q, a in PAIRS),
    "with commas": "".join(json.dumps({"user": q, "bot": a}) + ",\n" for q, a in PAIRS),
    "run together": "".join(json.dumps({"user": q, "bot": a}) for q, a in PAIRS),
    "by user": json.dumps({f"10{number}": chat([pair]) for number, pair in enumerate(PAIRS)}),
    "arrays": lines(chat([pair]) for pair in PAIRS),
}
CONVERSATIONS = {
    "fetched": json.dumps(chat(), indent=2),
    "messages": lines([{"id": "c1", "messages": [{"role": "system", "content": "Be brief."}, *chat()]}]),
    "sharegpt": json.dumps([{"conversations": chat(speaker="from", words="value", names=("human", "gpt"))}]),
    "langchain": json.dumps({"history": chat(speaker="type", names=("human", "ai"))}),
    "pairs": json.dumps({"messages": [list(message.values()) for message in chat()]}),
    "message ids": lines(message | {"id": number} for number, message in enumerate(chat())),
    "events": lines({"type": message["role"], "sessionId": "s", "message": message} for message in chat()),
    "newest first": lines(
        reversed([message | {"chat_id": 7, "ts": 1_800_000_000 + n} for n, message in enumerate(chat())])
    ),
    "message rows": table(
        [("Session ID", "Sender", "Text"), *(("s", *m.values()) for m in chat(names=("User", "Bot")))]
    ),
    "exchange rows": table([("conversation_id", "question", "answer"), *(("c", *pair) for pair in PAIRS)]),
    "text": "".join(f"You: {q}\r\nBot: {a}\r\n\r\n" for q, a in PAIRS),
    "markdown": "# Monday\n" + "".join(f"**User:**\u00a0{q}\n\n**Assistant:**\n{a}\n\n" for q, a in PAIRS),
    "logger": "".join(
        f"2027-01-0{n} 09:00:00,120 - INFO - {m['role']}: {m['content']}\n2027-01-0{n} 09:00:01,500 - DEBUG - saved\n"
        for n, m in enumerate(chat(), start=1)
    ),
    "flags": json.dumps([{"message": m["content"], "is_user": m["role"] == "user"} for m in chat()]),
    "speaker as key": lines({m["role"]: m["content"]} for m in chat()),
    "database": lines({"session_id": "s", "message": m} for m in chat()),
    "listed newest first": json.dumps(
        {"data": [m | {"created_at": 1_800_000_000 + n} for n, m in enumerate(chat())][::-1]}
    ),
    "nested exchanges": json.dumps({"session_id": "s", "turns": [{"user": q, "assistant": a} for q, a in PAIRS]}),
}
LOGS = EXCHANGES | CONVERSATIONS


@pytest.mark.parametrize("form", LOGS)
def test_every_form_of_log_reads_the_same(cli, form):
    assert read(LOGS[form]).is_log
    found = cli("inspect", "--traces", "log.txt", "--each", "--json").json
    assert [(run["request"], run["answer"]) for run in found["runs"]] == PAIRS
    assert found["notes"][0] == LOG_NOTE and len(found["notes"]) == 1 + (form == "shared ids")


@pytest.mark.parametrize("form", CONVERSATIONS)
def test_a_conversation_is_a_thread_of_turns_with_messages(form):
    runs = list(read(CONVERSATIONS[form]))
    assert thread_of(runs[0]) and thread_of(runs[0]) == thread_of(runs[1])
    assert [tuple(run[side]["messages"][-1]["content"] for side in ("inputs", "outputs")) for run in runs] == PAIRS


def test_interleaved_conversations_are_kept_apart_and_last_words_are_kept():
    first, second = ([message | {"conversation_id": name} for message in chat()] for name in "ab")
    mixed = [message for pair in zip(first, second, strict=True) for message in pair]
    runs = list(read(lines([*mixed, {"conversation_id": "b", "role": "user", "content": "Useless."}])))
    assert [thread_of(run) for run in runs] == list("aabb")
    assert [message["content"] for message in runs[3]["outputs"]["messages"]] == [PAIRS[1][1]]
    assert messages_of(threads_of(runs[2:4])[-1])[-1]["content"] == "Useless."


def test_a_log_assembles_into_the_conversation_that_it_holds():
    messages = [{"role": "system", "content": "Be brief."}, *chat(), *chat(PAIRS[1:])]
    runs = list(read(json.dumps(messages)))
    [thread] = threads_of(runs)
    assert (messages_of(thread), thread["id"], why_blank(runs)) == (messages, runs[-1]["id"], None)


def test_each_turn_has_the_instructions_in_force():
    first, second = ({"role": "system", "content": text} for text in ("Be brief.", "Be warm."))
    runs = read(lines([first, *chat(), second, *chat(PAIRS[:1])]))
    assert [run["inputs"]["messages"][0] for run in runs] == [first, first, second]


def test_a_request_that_only_failed_is_a_failed_run():
    runs = read(lines([{"question": "A?", "answer": "Yes", "error": "None"}, {"question": "B?", "error": "Timeout"}]))
    assert [run["error"] for run in runs] == [None, "Timeout"]


def test_a_tool_result_begins_no_turn():
    call = {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "hours", "input": {}}]}
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "9-17"}]}
    question, answer = chat(PAIRS[:1])
    [run] = read(json.dumps([question, call, result, answer]))
    assert run["outputs"]["messages"] == [call, result, answer]


def test_a_fetched_trace_keeps_its_id_and_its_metadata():
    assert [run["id"] for run in read(json.dumps(chat(PAIRS[:1])), f"{TRACE_ID}.json")] == [TRACE_ID]
    metadata = {"status": "error", "custom_metadata": {"thread_id": "t"}, "token_usage": {"total_tokens": 40}}
    [run] = read(json.dumps({"trace_id": TRACE_ID, "messages": chat(), "metadata": metadata, "feedback": []}))
    assert (run["id"], thread_of(run), run["total_tokens"], len(run["inputs"]["messages"])) == (TRACE_ID, "t", 40, 3)
    assert run["error"]


def test_ids_outlast_sorting_renaming_and_growth():
    before = [run["id"] for run in read(table(QUESTIONS))]
    after = [run["id"] for run in read(table([QUESTIONS[0], ("New?", "Yes."), *PAIRS[::-1], PAIRS[0]]), "other.csv")]
    assert after[1:3] == before[::-1] and len(set(after)) == 4
    assert [run["id"] for run in read("question,answer\nHi,Hello\n")] == ["2bff44bc-8cc6-5980-8c66-0b71da0834c1"]


def test_a_table_of_runs_keeps_its_tree_and_numbers():
    rows = [
        ("ID", "Parent Run ID", "Run Type", "Inputs", "Outputs", "Error", "total_tokens"),
        ("r", "None", "chain", json.dumps({"question": "x" * 200_000}), '{"answer": "a \\"b\\""}', "nan", 12),
        ("c", "r", "tool", "{}", "", "Timeout", ""),
    ]
    runs = read(table(rows))
    [root] = runs
    assert (root["outputs"], root["error"], root["total_tokens"]) == ({"answer": 'a "b"'}, None, 12)
    assert (root["children"][0]["error"], runs.is_log, runs.notes) == ("Timeout", False, [])


def test_runs_are_found_under_any_key():
    root, child = shop_runs(1)[0], {"id": "c", "run_type": "tool", "inputs": {}}
    for grouped in (
        {"monday": {"steps": [root | {"parent_run_id": "None"}, child | {"parent_run_id": root["id"]}]}},
        [root | {"spans": [child]}],
    ):
        [run] = read(json.dumps(grouped))
        assert (run["id"], [each["id"] for each in run["children"]]) == (root["id"], ["c"])


def test_inputs_that_python_printed_have_the_shape_that_the_project_has():
    outputs = "{'messages': [AIMessage(content='Yes', additional_kwargs={})]}"
    [run] = read(lines([{"id": "r", "inputs": str({"question": "Open?"}), "outputs": outputs}]))
    assert (run["inputs"], run["outputs"]["messages"][0]["content"]) == ({"question": "Open?"}, "Yes")


def test_one_exchange_whose_sides_are_lists_of_messages_is_no_table():
    asked = [{"role": "system", "content": "Be brief."}, chat()[0]]
    assert len(read(lines([{"input": asked, "output": [chat()[1], chat()[3]]}]))) == 1


def test_only_the_two_speakers_of_a_text_open_a_message():
    [run] = read("You: Which is it?\nBot: This one.\nModel: X200\nCustomer: any")
    assert run["outputs"]["messages"] == [{"role": "assistant", "content": "This one.\nModel: X200\nCustomer: any"}]


@pytest.mark.parametrize("stamp", ["", "[2027-01-04 09:00:00] "])
def test_a_time_that_a_reply_lists_does_not_end_it(stamp):
    reply = "There are two:\n2027-02-01 10:00 Oslo\n2027-02-01 12:00 Bergen"
    [run] = read(f"{stamp}You: Which trains?\n{stamp}Bot: {reply}")
    assert run["outputs"]["messages"][0]["content"] == reply
    assert run.get("start_time", "")[:10] == stamp[1:11]


def test_a_table_whose_cell_quotes_a_chat_is_still_a_table():
    [run] = read(table([("question", "answer"), ("Sum up:\nUser: Hi\nBot: Hello", "A greeting.")]))
    assert run["outputs"] == {"answer": "A greeting."}


def test_a_message_of_a_text_has_a_size_limit(monkeypatch):
    monkeypatch.setattr(dialogues, "MAX_BYTES", 50)
    runs = read("You: Hi\nBot: Hello\nYou: More\n" + "words\n" * 20)
    assert len(runs) == 1 and "line 3: over the limit" in runs.notes[-1]


def test_broken_and_oversized_rows_are_named(monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    huge = '"' + "word\n" * 300 + '"'
    runs = read(f'question,answer\nA?,Yes\nB, or C?,No\n"D"?,No\nE?,{"[" * 300}{"]" * 300}\nF?,{huge}\nG?,No\n')
    assert (len(runs), runs.skipped_lines) == (1, 4)
    causes = ["line 3: 3 cells under 2", "line 4: not valid CSV", "line 5: nested beyond", "line 6: over the limit"]
    assert all(cause in note for cause, note in zip(causes, runs.notes[1:], strict=True))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table(QUESTIONS).encode("utf-16"), "Save it as UTF-8"),
        (table(QUESTIONS).encode("cp1252"), "Save it as UTF-8"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (table(PAIRS), "no headings for a request and an answer"),
        ("question,answer,Answer\na,b,c", "several columns called answer"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0", "Git LFS pointer"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        (b"\x80\x04\x95", "pickle"),
        (b"SQLite format 3\0", "SQLite database"),
        (str(chat()), "printed by Python"),
        ("- role: user\n  content: Hello", "YAML"),
        ('2027-01-04 09:00:00,120 INFO {"question": "a", "answer": "b"}', "text before the JSON"),
        (json.dumps(PAIRS), "bare texts"),
        (json.dumps({"history": PAIRS}), "bare texts"),
        ('[{"mapping": {}, "current_node": "1"}]', "ChatGPT"),
        ('{"frage": "a", "antwort": "b", "Is Bo in room 4?": "c"}', "among frage, antwort\\. Call"),
        (lines([{"id": "r", "inputs": "{'question': 'Is the po...", "outputs": "{}"}]), "cut short as they were saved"),
        ('{"resourceSpans": []}', "OpenTelemetry's format.*OTEL_EXPORTER_OTLP_ENDPOINT"),
        ('{"data": [{"id": "t", "input": "a", "output": "b", "observations": []}]}', "Langfuse's"),
        ("id,input,output,bookmarked\nt,a,b,false", "Langfuse's"),
        ('{"data": [{"traceID": "t", "spans": []}]}', "Jaeger's"),
        ('[{"traceId": "t", "id": "s", "localEndpoint": {}}]', "Zipkin's"),
        ("name,context.span_id,attributes.input.value\na,b,c", "Phoenix's"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_refusal_names_its_cause(content, cause):
    with pytest.raises(BadInput, match=cause):
        len(read(content))


def test_every_file_in_a_folder_is_read_or_named():
    export(shop_runs(2), "all/runs.jsonl")
    others = {
        "tone.labels.csv": "run_id,label,question,answer\nr,pass,a,b",
        "tone.cases.yaml": "cases: []",
        "prices.csv": "item,price\ntea,2",
        "dataset.csv": table(QUESTIONS),
        "package.json": '{"name": "shop"}',
        "spans.json": '{"resourceSpans": []}',
        ".old.jsonl": lines(shop_runs(3)),
    }
    for name, text in others.items():
        write(f"all/{name}", text)
    runs = Export(Path("all"))
    assert (len(runs), runs.is_log) == (2, False)
    assert [name for name in others if name not in " ".join(runs.notes)] == []


def test_a_folder_of_logs_leaves_its_labels_out_and_merges_no_runs():
    for name in ("a.csv", "b.csv", "labels.csv"):
        write(f"logs/{name}", "id,question,answer\n1,Open?,Yes")
    assert [run["id"] for run in Export(Path("logs"))] == ["1", "1-2"]


def assert_read_or_refused(content):
    try:
        runs = list(read(content))
    except BadInput as error:
        assert "log.txt" in str(error)
    else:
        assert runs and len({run["id"] for run in runs}) == len(runs)
        assert all(isinstance(run["inputs"], dict) for run in runs)


@settings(max_examples=200)
@given(st.sampled_from(sorted(LOGS)), st.integers(0, 250), st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b"["]))
def test_a_damaged_log_is_read_or_refused(form, position, junk):
    content = LOGS[form] if isinstance(LOGS[form], bytes) else LOGS[form].encode()
    assert_read_or_refused(content[:position] + junk + content[position + 1 :])


KEYS = st.sampled_from(
    [
        "id",
        "role",
        "from",
        "message",
        "is_user",
        "bot",
        "columns",
        "0",
        "content",
        "value",
        "data",
        "messages",
        "question",
        "answer",
        "input",
        "output",
        "inputs",
        "inputs.x",
        "metadata",
        "thread_id",
        "timestamp",
        "error",
        "status",
        "trace_id",
        "parent_run_id",
        "run_type",
        "steps",
        "total_tokens",
        "end_time",
    ]
)
PLAIN = st.sampled_from([None, True, 0, 1e300, 10**400, "", "user", "gpt", "None", "{", "²", "9" * 5000, "0001-01-01"])
VALUES = st.recursive(
    PLAIN | st.sampled_from(chat()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=5,
)
SHAPES = st.sampled_from([{}, chat()[0], {"question": "q", "answer": "a"}, {"messages": chat()}, {"inputs": {}}])


@settings(max_examples=150)
@given(SHAPES, st.dictionaries(KEYS, VALUES, max_size=4))
def test_any_record_is_read_or_refused(shape, fields):
    record = shape | fields
    assert_read_or_refused(lines([record, record]))
    assert_read_or_refused(table([record, record.values()]))


ASKED = [{"role": "user", "content": "Is the pool open?"}]
CHOICES = [{"message": {"role": "assistant", "content": "All day."}, "finish_reason": "stop"}]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": ASKED, "choices": CHOICES},
        {"request_body": {"model": "m", "messages": ASKED}, "response_body": {"choices": CHOICES}},
        {"sent": ASKED, "got": CHOICES[0]["message"], "expected": {"role": "assistant", "content": "No."}},
        {"messages": ASKED, "generated_text": "All day."},
    ],
)
def test_a_reply_is_found_beside_its_request_under_any_name(record):
    [reading] = map(Reading, read(lines([record]), "calls.jsonl"))
    assert (reading.request, reading.answer) == ("Is the pool open?", "All day.")


def test_a_field_beside_a_chat_with_no_reply_is_named():
    log = read(lines([{"id": 1, "model": "m", "messages": ASKED, "uitvoer": "All day."}]), "calls.jsonl")
    assert len(log) == 1 and 'have "uitvoer" beside them' in " ".join(log.notes)


@pytest.mark.parametrize(
    "stamp", ["[10:00] ", "(9:05 AM) ", "10:00:01 ", "[13/12/2026, 10:00:01] ", "13/12/26, 10:00 - "]
)
def test_a_chat_in_plain_text_may_have_times_as_messengers_write_them(stamp):
    log = read(f"{stamp}User: When?\n{stamp}Bot: At\n10:00 sharp\n{stamp}User: Thanks\n{stamp}Bot: Bye\n")
    assert [(each.request, each.answer) for each in map(Reading, log)] == [
        ("When?", "At\n10:00 sharp"),
        ("Thanks", "Bye"),
    ]
