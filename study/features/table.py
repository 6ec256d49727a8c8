"""A user's own numbers, one row for each utterance: features such as openSMILE's, or class probabilities."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from study.corpus.columns import USUAL
from study.corpus.manifest import Utterance
from study.corpus.sheet import column_key, read_sheet
from study.errors import InputError, some
from study.features.cache import Entry
from study.features.sources import Source
from trainables.data import Floats

_IDS = [*USUAL["id"], "name", *USUAL["audio"]]
# Never features: a label or a speaker among them would leak, and so would a row number where rows are sorted by label.
_DESCRIPTIVE = {"", "unnamed:_0", "index", "_index_level_0_", "frametime", "frameindex", *_IDS}
_DESCRIPTIVE |= {name for meaning, names in USUAL.items() if meaning != "duration" for name in names}


class TableSource(Source):
    """Rows are joined by id, or by a file's path or name. No audio is read."""

    def __init__(self, path: Path, columns: Sequence[str] = ()) -> None:
        """Takes the `columns`, in that order, or else all that are not a manifest's."""
        super().__init__()
        sheet = read_sheet(path, _IDS)
        names = [column_key(name) for name in sheet.header]
        if missing := [name for name in columns if column_key(name) not in names]:
            raise InputError(f"{path}: no column for {some(missing)}")
        numeric = [names.index(column_key(name)) for name in columns]
        numeric = numeric or [index for index, name in enumerate(names) if name not in _DESCRIPTIVE]
        if not numeric:
            raise InputError(f"{path}: no column of numbers among {some(sheet.header)}")
        self.columns, self.width = [sheet.header[index] for index in numeric], len(numeric)
        self._values = np.empty((len(sheet.rows), self.width), dtype=np.float32)
        for place, index in enumerate(numeric):
            self._values[:, place] = sheet.numbers(sheet.column(index), sheet.header[index])
        self._name, self._row = path.name, dict[str, int]()
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, text in enumerate(sheet.column(next(names.index(name) for name in _IDS if name in names))):
            file = PurePosixPath(text.strip("'").replace("\\", "/"))  # openSMILE quotes its names
            for name in {text, str(file), str(file.parent / file.stem), file.stem}:
                self._rows[name].append(row)

    def survey(self, utterances: Sequence[Utterance]) -> dict[str, str]:
        faults = {}
        for utterance in utterances:
            rows = self._rows.get(utterance.id) or self._rows.get(utterance.clip.path, [])
            if len(rows) != 1:
                faults[utterance.id] = f"{self._name} has {len(rows) or 'no'} rows for the id {utterance.id!r}"
            elif not (finite := np.isfinite(self._values[rows[0]])).all():
                faults[utterance.id] = f"its {self.columns[finite.argmin()]} in {self._name} is empty or not finite"
            else:
                digest = hashlib.sha256(self._values[rows[0]].tobytes()).hexdigest()[:32]
                self._row[utterance.id], self.keys[utterance.id] = rows[0], digest
                self.entries[utterance.id] = Entry(digest, frames=1)
        return faults

    def load(self, utterances: Sequence[Utterance]) -> Floats:
        return self._values[[self._row[utterance.id] for utterance in utterances]]
