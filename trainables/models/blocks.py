"""Frames in the form that makes each step of EM one matrix product, in blocks that stay in cache."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trainables.data import Dataset, Floats, Indices, runs
from trainables.models.windows import Windows
from trainables.vectors import inverse_spread

_STRIDE = 240  # oneDNN compiles a kernel for each shape, so a block is a multiple of this. Powers of 2 thrash the cache


class Block(NamedTuple):
    moments: Tensor  # [2 * features + 1, columns]: x², x and 1 for each frame, then columns of zeros
    positions: Indices  # of its frames among those asked for
    # Only where order matters: each frame's cell in a grid of [utterances, longest], and the utterances' lengths.
    cells: Tensor
    lengths: Indices


def training_moments(data: Dataset) -> tuple[Floats, Floats]:
    """The mean and variance of the normalised training frames. A constant feature gets a variance of 1."""
    corpus, source = data.corpus, data.once(Windows, torch.float32)
    shift, sums, count = source.centres(corpus.offsets[data.fold.train[:1]]), 0.0, 0
    for utterances in corpus.in_pieces(data.fold.train):
        frames = source.centres(corpus.windows_of(utterances)).sub_(shift)
        sums += torch.stack([frames.sum(0), frames.square_().sum(0)]).double().cpu().numpy()
        count += len(frames)
    offset, square = np.asarray(sums) / count
    mean = offset + shift[0].cpu().numpy()
    return mean.astype(np.float32), inverse_spread(mean, square - offset**2).astype(np.float64) ** -2


class Blocks:
    """The frames at `windows`, less the training mean: far from zero, x² and x would cancel in float32."""

    def __init__(self, data: Dataset, windows: Indices, components: int, in_order: bool, reused: bool) -> None:
        corpus, self._windows, self._device = data.corpus, windows, data.device.name
        self._corpus, self._source = corpus, data.once(Windows, torch.float32)
        self._mean = torch.from_numpy(data.once(training_moments)[0]).to(self._device)
        self._in_order = in_order
        densities = 1 << (25 if self._device != "cpu" else 19 if in_order else 18)
        size = max(1, densities // max(32, components) // _STRIDE) * _STRIDE
        if in_order:  # whole utterances, with like lengths together so that the grids are full
            utterances, first, counts = np.unique(corpus.owner[windows], return_index=True, return_counts=True)
            order = np.argsort(corpus.lengths[utterances], kind="stable")
            block = np.cumsum(corpus.lengths[utterances[order]]) // size
            self._pieces = [runs(first[u], counts[u]) for u in np.split(order, np.flatnonzero(np.diff(block)) + 1)]
        else:
            self._pieces = np.split(np.arange(len(windows)), range(size, len(windows), size))
        fits = len(windows) * (2 * len(self._mean) + 1) * 4 <= data.device.budget
        self._kept = [self._block(piece) for piece in self._pieces] if reused and fits else None

    def __iter__(self) -> Iterator[Block]:
        return iter(self._kept or map(self._block, self._pieces))

    def frames(self, positions: Indices) -> Tensor:
        return self._source.centres(self._windows[positions]).sub_(self._mean)

    def _block(self, positions: Indices) -> Block:
        frames = self.frames(positions)
        count, features = frames.shape
        moments = frames.new_empty(2 * features + 1, -(-count // _STRIDE) * _STRIDE)
        moments[features:-1, :count] = frames.T
        moments[-1] = 1
        moments[features:, count:] = 0
        torch.mul(moments[features:-1], moments[features:-1], out=moments[:features])
        cells = lengths = positions[:0]
        if self._in_order:
            windows = self._windows[positions]
            owner = self._corpus.owner[windows]
            starts = np.diff(owner, prepend=-1) != 0
            lengths = self._corpus.lengths[owner[starts]]
            cells = (np.cumsum(starts) - 1) * lengths.max() + windows - self._corpus.offsets[owner]
        return Block(moments, positions, torch.from_numpy(cells).to(self._device), lengths)
