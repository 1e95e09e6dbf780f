"""Categories from code and from judges, and what evidence makes of them."""

from pathlib import Path

import pytest
import yaml
from support import CARD, NOT_EMPTY, export, shop_runs, write

from evalsmith import api
from evalsmith.backtest import hosted
from evalsmith.backtest.setup import set_up_file
from evalsmith.errors import BadInput
from evalsmith.evaluators import files

RUNS = shop_runs(10)
PYTHON = 'def perform_eval(run):\n    text = (run.get("outputs") or {}).get("answer") or ""\n    return '
JAVASCRIPT = 'function performEval(run) {\n  const text = run.outputs?.answer ?? "";\n  return %s;\n}\n'
KIND = PYTHON + '{"key": "kind", "value": "reply" if text else "blank"}\n'
SHAPES = [
    ("kind.py", KIND),
    ("kind.py", PYTHON + '{"kind": "reply" if text else "blank", "comment": "why"}\n'),
    ("kind.py", PYTHON + '{"value": "reply" if text else "blank"}\n'),
    ("kind.py", PYTHON + '"reply" if text else "blank"\n'),
    ("kind.py", PYTHON + '{"key": "kind", "value": ["blank", "reply"][bool(text)]}\n'),
    ("kind.py", PYTHON + '{"kind": ["blank", "reply"][bool(text)]}\n'),
    ("kind.py", 'def kind(outputs):\n    return "reply" if outputs.get("answer") else "blank"\n'),
    ("kind.js", JAVASCRIPT % '{ key: "kind", value: text ? "reply" : "blank" }'),
    ("kind.js", JAVASCRIPT % '{ kind: text ? "reply" : "blank" }'),
    ("kind.js", JAVASCRIPT % '{ kind: ["blank", "reply"][Number(Boolean(text))] }'),
    ("kind.js", JAVASCRIPT % 'text ? "reply" : "blank"'),
]
JUDGE = "name: kind\nrubric: What it is.\nscore: category\ncategories: [reply, blank]\nvariables: {a: output.answer}\n"


def backtest(source=KIND, name="kind.py"):
    return api.backtest(write(name, source), traces=export(RUNS))


def cases(*pairs):
    rows = [
        {"expect": expect, "inputs": {"n": n}, "outputs": {"answer": text}} for n, (expect, text) in enumerate(pairs)
    ]
    write("kind.cases.yaml", yaml.safe_dump(rows))


def classify(body):
    return {"comment": "", "kind": "Reply" if "Friday" in str(body) else "blank"}


@pytest.mark.parametrize(("name", "source"), SHAPES)
def test_code_gives_categories_with_a_count_for_each(name, source):
    report = backtest(source, name)
    assert (report.name, report.verdict, report.value_counts) == ("kind", "untested", {"reply": 8, "blank": 2})
    assert not report.warnings and not report.worst
    shown = [(each.result.value, bool(each.answer.strip())) for each in report.of_each_category]
    assert shown == [("reply", True), ("blank", False)]


@pytest.mark.parametrize(("name", "source"), SHAPES)
def test_what_is_uploaded_can_be_loaded_and_renamed_without_a_second_wrapper(name, source):
    adapted, _ = files.load(Path(write(name, source)))
    again, warnings = files.load(Path(write(name, adapted.source)))
    assert (again, warnings) == (adapted, [])
    renamed = files.renamed(adapted, "sort", for_dataset=False)
    assert renamed.source.count("\n") == adapted.source.count("\n") and '"sort": ' in renamed.source


def test_each_json_result_has_its_value(cli):
    ran = cli("backtest", write("kind.py", KIND), "--traces", export(RUNS), "--json")
    assert [(each["value"], each["score"]) for each in ran.json["results"][:2]] == [("blank", None), ("reply", None)]


def test_a_category_made_of_private_text_is_masked(cli):
    source = "# failing: none\n" + PYTHON + '{"key": "kind", "value": text.partition("Card ")[2] or "none"}\n'
    ran = cli("backtest", write("kind.py", source), "--traces", export(RUNS), "--json", "--html", "page.html")
    assert len(ran.json["value_counts"]) == 2
    assert CARD not in ran.text + str(ran.json) + Path("page.html").read_text()


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        ('{"kind": True if text else "blank"}', "a score on some runs"),
        ('{"kind": "true" if text else "false"}', "its score is the text"),
        ('{"key": "kind", "value": text[:9] or "blank"}', "too many to be categories"),
    ],
)
def test_text_that_is_no_category_is_broken(returned, cause):
    report = api.backtest(write("kind.py", PYTHON + returned), traces=export(shop_runs(30)))
    assert report.verdict == "broken" and any(cause in problem.message for problem in report.problems)


def test_a_classifier_that_reads_nothing_is_broken():
    assert backtest(KIND.replace('"answer"', '"anwser"')).verdict == "broken"


@pytest.mark.parametrize(
    ("pairs", "verdict", "reason"),
    [
        ([("reply", "Hi"), ("blank", "")] * 3, "passed", "right category to 6 of 6 cases"),
        ([("reply", "Hi"), ("blank", "")] * 2, "untested", "to 6 cases"),
        ([("reply", "Hi")] * 9, "untested", "these categories: blank"),
        ([("reply", "Hi")] * 9 + [("blank", "")], "untested", "luck"),
        ([("pass", "Hi"), ("fail", "")] * 3, "untested", "which categories are failing"),
        ([("reply", "Hi"), ("blank", " ")] * 3, "wrong", "should be blank, and it calls it reply"),
        ([("pass", "Hi"), ("fail", " ")], "wrong", "as it does a case that should pass"),
        ([("Does not apply", "Hi")], "wrong", "should get no score"),
    ],
)
def test_cases_decide_a_classifier_with_no_failing_category(pairs, verdict, reason):
    cases(*pairs)
    report = backtest()
    assert report.verdict == verdict and reason in report.reason


@pytest.mark.parametrize("pairs", [[("pass", "Hi"), ("fail", "")], [("reply", "Hi"), ("blank", "")]])
@pytest.mark.parametrize(("failing", "flagged"), [("blank", 2), ("reply", 8)])
def test_failing_categories_give_pass_and_fail(pairs, failing, flagged):
    cases(*pairs * 3)
    write(
        "kind.labels.csv", "run_id,label\n" + "".join(f"{run['id']},pass\n" for run in RUNS if run["outputs"]["answer"])
    )
    report = backtest(f"# failing: {failing}\n{KIND}")
    assert (report.count("fail"), report.verdict) == (flagged, "passed" if failing == "blank" else "wrong")


def test_a_misspelt_failing_category_is_pointed_out():
    report = backtest(f"# failing: blnak\n{KIND}")
    assert [warning.kind for warning in report.warnings] == ["unknown_category"]


@pytest.mark.parametrize(("name", "source"), [("kind.py", NOT_EMPTY), ("kind.yaml", JUDGE)])
def test_a_case_cannot_expect_what_the_evaluator_cannot_give(model, name, source):
    cases(("fial", ""))
    with pytest.raises(BadInput, match="Case 1 expects 'fial'"):
        backtest(source, name)
    assert not model.requests


def test_a_judge_gives_only_its_own_categories(model):
    model.otherwise = lambda body: {"comment": "", "kind": "poem"} if "Parcel 3 " in str(body) else classify(body)
    report = backtest(JUDGE.replace("blank]", "blank, rant]") + "failing: [blank]", "kind.yaml")
    assert report.value_counts == {"reply": 7, "blank": 2, "rant": 0}
    assert [report.count(outcome) for outcome in ("pass", "fail", "crashed")] == [7, 2, 1]


@pytest.mark.parametrize(("name", "source"), [("kind.py", KIND), ("kind.yaml", JUDGE)])
def test_hosted_categories_are_compared(model, name, source):
    model.otherwise = classify
    test = set_up_file(api.Settings.load(), write(name, source), traces=export(RUNS))

    def compare(said, blank):
        rows = [{"run_id": run["id"], "key": "kind", "score": None} for run in RUNS]
        for row, run in zip(rows, RUNS, strict=True):
            row["value"] = said if run["outputs"]["answer"] else blank
        return hosted.compare(test, RUNS, rows, None)

    assert compare("reply", "blank") == (10, [])
    _, mismatches = compare("blank", "blank")
    assert len(mismatches) == 8 and "scored blank, but the same evaluator gives reply" in mismatches[0].message


def test_an_experiment_counts_and_uploads_categories(workspace, cli):
    workspace.store.add_dataset("sums", [{"inputs": {"n": n}, "outputs": {"answer": "x"}} for n in range(3)])
    write("repeater.py", 'def repeat(n):\n    return {"answer": "x" * n}\n')
    ran = cli("experiment", "repeater.py:repeat", "--dataset", "sums", "--evaluator", write("kind.py", KIND), "--json")
    [summary] = ran.json["scores"]
    assert (summary["mean"], summary["scored"], summary["value_counts"]) == (None, 3, {"reply": 2, "blank": 1})
    assert sorted(row["value"] for row in workspace.store.feedback) == ["blank", "reply", "reply"]
