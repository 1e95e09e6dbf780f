import datetime

import pytest
from bench.alarms import alarms_after, detection, false_alarms, nightly, ours, z_test

from evalsmith.common.trials import Trials
from evalsmith.monitoring.rise import Day, find_rise

FIRST = datetime.date(2027, 1, 1)


def rise_in(*counts):
    """From (scored, failed) for each day: the rise's day, counted from 0, and its two rates."""
    days = [Day(date=FIRST + datetime.timedelta(n), scored=s, failed=f) for n, (s, f) in enumerate(counts)]
    rise = find_rise(days[::-1])
    return rise and ((rise.since - FIRST).days, round(rise.before, 3), round(rise.after, 3))


def at(rate, days, volume=200):
    return [(volume, round(rate * volume))] * days


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        pytest.param([(71, 1), (18, 18)], (1, 0.014, 1), id="two days"),
        pytest.param([(71, 0), (0, 0), (0, 0), (18, 18), (0, 0)], (3, 0, 1), id="empty days"),
        pytest.param([*at(0.05, 20, 50_000), (18, 18)], (20, 0.05, 1), id="a small day after huge ones"),
        pytest.param(at(0.05, 3) + at(0.2, 27), (3, 0.05, 0.2), id="lasting"),
        pytest.param(at(0.05, 10) + at(0.6, 5) + at(0.2, 5), (10, 0.05, 0.2), id="half mended"),
        pytest.param(at(0.05, 10) + at(0.3, 1) + at(0.8, 3), (10, 0.05, 0.8), id="released at noon"),
        pytest.param(at(0.5, 10) + at(0.05, 10) + at(0.25, 2), (20, 0.05, 0.25), id="after a fall"),
        pytest.param(at(0.05, 9) + at(0.6, 3) + at(0.05, 9) + at(0.2, 3), (21, 0.05, 0.2), id="a second incident"),
        pytest.param(at(0.05, 9) + at(0.6, 3) + at(0.05, 2) + at(0.3, 3), (14, 0.05, 0.3), id="soon after another"),
    ],
)
def test_a_rise_is_found_and_dated(counts, expected):
    assert rise_in(*counts) == expected


@pytest.mark.parametrize(
    "counts",
    [
        pytest.param([], id="nothing"),
        pytest.param([(18, 18)], id="one day"),
        pytest.param(at(0, 30), id="never fails"),
        pytest.param(at(1, 30), id="always fails"),
        pytest.param([*at(0.05, 20), (1, 1)], id="today's first run failed"),
        pytest.param(at(0.3, 10) + at(0.05, 10), id="a fall"),
        pytest.param(at(0.05, 10) + at(0.6, 5) + at(0.05, 1), id="mended yesterday"),
        pytest.param(at(0.05, 20) + at(0.1, 8) + at(0.05, 2), id="a small rise mended"),
        pytest.param(at(0.3, 10) + at(0.02, 1) + at(0.3, 10), id="one good day"),
        pytest.param(at(0.05, 200, 10**6) + at(0.06, 200, 10**6), id="trivial at a huge volume"),
        pytest.param(at(0.05, 29, 10**6) + at(0.07, 1, 10**6), id="one odd day at a huge volume"),
        pytest.param([(1000, failed) for failed in (50, 130, 40, 110, 60, 140, 30, 90, 50, 190)], id="always jumpy"),
        pytest.param([(1000, failed) for failed in (40, 20, 30, 100, 120, 80, 100, 60, 100, 50)], id="clearly jumpy"),
    ],
)
def test_these_are_no_rise(counts):
    assert rise_in(*counts) is None


@pytest.mark.parametrize("volume", [200, 5000])
@pytest.mark.parametrize(
    "rates", [(0.05, 0.1, 0.2, 0.3, 0.4, 0.5), (0.01, 0.01, 0.01, 0.5, 1), (0.02, 0.3, 0.8, 0.8, 0.8)]
)
def test_a_steep_climb_in_a_short_history_is_not_taken_for_wobble(rates, volume):
    assert rise_in(*((volume, round(rate * volume)) for rate in rates))


def test_steady_streams_seldom_alarm_where_a_daily_z_test_nearly_always_does():
    cases = [(0.005, 5000), (0.05, 200), (0.5, 5), (0.2, 50)]
    shares = [false_alarms(ours, 100, rate, volume, 30, ragged=True) for rate, volume in cases]
    assert sum(shares) / len(shares) <= 0.05
    assert false_alarms(z_test, 40, 0.05, 200, 30) > 0.8


@pytest.mark.parametrize("steady_days", [5, 7, 20, 45, 85])
def test_a_doubling_is_found_within_five_days_and_dated(steady_days):
    found, dated = detection(ours, 300, steady_days, 30)
    assert found >= 0.9
    assert dated >= 0.85


def test_so_it_is_with_quiet_weekends_and_a_part_of_today():
    assert nightly(500, range(5, 85)) >= 0.9


def test_only_a_new_evaluator_has_the_lower_bar_and_only_for_several_days_on_each_side():
    def is_found(counts, age):
        return ours([Trials(*day) for day in counts], age) is not None

    modest = at(0.05, 5) + at(0.085, 5)
    assert (is_found(modest, 10), is_found(modest, 15)) == (True, False)
    assert not is_found(at(0.05, 12) + at(0.08, 4), 1), "a backfill gave it a baseline"
    assert not is_found(at(0.05, 3) + at(0.1, 3), 6)


def test_a_slight_wobble_counts_against_a_rise():
    wobbling = [(200, failed) for failed in (6, 14, 10, 10, 14, 7, 9, 14, 6, 10) * 2]
    assert rise_in(*at(0.05, 20), *at(0.085, 5)) and not rise_in(*wobbling, *at(0.085, 5))


def test_a_lasting_rise_alarms_every_night():
    nights = [alarm for alarms in alarms_after(30, [0.05] * 30 + [0.1] * 20, first=39) for alarm in alarms]
    assert sum(nights) / len(nights) > 0.97
