"""Features by content, in packs that are written once under a new name.

Nothing is ever changed in place, so two runs can fill the cache at once, and any part of it can be deleted.
"""

import os
import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from study.errors import InputError
from trainables.data import Floats

_PACK_BYTES, _PACK_SECONDS = 32 << 20, 5


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "emosift")
    return Path(os.environ.get("EMOSIFT_CACHE") or default).expanduser().absolute()


class Entry(NamedTuple):
    """What is known of a clip without reading its features."""

    digest: str  # of its samples
    seconds: float = 0.0
    silent: bool = False
    frames: int = 0


class Shelf:
    """The packs of one kind of feature. As a context, it writes what was added, even on an interruption."""

    def __init__(self, name: str) -> None:
        self._folder = cache_folder() / name
        self.entries: dict[str, Entry] = {}
        self._places: dict[str, tuple[Path, int]] = {}
        self._waiting: dict[str, Floats] = {}
        self._bytes, self._since = 0, time.monotonic()
        for path in sorted(self._folder.glob("*.arrow"), reverse=True):
            try:
                with pa.memory_map(str(path)) as source:
                    pack = pa.ipc.open_file(source).get_batch(0)
                    keys, *columns = (pack[name].to_pylist() for name in ("key", *Entry._fields))
            except (OSError, pa.ArrowException):
                continue  # deleted or damaged: its clips are computed again
            self.entries.update(zip(keys, map(Entry, *columns), strict=True))
            self._places.update((key, (path, row)) for row, key in enumerate(keys))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._write()

    def add(self, key: str, entry: Entry, features: Floats | None = None) -> None:
        self.entries[key], self._waiting[key] = entry, np.empty(0, np.float32) if features is None else features.ravel()
        self._bytes += self._waiting[key].nbytes
        if self._bytes >= _PACK_BYTES or time.monotonic() - self._since > _PACK_SECONDS:
            self._write()

    def _write(self) -> None:
        waiting, self._waiting, self._bytes, self._since = self._waiting, {}, 0, time.monotonic()
        if not waiting:
            return
        offsets = np.cumsum([0, *map(len, waiting.values())])
        columns = dict(zip(Entry._fields, zip(*(self.entries[key] for key in waiting), strict=True), strict=True))
        values = pa.LargeListArray.from_arrays(offsets, np.concatenate(list(waiting.values()), dtype=np.float32))
        pack = pa.record_batch({"key": list(waiting), **columns, "values": values})
        path = self._folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.arrow"
        partial = path.with_suffix(".partial")
        try:
            # Private, since speech can be rebuilt from its features well enough to be understood.
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(exist_ok=True)
            with partial.open("wb") as file:
                with pa.ipc.new_file(file, pack.schema) as writer:
                    writer.write_batch(pack)
                file.flush()
                os.fsync(file.fileno())
            partial.rename(path)
        except OSError as error:
            if partial.is_file():
                partial.unlink()
            raise InputError(
                f"cannot write the feature cache in {self._folder}: {error.strerror or error}. "
                "Make room, or set EMOSIFT_CACHE to another folder"
            ) from None
        self._places.update((key, (path, row)) for row, key in enumerate(waiting))

    def gather(self, keys: Sequence[str], width: int) -> Floats:
        """[frames, width], end to end. One pack is mapped at a time. Raises FileNotFoundError if one was deleted."""
        offsets = np.cumsum([0, *(self.entries[key].frames * width for key in keys)])
        flat, wanted = np.empty(offsets[-1], dtype=np.float32), defaultdict(list)
        for index, key in enumerate(keys):
            path, row = self._places[key]
            wanted[path].append((index, row))
        for path, rows in wanted.items():
            with pa.memory_map(str(path)) as source:
                lists = pa.ipc.open_file(source).get_batch(0)["values"]
                values, starts = lists.values.to_numpy(), lists.offsets.to_numpy()
                for index, row in rows:
                    flat[offsets[index] : offsets[index + 1]] = values[starts[row] : starts[row + 1]]
        return flat.reshape(-1, width)
