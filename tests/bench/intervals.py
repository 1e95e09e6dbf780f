"""How often the failure rate's interval covers the truth, in seeded simulation."""

import math
import random
from itertools import product
from statistics import fmean

from evalsmith.backtest.agreement import measure
from evalsmith.backtest.labelling import draw_round
from evalsmith.backtest.results import Result

RUNS, LABELS = 1000, 40
FAILURE_RATES = (0.05, 0.1, 0.2, 0.4)
EVALUATORS = ((0.6, 0.8), (0.8, 0.9), (0.95, 0.97))
"""The share of failures that each catches, and of good runs that it passes."""


def wilson_width(failures, z=1.96):
    share = failures / LABELS
    return 2 * z * math.sqrt(share * (1 - share) / LABELS + z**2 / (4 * LABELS**2)) / (1 + z**2 / LABELS)


def verdicts(chance, fails, catches, passes):
    flagged = [chance.random() < (catches if bad else 1 - passes) for bad in fails]
    return [Result(run_id=str(n), outcome="fail" if flag else "pass") for n, flag in enumerate(flagged)]


def label_a_round(results, fails, labels):
    for run in draw_round(results, labels, None, seed=str(len(labels))):
        new = run.labelled("fail" if fails[int(run.run_id)] else "pass", labels)
        labels |= {run_id: label.replacing(labels.get(run_id)) for run_id, label in new.items()}


def trial(chance, rate, catches, passes, revised_after):
    """Two rounds of labels. The revision puts right every mistake that the labels so far have shown."""
    fails = [chance.random() < rate for _ in range(RUNS)]
    results, labels = verdicts(chance, fails, catches, passes), {}
    for number in (1, 2):
        label_a_round(results, fails, labels)
        if number == revised_after:
            results = verdicts(chance, fails, 0.9, 0.95)
            for run_id, label in labels.items():
                results[int(run_id)].outcome = label.verdict
    low, high = measure(results, labels).interval
    return low <= fmean(fails) <= high, high - low, wilson_width(sum(chance.sample(fails, LABELS)))


def simulate(trials, revised_after=None):
    """Coverage in each scenario, and the mean width as a share of Wilson's on uniformly drawn labels."""
    chance = random.Random(0)
    scenarios = [
        [trial(chance, rate, *quality, revised_after) for _ in range(trials)]
        for rate, quality in product(FAILURE_RATES, EVALUATORS)
    ]
    _, widths, wilsons = zip(*(each for scenario in scenarios for each in scenario), strict=True)
    return [fmean(covered for covered, *_ in scenario) for scenario in scenarios], sum(widths) / sum(wilsons)
