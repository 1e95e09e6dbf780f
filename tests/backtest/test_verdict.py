import random

import pytest

from evalsmith.backtest.agreement import draw_for_labelling
from evalsmith.backtest.results import Agreement, CaseResult, Planted, Report, Result
from evalsmith.backtest.verdict import decide


def results(flagged, passed, not_applicable=0):
    outcomes = ["fail"] * flagged + ["pass"] * passed + ["not_applicable"] * not_applicable
    return [Result(run_id=str(number), outcome=outcome) for number, outcome in enumerate(outcomes)]


def labels(caught=0, missed=0, false_alarms=0, correct_passes=0):
    return Agreement(caught=caught, missed=missed, false_alarms=false_alarms, correct_passes=correct_passes)


def cases(fail=0, good=0, wrong=0):
    pairs = [("fail", "fail")] * fail + [("pass", "pass")] * good + [("fail", "pass")] * wrong
    return [
        CaseResult(number=1, expect=expect, why="", result=Result(run_id="c", outcome=said), is_wrong=expect != said)
        for expect, said in pairs
    ]


def planted(caught, tried=10):
    return [Planted(change="blank answer", tried=tried, flipped=caught)]


def verdict_of(**evidence):
    report = Report(**{"name": "mine", "kind": "code", "results": results(8, 32)} | evidence)
    decide(report)
    assert bool(report.problems) == (report.verdict == "wrong")
    return report.verdict


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ({}, "untested"),
        ({"cases": cases(3, 3)}, "passed"),
        ({"cases": cases(2, 9)}, "untested"),
        ({"cases": cases(9, 2)}, "untested"),
        ({"cases": cases(9, 9, wrong=1)}, "wrong"),
        ({"planted": planted(10)}, "untested"),
        ({"planted": planted(10), "cases": cases(good=3)}, "passed"),
        ({"planted": planted(5), "cases": cases(good=3)}, "untested"),
        ({"planted": planted(0), "cases": cases(3, 3)}, "wrong"),
        ({"agreement": labels(caught=3, correct_passes=3)}, "passed"),
        ({"agreement": labels(caught=2, correct_passes=6)}, "untested"),
        ({"agreement": labels(missed=2, false_alarms=6)}, "wrong"),
        ({"agreement": labels(caught=6, missed=2, correct_passes=32)}, "passed"),
        ({"agreement": labels(caught=5, missed=4, correct_passes=31)}, "untested"),
        ({"planted": planted(10, tried=40), "agreement": labels(correct_passes=40)}, "untested"),
        ({"agreement": labels(missed=1)}, "untested"),
        ({"agreement": labels(missed=3, correct_passes=37)}, "wrong"),
        ({"agreement": labels(caught=2, missed=7, correct_passes=91)}, "wrong"),
        ({"agreement": labels(caught=1, missed=2, correct_passes=3), "cases": cases(9, 9)}, "untested"),
        ({"results": results(18, 2)}, "wrong"),
        ({"results": results(18, 0, 2)}, "wrong"),
        ({"results": results(20, 0, 80)}, "wrong"),
        ({"results": results(17, 3)}, "untested"),
        ({"results": results(19, 0)}, "untested"),
        ({"results": results(18, 2), "cases": cases(good=1)}, "untested"),
        ({"results": results(18, 2), "agreement": labels(caught=2)}, "untested"),
    ],
)
def test_the_verdict_follows_the_evidence(evidence, expected):
    assert verdict_of(**evidence) == expected


def simulated(accuracy, failure_rate, is_a_round, seed):
    chance = random.Random(seed)
    is_bad = [chance.random() < failure_rate for _ in range(300)]
    flags = [bad == (chance.random() < accuracy) for bad in is_bad]
    scored = [Result(run_id=str(n), outcome="fail" if flag else "pass") for n, flag in enumerate(flags)]
    drawn = list(map(int, draw_for_labelling(scored, 40, str(seed)))) if is_a_round else range(40)
    cells = [(flags[n], is_bad[n]) for n in drawn]
    counts = [cells.count(cell) for cell in ((True, True), (False, True), (True, False), (False, False))]
    return verdict_of(results=scored, agreement=labels(*counts))


@pytest.mark.parametrize("is_a_round", [False, True], ids=["uniform", "round"])
@pytest.mark.parametrize("failure_rate", [0.05, 0.2, 0.5])
def test_forty_labels_rarely_wrong_a_good_evaluator_or_pass_a_coin(failure_rate, is_a_round):
    good = [simulated(0.9, failure_rate, is_a_round, seed) for seed in range(500)]
    coin = [simulated(0.5, failure_rate, is_a_round, seed) for seed in range(200)]
    assert good.count("wrong") <= 0.02 * len(good)
    assert coin.count("passed") <= 0.01 * len(coin) and coin.count("wrong") >= 0.97 * len(coin)


@pytest.mark.parametrize(("agreement", "is_hinted"), [(labels(0, 2, 6, 0), True), (labels(0, 12, 0, 0), False)])
def test_an_inverted_check_is_named_as_one(agreement, is_hinted):
    report = Report(name="mine", kind="code", results=results(6, 12), agreement=agreement)
    decide(report)
    assert (report.verdict, "true may mean bad" in report.reason) == ("wrong", is_hinted)


def scored(failure_rate, accuracy, seed):
    """Forty labelled numbers, of which `accuracy` fall on the right side of a half."""
    chance = random.Random(seed)
    by_label = {"fail": [], "pass": []}
    for _ in range(40):
        is_bad = chance.random() < failure_rate
        is_low = is_bad == (chance.random() < accuracy)
        by_label["fail" if is_bad else "pass"].append(chance.uniform(0, 0.5) if is_low else chance.uniform(0.5, 1))
    scores = by_label["fail"] + by_label["pass"]
    return verdict_of(results=[Result(run_id="r", outcome="scored", score=s) for s in scores], labelled_scores=by_label)


def test_a_number_is_wrong_only_if_no_threshold_would_fit_the_labels():
    assert [scored(0.25, 0.9, seed) for seed in range(200)].count("untested") >= 196
    assert [scored(0.25, 0.5, seed) for seed in range(200)].count("wrong") >= 160
    assert {scored(0.25, 0, seed) for seed in range(50)} == {"wrong"}
