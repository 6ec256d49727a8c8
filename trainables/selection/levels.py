"""Selection levels (Le and Mower Provost 2015, section IV-D): what an instance is, and who shares a step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from trainables.data import Dataset, Floats, Indices, Mask
from trainables.models import Classifier
from trainables.selection.quotas import balanced, proportional
from trainables.vectors import utterance_vectors

Quotas = Callable[[int, Dataset, Indices, Indices, Indices, Generator], tuple[Indices, Indices]]


def by_class(
    step: int, data: Dataset, pool: Indices, added: Indices, initial: Indices, rng: Generator
) -> tuple[Indices, Indices]:
    """Evens out the classes of the whole training set."""
    groups = data.labels[pool]
    taken = np.bincount(data.labels[np.concatenate([initial, added])], minlength=data.corpus.classes)
    return groups, balanced(step, taken, np.bincount(groups, minlength=len(taken)), rng)


def by_utterance(
    step: int, data: Dataset, pool: Indices, added: Indices, initial: Indices, rng: Generator
) -> tuple[Indices, Indices]:
    """Takes from every utterance outside the initial set, in proportion to its length."""
    taken = np.bincount(added, minlength=len(data.labels))
    return pool, proportional(step, taken, np.bincount(pool, minlength=len(taken)), rng)


@dataclass(frozen=True)
class Level:
    unit: Literal["utterances", "windows"]
    # From the step and the utterance of each instance in the pool, added so far and in the initial set: the group of
    # each instance in the pool, and how many to take from each group.
    quotas: Quotas

    def instances(self, data: Dataset, windows: Mask) -> Indices:
        """The instances that make up these windows."""
        return np.flatnonzero(windows if self.unit == "windows" else windows[data.corpus.offsets[:-1]])

    def windows(self, data: Dataset, instances: Indices) -> Indices:
        return instances if self.unit == "windows" else data.corpus.windows_of(instances)

    def utterances(self, data: Dataset, instances: Indices) -> Indices:
        """The utterance of each instance."""
        return data.corpus.owner[instances] if self.unit == "windows" else instances

    def class_scores(self, classifier: Classifier, instances: Indices) -> Floats:
        return classifier.score_windows(instances) if self.unit == "windows" else classifier.score_utterances(instances)

    def features(self, data: Dataset, instances: Indices) -> Floats:
        """A window's centre frame, or an utterance's one vector."""
        return data.normalised(instances) if self.unit == "windows" else data.once(utterance_vectors)[instances]


LEVELS = {
    "ucb": Level("utterances", by_class),
    "sucb": Level("windows", by_class),
    "sus": Level("windows", by_utterance),
}
