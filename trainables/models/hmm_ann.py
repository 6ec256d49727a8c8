"""The hybrid HMM-ANN of Le and Mower Provost (2015, sections IV-A and V).

Each class is a one-state HMM. The transition terms are then the same for all classes, so an utterance's score is the
sum of the network's scores for its windows.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.random import Generator

from trainables.data import Dataset, Indices
from trainables.evaluation import uar
from trainables.models.interface import Classifier, Model
from trainables.settings import setting

if TYPE_CHECKING:
    from trainables.models.network import Network

_TIES = 3


@dataclass(frozen=True)
class HmmAnn(Model):
    kind = "hmm-ann"

    hidden: int = setting(1024, named=True, ge=1, le=65536)
    batch: int = setting(256, named=True, ge=1, le=1 << 20)
    rate: float = setting(0.01, gt=0)
    min_rate: float = setting(1e-4, gt=0)
    momentum: float = setting(0.9, gt=0, lt=1)
    l2: float = setting(2e-5, ge=0)
    max_epochs: int = setting(50, ge=1)
    precision: Literal["auto", "bfloat16", "float32"] = setting("auto")

    def __post_init__(self) -> None:
        if self.rate < self.min_rate:
            raise ValueError(f"rate {self.rate} is below min_rate {self.min_rate}, at which training stops")

    def check(self, data: Dataset) -> None:
        if data.corpus.one_vector_each:
            raise ValueError("hmm-ann reads windows of frames, and these features have none; use model.kind: linear")
        if not len(data.fold.validation):
            raise ValueError("hmm-ann's schedule follows validation UAR, and the split has no validation speakers")

    def seconds(self, data: Dataset, windows: float) -> float:
        return 13 * windows * (self.hidden * 5e-9 + 1.5e-4 / self.batch)

    def fit(self, data: Dataset, windows: Indices, rng: Generator) -> Classifier:
        from trainables.models.network import Network

        network = Network(data, windows, self.hidden, self.precision, rng)
        self.follow_schedule(network, rng)
        return network

    def follow_schedule(self, network: "Network", rng: Generator) -> None:
        """Trains until the rate is spent. An epoch that lowers validation UAR is undone and halves the rate."""
        validation = network.data.fold.validation
        labels = network.data.labels[validation]
        rate, best, ties, kept = self.rate, -math.inf, 0, network.weights.clone()
        while rate >= self.min_rate and network.epochs < self.max_epochs:
            network.train_epoch(self.batch, rate, self.momentum, self.l2, rng)
            scores = network.score_utterances(validation)
            # Rounded, since equal UARs summed from different recalls can differ in their last bit.
            score = round(uar(labels, scores.argmax(axis=1)), 12)
            if score < best or not np.isfinite(scores).all():
                network.restore(kept)
                rate, ties = rate / 2, 0
                continue
            kept.copy_(network.weights)
            best, ties = score, ties + 1 if score == best else 0
            if ties == _TIES:
                rate, ties = rate / 2, 0
        if best == -math.inf:
            raise FloatingPointError(f"the network diverged in every epoch; lower model.rate from {self.rate}")
