"""Ranking methods (Le and Mower Provost 2015, section IV-E).

A ranking gets one group's candidates in ascending order of agreement, and gives the positions of the `k` to take.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from trainables.data import Floats, Indices
from trainables.randomness import ascending_order
from trainables.selection.instances import Candidates, Instances
from trainables.selection.quotas import balanced
from trainables.settings import text_of


def ascending(pool: Candidates, k: int, rng: Generator) -> Indices:
    return np.arange(k)


def descending(pool: Candidates, k: int, rng: Generator) -> Indices:
    return np.arange(len(pool) - k, len(pool))


def median(pool: Candidates, k: int, rng: Generator) -> Indices:
    """Those nearest the median position. Where two are as near and one fits, the seed decides."""
    first, odd = divmod(len(pool) - k, 2)
    return np.arange(k) + first + int(rng.integers(odd + 1))


def uniform(pool: Candidates, k: int, rng: Generator) -> Indices:
    """The middles of `k` equal stretches."""
    return (2 * np.arange(k) + 1) * len(pool) // (2 * k)


def random(pool: Candidates, k: int, rng: Generator) -> Indices:
    """The control: agreement plays no part."""
    return rng.choice(len(pool), k, replace=False)


def coverage(pool: Candidates, k: int, rng: Generator, hardest: float = 0.1, strata: int = 50) -> Indices:
    """Coverage-centric selection: sets the `hardest` share aside, then draws evenly from strata of equal width.

    What was set aside is taken last, easiest first, so that a trial still ends on the full set.
    """
    if not (0 <= hardest < 1 and strata >= 1):
        raise ValueError("hardest is a share from 0 to below 1, and strata is at least 1")
    aside = min(int(hardest * len(pool)), len(pool) - k)
    agreement = pool.agreement[aside:]
    stratum = np.digitize(agreement, np.linspace(agreement[0], agreement[-1], strata + 1)[1:-1])
    sizes = np.bincount(stratum, minlength=strata)
    quotas = balanced(k, np.zeros_like(sizes), sizes, rng)
    turn = np.arange(len(stratum)) - (np.cumsum(sizes) - sizes)[stratum]
    return aside + ascending_order(stratum.astype(np.float64), rng)[turn < quotas[stratum]]


RANKINGS: dict[str, Callable[..., Indices]] = {
    ranking.__name__: ranking for ranking in (ascending, descending, median, uniform, random, coverage)
}


@dataclass(frozen=True)
class Ranking:
    """A ranking function, ours or a user's, with its settings."""

    name: str
    function: Callable[..., Any] = field(compare=False)
    settings: tuple[tuple[str, Any], ...] = ()
    source: str = ""  # a digest of a user's code, so that editing it starts new trials

    def described(self) -> str:
        source = [("source", self.source)] if self.source else []
        return ",".join(f"{name}={text_of(value)}" for name, value in [*self.settings, *source])

    def take(self, pool: Candidates, k: int, rng: Generator) -> Indices:
        """The numbers of the instances that it takes."""
        taken = np.asarray(self.function(pool, k, rng, **dict(self.settings)))
        if self.source and not (
            taken.shape == (k,)
            and taken.dtype.kind in "iu"
            and len(np.unique(taken)) == k
            and 0 <= taken.min() <= taken.max() < len(pool)
        ):
            raise ValueError(
                f"the ranking {self.name} must return {k} different whole positions from 0 to {len(pool) - 1}, "
                f"and returned {np.array2string(taken, threshold=12)}"
            )
        return np.asarray(pool.numbers[taken])


def rank_within(
    groups: Indices,
    quotas: Indices,
    pool: Instances,
    agreement: Floats,
    selected: Instances,
    ranking: Ranking,
    rng: Generator,
) -> Indices:
    """The instances, ascending, that `ranking` takes from the pool to fill each group's quota."""
    order = ascending_order(agreement, rng)
    order = order[np.argsort(groups[order], kind="stable")]
    bounds = np.concatenate([[0], np.bincount(groups, minlength=len(quotas)).cumsum()])
    taken = [
        ranking.take(Candidates(pool, order[bounds[g] : bounds[g + 1]], agreement, selected), int(quotas[g]), rng)
        for g in np.flatnonzero(quotas)
    ]
    return np.sort(np.concatenate(taken))
