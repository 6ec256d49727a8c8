"""Trying each ranking that has code or settings of the user's, in this process and before any training."""

import traceback
from dataclasses import replace

import numpy as np

from study.errors import InputError
from study.inputs import Inputs
from trainables.data import Corpus, Dataset, Floats, Fold, Indices
from trainables.models import Classifier
from trainables.randomness import stream
from trainables.selection import LEVELS
from trainables.selection.instances import Instances
from trainables.selection.rankings import rank_within
from trainables.selection.scores import classifier

_EACH = 12  # utterances of a class


class _Guesses(Classifier):
    def __init__(self, data: Dataset) -> None:
        self.data = data

    def score_windows(self, windows: Indices) -> Floats:
        return stream("guesses").standard_normal((len(windows), self.data.corpus.classes), dtype=np.float32)


def try_rankings(inputs: Inputs) -> list[str]:
    """Calls each on a small pool with made-up features and scores, and gives their names. Raises InputError."""
    tried = {(s.level, s.ranking): s for s in inputs.study.selections if s.ranking.source or s.ranking.settings}
    for name, ranking in tried:
        data, level, rng = _made_up(inputs), LEVELS[name], stream("rehearsal")
        first = np.arange(len(data.labels))[data.corpus.owner] < 2 * data.corpus.classes
        pool, selected = (
            Instances(level, data, _Guesses(data), level.instances(data, mask)) for mask in (~first, first)
        )
        nothing = selected.utterances[:0]
        try:
            for step in (len(pool) // 3, len(pool)):
                groups, quotas = level.quotas(step, data, pool.utterances, nothing, selected.utterances, rng)
                rank_within(groups, quotas, pool, classifier(pool, data), selected, ranking, rng)
        except Exception as error:
            file = getattr(getattr(ranking.function, "__code__", None), "co_filename", None)
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
            where = f" ({file}, line {lines[-1]})" if lines and ranking.source else ""
            raise InputError(
                f"the ranking {ranking.name} fails at the level {name}{where}: {type(error).__name__}: {error}"
            ) from None
    return list(dict.fromkeys(ranking.name for _, ranking in tried))


def _made_up(inputs: Inputs) -> Dataset:
    outline, width = inputs.outline[0], inputs.source.width
    count, length = _EACH * outline.classes, 1 if outline.one_vector_each else 30
    everyone = np.arange(count)
    corpus: Corpus = replace(
        outline,
        frames=stream("features").standard_normal((count * length, width), dtype=np.float32),
        owner=everyone.repeat(length),
        offsets=np.arange(count + 1) * length,
        labels=everyone % outline.classes,
        speakers=everyone * 3 // count,
        agreement=np.ones(count),
    )
    same = np.zeros((1, width), dtype=np.float32)
    return Dataset(corpus, Fold(everyone, everyone[:0], everyone[:0], 0 * everyone, same, same + 1), corpus.labels)
