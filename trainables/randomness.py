"""Random streams, and seeded tie-breaking."""

import hashlib

import numpy as np
from numpy.random import Generator

from trainables.data import Floats, Indices


def stream(*keys: int | str) -> Generator:
    """A generator that depends on `keys` alone, such as (seed, fold, strategy, iteration)."""
    name = "\0".join(map(str, keys))
    return np.random.default_rng(int.from_bytes(hashlib.sha256(name.encode()).digest()))


def ascending_order(values: Floats, rng: Generator) -> Indices:
    """The indices that sort `values`, with ties in random order and never in file order."""
    shuffled = rng.permutation(len(values))
    return shuffled[np.argsort(values[shuffled], kind="stable")]
