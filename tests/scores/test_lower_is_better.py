"""With `better: lower`, everything that has an order is turned round."""

from pathlib import Path

import pytest
import yaml
from support import export, shop_runs, write

from evalsmith import api
from evalsmith.evaluators.grading import Grading

RUNS = [run | {"outputs": {"answer": "Yes" + "!" * max(0, n - 6)}} for n, run in enumerate(shop_runs(10))]
SHOUTS = """def perform_eval(run):
    return {"key": "shouts", "score": ((run.get("outputs") or {}).get("answer") or "").count("!")}
"""


def backtest(better, runs=RUNS, **options):
    return api.backtest(write("shouts.py", f"# better: {better}\n{SHOUTS}"), traces=export(runs), **options)


def test_true_fails_and_the_threshold_is_the_most_that_passes():
    grading = Grading(pass_at=2, better="lower")
    assert [grading.outcome(score) for score in (True, False, 2, 3)] == ["fail", "pass", "pass", "fail"]


def test_the_worst_runs_are_the_highest_and_none_with_the_best_score():
    assert [excerpt.result.score for excerpt in backtest("lower").worst] == [3, 2, 1]


def test_counts_of_only_0_and_1_flag_the_1():
    assert backtest("lower", RUNS[:8]).flagged_ids == [RUNS[7]["id"]]


@pytest.mark.parametrize(("better", "verdict"), [("lower", "untested"), ("higher", "wrong")])
@pytest.mark.parametrize("evidence", ["cases", "labels"])
def test_scores_with_no_threshold_must_be_in_the_declared_order(better, verdict, evidence):
    verdicts = {run["id"]: "fail" if "!" in run["outputs"]["answer"] else "pass" for run in RUNS}
    if evidence == "cases":
        rows = [{"expect": verdicts[run["id"]], "inputs": run["inputs"], "outputs": run["outputs"]} for run in RUNS]
        write("shouts.cases.yaml", yaml.safe_dump(rows))
    else:
        write("shouts.labels.csv", "run_id,label\n" + "".join(f"{run},{said}\n" for run, said in verdicts.items()))
    assert backtest(better).verdict == verdict
    assert backtest(better, pass_at=0.5).verdict == ("passed" if better == "lower" else "wrong")


def test_the_page_lists_the_highest_first(cli):
    cli("backtest", write("shouts.py", f"# better: lower\n{SHOUTS}"), "--traces", export(RUNS), "--html", "page.html")
    listed = Path("page.html").read_text().partition("Scores, the highest first")[2]
    assert listed.index(RUNS[9]["id"]) < listed.index(RUNS[8]["id"]) < listed.index(RUNS[0]["id"])
