"""Label files as people make them, and the one that lies beside an evaluator."""

from pathlib import Path

import pytest
from openpyxl import Workbook
from support import NOT_EMPTY, ON_TOPIC, export, shop_runs, write

from evalsmith.backtest.label_store import LabelStore
from evalsmith.backtest.labels import Label, read_labels
from evalsmith.errors import BadInput
from evalsmith.evaluators.spec import CodeEvaluator

RUNS = [run | {"id": f"run-{number}"} for number, run in enumerate(shop_runs(100))]


def sheet(numbers, name="labels.csv", drawn=""):
    rows = [f"run-{n},{'pass' if n % 5 else 'fail'},{drawn}" for n in numbers]
    return write(name, "\n".join(["run_id,label,drawn", *rows]))


def store(name="not-empty", dimension=None, beside=()):
    evaluator = CodeEvaluator(name=name, source=NOT_EMPTY)
    return LabelStore(Path(), evaluator.declaring(dimension) if dimension else evaluator, beside)


@pytest.fixture
def backtest(cli):
    return lambda *options: cli("backtest", write("mine.py", NOT_EMPTY), "--traces", export(RUNS), "--json", *options)


@pytest.mark.parametrize("words", ["Good BAD", "1 0", "1.0 0.0", "TRUE false", "yes No"])
def test_other_words_for_pass_and_fail(words):
    path = write("labels.csv", "Run ID,Verdict\na,{}\nb,{}\n".format(*words.split()))
    assert read_labels(Path(path)).by_run == {"a": "pass", "b": "fail"}


def test_a_workbook_with_numbers_titles_and_several_sheets():
    book = Workbook()
    book.active.append(["Notes, with no labels"])
    for title, rows in {"Monday": [[17, 1], [18, 0], [19, None]], "Tuesday": [["a", True], ["b", "Bad"]]}.items():
        page = book.create_sheet(title)
        for row in [["Reviewed runs"], [], ["run_id", "label"], *rows]:
            page.append(row)
    book.save("labels.xlsx")
    assert read_labels(Path("labels.xlsx")).by_run == {"17": "pass", "18": "fail", "a": "pass", "b": "fail"}
    page.append(["c", 0.5])
    book.save("labels.xlsx")
    with pytest.raises(BadInput, match="sheet Tuesday, row 6"):
        read_labels(Path("labels.xlsx"))


def test_a_file_that_is_no_workbook_is_refused():
    with pytest.raises(BadInput, match="as a workbook"):
        read_labels(Path(write("labels.xlsx", "run_id,label\n")))


@pytest.mark.parametrize(
    ("numbers", "drawn", "rate"),
    [
        (range(0, 60, 5), "", None),
        (range(30), "", None),
        (range(30), "not random", None),
        (range(30), "Random", pytest.approx(0.2)),
        (range(100), "", pytest.approx(0.2)),
    ],
    ids=["known failures", "unknown", "denied", "declared", "every run"],
)
def test_only_a_fair_sample_gives_a_failure_rate(backtest, numbers, drawn, rate):
    ran = backtest("--labels", sheet(numbers, drawn=drawn))
    assert ran.json["agreement"]["failure_rate"] == rate
    assert ("give no failure rate" in ran.text) is (rate is None)


def test_the_file_beside_wins_over_the_store_and_a_named_file_stands_alone(backtest):
    store().keep({"run-0": Label("pass"), "run-5": Label("fail")})
    sheet([0], "mine.labels.csv")
    ran = backtest()
    assert ran.json["agreement"]["caught"] == 2 and "overrules your stored label on: run-0" in ran.text
    assert backtest("--labels", sheet([1])).json["agreement"]["caught"] == 0


def test_saved_labels_give_another_checkout_the_same_agreement(backtest):
    store().keep(read_labels(Path(sheet(range(30), drawn="random"))).given)
    before = backtest("--save-labels").json["agreement"]
    Path(".evalsmith/labels/not-empty.csv").unlink()
    assert backtest().json["agreement"] == before and before["failure_rate"]


def test_a_correction_reaches_the_file_beside_and_keeps_its_notes():
    write("mine.labels.csv", 'Ours\nnote;run_id;label\n"late, rude";a;good\nfine;b;good\n')
    kept = store(beside=[Path("mine.labels.csv")])
    kept.keep({"a": Label("fail")})
    assert kept.read().by_run == {"a": "fail", "b": "pass"}
    assert Path("mine.labels.csv").read_text() == 'Ours\nnote,run_id,label,drawn\n"late, rude",a,fail\nfine,b,good\n'
    kept.forget("a")
    assert kept.read().by_run == {"b": "pass"}


@pytest.mark.parametrize(
    ("dimension", "other"), [("Polite tone", "accuracy"), ("丁寧さ", "正確さ"), ("a" * 300, "a" * 301)]
)
def test_labels_follow_the_dimension_and_not_the_name(dimension, other):
    store("first", dimension).keep({"a": Label("fail")})
    assert store("renamed", dimension).read().by_run == {"a": "fail"}
    assert store("first", other).read().by_run == {}


@pytest.mark.parametrize(("options", "tested"), [((), 60), (("--limit", 20), 20)])
def test_a_judge_is_tested_on_every_label_unless_limited(cli, model, options, tested):
    sheet(range(60, 100), "judge.labels.csv")
    ran = cli("backtest", write("judge.yaml", ON_TOPIC), "--traces", export(RUNS), "--json", *options)
    assert len(ran.json["results"]) == tested and f"Agreement on {min(tested, 40)} labels" in ran.text


def test_each_evaluator_in_a_file_has_labels_of_its_own(cli):
    write("two.py", NOT_EMPTY.replace("perform_eval", "first") + NOT_EMPTY.replace("perform_eval", "second"))
    command = ["backtest", "two.py", "--traces", export(RUNS), "--function"]
    sheet(range(5), "two.first.labels.csv")
    assert "Agreement on 5" in cli(*command, "first").text and "Agreement" not in cli(*command, "second").text
    sheet(range(5), "two.labels.csv")
    assert "does not say which one" in cli(*command, "second").err
