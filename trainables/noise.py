"""Wrong labels, made on purpose."""

import numpy as np
from numpy.random import Generator

from trainables.data import Corpus, Indices


def flip_labels(corpus: Corpus, train: Indices, share: float, rng: Generator) -> Indices:
    """The corpus's labels, with `share` of those in `train` each changed to another class at random.

    One utterance of every class is spared, so that noise cannot empty a class.
    """
    shuffled = rng.permutation(train)
    spared = np.unique(corpus.labels[shuffled], return_index=True)[1]
    flipped = rng.permutation(np.delete(shuffled, spared))[: round(share * len(train))]
    labels = corpus.labels.copy()
    labels[flipped] = (labels[flipped] + rng.integers(1, corpus.classes, len(flipped))) % corpus.classes
    return labels
