"""What a ranking sees: utterances or windows, with their values computed when first asked for."""

from functools import cached_property

import numpy as np

from trainables.data import Dataset, Floats, Indices
from trainables.models import Classifier
from trainables.selection.levels import Level


class Instances:
    """Training utterances or windows, as the level has it. Attributes have one row per instance."""

    def __init__(self, level: Level, data: Dataset, classifier: Classifier, numbers: Indices) -> None:
        self._level, self._data, self._classifier, self.numbers = level, data, classifier, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def utterances(self) -> Indices:
        return self._level.utterances(self._data, self.numbers)

    @property
    def labels(self) -> Indices:
        return self._data.labels[self.utterances]

    @property
    def speakers(self) -> Indices:
        return self._data.corpus.speakers[self.utterances]

    @cached_property
    def features(self) -> Floats:
        return self._level.features(self._data, self.numbers)

    @cached_property
    def class_scores(self) -> Floats:
        """The current classifier's log-likelihood of each class."""
        return self._level.class_scores(self._classifier, self.numbers)

    @property
    def class_centres(self) -> Floats:
        """[classes, features]: the mean of all the class's training instances, selected or not."""
        return self._data.once(_class_centres, self._level)


class Candidates(Instances):
    """The part of the pool that shares one quota, in ascending order of `agreement`."""

    def __init__(self, pool: Instances, positions: Indices, agreement: Floats, selected: Instances) -> None:
        super().__init__(pool._level, pool._data, pool._classifier, pool.numbers[positions])
        self._pool, self._positions = pool, positions
        self.agreement = agreement[positions]
        self.selected = selected  # the whole training set so far

    @cached_property
    def class_scores(self) -> Floats:
        return self._pool.class_scores[self._positions]


def _class_centres(data: Dataset, level: Level) -> Floats:
    centres = []
    for members in data.by_class(data.fold.train):
        instances = data.corpus.windows_of(members) if level.unit == "windows" else members
        centres.append(level.features(data, instances).mean(axis=0, dtype=np.float64))
    return np.array(centres, dtype=np.float32)
