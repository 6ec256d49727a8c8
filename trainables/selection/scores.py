"""What the pool is ranked on. Higher means a more typical instance of its class."""

from collections.abc import Callable

import numpy as np

from trainables.data import Dataset, Floats, Indices
from trainables.selection.instances import Instances


def log_odds(class_scores: Floats, labels: Indices) -> Floats:
    """Each instance's own class against all the others together.

    It orders instances as Eqs. 1 and 2 of Le and Mower Provost do. Those ratios themselves round to exactly 1 for
    most utterances, which would leave nothing to rank.
    """
    rows = np.arange(len(labels))
    others = class_scores.copy()
    others[rows, labels] = -np.inf
    top = others.max(axis=1)
    others -= top[:, None]
    return np.asarray(class_scores[rows, labels] - top - np.log(np.exp(others).sum(axis=1)))


def classifier(pool: Instances, data: Dataset) -> Floats:
    return log_odds(pool.class_scores, pool.labels)


def human(pool: Instances, data: Dataset) -> Floats:
    """The share of listeners who agree with the label. A window has its utterance's."""
    return data.corpus.agreement[pool.utterances]


def prototypicality(pool: Instances, data: Dataset) -> Floats:
    """Minus the distance to the centre of the class's training instances."""
    return -np.asarray(np.linalg.norm(pool.features - pool.class_centres[pool.labels], axis=1))


SCORES: dict[str, Callable[[Instances, Dataset], Floats]] = {
    score.__name__: score for score in (classifier, human, prototypicality)
}
