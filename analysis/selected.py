"""What a strategy selected at each iteration: its pitch, its intensity and its place in the utterance."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from analysis.curves import Floats, Key
from analysis.tables import IN_GROUP

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

Numbers = NDArray[Any]
_BEFORE, _AFTER = 5, 4  # frames of a window around its centre


class _Instances(NamedTuple):
    iteration: Numbers
    utterance: Numbers
    position: Numbers | None  # None for whole utterances


def _ratio(sums: Numbers, counts: Numbers) -> Floats:
    return np.asarray(np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0))


class Selected:
    """Arrays are [classes, iterations from 1, ...], over all seeds and folds. Classes are the corpus's own labels."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self._snapshot, table = snapshot, snapshot.table("utterances")
        self.classes: list[str] = snapshot.folder.header["identity"]["corpus.classes"]
        self._ids, self._frames = table["utterance"].combine_chunks(), table["frames"].to_numpy()
        number = {name: index for index, name in enumerate(self.classes)}
        self._labels = np.array([number[label] for label in table["label"].to_pylist()])
        self._speakers = np.unique(table["speaker"].to_pylist(), return_inverse=True)[1]

    def _instances(self, key: Key) -> Iterator[_Instances]:
        trials = self._snapshot.rows(
            f"select trial from trials where {IN_GROUP} and status = 'done'",
            **key._asdict(),
        )
        for trial in trials:
            rows = self._snapshot.of_trials("selections", [trial["trial"]]).filter(pc.field("iteration") > 0)
            iteration, utterance = (
                rows["iteration"].to_numpy() - 1,
                pc.index_in(rows["utterance"], self._ids).to_numpy(),
            )
            if key.strategy.startswith("ucb-"):
                yield _Instances(iteration, utterance, None)
                continue
            lists = rows["positions"].combine_chunks()
            whole = lists.is_null().to_numpy(zero_copy_only=False)
            counts = np.where(whole, self._frames[utterance], lists.value_lengths().fill_null(0).to_numpy())
            position = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
            position[~np.repeat(whole, counts)] = lists.flatten().to_numpy()
            yield _Instances(np.repeat(iteration, counts), np.repeat(utterance, counts), position)

    def positions(self, key: Key, iterations: int, bins: int) -> Floats:
        """[classes, iterations, bins]: the share of an iteration's windows in each stretch of their utterances."""
        counts = np.zeros(len(self.classes) * iterations * bins)
        for iteration, utterance, position in self._instances(key):
            assert position is not None
            place = (2 * position + 1) * bins // (2 * self._frames[utterance])
            counts += np.bincount(
                (self._labels[utterance] * iterations + iteration) * bins + place, minlength=len(counts)
            )
        grid = counts.reshape(-1, iterations, bins)
        return _ratio(grid, grid.sum(axis=2, keepdims=True))

    def prosody(self, key: Key, iterations: int) -> Floats:
        """[classes, iterations, 4]: the mean and spread of pitch, then of intensity, averaged over the instances."""
        starts = self._tracks[0]
        sums, counts = np.zeros((2, 4, len(self.classes) * iterations))
        measures = self._measures(by_window=not key.strategy.startswith("ucb-"))
        for iteration, utterance, position in self._instances(key):
            cell = self._labels[utterance] * iterations + iteration
            for index, measure in enumerate(measures):
                values = measure[utterance if position is None else starts[utterance] + position]
                known = np.isfinite(values)
                sums[index] += np.bincount(cell[known], values[known], minlength=sums.shape[1])
                counts[index] += np.bincount(cell[known], minlength=sums.shape[1])
        return _ratio(sums, counts).T.reshape(-1, iterations, 4)

    def _measures(self, by_window: bool) -> list[Floats]:
        starts, lengths, tracks = self._tracks
        first, end = starts, starts + lengths
        if by_window:
            order = np.argsort(starts, kind="stable")
            first, end = (np.repeat(bound[order], lengths[order]) for bound in (first, end))
            centre = np.arange(len(first))
            first, end = np.maximum(first, centre - _BEFORE), np.minimum(end, centre + _AFTER + 1)
        measures = []
        for track in tracks:
            running = (np.r_[0, np.nancumsum(values)] for values in (np.isfinite(track), track, track**2))
            count, total, squares = (sums[end] - sums[first] for sums in running)
            mean = _ratio(total, count)
            measures += [mean, np.sqrt(np.maximum(_ratio(squares, count * (count > 1)) - mean**2, 0))]
        return measures

    @cached_property
    def _tracks(self) -> tuple[Numbers, Numbers, list[Floats]]:
        """Each utterance's start and length in the two tracks, which are z-normalised by speaker and then squashed."""
        table = self._snapshot.table("prosody")
        utterances, counts = (
            pc.index_in(table["utterance"], self._ids).to_numpy(),
            pc.list_value_length(table["pitch"]).to_numpy(),
        )
        starts, lengths = np.zeros((2, len(self._ids)), dtype=np.int64)
        starts[utterances], lengths[utterances] = counts.cumsum() - counts, counts
        speaker, tracks = np.repeat(self._speakers[utterances], counts), []
        for name in ("pitch", "intensity"):
            values = pc.list_flatten(table[name]).to_numpy().astype(float)
            known = np.bincount(speaker, np.isfinite(values))
            values -= _ratio(np.bincount(speaker, np.nan_to_num(values)), known)[speaker]
            spread = np.sqrt(_ratio(np.bincount(speaker, np.nan_to_num(values) ** 2), known))
            tracks.append((1 + np.tanh(values / np.maximum(spread, 1e-6)[speaker] / 2)) / 2)
        return starts, lengths, tracks
