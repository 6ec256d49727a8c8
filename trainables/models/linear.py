"""Class-balanced logistic regression on one vector per utterance."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trainables.data import Dataset, Floats, Indices
from trainables.models.interface import Classifier, Model
from trainables.settings import setting
from trainables.vectors import utterance_vectors


@dataclass(frozen=True)
class Linear(Model):
    kind = "linear"
    stochastic = False
    frame_level = False

    # Per input value, so that one default suits 78 MFCC statistics and 1,536 embedding values.
    # scikit-learn's C is 1 / (l2 * values).
    l2: float = setting(0.05, gt=0)
    max_epochs: int = setting(500, ge=1)

    def seconds(self, data: Dataset, windows: float) -> float:
        return 0.05 + windows / float(data.corpus.lengths.mean()) * (1e-4 if data.corpus.one_vector_each else 1e-5)

    def fit(self, data: Dataset, windows: Indices, rng: Generator) -> Classifier:
        from trainables.models.logistic import fit_logistic

        utterances = np.flatnonzero(np.bincount(data.corpus.owner[windows]))
        vectors = data.once(utterance_vectors)[utterances]
        penalty = self.l2 * vectors.shape[1]
        weight, bias, epochs = fit_logistic(
            vectors, data.labels[utterances], data.corpus.classes, penalty, self.max_epochs, data.device.name
        )
        return Hyperplanes(data, weight, bias, epochs)


class Hyperplanes(Classifier):
    """The classes were weighted equally, so the logits need no division by priors."""

    precision = "float32"

    def __init__(self, data: Dataset, weight: Floats, bias: Floats, epochs: int) -> None:
        self.data, self.weight, self.bias, self.epochs = data, weight, bias, epochs

    def score_utterances(self, utterances: Indices) -> Floats:
        return np.asarray(self.data.once(utterance_vectors)[utterances] @ self.weight.T + self.bias)

    def score_windows(self, windows: Indices) -> Floats:
        """Each window has an equal part of its utterance's score."""
        utterances, which = np.unique(self.data.corpus.owner[windows], return_inverse=True)
        return np.asarray((self.score_utterances(utterances) / self.data.corpus.lengths[utterances, None])[which])
