"""A cleaning trial ends on a subset. Fitting a model on that subset, or on its random control, is a further trial."""

from abc import ABC
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from trainables.data import Dataset, Floats, Indices, Mask
from trainables.models import Model
from trainables.records import Columns, History
from trainables.trial import Full, Method, Trial


@dataclass(frozen=True)
class Cleaning(Method, ABC):
    kind = "cleaning"
    name: ClassVar[str]

    @property
    def strategy(self) -> str:
        return self.name

    def judge(self, model: Model) -> Model:
        """The model that cleans the data for `model`."""
        return model


def suspect_rows(data: Dataset, scores: Floats, kept: Mask) -> Columns:
    """The `suspects` rows, from a score and a verdict for each training utterance."""
    train = data.fold.train
    flipped = data.labels[train] != data.corpus.labels[train]
    return {"utterance": train, "label": data.labels[train], "score": scores, "kept": kept, "flipped": flipped}


@dataclass(frozen=True)
class Cleaned(Full):
    """A fit on what the parent trial kept or, `at_random`, on as many utterances of each class drawn by chance."""

    cleaning: Cleaning
    at_random: bool = False

    @property
    def strategy(self) -> str:
        return f"{self.cleaning.name}-random" if self.at_random else self.cleaning.name

    def described(self) -> str:
        return self.cleaning.described()

    def control(self) -> "Cleaned | None":
        return None if self.at_random else replace(self, at_random=True)

    def utterances(self, trial: Trial, data: Dataset, history: History) -> Indices:
        suspects = history.parent["suspects"]
        kept: Indices = suspects["utterance"][suspects["kept"]]
        if self.at_random:
            rng, classes = trial.stream("subset"), zip(data.by_class(data.fold.train), data.by_class(kept), strict=True)
            kept = np.concatenate([rng.choice(members, len(inliers), replace=False) for members, inliers in classes])
        return np.sort(kept)
