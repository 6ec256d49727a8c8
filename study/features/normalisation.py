"""The statistics by which trials normalise the shared features."""

import numpy as np
from numpy.typing import NDArray

from study.corpus.splits import TEST, TRAIN, VALIDATION
from trainables.data import Corpus, Floats, Fold, Indices
from trainables.vectors import inverse_spread


def make_folds(corpus: Corpus, parts: NDArray[np.int8], normalize: str) -> list[Fold]:
    """One pass over the frames serves all folds: it sums them by cells of utterances that no fold tells apart."""
    by_speaker = normalize in ("speaker", "le2015")
    speakers = corpus.speakers if by_speaker else np.zeros_like(corpus.speakers)
    _, first, cell = np.unique(np.vstack([speakers, parts]).T, axis=0, return_index=True, return_inverse=True)
    sums = _sums(corpus, cell.ravel(), len(first))
    folds = []
    for part in parts:
        group = np.where(part == TEST, speakers.max() + 1, speakers) if normalize == "le2015" else speakers
        counted = part[first] == TRAIN if normalize == "train" else np.ones(len(first), dtype=bool)
        totals = np.zeros((group.max() + 1, *sums.shape[1:]))
        np.add.at(totals, group[first][counted], sums[counted])
        mean, square = (totals[:, power] / np.maximum(totals[:, 0], 1) for power in (1, 2))
        if normalize == "none":
            mean, square = np.zeros_like(mean), np.ones_like(mean)
        train, validation, test = (np.flatnonzero(part == which) for which in (TRAIN, VALIDATION, TEST))
        folds.append(
            Fold(train, validation, test, group, mean.astype(np.float32), inverse_spread(mean, square - mean**2))
        )
    return folds


def _sums(corpus: Corpus, cell: Indices, cells: int) -> Floats:
    """[cells, 3, features]: the count, the sum and the sum of squares."""
    sums = np.zeros((cells, 3, corpus.frames.shape[1]))
    if corpus.frames.size:
        for utterances in corpus.in_pieces(np.argsort(cell, kind="stable")):
            for run in np.split(utterances, np.flatnonzero(np.diff(cell[utterances])) + 1):
                frames = corpus.frames.take(corpus.windows_of(run), axis=0).astype(np.float64)
                sums[cell[run[0]], 0] += len(frames)
                sums[cell[run[0]], 1:] += np.einsum("ij->j", frames), np.einsum("ij,ij->j", frames, frames)
    return sums
