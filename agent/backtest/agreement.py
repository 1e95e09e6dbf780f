"""How well an evaluator agrees with its owner, and what the true failure rate then is."""

import random
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from .draws import RANDOM, Stratum
from .labels import Label
from .results import Agreement, Result

ROUND_SIZE = 20
FEWEST_LABELS = 10
FEWEST_PER_VERDICT = 3
DRAWS = 4000
PRIOR = 0.5
"""Jeffreys' prior, which keeps an interval honest where a stratum shows no failure at all."""


class Sampled(NamedTuple):
    """Runs of one kind, and the labels on those of them that were drawn at random."""

    size: int
    bad: int
    good: int

    @property
    def labelled(self) -> int:
        return self.bad + self.good

    @property
    def is_thin(self) -> bool:
        return self.labelled < min(self.size, FEWEST_PER_VERDICT)


class FairSample(NamedTuple):
    strata: list[Sampled]
    share: float = 1
    """Of the project's runs, how many it was drawn from."""

    @property
    def labelled(self) -> int:
        return sum(stratum.labelled for stratum in self.strata)


def draw_for_labelling(results: Sequence[Result], count: int, seed: str) -> list[str]:
    """Run ids, drawn at random from the flagged and from the passed, in an order that hides the verdict."""
    chance = random.Random(seed)
    flagged, passed = ([r.run_id for r in results if r.outcome == outcome] for outcome in ("fail", "pass"))
    # Neyman's allocation, taking the truth to vary twice as much among flagged runs.
    share = min(max(2 * len(flagged) / (2 * len(flagged) + len(passed) or 1), 0.25), 0.5)
    drawn = chance.sample(flagged, min(len(flagged), max(round(count * share), count - len(passed))))
    drawn += chance.sample(passed, min(len(passed), count - len(drawn)))
    return chance.sample(drawn, len(drawn))


def measure(
    results: Sequence[Result],
    labels: Mapping[str, Label],
    population: Container[str] | None = None,
    *,
    chooses_its_runs: bool = True,
) -> Agreement:
    """Every label counts towards agreement. The failure rate comes from the largest fair sample among them.

    `population` names the runs that represent the project, where some were tested only for having a label.
    Where the evaluator `chooses_its_runs`, a failure to which it says "does not apply" is one that it missed.
    """
    labels = {result.run_id: labels[result.run_id] for result in results if result.run_id in labels}
    cells = Counter((result.outcome, labels[result.run_id].verdict) for result in results if result.run_id in labels)
    passed_over = cells.pop(("not_applicable", "fail"), 0) if chooses_its_runs else 0
    without_verdict = Counter(said for outcome, said in cells.elements() if outcome not in ("pass", "fail"))
    agreement = Agreement(
        caught=cells["fail", "fail"],
        missed=cells["pass", "fail"] + passed_over,
        false_alarms=cells["fail", "pass"],
        correct_passes=cells["pass", "pass"],
        passed_over=passed_over,
        without_verdict=dict(without_verdict),
    )
    corrections = {run_id: label.verdict for run_id, label in labels.items() if label.is_correction}
    picked = Counter((result.outcome, corrections.get(result.run_id)) for result in results)
    agreement.corrected_misses, agreement.corrected_alarms = picked["pass", "fail"], picked["fail", "pass"]
    agreement.corrections = len(corrections)
    mistakes = {("pass", "fail"), ("fail", "pass")} | ({("not_applicable", "fail")} if chooses_its_runs else set())
    agreement.uncorrected = [
        each.run_id for each in results if (each.outcome, corrections.get(each.run_id)) in mistakes
    ]
    samples = [*_even_samples(results, labels, population), *_rounds(labels)]
    agreement.has_fair_sample = any(sample.labelled for sample in samples)
    usable = [sample for sample in samples if not any(stratum.is_thin for stratum in sample.strata)]
    largest = max(usable, key=lambda sample: sample.labelled, default=FairSample([]))
    if largest.labelled >= FEWEST_LABELS:
        agreement.failure_rate, agreement.interval = estimate_rate(largest.strata)
        agreement.rate_labels, agreement.rate_share = largest.labelled, largest.share
    return agreement


def _even_samples(
    results: Sequence[Result], labels: Mapping[str, Label], population: Container[str] | None
) -> Iterator[FairSample]:
    """Labels that favour no run: those declared random, or a label on every run, or on every run with a verdict."""

    def by_outcome(sample: Sequence[Result], drawn_from: Sequence[Result]) -> list[Sampled]:
        return [
            _sampled(size, [labels[result.run_id] for result in sample if result.outcome == outcome])
            for outcome, size in Counter(result.outcome for result in drawn_from).items()
        ]

    frame = [result for result in results if population is None or result.run_id in population]
    judged = [result for result in frame if result.outcome in ("pass", "fail")]
    for runs in (frame, judged):
        if runs and all(result.run_id in labels for result in runs):
            yield FairSample(by_outcome(runs, runs), len(runs) / len(frame))
    at_random = [result for result in results if result.run_id in labels and RANDOM in labels[result.run_id].draws]
    yield FairSample(by_outcome(at_random, frame))
    # With too few on one verdict to weigh them apart, they are still a plain random sample.
    yield FairSample([_sampled(len(at_random), [labels[result.run_id] for result in at_random])])


def _rounds(labels: Mapping[str, Label]) -> Iterator[FairSample]:
    """Weighted by the verdicts that they were drawn by, which a revised evaluator no longer gives."""
    versions: dict[str, dict[Stratum, list[Label]]] = defaultdict(lambda: defaultdict(list))
    for label in labels.values():
        for stratum in filter(None, map(Stratum.parse, sorted(label.draws))):
            versions[stratum.version][stratum].append(label)
    for strata in versions.values():
        sample = [_sampled(stratum.size, drawn) for stratum, drawn in strata.items()]
        judged = max(stratum.total for stratum in strata)
        if (unsampled := judged - sum(stratum.size for stratum in strata)) > 0:
            sample.append(Sampled(unsampled, 0, 0))
        yield FairSample(sample, judged / (judged + max(stratum.unscored for stratum in strata)))


def _sampled(size: int, labels: Sequence[Label]) -> Sampled:
    bad = sum(label.verdict == "fail" for label in labels)
    return Sampled(size, bad, len(labels) - bad)


def estimate_rate(strata: Sequence[Sampled]) -> tuple[float, tuple[float, float]]:
    total = sum(stratum.size for stratum in strata)
    estimate = sum(stratum.size / total * stratum.bad / stratum.labelled for stratum in strata)
    draws = sorted(_posterior(strata))
    # The shortest span that holds 95% of the draws: a rare failure's posterior is skewed.
    low, high = min(zip(draws, draws[round(0.95 * DRAWS) :], strict=False), key=lambda span: span[1] - span[0])
    return estimate, (min(low, estimate), max(high, estimate))


def _posterior(strata: Sequence[Sampled]) -> list[float]:
    """Draws of the failure rate. The strata's shares are uncertain too: the runs are a sample of the project."""
    chance = random.Random(0)
    draws = []
    for _ in range(DRAWS):
        weights = [chance.gammavariate(size, 1) for size, _, _ in strata]
        rates = [chance.betavariate(bad + PRIOR, good + PRIOR) for _, bad, good in strata]
        draws.append(sum(weight * rate for weight, rate in zip(weights, rates, strict=True)) / sum(weights))
    return draws
