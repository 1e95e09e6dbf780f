"""Backtests of threads, trajectories and single steps give the same on an export and on a project."""

import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from explored import explorer_of
from support import NOT_EMPTY, export, only, write

from evalsmith.backtest.judge.checks import probes_for
from evalsmith.backtest.pricing import economics_of
from evalsmith.backtest.setup import set_up_file
from evalsmith.errors import BadInput
from evalsmith.evaluators import files
from evalsmith.evaluators.units import RUN, THREAD
from evalsmith.exploring.trying import try_draft
from evalsmith.settings import Settings
from evalsmith.sources import open_source
from evalsmith.sources.group import GroupSource
from evalsmith.traces.reading.reader import Reader
from evalsmith.traces.thread import messages_of
from evalsmith.workspace.definitions import define

THREAD_JUDGE = "name: dated\nunit: thread\nrubric: A day is given.\nvariables:\n  conversation: all_messages\n"
TRAJECTORY_JUDGE = "name: dated\nunit: trajectory\nrubric: A day is given.\nvariables:\n  trajectory: trajectory\n"
BOOKED = 'def perform_eval(run):\n    return {"booked": (run["outputs"] or {}).get("output") == "ok"}\n'


def root(minutes_ago, **fields):
    start = (datetime.now(UTC) - timedelta(minutes=minutes_ago)).isoformat()
    return {"id": str(uuid.uuid4()), "name": "desk", "start_time": start, "end_time": start, **fields}


def turn(thread, minutes_ago, ask, reply):
    return root(
        minutes_ago,
        inputs={"messages": [{"role": "user", "content": ask}]},
        outputs={"messages": [{"role": "assistant", "content": reply}]},
        extra={"metadata": {"thread_id": thread}},
    )


def chats():
    """Only the first turn of the newest thread, from long ago, names a day."""
    return [
        turn("old", 5, "yes", "Done."),
        turn("new", 31, "Hello", "Hi."),
        turn("old", 90 * 24 * 60, "When?", "Friday."),
        turn("new", 30, "When?", "Soon."),
        turn("old", 6, "yes", "Done."),
    ]


def bookings():
    roots = []
    for number, result in enumerate(["ok", "ok", "full on Friday", "ok"], start=1):
        tool = root(number - 0.1, name="book", run_type="tool", inputs={"slot": number}, outputs={"output": result})
        roots.append(root(number, inputs={"question": "Book it"}, outputs={"answer": "Booked."}, children=[tool]))
    return roots


@pytest.fixture(params=["export", "project", "old project"])
def place(request, workspace):
    """Stores runs, and gives the options that name them."""

    def store(runs):
        if request.param == "export":
            return {"traces": export(runs)}
        if request.param == "old project":
            workspace.store.version = (0, 15)
        workspace.store.add_runs(workspace.store.add_project("desk"), runs)
        return {"project": "desk"}

    return store


def backtest(name, text, **options):
    return set_up_file(Settings.load(), write(name, text), **options).run()


def outcomes(report):
    return [result.outcome for result in report.results]


def test_a_thread_is_judged_whole_under_its_latest_root(place, model):
    runs = chats()
    where = place(runs)
    report = backtest("j.yaml", THREAD_JUDGE, **where)
    assert [(each.run_id, each.outcome) for each in report.results] == [
        (runs[0]["id"], "pass"),
        (runs[3]["id"], "fail"),
    ]
    assert outcomes(backtest("j.yaml", THREAD_JUDGE, limit=1, **where)) == ["pass"]


def test_a_conversation_completes_the_threads_that_it_read_part_of(place):
    source = open_source(Settings.load(), **place(runs := chats()))
    read = [run for run in source.roots() if run["id"] == runs[4]["id"]]
    judge, _ = files.load(Path(write("j.yaml", THREAD_JUDGE)))
    thread = only(list(GroupSource(source, Reader(read)).select(judge, None, ()).runs))
    assert [each["content"] for each in messages_of(thread)] == ["When?", "Friday.", "yes", "Done.", "yes", "Done."]


@pytest.mark.parametrize(
    ("change", "needed"),
    [({"outputs": {"answer": "Friday"}}, "`messages` in its outputs"), ({"extra": {}}, "thread_id")],
)
def test_a_judge_that_would_grade_a_blank_is_broken_before_any_call(place, model, change, needed):
    report = backtest("j.yaml", THREAD_JUDGE, **place([run | change for run in chats()]))
    assert report.verdict == "broken" and needed in only(report.problems).fix
    assert not model.requests


def test_turns_and_runs_that_the_judge_misses_are_counted(model):
    runs = chats()
    runs[0]["outputs"], runs[1]["extra"] = {"answer": "Done."}, {}
    said = " ".join(each.message for each in backtest("j.yaml", THREAD_JUDGE, traces=export(runs)).warnings)
    assert "1 of 4 turns, in 1 of 2 threads" in said and "1 run with no thread id" in said


def test_a_dataset_has_no_threads(workspace):
    workspace.store.add_dataset("golden", [{"inputs": {"question": "When?"}}])
    with pytest.raises(BadInput, match="dataset"):
        backtest("j.yaml", THREAD_JUDGE, dataset="golden")


def test_a_trajectory_shows_the_judge_a_childs_result(place, model):
    assert outcomes(backtest("j.yaml", TRAJECTORY_JUDGE, **place(bookings()))) == ["fail", "fail", "pass", "fail"]


def test_a_price_counts_each_sitting_and_retains_every_turn(place):
    # Ten threads of six turns, in two sittings each.
    runs = [turn(str(n), 100 * n + ago, "Hi", "Hello") for n in range(10) for ago in (1, 2, 3, 41, 42, 43)]
    source = open_source(Settings.load(), **place(runs))
    turns, threads = (source.runs_per_day("eq(is_root, true)", list(source.roots()), unit) for unit in (RUN, THREAD))
    assert threads == pytest.approx(turns / 3, rel=0.1)
    judge, _ = files.load(Path(write("j.yaml", THREAD_JUDGE)))
    if source.api:
        definition = define(source.api, Settings.load(), judge)
        economics = economics_of(Settings.load(), definition, list(source.select(judge, None, ()).runs), threads)
        assert economics.traces_per_run == 6 and "tokens a thread" in economics.basis and "resumed" in economics.basis


def test_a_filter_picks_children_only_if_it_says_which_runs_it_means(place):
    where = place(bookings())
    assert outcomes(backtest("e.py", BOOKED, filter='eq(name, "book")', **where)) == ["pass", "pass", "fail", "pass"]
    assert len(backtest("e.py", NOT_EMPTY, filter='eq(status, "success")', **where).results) == 4
    with pytest.raises(BadInput, match=r"matches no run.*book \(tool\)"):
        backtest("e.py", BOOKED, filter='eq(name, "books")', **where)


def test_the_rules_file_gives_the_filter_unless_an_option_does():
    write("rules.yaml", "- {file: e.py, project: desk, sampling_rate: 1, better: lower, filter: 'eq(name, \"book\")'}")
    roots = bookings()

    def set_up(**options):
        test = set_up_file(Settings.load(), write("e.py", BOOKED), traces=export(roots), **options)
        return {run["name"] for run in test.selection.runs}, test.evaluator.better

    assert set_up() == ({"book"}, "lower")
    assert set_up(filter='eq(name, "desk")', better="higher") == ({"desk"}, "higher")


def test_advice_names_a_filter_that_works(place):
    where = place(bookings())
    judge = "name: free\nrubric: It is free.\nvariables:\n  slot: input.slot\n"
    assert """--filter 'eq(name, "book")'""" in only(backtest("j.yaml", judge, **where).problems).fix
    assert backtest("j.yaml", judge, filter='eq(name, "book")', **where).problems == []


def test_a_catalogue_name_is_fitted_to_the_source(place):
    runs = bookings()
    runs[1]["outputs"] = {"answer": ""}
    report = set_up_file(Settings.load(), "has-answer", **place(runs)).run()
    assert outcomes(report) == ["pass", "fail", "pass", "pass"]


def test_tokens_include_those_of_children(workspace):
    runs = bookings()
    runs[0]["children"][0] |= {"run_type": "llm", "total_tokens": 9000}
    workspace.store.add_runs(workspace.store.add_project("desk"), runs)
    code = 'def perform_eval(run):\n    return {"cheap": (run.get("total_tokens") or 0) < 5000}\n'
    assert outcomes(backtest("e.py", code, project="desk")) == ["fail", "pass", "pass", "pass"]


@pytest.mark.parametrize(("most", "with_children"), [(20_000, 300), (100, 99)])
def test_a_root_has_all_its_children_or_says_that_they_are_unread(workspace, monkeypatch, most, with_children):
    monkeypatch.setattr("evalsmith.workspace.runs.MOST_CHILDREN", most)
    runs = [root(n + 1, inputs={"question": "Hi"}, outputs={"answer": "Hello"}) for n in range(300)]
    for run in runs:
        run["children"] = [{"run_type": "llm", "start_time": run["start_time"]}]
    workspace.store.add_runs(workspace.store.add_project("desk"), runs)
    roots = open_source(Settings.load(), project="desk").roots()
    assert sum(len(run.get("children", ())) for run in roots) == with_children
    assert sum("children_unread" in run for run in roots) == 300 - with_children


def test_labels_on_threads_are_measured_wherever_the_threads_lie(place, model):
    runs = chats()
    labels = write("labels.csv", f"run_id,verdict\n{runs[3]['id']},fail\n")
    report = backtest("j.yaml", THREAD_JUDGE, labels=labels, limit=1, **place(runs))
    assert (report.unit, report.agreement.caught) == ("thread", 1)
    assert only(report.worst).answer == "Soon."
    assert list(only(report.worst).turn.values())[:3] == ["Hello", "When?", "Soon."]


def test_a_filter_on_what_an_export_does_not_record_is_refused():
    with pytest.raises(BadInput, match="total_tokens, which none of these runs records"):
        backtest("e.py", BOOKED, filter="gt(total_tokens, 100)", traces=export(bookings()))


def some_blank(blank, threads):
    runs = [turn(f"t{number}", number + 1, f"When, {number}?", "Friday.") for number in range(threads)]
    for run in runs[:blank]:
        run |= {"inputs": {"question": "When?"}, "outputs": {"answer": "Friday."}}
    return runs


def test_a_blank_thread_is_counted_and_costs_no_call(place, model):
    report = backtest("j.yaml", THREAD_JUDGE, **place(some_blank(1, 5)))
    assert outcomes(report) == ["not_applicable", *["pass"] * 4]
    assert any("1 of 5 threads as a blank" in each.message for each in report.warnings)
    assert all("When, " in str(request) for request in model.requests)


def test_over_a_fifth_of_threads_blank_is_broken(place, model):
    report = backtest("j.yaml", THREAD_JUDGE, **place(some_blank(2, 6)))
    assert report.verdict == "broken" and "2 of 6 threads as a blank" in report.reason
    assert not model.requests


def test_an_audit_faults_a_rule_whose_threads_have_turned_blank(workspace, model, cli):
    project = workspace.store.add_project("desk")
    workspace.store.add_runs(project, chats())
    uploaded = cli("upload", write("j.yaml", THREAD_JUDGE), "--project", "desk", "--sampling-rate", "1", "--yes")
    assert uploaded.code == 0, uploaded.text
    workspace.store.add_runs(project, some_blank(2, 2))
    faults = cli("audit", "--json").json["findings"]
    assert "2 of 4 threads as a blank" in str(faults)


def test_a_draft_is_tried_on_the_threads_that_have_messages(model):
    tried = try_draft(explorer_of(some_blank(10, 18)), THREAD_JUDGE, [])
    assert outcomes(tried.report) == ["pass"] * 6 and tried.left_out == 2
    assert "10 of 18 threads" in only(tried.report.warnings).message


def test_turns_that_crashed_are_called_errors(place, model):
    runs = chats()
    runs[0] |= {"outputs": None, "error": "TimeoutError()"}
    warnings = backtest("j.yaml", THREAD_JUDGE, **place(runs)).warnings
    gap = only([each for each in warnings if each.kind == "blank_turns"])
    assert "1 of 5 turns, in 1 of 2 threads, because they ended in an error" in gap.message
    assert "`messages`" not in str(gap)


@pytest.mark.parametrize("limit", [None, 1])
def test_a_label_on_a_thread_that_went_on_is_said_not_to_count(place, model, limit):
    runs = chats()
    write("j.labels.csv", f"run_id,label\n{runs[1]['id']},pass\n{runs[0]['id']},pass\n")
    report = backtest("j.yaml", THREAD_JUDGE, limit=limit, **place(runs))
    assert report.agreement.labelled == 1
    assert f"{runs[1]['id']} is now {runs[3]['id']}" in str([each.message for each in report.warnings])


@pytest.mark.parametrize("aim", ["", ", filter: 'eq(name, \"book\")'"])
def test_the_trace_filter_in_the_rules_file_chooses_the_traces(place, aim):
    runs = bookings()
    runs[2]["tags"] = ["live"]
    write("rules.yaml", f"- {{file: b.py, project: desk, sampling_rate: 1, trace_filter: 'has(tags, \"live\")'{aim}}}")
    wanted = runs[2]["children"][0] if aim else runs[2]
    assert only(backtest("b.py", BOOKED, **place(runs)).results).run_id == wanted["id"]


@pytest.mark.parametrize(
    ("rest", "probes"),
    [
        ("variables: {a: output.answer}", ["an empty output", "an output of unexpected structure"]),
        ("variables: {q: input.question}", []),
        ("variables: {a: output.answer}\nscore: category\ncategories: [x, y]\nfailing: [y]", []),
    ],
)
def test_only_a_judge_of_outputs_is_probed_with_bad_ones(rest, probes):
    judge, _ = files.load(Path(write("j.yaml", f"name: j\nrubric: It is fine.\n{rest}\n")))
    assert list(probes_for(judge)) == probes


def test_large_scores_are_written_out(cli):
    runs = [root(n, inputs={"question": "q"}, outputs={"answer": "x" * (1000 + 20 * n)}) for n in range(11)]
    code = 'def perform_eval(run):\n    return {"size": len((run["outputs"] or {}).get("answer") or "")}\n'
    assert "1,020 to 1,040" in cli("backtest", write("size.py", code), "--traces", export(runs)).text


def test_examples_without_outputs_are_not_blamed_on_tracing(workspace):
    workspace.store.add_dataset("golden", [{"inputs": {"question": "When?"}}])
    inspection, _ = open_source(Settings.load(), dataset="golden").inspect()
    assert only(inspection.notes).startswith("No example has outputs")
