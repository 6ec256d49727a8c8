"""The statistical tests, on plain numbers."""

import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_EXACT_BELOW = 25


class Test(NamedTuple):
    statistic: float
    p: float


class Estimate(NamedTuple):
    """A mean with its two-sided interval and p-value, which are None where the sample cannot give them."""

    mean: float
    low: float | None = None
    high: float | None = None
    p: float | None = None


def _chi_squared(statistic: float) -> Test:
    """With one degree of freedom. A p too small for a float is given as the smallest float, never as 0."""
    return Test(statistic, max(math.erfc(math.sqrt(statistic / 2)), sys.float_info.min))


def mcnemar(only_first: int, only_second: int) -> Test:
    """McNemar's test, from how many items only the first and only the second classifier got right.

    The statistic has the continuity correction. p is exact below 25 such items. The larger count is the direction.

    >>> round(mcnemar(417, 988).statistic, 3)
    231.246
    """
    if not all(count >= 0 and count % 1 == 0 for count in (only_first, only_second)):
        raise ValueError(f"the counts must be whole numbers from 0, not {only_first} and {only_second}")
    fewer, more = sorted((int(only_first), int(only_second)))
    if not (total := fewer + more):
        return Test(0.0, 1.0)
    test = _chi_squared((more - fewer - 1) ** 2 / total)
    if total < _EXACT_BELOW:
        return test._replace(p=min(1.0, sum(math.comb(total, k) for k in range(fewer + 1)) / 2 ** (total - 1)))
    return test


def mood(sample: "ArrayLike", reference: "ArrayLike") -> Test:
    """Mood's median test, with Yates' correction. Ties count as below; with nothing above the median, p is 1."""
    first, second = np.ravel(sample).astype(float), np.ravel(reference).astype(float)
    both = np.concatenate([first, second])
    if not (len(first) and len(second) and np.isfinite(both).all()):
        raise ValueError("each sample needs at least one value, and all values must be finite")
    above = both > np.median(both)
    if not above.any():
        return Test(0.0, 1.0)
    expected = np.outer([len(first), len(second)], [above.mean(), 1 - above.mean()])
    gap = max(0.0, abs(above[: len(first)].sum() - expected[0, 0]) - 0.5)
    return _chi_squared(float(gap**2 * (1 / expected).sum()))


def t_quantile(probability: float, freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, probability))


def t_estimate(mean: float, error: float, freedom: int, alpha: float) -> Estimate:
    from scipy.special import stdtr

    if error < 1e-12:  # no variation to judge a difference by
        return Estimate(mean, 0.0, 0.0, 1.0) if abs(mean) < 1e-12 else Estimate(mean)
    half = t_quantile(1 - alpha / 2, freedom) * error
    return Estimate(
        mean, mean - half, mean + half, max(2 * float(stdtr(freedom, -abs(mean) / error)), sys.float_info.min)
    )


def paired_t(differences: "ArrayLike", alpha: float) -> Estimate:
    values = np.asarray(differences, dtype=float)
    if len(values) < 2:
        return Estimate(float(values.mean()))
    return t_estimate(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values)), len(values) - 1, alpha)


def holm(family: Sequence[float | None]) -> list[float | None]:
    """Holm's adjustment. A test that could not be made is not counted."""
    tested = sorted((p, index) for index, p in enumerate(family) if p is not None)
    adjusted: list[float | None] = [None] * len(family)
    floor = 0.0
    for rank, (p, index) in enumerate(tested):
        adjusted[index] = floor = min(1.0, max(floor, p * (len(tested) - rank)))
    return adjusted
