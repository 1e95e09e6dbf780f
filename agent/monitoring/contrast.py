"""Which traits are commoner in one group of runs than in another, beyond chance."""

from collections import Counter
from collections.abc import Hashable, Sequence, Set
from math import comb

BY_LUCK = 0.01
"""How often any trait at all is named when the groups do not differ."""


def commoner_in[T: Hashable](group: Sequence[Set[T]], others: Sequence[Set[T]]) -> list[T]:
    """The surest first. Fisher's exact test, with Bonferroni's correction for the number of traits."""
    inside = Counter(trait for traits in group for trait in traits)
    outside = Counter(trait for traits in others for trait in traits)
    compared = len(inside.keys() | outside.keys())
    chances = {trait: chance_of_split(inside[trait], len(group), outside[trait], len(others)) for trait in inside}
    named = [trait for trait, chance in chances.items() if chance * compared < BY_LUCK]
    return sorted(named, key=lambda trait: (chances[trait], str(trait)))


def count_with[T: Hashable](trait: T, group: Sequence[Set[T]]) -> int:
    return sum(trait in traits for traits in group)


def chance_of_split(inside: int, group: int, outside: int, others: int) -> float:
    """That at least `inside` of the runs with a trait would fall in the group by luck."""
    with_trait = inside + outside
    ways = sum(comb(group, count) * comb(others, with_trait - count) for count in range(inside, with_trait + 1))
    return ways / comb(group + others, with_trait)
