"""The stored tables, and the version of the format that holds them."""

import pyarrow as pa

FORMAT_VERSION = 1

TEXT, WHOLE, NUMBER, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
GROUP = {"strategy": TEXT, "variant": TEXT, "model": TEXT}
"""What results are never pooled over."""
IN_GROUP = "(strategy, variant, model) = ($strategy, $variant, $model)"
"""A condition for a query that is given a group's three values as parameters."""
_TRIAL = {"trial": TEXT, **GROUP, "fold": WHOLE, "seed": WHOLE}
_UARS = {"validation_uar": NUMBER, "test_uar": NUMBER}
_CLIP = {"utterance": TEXT, "path": TEXT, "speaker": TEXT, "label": TEXT}


def schema(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(columns, metadata={"emosift.format": str(FORMAT_VERSION)})


STUDY_TABLES = {
    "utterances": schema(
        **_CLIP, frames=WHOLE, seconds=NUMBER, start=NUMBER, end=NUMBER, channel=WHOLE, agreement=NUMBER
    ),
    "left_out": schema(**_CLIP, reason=TEXT),
    "splits": schema(fold=WHOLE, utterance=TEXT, part=TEXT),
    "prosody": schema(utterance=TEXT, pitch=pa.large_list(pa.float32()), intensity=pa.large_list(pa.float32())),
    "launches": schema(started=TEXT, study=TEXT, versions=TEXT, hardware=TEXT),
    # A column for each setting follows these.
    "trials": schema(
        **_TRIAL,
        kind=TEXT,
        parent=TEXT,
        control=TEXT,
        stochastic=FLAG,
        planned=FLAG,
        planned_iterations=WHOLE,
        status=TEXT,
        stored_iterations=WHOLE,
        error=TEXT,
    ),
}
"""One file each: NAME.parquet."""

TRIAL_TABLES = {
    "iterations": schema(
        **_TRIAL,
        iteration=WHOLE,
        utterances=WHOLE,
        windows=WHOLE,
        fraction=NUMBER,
        **_UARS,
        epochs=WHOLE,
        fit_seconds=NUMBER,
        device=TEXT,
        precision=TEXT,
    ),
    "predictions": schema(trial=TEXT, iteration=WHOLE, utterance=TEXT, label=TEXT, predicted=TEXT),
    "recalls": schema(trial=TEXT, iteration=WHOLE, part=TEXT, label=TEXT, correct=WHOLE, total=WHOLE),
    "selections": schema(trial=TEXT, iteration=WHOLE, utterance=TEXT, positions=pa.list_(pa.int32())),
    "draws": schema(**_TRIAL, draw=WHOLE, label=TEXT, threshold=NUMBER, inliers=WHOLE, **_UARS),
    "suspects": schema(**_TRIAL, utterance=TEXT, label=TEXT, score=NUMBER, kept=FLAG, flipped=FLAG),
}
"""One file for each finished trial: NAME/TRIAL.parquet."""

RECORD = schema(**{name: pa.list_(pa.struct(table)) for name, table in TRIAL_TABLES.items()})
"""One iteration of an unfinished trial, as a single row: unfinished/TRIAL.ITERATION.parquet."""


def tables_of(kind: str) -> tuple[str, ...]:
    """A trial is done when it has a file in each of these. They are written in this order."""
    return ("draws", "suspects") if kind == "cleaning" else ("predictions", "recalls", "selections", "iterations")


def record_rows(record: pa.Table, name: str) -> pa.Table:
    """A record's rows of one table."""
    return pa.Table.from_struct_array(record[name].combine_chunks().flatten()).cast(TRIAL_TABLES[name])
