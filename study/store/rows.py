"""Between a trial's numbered rows and the stored tables, whose ids are text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.tables import RECORD, TRIAL_TABLES
from trainables.records import Columns, Ragged
from trainables.trial import Trial

_READ_BACK = {
    "selections": ("utterance", "positions"),
    "draws": ("draw", "label", "inliers"),
    "suspects": ("utterance", "kept"),
}


def trial_columns(trial: Trial) -> dict[str, Any]:
    method = trial.method
    group = {"strategy": method.strategy, "variant": method.described(), "model": trial.model.name}
    return {"trial": trial.id, **group, "fold": trial.fold, "seed": trial.seed}


def as_record(tables: dict[str, pa.Table]) -> pa.Table:
    """One row that holds an iteration's rows of every table, so that they are committed together."""
    columns = []
    for field in RECORD:
        rows = (
            tables[field.name].to_struct_array().combine_chunks()
            if field.name in tables
            else pa.nulls(0, field.type.value_type)
        )
        columns.append(pa.ListArray.from_arrays(np.array([0, len(rows)], dtype=np.int32), rows))
    return pa.Table.from_arrays(columns, schema=RECORD)


class Names:
    def __init__(self, utterances: Sequence[str], classes: Sequence[str]) -> None:
        labels = pa.array(classes, pa.string())
        self._texts = {"utterance": pa.array(utterances, pa.string()), "label": labels, "predicted": labels}

    def table(self, name: str, trial: Trial, columns: Columns) -> pa.Table:
        values = trial_columns(trial) | dict(columns)
        count = next((len(value) for value in values.values() if isinstance(value, np.ndarray)), 1)
        arrays = []
        for field in TRIAL_TABLES[name]:
            value = values[field.name]
            if isinstance(value, Ragged):
                offsets, positions = (
                    pa.array(np.r_[0, value.counts.cumsum()], pa.int32()),
                    pa.array(value.values, pa.int32()),
                )
                arrays.append(pa.ListArray.from_arrays(offsets, positions, mask=pa.array(value.counts == 0)))
            elif field.name in self._texts:
                arrays.append(self._texts[field.name].take(value))
            elif isinstance(value, np.ndarray):
                arrays.append(pa.array(value, field.type))
            else:
                arrays.append(pa.repeat(pa.scalar(value, field.type), count))
        return pa.Table.from_arrays(arrays, schema=TRIAL_TABLES[name])

    def history(self, tables: dict[str, pa.Table]) -> dict[str, Columns]:
        """What a trial needs of these stored rows to go on."""
        return {
            name: {column: self._numbers(column, table[column].combine_chunks()) for column in _READ_BACK[name]}
            for name, table in tables.items()
            if name in _READ_BACK
        }

    def _numbers(self, column: str, values: pa.Array) -> Any:
        if column == "positions":
            return Ragged(values.value_lengths().fill_null(0).to_numpy(), values.flatten().to_numpy())
        if column in self._texts:
            values = pc.index_in(values, self._texts[column]).cast(pa.int64())
        return values.to_numpy(zero_copy_only=False)
