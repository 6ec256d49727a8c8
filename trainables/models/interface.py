"""What every model offers: fit on a subset, then score windows and utterances."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from trainables.data import Dataset, Floats, Indices
from trainables.settings import Settings


class Classifier(ABC):
    """A fitted model. Scores are log-likelihoods by class, up to a term that is the same for all classes."""

    data: Dataset
    epochs: int
    precision: str

    @abstractmethod
    def score_windows(self, windows: Indices) -> Floats:
        """[windows, classes], for ascending `windows`."""

    def score_utterances(self, utterances: Indices) -> Floats:
        """[utterances, classes], for ascending `utterances`: the sum over each one's windows."""
        corpus = self.data.corpus
        return corpus.sum_by_utterance(self.score_windows(corpus.windows_of(utterances)), utterances)


@dataclass(frozen=True)
class Model(Settings, ABC):
    """A kind of classifier, with its settings."""

    kind: ClassVar[str]
    stochastic: ClassVar[bool] = True  # False: the same data always give the same classifier
    frame_level: ClassVar[bool] = True  # False: one vector per utterance, so windows cannot be selected

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.described()}".rstrip(":")

    def check(self, data: Dataset) -> None:
        """Raises ValueError where this model makes no sense on `data`."""

    @abstractmethod
    def seconds(self, data: Dataset, windows: float) -> float:
        """Roughly how long one core needs for a fit on so many windows."""

    @abstractmethod
    def fit(self, data: Dataset, windows: Indices, rng: Generator) -> Classifier:
        """Trains from scratch on ascending `windows`, among which every class occurs."""
