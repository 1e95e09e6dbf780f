import pytest
from bench.gates import KINDS, coin_tosses, simulate

from evalsmith.experiments.paired import paired_change


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("examples", [7, 50])
def test_false_alarms_are_rare_and_the_interval_holds_the_truth(kind, examples):
    assert simulate(kind, examples, 0, 400)[0] <= 0.05
    assert simulate(kind, examples, 0.1, 400)[1] >= 0.92


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_drop_is_found(kind):
    assert simulate(kind, 200, 0.45, 30)[0] >= 0.9


@pytest.mark.parametrize(("count", "noise"), [(7, 0), (40, 0), (200, 10)])
def test_the_smallest_drop_that_is_claimed_is_the_smallest_that_fails(count, noise):
    def with_falls(falls):
        return paired_change([1] * noise + [-1] * (noise + falls) + [0] * (count - 2 * noise - falls))

    falls = round(with_falls(0).smallest_seen * count)
    assert with_falls(falls).is_drop and not with_falls(falls - 1).is_drop


def test_more_keys_bring_no_more_false_alarms():
    assert simulate(coin_tosses, 20, 0, 1000, keys=5)[0] <= 0.05


@pytest.mark.parametrize("kind", KINDS)
def test_large_drops_add_few_false_alarms_from_fifty_examples(kind):
    assert simulate(kind, 50, 0, 400)[2] <= 0.05
