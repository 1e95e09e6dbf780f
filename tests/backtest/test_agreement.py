from statistics import fmean

import pytest
from bench.intervals import simulate

from evalsmith.backtest.agreement import measure
from evalsmith.backtest.cost import runs_to_see_rise
from evalsmith.backtest.results import Result


def test_labels_are_weighted_by_how_common_their_verdict_is():
    results = [Result(run_id=str(n), outcome="fail" if n < 100 else "pass") for n in range(1000)]
    labels = {str(n): "fail" if n < 8 or n == 100 else "pass" for n in [*range(10), *range(100, 110)]}
    assert measure(results, labels).failure_rate == pytest.approx(0.1 * 0.8 + 0.9 * 0.1)


def test_intervals_cover_the_truth_and_beat_uniform_labels():
    coverage, width = simulate(trials=25)
    assert fmean(coverage) >= 0.93 and width <= 0.8


def test_the_sample_that_shows_a_doubling():
    assert runs_to_see_rise(0.1, 0.2) == pytest.approx(68.9, abs=0.1)
