"""The classifier of Erdem et al. (2010, section 3.1): a left-to-right HMM per class, with diagonal mixtures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.random import Generator

from trainables.data import Dataset, Floats, Indices
from trainables.models.interface import Classifier, Model
from trainables.settings import setting

if TYPE_CHECKING:
    from trainables.models.hmm import Hmm


@dataclass(frozen=True)
class GmmHmm(Model):
    kind = "gmm-hmm"

    states: int = setting(1, named=True, ge=1, le=64)
    mixtures: int = setting(16, named=True, ge=1, le=4096)
    max_epochs: int = setting(20, ge=1)  # passes of Baum-Welch
    min_gain: float = setting(1e-3, ge=0)  # in log-likelihood per frame; a pass that gains less is the last
    variance_floor: float = setting(0.01, gt=0, le=1)  # as a share of the training set's variance

    def check(self, data: Dataset) -> None:
        if self.states > 1 and data.corpus.one_vector_each:
            raise ValueError(f"{self.states} states need a sequence of frames, and these features have none")

    def seconds(self, data: Dataset, windows: float) -> float:
        return self.max_epochs * windows * self.states * (self.mixtures * 2e-9 + (5e-8 if self.states > 1 else 1e-8))

    def fit(self, data: Dataset, windows: Indices, rng: Generator) -> Classifier:
        labels = data.window_labels(windows)
        fits = [self.fit_class(data, windows[labels == label], rng) for label in range(data.corpus.classes)]
        return Hmms(data, [hmm for hmm, _ in fits], max(epochs for _, epochs in fits))

    def fit_class(self, data: Dataset, windows: Indices, rng: Generator) -> tuple["Hmm", int]:
        """One HMM of these frames, and the passes that it took."""
        from trainables.models.hmm import BaumWelch

        training = BaumWelch(data, windows, self.states, self.mixtures, self.variance_floor, rng)
        hmm, before, epochs = training.start(), -math.inf, 0
        while epochs < self.max_epochs:
            hmm, likelihood, reseeded = training.step(hmm)
            epochs += 1
            if not reseeded and likelihood - before < self.min_gain:
                break
            before = -math.inf if reseeded else likelihood
        return hmm, epochs


class Hmms(Classifier):
    """A window's score is the log-likelihood of its centre frame given the frames before it."""

    precision = "float32"

    def __init__(self, data: Dataset, hmms: Sequence["Hmm"], epochs: int = 0) -> None:
        self.data, self.hmms, self.epochs = data, hmms, epochs

    def score_windows(self, windows: Indices) -> Floats:
        from trainables.models.hmm import score_frames

        return score_frames(self.data, self.hmms, windows)
