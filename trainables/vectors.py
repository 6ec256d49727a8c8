"""One vector per utterance."""

import numpy as np

from trainables.data import Dataset, Floats


def utterance_vectors(data: Dataset) -> Floats:
    """[utterances, values]: the embedding, or the mean and spread of the frames; standardised on the training set."""
    corpus, everyone = data.corpus, np.arange(len(data.labels))
    if corpus.one_vector_each:
        vectors = data.normalised(everyone)
    else:
        pieces = []
        for utterances in corpus.in_pieces(everyone):
            frames, lengths = data.normalised(corpus.windows_of(utterances)), corpus.lengths[utterances, None]
            mean = corpus.sum_by_utterance(frames, utterances) / lengths
            frames -= np.repeat(mean.astype(np.float32), lengths[:, 0], axis=0)
            spread = np.sqrt(corpus.sum_by_utterance(np.square(frames, out=frames), utterances) / lengths)
            pieces.append(np.hstack([mean, spread], dtype=np.float32))
        vectors = np.concatenate(pieces)
    train = vectors[data.fold.train]
    centre = train.mean(axis=0, dtype=np.float64)
    vectors -= centre
    vectors *= inverse_spread(centre, train.var(axis=0, dtype=np.float64))
    return vectors


def inverse_spread(mean: Floats, variance: Floats) -> Floats:
    """One over the standard deviation; 1 for a feature that varies by rounding alone, which must not be blown up."""
    varies = variance > 1e-12 * np.square(mean) + 1e-30
    return np.asarray(1 / np.sqrt(np.where(varies, variance, 1)), dtype=np.float32)
