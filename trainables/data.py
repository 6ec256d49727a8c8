"""The arrays that a trial sees.

Utterances are numbered in the order of their ids. There is one window per frame, and a window has the number of the
frame at its centre.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
T = TypeVar("T")


def runs(starts: Indices, lengths: Indices) -> Indices:
    """The ranges `start .. start + length`, end to end."""
    ends = np.cumsum(lengths)
    return np.asarray(np.repeat(starts - (ends - lengths), lengths) + np.arange(lengths.sum()))


@dataclass(frozen=True)
class Corpus:
    """Un-normalised features and their labels. The trials on a node share one read-only copy."""

    frames: Floats  # [frames, features], float32
    owner: Indices  # [frames]: each frame's utterance
    offsets: Indices  # [utterances + 1]: each utterance's first frame
    labels: Indices  # [utterances]
    speakers: Indices  # [utterances]
    agreement: Floats  # [utterances]: the share of listeners who agree with the label, or NaN
    class_names: tuple[str, ...]

    @property
    def classes(self) -> int:
        return len(self.class_names)

    @property
    def one_vector_each(self) -> bool:
        """Whether the features are per utterance, as embeddings are."""
        return len(self.frames) == len(self.labels)

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    def windows_of(self, utterances: Indices) -> Indices:
        return runs(self.offsets[utterances], self.lengths[utterances])

    def in_pieces(self, utterances: Indices, values: int = 1 << 19) -> Iterator[Indices]:
        """`utterances` in runs that hold about so many feature values, which bounds the memory of a pass."""
        piece = np.cumsum(self.lengths[utterances]) * self.frames.shape[1] // values
        yield from np.split(utterances, np.flatnonzero(np.diff(piece)) + 1)

    def sum_by_utterance(self, values: Floats, utterances: Indices) -> Floats:
        """Sums `values`, which has one row for each of `windows_of(utterances)`."""
        lengths = self.lengths[utterances]
        return np.add.reduceat(values, np.cumsum(lengths) - lengths, dtype=np.float64)


@dataclass(frozen=True)
class Fold:
    """One split of the utterances, each part ascending, with the normalisation that goes with it."""

    train: Indices
    validation: Indices
    test: Indices
    group: Indices  # [utterances]: which row of `mean` and `scale` applies
    mean: Floats  # [groups, features], float32
    scale: Floats  # [groups, features], float32: one over the standard deviation


@dataclass(frozen=True)
class Device:
    """Where a trial computes."""

    name: str = "cpu"
    budget: int = 400 << 20  # bytes for a trial's own prepared copy of the features; a larger corpus is streamed


@dataclass(frozen=True)
class Dataset:
    """A corpus as one trial sees it."""

    corpus: Corpus
    fold: Fold
    labels: Indices  # [utterances]: the corpus's labels, after any noise
    device: Device = field(default_factory=Device)
    prepared: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, build: Callable[..., T], *arguments: Hashable) -> T:
        """`build(self, *arguments)`, kept for all the trial's fits."""
        if (build, arguments) not in self.prepared:
            self.prepared[build, arguments] = build(self, *arguments)
        built: T = self.prepared[build, arguments]
        return built

    def normalised(self, frames: Indices) -> Floats:
        """A normalised copy of these frames: [..., features]."""
        group = self.fold.group[self.corpus.owner[frames]]
        values = self.corpus.frames.take(frames, axis=0)
        values -= self.fold.mean.take(group, axis=0)
        values *= self.fold.scale.take(group, axis=0)
        return values

    def window_labels(self, windows: Indices) -> Indices:
        return self.labels[self.corpus.owner[windows]]

    def by_class(self, utterances: Indices) -> list[Indices]:
        return [utterances[self.labels[utterances] == label] for label in range(self.corpus.classes)]
