"""Generated features, for tests and benchmarks that need only torch and numpy."""

import numpy as np

from trainables.data import Corpus, Dataset, Device, Fold


def make_corpus(lengths, labels, speakers=None, features=5, separation=1.0, seed=0, frames=None):
    """Frames scatter around a centre for each class."""
    rng, lengths, labels = np.random.default_rng(seed), np.asarray(lengths), np.asarray(labels)
    owner, classes = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), labels.max() + 1
    if frames is None:
        centres = (separation * rng.standard_normal((classes, features))).astype(np.float32)
        frames = rng.standard_normal((len(owner), features), dtype=np.float32)
        for start in range(0, len(owner), 1 << 16):
            frames[start : start + (1 << 16)] += centres[labels[owner[start : start + (1 << 16)]]]
    return Corpus(
        frames=np.asarray(frames, dtype=np.float32),
        owner=owner,
        offsets=np.r_[0, lengths.cumsum()],
        labels=labels,
        speakers=np.arange(len(labels)) // classes % 4 if speakers is None else np.asarray(speakers),
        agreement=rng.random(len(labels)),
        class_names=tuple(f"class{label}" for label in range(classes)),
    )


def make_fold(corpus, train, validation=(), test=()):
    """With no normalisation."""
    zeros = np.zeros((1, corpus.frames.shape[1]), dtype=np.float32)
    parts = (np.asarray(part, dtype=np.int64) for part in (train, validation, test))
    return Fold(*parts, np.zeros(len(corpus.labels), dtype=np.int64), zeros, zeros + 1)


def make_data(train=24, held_out=6, classes=3, longest=20, shortest=None, device=None, seed=0, **options):
    """So many training utterances, then as many for validation as for test. Classes take turns."""
    count = train + 2 * held_out
    lengths = np.random.default_rng(seed).integers(shortest or max(1, longest // 2), longest + 1, count)
    corpus = make_corpus(lengths, np.arange(count) % classes, seed=seed, **options)
    fold = make_fold(corpus, *np.split(np.arange(count), [train, train + held_out]))
    return Dataset(corpus, fold, corpus.labels, device or Device())


def all_training(corpus, device=None):
    return Dataset(corpus, make_fold(corpus, np.arange(len(corpus.labels))), corpus.labels, device or Device())


def training_windows(data):
    return data.corpus.windows_of(data.fold.train)


def window_matrix(data, windows):
    """Frames t-5 to t+4, the obvious way."""
    corpus, padded = data.corpus, {}
    rows = []
    for window in windows:
        utterance = corpus.owner[window]
        if utterance not in padded:
            padded[utterance] = np.pad(data.normalised(corpus.windows_of(np.array([utterance]))), ((5, 4), (0, 0)))
        position = window - corpus.offsets[utterance]
        rows.append(padded[utterance][position : position + 10].ravel())
    return np.array(rows)
