"""Baum-Welch and scoring for left-to-right HMMs with diagonal Gaussian mixtures."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from trainables.data import Dataset, Floats, Indices
from trainables.models.blocks import Block, Blocks, training_moments
from trainables.models.chain import forward, reached
from trainables.models.products import product

_STARVED = 1.5  # frames; a component on one frame has no variance to estimate
_STAY = (1e-6, 1 - 1e-9)


class Hmm(NamedTuple):
    """A state goes to itself or to the next, so forbidden transitions have no parameter that could drift from zero."""

    stay: Floats  # [states]; the last is 1
    weights: Floats  # [states, mixtures]
    means: Floats  # [states, mixtures, features], relative to the training set's mean
    variances: Floats

    def coefficients(self) -> Floats:
        """[components, 2 * features + 1]: times a frame's moments, each weighted density's log to base 2."""
        linear = self.means / self.variances
        constant = np.log(self.weights) - 0.5 * (np.log(2 * np.pi * self.variances) + linear * self.means).sum(2)
        parts = np.concatenate([-0.5 / self.variances, linear, constant[..., None]], axis=2)
        return np.asarray(parts.reshape(self.weights.size, -1) / math.log(2), dtype=np.float32)


def _densities(coefficients: Tensor, block: Block, mixtures: int) -> tuple[Tensor, Tensor, Tensor]:
    """Scaled densities [states, mixtures, columns], their sums, and the states' log-likelihoods [states, frames].

    Base 2 because exp2 is four times as fast as exp, and clamped because denormals would slow the next product.
    """
    densities = product(coefficients, block.moments).unflatten(0, (-1, mixtures))
    top = densities.amax(1, keepdim=True)
    total = densities.sub_(top).clamp_(min=-40).exp2_().sum(1)
    return densities, total, total.log().add_(top[:, 0], alpha=math.log(2))[:, : len(block.positions)]


def _on_grid(emission: Tensor, block: Block) -> Tensor:
    grid = emission.new_zeros(len(emission), len(block.lengths), int(block.lengths.max()), dtype=torch.float64)
    grid.flatten(1).index_copy_(1, block.cells, emission.double())
    return grid


class BaumWelch:
    """Estimates one HMM. Frames of an utterance that are not among `windows` count as missing, and keep their time."""

    def __init__(
        self, data: Dataset, windows: Indices, states: int, mixtures: int, floor: float, rng: Generator
    ) -> None:
        self._shape, self._count, self._rng, self._device = (states, mixtures), len(windows), rng, data.device.name
        self._blocks = Blocks(data, windows, states * mixtures, in_order=states > 1, reused=True)
        self._variance = data.once(training_moments)[1]
        self._floor = floor * self._variance
        self._stay, self._seeds = np.ones(states), [np.arange(len(windows))]
        if states > 1:  # each state starts on its equal part of every utterance
            owner = data.corpus.owner[windows]
            lengths = data.corpus.lengths[owner]
            part = (windows - data.corpus.offsets[owner]) * states // lengths
            self._seeds = [np.flatnonzero((part == state) | (state not in part)) for state in range(states)]
            self._stay[:-1] = max(0.5, 1 - states / float(np.median(lengths)))

    def start(self) -> Hmm:
        """Broad components of equal weight, each on a frame drawn at random."""
        shape = (*self._shape, len(self._variance))
        hmm = Hmm(self._stay, np.zeros(self._shape), np.empty(shape), np.empty(shape))
        return self._seeded(hmm, np.ones(self._shape, dtype=bool))

    def step(self, hmm: Hmm) -> tuple[Hmm, float, bool]:
        """The re-estimated HMM, `hmm`'s log-likelihood per frame, and whether a starved component was re-seeded."""
        states, mixtures = self._shape
        coefficients = torch.from_numpy(hmm.coefficients()).to(self._device)
        sums = torch.zeros_like(coefficients, dtype=torch.float64)
        likelihood, transitions = sums.new_zeros(()), sums.new_zeros(2, states)
        with torch.inference_mode():
            for block in self._blocks:
                densities, total, emission = _densities(coefficients, block, mixtures)
                share = total.reciprocal_()
                if states > 1:
                    occupancy, emission = _align(_on_grid(emission, block), block, hmm.stay, transitions)
                    share[:, : len(block.positions)] *= occupancy
                likelihood += emission.sum(dtype=torch.float64)
                sums += product(block.moments, densities.mul_(share[:, None]).flatten(0, 1).T).T
        hmm, starved = self._maximise(hmm, sums.cpu().numpy().reshape(states, mixtures, -1), transitions.cpu().numpy())
        return hmm, likelihood.item() / self._count, starved

    def _maximise(self, old: Hmm, sums: Floats, transitions: Floats) -> tuple[Hmm, bool]:
        counts = sums[..., -1]
        starved = counts < _STARVED
        squares, means = np.split(sums[..., :-1] / np.maximum(counts, _STARVED)[..., None], 2, axis=2)
        visits, moves = -np.diff(transitions[0], append=0), transitions[1]
        stay = np.where(visits > 1e-6, 1 - moves / np.maximum(visits, 1e-6), old.stay).clip(*_STAY)
        stay[-1] = 1
        hmm = Hmm(stay, counts, means, np.maximum(squares - means**2, self._floor))
        return self._seeded(hmm, starved), bool(starved.any())

    def _seeded(self, hmm: Hmm, which: np.ndarray) -> Hmm:
        """Puts these components on random frames, and turns the weights from counts into shares."""
        for state in np.flatnonzero(which.any(axis=1)):
            seeds, count = self._seeds[state], int(which[state].sum())
            frames = self._blocks.frames(self._rng.choice(seeds, count, replace=count > len(seeds)))
            hmm.means[state, which[state]] = frames.cpu().numpy()
        hmm.variances[which] = self._variance
        weights = np.where(which, np.maximum(hmm.weights.mean(axis=1, keepdims=True), 1), hmm.weights)
        return hmm._replace(weights=weights / weights.sum(axis=1, keepdims=True))


def _align(emission: Tensor, block: Block, stay: Floats, transitions: Tensor) -> tuple[Tensor, Tensor]:
    """Each frame's state posteriors and each utterance's log-likelihood.

    Adds to `transitions` the expected steps that start in each state or a later one, and the expected moves out of it.
    """
    past, likelihood = reached(emission, stay)
    last = torch.from_numpy(block.lengths - 1).to(emission.device)
    rows = torch.arange(len(last), device=last.device)
    moves = past[:, rows, last].sum(1)
    transitions[0, 0] += last.sum()
    transitions[0, 1:] += past.cumsum(2)[:, rows, last].sum(1) - moves
    transitions[1, :-1] += moves
    past = past.flatten(1).index_select(1, block.cells)
    occupancy = torch.cat([1 - past[:1], past[:-1] - past[1:], past[-1:]]).float()
    return occupancy.clamp_(min=1e-15), likelihood


def score_frames(data: Dataset, hmms: Sequence[Hmm], windows: Indices) -> Floats:
    """[windows, hmms]: log p(frame | the frames before it), which sums to the utterance's log-likelihood."""
    corpus, (states, mixtures) = data.corpus, hmms[0].weights.shape
    needed = corpus.windows_of(np.unique(corpus.owner[windows])) if states > 1 else windows
    coefficients = [torch.from_numpy(hmm.coefficients()).to(data.device.name) for hmm in hmms]
    scores = np.empty((len(needed), len(hmms)), dtype=np.float32)
    with torch.inference_mode():
        for block in Blocks(data, needed, states * mixtures, in_order=states > 1, reused=False):
            columns = []
            for hmm, own in zip(hmms, coefficients, strict=True):
                emission = _densities(own, block, mixtures)[2]
                if states > 1:
                    so_far = forward(_on_grid(emission, block), hmm.stay).logsumexp(0)
                    emission = so_far.diff(prepend=so_far.new_zeros(len(so_far), 1)).flatten()[block.cells]
                columns.append(emission.flatten())
            scores[block.positions] = torch.stack(columns, dim=1).cpu().numpy()
    return scores if len(needed) == len(windows) else scores[np.searchsorted(needed, windows)]
