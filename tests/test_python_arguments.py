"""What a Python program can pass in place of files: a function, its runs and a dict of labels."""

import functools
import importlib
import inspect
import linecache
import runpy
import uuid
from pathlib import Path

import pytest
from langsmith.run_trees import RunTree
from langsmith.schemas import Run
from support import NOT_EMPTY, advance, export, shop_runs, write

from evalsmith import api
from evalsmith.evaluators.adapt.python.carrying import carried

RUNS = shop_runs()
CHECKS = """import re
import urllib.parse
from dataclasses import dataclass
from datetime import timedelta
from json import dumps as as_json

import pytest
from langsmith import traceable
from langsmith.schemas import Run

DAYS = {day.title() for day in ("friday", "monday")}
PARCEL = re.compile("parcel", re.IGNORECASE)
WAIT = timedelta(days=2)
unused = pytest.MonkeyPatch()


@dataclass
class Reply:
    text: str


def words(reply: Reply):
    return re.findall(r"\\w+", urllib.parse.unquote(reply.text))


# dimension: empty answers
@traceable
def names_a_day(run: Run, example=None, wait=WAIT):
    reply = Reply(run["outputs"]["answer"] if run.get("outputs") else "")
    found = bool(DAYS & set(words(reply)) and PARCEL.search(reply.text))
    return {"score": found and wait.days == 2, "comment": as_json(found)}
"""


def cell(text, names):
    """As IPython runs one: its source is in linecache and nowhere else."""
    file = f"<cell-{uuid.uuid4()}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    exec(compile(text, file, "exec"), names)
    return names


def outcomes(report):
    return [result.outcome for result in report.results]


def test_a_function_is_tested_as_its_file_is(monkeypatch):
    monkeypatch.syspath_prepend(Path(write("my_checks.py", CHECKS)).resolve().parent)
    from my_checks import names_a_day

    write("my_checks.cases.yaml", "- {expect: pass, outputs: {answer: Parcel on Monday}}")
    labels = {run["id"]: bool(run["outputs"]["answer"]) for run in RUNS}
    of_function, of_file = (api.backtest(given, traces=RUNS, labels=labels) for given in (names_a_day, "my_checks.py"))
    assert (of_function.verdict, of_function.count("fail"), len(of_function.cases)) == ("passed", 6, 1)
    assert (outcomes(of_function), of_function.reason) == (outcomes(of_file), of_file.reason)


def test_a_notebooks_function_takes_the_latest_of_each_name():
    names = cell("LEAST = 1\ndef size(text):\n    return 0", {"__name__": "__main__"})
    cell("def long_enough(outputs):\n    return size(outputs['answer']) >= LEAST", names)
    cell("LEAST = len('x' * 29)\ndef size(text):\n    return len(text)", names)
    report = api.backtest(names["long_enough"], traces=RUNS)
    assert outcomes(report) == ["pass" if names["long_enough"](run["outputs"]) else "fail" for run in RUNS]
    assert set(outcomes(report)) == {"pass", "fail"}


def test_a_closure_keeps_its_values_and_its_text():
    def mentions(word):
        times = len(word)

        def check(outputs, limit=times):
            """Indented
            text."""
            return word * limit, outputs, check.__doc__

        return check

    function = mentions("Friday")
    assert runpy.run_path(write("carried.py", carried(function).source))["check"]({}) == function({})


def test_a_fault_is_reported_at_the_functions_own_line():
    names = cell("KEY = 'reply'\n\n\ndef check(outputs):\n    return bool(outputs[KEY])", {})
    report = api.backtest(names["check"], traces=RUNS)
    assert (report.verdict, report.problems[0].line) == ("broken", 5)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("check = eval('lambda run: True')", "has not kept the source"),
        ("class C:\n def __call__(self, run): return 1\ncheck = C()", "Pass one of its methods"),
        ("client = object()\ndef check(run):\n    return client", "client holds an object of type object"),
        ("def f():\n n = 0\n def check(run):\n  nonlocal n\n  n += 1\n return check\ncheck = f()", "changes n"),
        ("def f(run, n): return n\ncheck = functools.partial(f, m=1)", "do not fit it"),
        ("def f(run, n): return n\ncheck = functools.partial(f, n=object())", "n holds an object"),
        ("def f(run, **more): return more\ncheck = functools.partial(f, n=1)", "takes its arguments through"),
        ("def f(run, inputs): return inputs\ncheck = functools.partial(f, inputs=1)", "has inputs bound"),
        ("def f(run, n): return n and f(run, 0)\ncheck = functools.partial(f, n=1)", "calls itself"),
        ("@functools.cache\ndef f(run, n): return n\ncheck = functools.partial(f, n=1)", "is decorated"),
        ("def f(run): return 1\ncheck = functools.partial(len, [])", "is no function"),
        ("def f(run):\n    return 1\ncheck = functools.cache(f)", "wrapped after it was defined"),
        ("exec('def check(run): return 1')", "has not kept the source of check"),
        ("LOOP = []\nLOOP.append(LOOP)\ndef check(run):\n    return LOOP", "contains itself"),
        (
            "def f(n):\n def g():\n  return n\n return g\na, b = f(1), f(2)\ndef check(run):\n return a() < b()",
            "the name g for two different things",
        ),
        (
            "def flip(f):\n def inner(run):\n  return not f(run)\n return inner\n@flip\ndef check(run):\n return True",
            "The decorator of check hides it",
        ),
    ],
)
def test_what_cannot_be_carried_is_named(text, reason):
    with pytest.raises(api.BadInput, match=reason):
        api.backtest(cell(text, {"functools": functools})["check"], traces=RUNS)


BOUND = """import threading
from dataclasses import dataclass
from functools import partial


# dimension: short answers
def at_least(
    least: int,
    outputs,
    size=(len),
):
    # better: higher
    return size(outputs["answer"]) >= least


@dataclass(frozen=True)
class Limits:
    least: int


class Checker:
    def __init__(self, least, extra=None):
        self.limits, self.__extra = Limits(least), extra

    def size(self, text):
        return len(text)

    def long_enough(self, outputs, slack=0):
        return self.size(outputs["answer"]) + slack >= self.limits.least

    def private(self, outputs):
        return self.__extra

    @classmethod
    def made(cls, outputs):
        return cls(29).long_enough(outputs)


helpers = [partial(at_least, 29), Checker(29).long_enough, lambda outputs: True]
twins = [lambda outputs: True, lambda outputs, n=29: len(outputs["answer"]) >= n, lambda outputs: False]
"""


@pytest.mark.parametrize(
    "given",
    [
        "twins[1]",
        "(lambda least: lambda outputs: len(outputs['answer']) >= least)(29)",
        "lambda outputs: all(map(lambda helper: helper(outputs), helpers))",
        "partial(at_least, 29)",
        "partial(partial(at_least, 6, size=len), size=lambda text: len(text) - 23)",
        "partial(lambda outputs, n: len(outputs['answer']) >= n, n=29)",
        "Checker(29).long_enough",
        "partial(Checker(31).long_enough, slack=2)",
        "lambda outputs: Checker.made(outputs)",
    ],
)
def test_a_lambda_a_partial_and_a_method_score_as_they_do_in_the_program(bound, given):
    check = bound(given)
    report = api.backtest(check, traces=RUNS)
    assert outcomes(report) == ["pass" if check(run["outputs"]) else "fail" for run in RUNS]
    assert set(outcomes(report)) == {"pass", "fail"}


def test_a_partial_keeps_its_comments_and_its_lines(bound):
    check = bound("partial(at_least, 'a')")
    assert "# dimension: short answers" in carried(check).source and "# better: higher" in carried(check).source
    assert api.backtest(check, traces=RUNS).problems[0].line == 13


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ("Checker(1).private", "a private name"),
        ("twins[0]", "cannot be told apart"),
        ("Checker.made", "is decorated"),
        ("Checker(1, threading.Event()).long_enough", r"self\._Checker__extra holds an object of type Event"),
    ],
)
def test_a_method_that_would_differ_is_refused(bound, given, reason):
    with pytest.raises(api.BadInput, match=reason):
        carried(bound(given))


@pytest.fixture
def bound(monkeypatch):
    def imported(expression):
        module = f"bound_{uuid.uuid4().hex}"
        monkeypatch.syspath_prepend(Path(write(f"{module}.py", f"{BOUND}check = {expression}\n")).resolve().parent)
        return importlib.import_module(module).check

    return imported


def test_a_function_whose_file_has_moved_on_is_refused():
    function = runpy.run_path(write("old.py", NOT_EMPTY))["perform_eval"]
    write("old.py", "def other(run):\n    return False\n" + NOT_EMPTY)
    with pytest.raises(api.BadInput, match="has changed since"):
        api.backtest(function, traces=RUNS)


@pytest.mark.parametrize("held", [dict, lambda run: Run(trace_id=run["id"], **run), lambda run: RunTree(**run)])
def test_runs_in_memory_are_read_as_their_export_is(held):
    assert api.inspect(traces=map(held, RUNS)).findings == api.inspect(traces=export(RUNS)).findings != []
    assert api.runs(traces=map(held, RUNS), search="parcel 7 ").matched == 1
    assert "parcel 3" in api.transcript(uuid.UUID(RUNS[3]["id"]), traces=map(held, RUNS))[0].text


def test_a_run_object_brings_its_children():
    root = RunTree(**RUNS[1])
    root.create_child("track", "tool", inputs={"raw": b"\xff"}).end(error="Timed out")
    assert [(tool.name, tool.failed) for tool in api.inspect(traces=[root]).tools] == [("track", 1)]


@pytest.mark.parametrize(
    ("traces", "reason"),
    [
        ([], "holds no runs"),
        (RUNS[0], r"write \[run\]"),
        ([RUNS[0], 7], "item 2 is of type int"),
        ([{}], "^traces holds no"),
    ],
)
def test_a_list_without_runs_is_not_taken_for_the_default_project(workspace, monkeypatch, traces, reason):
    monkeypatch.setenv("LANGSMITH_PROJECT", "shop")
    with pytest.raises(api.BadInput, match=reason):
        api.inspect(traces=traces)


def test_a_dict_of_labels_is_weighed_as_a_sheet_is():
    good = {run["id"]: bool(run["outputs"]["answer"]) for run in RUNS}
    sheet = write("labels.csv", "run_id,label\n" + "".join(f"{key},{said}\n" for key, said in good.items()))
    words = {uuid.UUID(key): "pass" if said else "FAIL" for key, said in good.items()}
    file = write("e.py", NOT_EMPTY)
    first, *others = (api.backtest(file, traces=RUNS, labels=labels).agreement for labels in (sheet, good, words))
    assert (first.labelled, others) == (30, [first, first])


@pytest.mark.parametrize(
    ("labels", "reason"),
    [({}, "empty"), ({"a": 0.5}, "not 0.5"), ({None: True}, "Each key"), ({"elsewhere": True}, "Check its keys")],
)
def test_unusable_labels_are_refused(labels, reason):
    with pytest.raises(api.BadInput, match=reason):
        api.backtest(write("e.py", NOT_EMPTY), traces=RUNS, labels=labels)


@pytest.mark.parametrize("call", [api.inspect, api.runs, api.transcript, api.discover, api.backtest, api.report])
@pytest.mark.parametrize("wrong", [object(), 1j])
def test_every_argument_of_a_wrong_type_is_named(call, wrong):
    parameters = inspect.signature(call).parameters
    required = {name: "x" for name, parameter in parameters.items() if parameter.default is parameter.empty}
    for name in parameters:
        with pytest.raises(api.BadInput, match=f"^{name} must be .* of type {type(wrong).__name__}"):
            call(**required | {name: wrong})


def test_the_manuals_first_example_prints_what_it_shows(capsys):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    program, printed = (block.partition("\n")[2] for block in page.split("```")[1:4:2])
    runpy.run_path(write("first_check.py", program))
    assert capsys.readouterr().out == printed


def test_a_conversation_on_a_list_of_runs_can_be_resumed():
    started = api.Conversation.start(traces=iter(RUNS), settings=api.Settings(folder="."))
    turn = advance(api.Conversation.resume(started.id))
    assert (turn.finished, turn.dry_run, len(turn.evaluators)) == (True, True, 1)


def test_a_conversation_names_an_argument_of_a_wrong_type():
    answer = api.Conversation.start(traces=RUNS).answer
    for call in (api.Conversation.start, api.Conversation.resume, answer, api.Settings):
        for name in inspect.signature(call).parameters:
            with pytest.raises(api.BadInput):
                call(**{name: object()})


def replies(run):
    return bool((run["outputs"] or {}).get("answer"))


def test_a_tables_row_numbers_serve_as_ids_and_a_misspelt_outcome_is_refused():
    runs = [run | {"id": number} for number, run in enumerate(shop_runs(6))]
    report = api.backtest(replies, traces=runs, labels={number: bool(number % 5) for number in range(6)})
    assert (report.agreement.caught, report.agreement.correct_passes) == (2, 4)
    with pytest.raises(api.BadInput, match="not an outcome"):
        report.count("failed")


def test_two_runs_of_one_id_are_both_scored():
    first, second = shop_runs(3)[1:]
    report = api.backtest(replies, traces=[first, second | {"id": first["id"]}])
    assert len(report.results) == 2 and "the id of another run" in str(report.warnings)
