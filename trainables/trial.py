"""A trial: one seed of one strategy, on one fold with one model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from numpy.random import Generator

from trainables.data import Corpus, Dataset, Device, Fold, Indices
from trainables.evaluation import fit_and_test
from trainables.models import Model
from trainables.noise import flip_labels
from trainables.randomness import stream
from trainables.records import History, Record, selection_rows
from trainables.settings import Settings


@dataclass(frozen=True)
class Method(Settings, ABC):
    """What a trial does, with its settings."""

    kind: ClassVar[str]

    @property
    @abstractmethod
    def strategy(self) -> str: ...

    @abstractmethod
    def records(self, trial: "Trial", data: Dataset, history: History) -> Iterator[Record]:
        """One record for each iteration that `history` lacks."""

    def iteration_count(self, trial: "Trial", data: Dataset) -> int:
        """How many records the trial yields at most. Raises ValueError where the settings cannot work on `data`."""
        return 1

    def seconds(self, trial: "Trial", data: Dataset, iterations: int) -> float:
        """Roughly how long one core needs for the trial."""
        return trial.model.seconds(data, data.corpus.lengths[data.fold.train].sum())

    def control(self) -> "Method | None":
        """The same method with chance in the place of judgement."""
        return None


@dataclass(frozen=True)
class Trial:
    id: str
    method: Method
    model: Model
    fold: int
    seed: int
    noise: float = 0.0
    parent: str | None = None

    def stream(self, *keys: int | str) -> Generator:
        return stream(self.seed, self.fold, self.method.strategy, *keys)

    def dataset(self, corpus: Corpus, folds: Sequence[Fold], device: Device) -> Dataset:
        fold, labels = folds[self.fold], corpus.labels
        if self.noise:
            labels = flip_labels(corpus, fold.train, self.noise, stream(self.seed, self.fold, "noise"))
        return Dataset(corpus, fold, labels, device)

    def records(self, corpus: Corpus, folds: Sequence[Fold], device: Device, history: History) -> Iterator[Record]:
        return self.method.records(self, self.dataset(corpus, folds, device), history)


@dataclass(frozen=True)
class Full(Method):
    """A single fit, on all the training data unless a subclass says otherwise."""

    kind = "fit"

    @property
    def strategy(self) -> str:
        return "full"

    def utterances(self, trial: Trial, data: Dataset, history: History) -> Indices:
        return data.fold.train

    def records(self, trial: Trial, data: Dataset, history: History) -> Iterator[Record]:
        windows = data.corpus.windows_of(self.utterances(trial, data, history))
        _, rows, uars = fit_and_test(trial.model, data, windows, 0, trial.stream(0))
        yield Record(0, {**rows, "selections": selection_rows(data.corpus, {0: windows})}, last=True, metrics=uars)


@dataclass(frozen=True)
class Search(Full):
    """One setting of a hyperparameter search: a fit that is never shown the test set."""

    kind = "search"

    @property
    def strategy(self) -> str:
        return "search"

    def records(self, trial: Trial, data: Dataset, history: History) -> Iterator[Record]:
        return super().records(trial, replace(data, fold=replace(data.fold, test=data.fold.test[:0])), history)
