"""What a trial hands over after each iteration: new rows, by table and column.

`utterance`, `label` and `predicted` hold numbers here, which the store turns into text. A column that is a single
value holds for all its rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from trainables.data import Corpus, Indices, Mask

Columns = Mapping[str, Any]
Rows = Mapping[str, Columns]


class Ragged(NamedTuple):
    """A column of lists, end to end. A count of zero stands for null."""

    counts: Indices
    values: Indices


@dataclass(frozen=True)
class Record:
    iteration: int
    rows: Rows
    last: bool
    metrics: Mapping[str, float | None] = field(default_factory=dict)  # reported to Tune


@dataclass(frozen=True)
class History:
    """The stored rows that a trial starts from."""

    iterations: int = 0  # how many of its own records are stored
    own: Rows = field(default_factory=dict)
    parent: Rows = field(default_factory=dict)


def selection_rows(corpus: Corpus, added: Mapping[int, Indices]) -> Columns:
    """The `selections` rows for the windows added, ascending, at each iteration."""
    parts = []
    for iteration, windows in added.items():
        owner = corpus.owner[windows]
        utterances, counts = np.unique(owner, return_counts=True)
        partial = counts < corpus.lengths[utterances]
        positions = (windows - corpus.offsets[owner])[np.repeat(partial, counts)]
        parts.append((np.full(len(utterances), iteration), utterances, counts * partial, positions))
    iterations, utterances, counts, positions = map(np.concatenate, zip(*parts, strict=True))
    return {"iteration": iterations, "utterance": utterances, "positions": Ragged(counts, positions)}


def selected_windows(corpus: Corpus, rows: Columns) -> Mask:
    """Which windows the `selections` rows hold."""
    utterances, (counts, positions) = rows["utterance"], rows["positions"]
    selected = np.zeros(len(corpus.frames), dtype=bool)
    selected[corpus.windows_of(utterances[counts == 0])] = True
    selected[np.repeat(corpus.offsets[utterances], counts) + positions] = True
    return selected
