"""Cleaning by the consensus of models that never saw the utterance that they judge.

RANSAC asks whether an utterance is typical of its class, which finds odd recordings. This asks whether its label is
likelier than the other classes, which finds wrong labels.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from trainables.cleaning.interface import Cleaning, suspect_rows
from trainables.cleaning.label_noise import beliefs
from trainables.data import Dataset, Floats, Indices, Mask
from trainables.models import Model
from trainables.records import History, Record
from trainables.settings import setting
from trainables.trial import Trial

_DOUBT = 0.2  # a wrong label costs a judge more than a missing one, so judges shun more than is dropped in the end


@dataclass(frozen=True)
class Consensus(Cleaning):
    name = "consensus"

    rounds: int = setting(4, ge=1, le=100)
    parts: int = setting(10, ge=2, le=1000)  # a draw leaves out one of so many groups of speakers

    def records(self, trial: Trial, data: Dataset, history: History) -> Iterator[Record]:
        belief = beliefs(self.left_out_scores(trial.model, data, trial.stream()), data.labels[data.fold.train])
        yield Record(0, {"suspects": suspect_rows(data, belief.suspicion, belief.trusted())}, last=True)

    def iteration_count(self, trial: Trial, data: Dataset) -> int:
        self.check(data)
        return 1

    def check(self, data: Dataset) -> None:
        for name, members in zip(data.corpus.class_names, data.by_class(data.fold.train), strict=True):
            if len(np.unique(data.corpus.speakers[members])) < 2:
                raise ValueError(
                    "consensus judges a speaker's labels by other speakers', "
                    f"and only one training speaker has {name!r}"
                )

    def seconds(self, trial: Trial, data: Dataset, iterations: int) -> float:
        return self.rounds * self.parts * super().seconds(trial, data, 1)

    def left_out_scores(self, model: Model, data: Dataset, rng: Generator) -> Floats:
        """[training utterances, classes]. The mean of the rounds after the first, which shun doubtful labels."""
        labels = data.labels[data.fold.train]
        scores, later = self._round(model, data, np.ones(len(labels), dtype=bool), rng), []
        for _ in range(1, self.rounds):
            later.append(self._round(model, data, beliefs(scores, labels).trusted(_DOUBT), rng))
            scores = np.mean(later, axis=0)
        return scores

    def _round(self, model: Model, data: Dataset, trusted: Mask, rng: Generator) -> Floats:
        train, corpus = data.fold.train, data.corpus
        labels, part = data.labels[train], self._parts(corpus.speakers[train], rng)
        scores = np.empty((len(train), corpus.classes))
        for left_out in (part == number for number in np.unique(part)):
            used = trusted & ~left_out
            used |= trusted & ~np.isin(labels, labels[used])  # a model needs every class
            scores[left_out] = model.fit(data, corpus.windows_of(train[used]), rng).score_utterances(train[left_out])
        # Summed over windows, scores would say more of an utterance's length than of its label.
        return scores / corpus.lengths[train, None] if model.frame_level else scores

    def _parts(self, speakers: Indices, rng: Generator) -> Indices:
        names, which = np.unique(speakers, return_inverse=True)
        return rng.permutation(len(names))[which] % self.parts
