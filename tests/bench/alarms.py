"""False alarms and detection of `report`'s test, beside a daily z-test, in seeded simulation.

python tests/bench/alarms.py [STREAMS] [SEED]
"""

import math
import random
import sys
from statistics import NormalDist, median

from evalsmith.common.levels import step_up
from evalsmith.common.trials import Trials, total

LOOKS = 90
HOURS_A_PART = 6


def ours(days, age):
    step = step_up(days, age)
    return step and step.start


def z_test(days, _age):
    """Today against the days before it, one-sided at 5%."""
    before, today = total(days[:-1]), days[-1]
    if not (before.scored and today.scored):
        return None
    rate = total(days).rate
    spread = math.sqrt(rate * (1 - rate) * (1 / before.scored + 1 / today.scored))
    return len(days) - 1 if today.rate - before.rate > 1.645 * spread else None


def stream(chance, rates, volume, *, ragged=False, wobble=0.0, memory=0.0):
    """Each day as it stood at that day's look, and as it ended.

    `ragged` varies the volume, leaves a day in seven empty, and looks part of the way through the day.
    `wobble` is the standard deviation of a day's log-odds, and `memory` their correlation with the day before.
    """
    seen, ended, shift = [], [], chance.gauss(0, wobble)
    for rate in rates:
        shift = memory * shift + math.sqrt(1 - memory**2) * chance.gauss(0, wobble)
        odds = rate / (1 - rate) * math.exp(shift)
        scored = early = volume
        if ragged:
            scored = 0 if chance.random() < 1 / 7 else round(volume * chance.uniform(0.4, 1.6))
            early = round(scored * chance.random())
        parts = [Trials(count, chance.binomialvariate(count, odds / (1 + odds))) for count in (early, scored - early)]
        seen.append(parts[0])
        ended.append(total(parts))
    return seen, ended


def looks(test, days, window, first=1):
    """For each day from `first`, the day to which the test dates a rise, or None."""
    seen, ended = days
    for today in range(first, len(seen)):
        oldest = max(0, today + 1 - window)
        start = test([*ended[oldest:today], seen[today]], today + 1)
        yield None if start is None else oldest + start


def false_alarms(test, streams, rate, volume, window, seed="", **traffic):
    """The share of steady streams that ever alarm."""
    chance = random.Random(f"{seed}{rate} {volume} {window}")
    steady = (stream(chance, [rate] * LOOKS, volume, **traffic) for _ in range(streams))
    return sum(any(date is not None for date in looks(test, days, window)) for days in steady) / streams


def detection(test, streams, steady_days, window, after=0.1, seed="", **traffic):
    """From 5% at 200 a day: the share found in five days, and of those the share dated to within a day at first."""
    chance, dates = random.Random(f"{seed}{steady_days} {window}"), []
    for _ in range(streams):
        days = stream(chance, [0.05] * steady_days + [after] * 5, 200, **traffic)
        dates += [date for date in looks(test, days, window, steady_days) if date is not None][:1]
    return len(dates) / streams, sum(abs(date - steady_days) <= 1 for date in dates) / max(len(dates), 1)


def alarms_after(streams, rates, first, window=30, seed=""):
    """For each stream of 200 a day, whether it alarms on each day from `first`."""
    chance = random.Random(f"{seed}{rates}")
    every = (looks(ours, stream(chance, rates, 200), window, first) for _ in range(streams))
    return [[date is not None for date in dates] for dates in every]


def working_weeks(chance, days, rise_at=math.inf):
    """200 a day on average and half as many at weekends, looked at each morning at six. `rise_at` is in days."""
    seen, ended, first_weekday = [], [], chance.randrange(7)
    for day in range(days):
        volume = 233 if (first_weekday + day) % 7 < 5 else 117
        parts = []
        for hour in range(0, 24, HOURS_A_PART):
            scored = chance.binomialvariate(volume * 4, HOURS_A_PART / 24 / 4)
            rate = 0.1 if day + hour / 24 >= rise_at else 0.05
            parts.append(Trials(scored, chance.binomialvariate(scored, rate)))
        seen.append(parts[0])
        ended.append(total(parts))
    return seen, ended


def nightly(streams, rise_days, seed=""):
    """The share of `working_weeks` found by the five looks after a rise, at any hour of one of these days."""
    chance, found = random.Random(f"{seed}nightly {rise_days}"), 0
    for _ in range(streams):
        day = chance.choice(rise_days)
        days = working_weeks(chance, day + 6, day + chance.randrange(0, 24, HOURS_A_PART) / 24)
        found += any(date is not None for date in looks(ours, days, 30, day + 1))
    return found / streams


def told_the_day(steady_days, false_alarm):
    """About the most that any test can find: one that knows the day of the rise, and looks once, five days on."""
    spread = math.sqrt(1 / (200 * steady_days) + 1 / (200 * 5))
    effect = 2 * (math.asin(math.sqrt(0.1)) - math.asin(math.sqrt(0.05)))
    return NormalDist().cdf(effect / spread - NormalDist().inv_cdf(1 - false_alarm))


def main(streams, seed):
    print(f"Steady streams that ever alarm in {LOOKS} looks, of {streams} (z-test in brackets)")
    for window, ragged in ((14, False), (30, False), (30, True), (90, False)):
        print(f"window {window}, ragged {ragged}; 5, 50, 200 and 5,000 a day")
        for rate in (0.005, 0.05, 0.2, 0.5):
            cells = [
                [false_alarms(test, streams, rate, volume, window, seed, ragged=ragged) for test in (ours, z_test)]
                for volume in (5, 50, 200, 5000)
            ]
            print(f"  {rate:5.1%}", *(f"{mine:6.1%} ({theirs:4.0%})" for mine, theirs in cells))

    print("A steady 5% that wobbles, window 30; 200, 5,000 and 100,000 a day")
    for wobble, memory in ((0.1, 0), (0.2, 0), (0.4, 0), (0.1, 0.7), (0.2, 0.7)):
        shares = [
            false_alarms(ours, streams, 0.05, volume, 30, seed, wobble=wobble, memory=memory)
            for volume in (200, 5000, 100_000)
        ]
        print(f"  wobble {wobble}, memory {memory}:", *(f"{share:6.1%}" for share in shares))

    print("5% to 10% at 200 a day: found in five days, and dated to within a day")
    for steady_days, window in (
        (3, 30),
        (4, 30),
        (5, 30),
        (7, 30),
        (10, 30),
        (14, 30),
        (45, 30),
        (85, 30),
        (45, 14),
        (45, 90),
    ):
        found, dated = detection(ours, 5 * streams, steady_days, window, seed=seed)
        theirs, _ = detection(z_test, streams, steady_days, window, seed=seed)
        print(f"  after {steady_days} steady days, window {window}: {found:.1%} ({theirs:.0%}), dated {dated:.1%}")
    print("  5% to 20%: found {:.1%}, dated {:.1%}".format(*detection(ours, streams, 45, 30, after=0.2, seed=seed)))
    print("  wobble 0.2: found {:.1%}, dated {:.1%}".format(*detection(ours, streams, 45, 30, seed=seed, wobble=0.2)))

    powers = (f"{told_the_day(days, 0.005):.0%} after {days}" for days in (2, 3, 4, 5, 7))
    print("  one look that is told the day, with a tenth of the false alarms:", ", ".join(powers))

    chance = random.Random(f"{seed}weeks")
    steady = [
        any(date is not None for date in looks(ours, working_weeks(chance, LOOKS), 30)) for _ in range(5 * streams)
    ]
    print(f"Quiet weekends, looked at each morning: {sum(steady) / len(steady):.1%} of steady streams alarm")
    for rise_days in (range(5, 85), range(5, 10), range(10, 15)):
        found = nightly(5 * streams, rise_days, seed)
        print(f"  a rise after {rise_days[0]} to {rise_days[-1]} days: {found:.1%} found in five looks")

    for raised in (0.1, 0.3):
        mended = alarms_after(streams, [0.05] * 20 + [raised] * 6 + [0.05] * 15, first=26, seed=seed)
        waits = [[*alarms, False].index(False) + 1 for alarms in mended]
        late = sum(any(alarms[4:]) for alarms in mended) / streams
        print(f"{raised:.0%} mended: quiet on day {median(waits):g} (median); {late:.1%} alarm on day 5 or later")
        lasting = alarms_after(streams, [0.05] * 30 + [raised] * 29, first=30, seed=seed)
        shares = {day: sum(alarms[day - 1] for alarms in lasting) / streams for day in (10, 15, 20, 25, 29)}
        print(f"{raised:.0%} lasting: alarms on day", ", ".join(f"{day}: {share:.0%}" for day, share in shares.items()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, "".join(sys.argv[2:]))
