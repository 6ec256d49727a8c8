"""The utterances that train a selection trial's first classifier."""

import numpy as np
from numpy.random import Generator

from trainables.data import Dataset, Indices
from trainables.selection.quotas import proportional


def initial_size(initial: float, data: Dataset) -> int:
    """`initial` is a share of the training utterances if below 1, and otherwise their count."""
    classes, train = data.corpus.classes, len(data.fold.train)
    size = max(classes, round(initial * train)) if initial < 1 else int(initial)
    if size < classes:
        raise ValueError(f"initial: {size} utterances cannot hold all {classes} classes")
    if size >= train:
        raise ValueError(f"initial: {size} utterances leave none of the {train} for training to select from")
    return size


def initial_set(data: Dataset, size: int, stratified: bool, rng: Generator) -> Indices:
    """`size` training utterances, ascending, with every class among them."""
    shuffled = rng.permutation(data.fold.train)
    classes = data.by_class(shuffled)
    if stratified:
        one_each = np.ones(len(classes), dtype=np.int64)
        quotas = 1 + proportional(size - len(classes), one_each, np.array([len(c) - 1 for c in classes]), rng)
        return np.sort(np.concatenate([members[:quota] for members, quota in zip(classes, quotas, strict=True)]))
    one_each = np.array([members[0] for members in classes])
    return np.sort(np.concatenate([one_each, shuffled[~np.isin(shuffled, one_each)]])[:size])
