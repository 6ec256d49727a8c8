"""Sharing a step among classes or utterances, in whole instances."""

from bisect import bisect_left

import numpy as np
from numpy.random import Generator

from trainables.data import Floats, Indices
from trainables.randomness import ascending_order


def share_out(step: int, owed: Floats, available: Indices, rng: Generator) -> Indices:
    """Hands out `step` instances one by one, each to the group that is owed most and has any left.

    Computed at once: find the level to which the debts can be paid down in whole instances, then give the rest to the
    largest remainders.
    """
    whole = np.floor(owed).astype(np.int64)

    def paid_down_to(level: int) -> Indices:
        return np.clip(whole - level, 0, available)

    levels = range(int((whole - available).min()), int(whole.max()) + 1)
    level = levels[bisect_left(levels, True, key=lambda level: bool(paid_down_to(level).sum() <= step))]
    quotas = paid_down_to(level)
    next_in_line = np.flatnonzero(paid_down_to(level - 1) > quotas)
    by_remainder = next_in_line[ascending_order((whole - owed)[next_in_line], rng)]
    quotas[by_remainder[: step - quotas.sum()]] += 1
    return quotas


def balanced(step: int, taken: Indices, available: Indices, rng: Generator) -> Indices:
    """The smallest groups first. One that runs out leaves its share to the others."""
    return share_out(step, -taken.astype(np.float64), available, rng)


def proportional(step: int, taken: Indices, available: Indices, rng: Generator) -> Indices:
    """In proportion to each group's size. What rounding withholds stays owed, so small groups get their turn."""
    sizes = taken + available
    return share_out(step, (taken.sum() + step) * sizes / sizes.sum() - taken, available, rng)
