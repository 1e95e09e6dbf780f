from statistics import fmean

import pytest
from bench.intervals import label_a_round, simulate

from evalsmith.backtest.agreement import measure
from evalsmith.backtest.cost import runs_to_see_rise
from evalsmith.backtest.labels import Label
from evalsmith.backtest.results import Result


def flagging(count, of):
    return [Result(run_id=str(n), outcome="fail" if n < count else "pass") for n in range(of)]


@pytest.mark.parametrize("flagged_now", [100, 8, 500])
def test_labels_are_weighted_by_the_verdicts_that_they_were_drawn_by(flagged_now):
    draws = {
        n: "flagged-100-of-1000-ab" if n < 100 else "passed-900-of-1000-ab" for n in [*range(10), *range(100, 110)]
    }
    labels = {str(n): Label("fail" if n < 8 or n == 100 else "pass", frozenset({draws[n]})) for n in draws}
    assert measure(flagging(flagged_now, 1000), labels).failure_rate == pytest.approx(0.1 * 0.8 + 0.9 * 0.1)


def test_a_round_that_reached_only_one_verdict_gives_no_rate():
    labels = {str(n): Label("fail", frozenset({"flagged-20-of-100-ab"})) for n in range(12)}
    assert measure(flagging(20, 100), labels).failure_rate is None


def test_known_failures_neither_raise_nor_lower_a_later_rounds_rate():
    results, fails = flagging(20, 100), [n < 20 for n in range(100)]
    labels = {str(n): Label("fail") for n in range(20)}
    assert measure(results, labels).failure_rate is None
    label_a_round(results, fails, labels)
    assert measure(results, labels).failure_rate == pytest.approx(0.2)


@pytest.mark.parametrize("revised_after", [1, 2])
def test_intervals_cover_the_truth_after_a_revision(revised_after):
    assert fmean(simulate(trials=8, revised_after=revised_after)[0]) >= 0.92


def test_intervals_cover_the_truth_and_beat_uniform_labels():
    coverage, width = simulate(trials=25)
    assert fmean(coverage) >= 0.93 and width <= 0.8


def test_the_sample_that_shows_a_doubling():
    assert runs_to_see_rise(0.1, 0.2) == pytest.approx(68.9, abs=0.1)


def skipping_half_the_failures():
    outcomes = ["fail"] * 10 + ["not_applicable"] * 10 + ["pass"] * 180
    return [Result(run_id=str(n), outcome=outcome) for n, outcome in enumerate(outcomes)], [n < 20 for n in range(200)]


@pytest.mark.parametrize(("step", "draws"), [(1, ()), (2, ("random",)), (10, ("random",))])
def test_the_rate_takes_in_runs_that_got_no_verdict(step, draws):
    results, fails = skipping_half_the_failures()
    labels = {str(n): Label("fail" if fails[n] else "pass", frozenset(draws)) for n in range(0, 200, step)}
    measured = measure(results, labels)
    assert (measured.failure_rate, measured.rate_share) == (pytest.approx(0.1), 1)
    assert measured.caught == measured.missed == measured.passed_over == 10 / step


def test_a_round_remembers_the_runs_that_it_could_not_draw():
    results, fails = skipping_half_the_failures()
    labels = {}
    label_a_round(results, fails, labels)
    assert measure(results, labels).rate_share == measure(flagging(20, 200), labels).rate_share == 0.95
