"""How often a baseline comparison fails by chance, and how often its interval holds the truth. Seeded."""

import random
from statistics import fmean

from evalsmith.experiments.paired import large_drop, paired_change


def verdicts(chance, drop):
    """Most examples are nearly settled, and some are a toss-up. `drop` of the passes are then lost."""
    rate = chance.choice([0.02, 0.5, 0.98, 0.98, 0.98])
    return float(chance.random() < rate * (1 - drop / 0.692)) - float(chance.random() < rate)


def coin_tosses(chance, drop):
    return float(chance.random() < 0.5 - drop) - float(chance.random() < 0.5)


def deterministic(chance, drop):
    return -float(chance.random() < drop)


def fractions(chance, drop):
    return chance.gauss(0, 0.1) - chance.gauss(0, 0.1) - drop


def ratings(chance, drop):
    """Of 1 to 5, where the drop takes two points from some."""
    before, after = (chance.choice([2, 3, 3, 4, 4, 4, 5]) + (chance.random() < 0.1) for _ in range(2))
    return min(after, 5) - min(before, 5) - 2 * (chance.random() < drop / 2)


KINDS = (verdicts, coin_tosses, deterministic, fractions, ratings)
LARGE_DROPS = {
    verdicts: large_drop(1, 0.692),
    coin_tosses: large_drop(1, 0.5),
    deterministic: large_drop(1, 1),
    fractions: large_drop(1, 0.7),
    ratings: large_drop(4, 2.66),
}
"""From each kind's scale, and how far its usual mean is from the worst score."""


def simulate(kind, examples, drop, trials, keys=1):
    """The share of gates that showed a drop, of intervals that held the true change, and of gates that failed."""
    chance = random.Random(f"{kind.__name__} {examples} {drop}")
    gates = [
        [paired_change([kind(chance, drop) for _ in range(examples)], keys) for _ in range(keys)] for _ in range(trials)
    ]
    shown = fmean(any(change.is_drop for change in gate) for gate in gates)
    failed = fmean(any(change.is_drop or change.fell_by(LARGE_DROPS[kind]) for change in gate) for gate in gates)
    return shown, fmean(gate[0].low <= -drop <= gate[0].high for gate in gates), failed


if __name__ == "__main__":
    print("scores, examples: false alarms of the interval; of the gate; with five keys; a drop of 0.1 fails; coverage")
    for kind in KINDS:
        for examples in (7, 20, 50, 200):
            (shown, _, alarms), five = simulate(kind, examples, 0, 2000), simulate(kind, examples, 0, 2000, keys=5)[2]
            _, covered, found = simulate(kind, examples, 0.1, 2000)
            print(f"{kind.__name__}, {examples}: {shown:.1%}; {alarms:.1%}; {five:.1%}; {found:.0%}; {covered:.1%}")
