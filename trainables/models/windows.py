"""Context windows: frames t-5 to t+4, normalised, and zero beyond the utterance's ends."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from trainables.data import Dataset, Indices

BEFORE, WIDTH = 5, 10
_CHUNK = 1 << 13


class Windows:
    """Serves batches of windows on the trial's device, without ever holding the window matrix.

    Within the device's budget it keeps the normalised frames with zero rows between utterances, so that a strided
    view of them is the window matrix. Past it, each batch is made from the shared features, with the same values.
    """

    def __init__(self, data: Dataset, dtype: torch.dtype) -> None:
        # Without `prepared`, which will hold this object: a cycle would keep the copy alive after the trial.
        self._data, self._dtype, self._device = replace(data, prepared={}), dtype, data.device.name
        count, features = data.corpus.frames.shape
        self.width = WIDTH * features
        self.columns = (self.width + 8) // 8 * 8  # then a 1 for the bias, and zeros up to a width that GPUs like
        self._tail = torch.eye(1, self.columns - self.width, dtype=dtype, device=self._device)
        rows = count + BEFORE * len(data.corpus.offsets) + 8
        self._view: Tensor | None = None
        if rows * features * dtype.itemsize <= data.device.budget:
            padded = torch.zeros(rows, features, dtype=dtype, device=self._device)
            for start in range(0, count, _CHUNK):
                frames = np.arange(start, min(start + _CHUNK, count))
                values = torch.from_numpy(data.normalised(frames)).to(self._device, dtype)
                padded.index_copy_(0, self._first_rows(frames) + BEFORE, values)
            self._view = padded.as_strided((rows - WIDTH - 7, self.columns), (features, 1))

    def centres(self, windows: Indices) -> Tensor:
        """[windows, features]: the frame at each one's centre."""
        if self._view is None:
            return torch.from_numpy(self._data.normalised(windows)).to(self._device, self._dtype)
        return self._view[:, : self.width].chunk(WIDTH, dim=1)[BEFORE].index_select(0, self._first_rows(windows))

    def batches(self, windows: Indices, size: int) -> Iterator[Tensor]:
        """[size, columns] at a time, in the order given."""
        if self._view is not None:
            for rows in self._first_rows(windows).split(size):
                batch = self._view.index_select(0, rows)
                batch[:, self.width :] = self._tail
                yield batch
        else:
            chunk = size * max(1, 1024 // size)
            for start in range(0, len(windows), chunk):
                yield from self._streamed(windows[start : start + chunk]).split(size)

    def _first_rows(self, windows: Indices) -> Tensor:
        return torch.from_numpy(windows + BEFORE * self._data.corpus.owner[windows].astype(np.int64)).to(self._device)

    def _streamed(self, windows: Indices) -> Tensor:
        corpus = self._data.corpus
        owner = corpus.owner[windows, None]
        frames = windows[:, None] + np.arange(-BEFORE, WIDTH - BEFORE)
        inside = frames.clip(corpus.offsets[owner], corpus.offsets[owner + 1] - 1)
        values = self._data.normalised(inside)
        values[inside != frames] = 0
        matrix = torch.from_numpy(values).flatten(1).to(self._device, self._dtype)
        return torch.cat([matrix, self._tail.expand(len(matrix), -1)], dim=1)
