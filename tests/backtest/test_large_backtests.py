"""What a backtest does to save time and memory must change nothing that it gives."""

import copy
import json
import pickle
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support import export, shop_runs, write

from evalsmith import api
from evalsmith.backtest import comments
from evalsmith.backtest.code.checks import check_code
from evalsmith.backtest.code.purity import is_plainly_pure
from evalsmith.backtest.code.sample import FIRST_RUNS, Sampler
from evalsmith.backtest.results import Result
from evalsmith.backtest.sandbox import score_runs
from evalsmith.evaluators.spec import CodeEvaluator
from evalsmith.traces.run import normalise

RUNS = shop_runs(30)
WORDY = """def perform_eval(run, example=None):
    answer = (run.get("outputs") or {}).get("answer") or ""
    return {"key": "wordy", "score": bool(answer), "comment": f"Ответ на {run['inputs'].get('question')}: {answer}"}
"""


def test_filed_comments_change_no_output(cli, monkeypatch):
    file, traces = write("wordy.py", WORDY), export(RUNS)

    def outputs():
        ran = cli("backtest", file, "--traces", traces, "--json", "--html", "page.html")
        return ran.json, Path("page.html").read_text(), api.backtest(file, traces=traces).model_dump_json()

    held = outputs()
    monkeypatch.setattr(comments, "MOST_BYTES_HELD", 0)
    monkeypatch.setattr(comments, "COMMENTS_A_PAGE", 7)
    assert outputs() == held
    assert "Ответ на Where is parcel 0?" in held[1] and "Ответ на Where is parcel 29?" in held[2]


def test_a_filed_result_holds_no_text_and_behaves_as_any_other(monkeypatch):
    monkeypatch.setattr(comments, "MOST_BYTES_HELD", 1)
    file, comment = comments.CommentFile(), "é".join(["long"] * 400)
    first, plain = Result("a", "pass", comment="first"), Result("b", "fail", False, None, "key", comment)
    references = sys.getrefcount(comment)
    assert file.lightened(first) is first
    filed = file.lightened(plain)
    again = file.lightened(replace(plain, comment="of the same run"))
    assert again.comment == "of the same run"
    assert sys.getrefcount(comment) == references and filed is not plain
    assert filed == plain == filed
    assert pickle.loads(pickle.dumps(filed)) == copy.deepcopy(filed) == plain
    assert replace(filed, comment="") == replace(plain, comment="")


def scoring(body, before=""):
    return CodeEvaluator(name="check", source=f"{before}\ndef perform_eval(run, example=None):\n    {body}")


@pytest.mark.parametrize(
    ("before", "count"),
    [
        ("seen = []", "seen.append(1) or len(seen)"),
        ("seen = ([],)", "seen[0].append(1) or len(seen[0])"),
        ("def count(seen=[]):\n    seen.append(1)\n    return len(seen)", "count()"),
        ("n = 0\ndef count():\n    global n\n    n += 1\n    return n", "count()"),
        ("import re\ndef count():\n    re.n = re.n + 1 if hasattr(re, 'n') else 0\n    return re.n", "count()"),
        ("", "len((seen := vars(perform_eval).setdefault('n', []), seen.append(1))[0])"),
        ("", "len((seen := perform_eval.__dict__.setdefault('n', []), seen.append(1))[0])"),
        ("def count():\n    import sys\n    sys.path.append('')\n    return len(sys.path)", "count()"),
    ],
)
def test_what_builds_up_slowly_is_still_found(before, count):
    evaluator = scoring(f"return ({count}) < 200 and bool(run['outputs'])", before)
    assert [problem.kind for problem in check_code(evaluator, map(normalise, RUNS)).problems] == ["unstable"]


@pytest.mark.parametrize(
    "words",
    [
        "{word.lower() for word in text.split()}",
        "{text, 'order', 'is', 'on the way'}",
        "frozenset(text.split())",
        "dict.fromkeys(text.split()).keys() - ['is']",
        "['is'] | dict.fromkeys(text.split()).keys()",
    ],
)
def test_the_order_of_a_set_is_found_however_it_was_made(words):
    evaluator = scoring(f"text = str(run['outputs'])\n    return len(list({words})[0])")
    assert [problem.kind for problem in check_code(evaluator, map(normalise, RUNS)).problems] == ["unstable"]


def test_plain_code_is_seen_to_be_pure():
    before = '"""Words."""\nimport re\nWORD = "a"\nWORDS = (rf"{WORD}+", "b")'
    assert is_plainly_pure(scoring("return any(re.search(word, str(run)) for word in WORDS)", before))
    assert is_plainly_pure(scoring("return run['name'] in {'bot', 'shop'}"))


def test_a_late_shape_is_sampled_once():
    runs = [normalise(run) for run in shop_runs(70)]
    for late in (45, 46, 66):
        runs[late]["outputs"] = {"answer": "Yes.", "steps": [{"tool": "a"}, {"tool": None if late > 60 else "b"}]}
    sampler = Sampler('run["outputs"]["steps"][0]["tool"]')
    results = [Result(run["id"], "pass") for run in sampler.passing(runs)]
    assert sampler.sample(results).runs == [*runs[:FIRST_RUNS], runs[45], runs[66]]


def test_a_value_that_a_log_gives_twice_arrives_as_two():
    asked = [{"role": "user", "content": "Where is it?"}]
    traces = write("log.jsonl", json.dumps({"thread_id": "a", "question": asked, "answer": "On its way."}))
    changing = """def perform_eval(run, example=None):
    for message in run["inputs"].get("messages", []):
        message["content"] = "changed"
    return {"score": bool(run["outputs"]), "comment": str(run["inputs"])}
"""
    (result,) = api.backtest(write("changing.py", changing), traces=traces).results
    assert "changed" in result.comment and "Where is it?" in result.comment


def test_a_late_run_is_shown_with_its_children_and_an_unfinished_one_is_counted(cli):
    runs = [run | {"outputs": {"answer": "On its way."}} for run in shop_runs(130)]
    runs[120]["outputs"] = {"answer": ""}
    runs[125] |= {"status": "pending", "end_time": None}
    step = {"id": "step", "parent_run_id": runs[120]["id"], "name": "find_parcel", "run_type": "tool"}
    traces = export([*runs, step | {"inputs": {"parcel": 120}, "outputs": {"output": "Lost at sea."}}])
    ran = cli("backtest", write("wordy.py", WORDY), "--traces", traces, "--json", "--html", "page.html")
    assert len(ran.json["results"]) == 129 and "1 unfinished run" in ran.text
    assert "Lost at sea." in json.dumps(ran.json["worst"]) and "Lost at sea." in Path("page.html").read_text()


def test_replies_that_were_sent_take_none_of_the_evaluators_memory():
    runs = [normalise(run) for run in shop_runs(80)]
    needed = f"200 * 2**20 if run['id'] == {runs[-1]['id']!r} else 1"
    evaluator = scoring(f"return {{'score': bool(bytes({needed})), 'comment': 'x' * 900_000}}")
    assert [result.outcome for result in score_runs(evaluator, runs)] == ["pass"] * 80
