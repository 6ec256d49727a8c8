"""What a results folder says of its study: the header, and the tables that no trial writes."""

import datetime
import json
import platform
from dataclasses import fields
from importlib import metadata
from typing import Any

import numpy as np
import pyarrow as pa

from analysis.tables import FORMAT_VERSION, STUDY_TABLES
from study import allocation
from study.corpus.audio import RATE
from study.corpus.manifest import Utterance
from study.corpus.splits import PARTS, TRAIN
from study.features.sources import AudioSource
from study.inputs import Inputs
from study.plan import Planned
from study.store.rows import trial_columns
from trainables.cleaning import Cleaned
from trainables.selection import Selection
from trainables.settings import Settings

_LIBRARIES = {"emosift", "ray", "torch", "numpy", "scipy", "pyarrow", "soundfile", "soxr", "transformers", "optuna"}


def identity(inputs: Inputs) -> dict[str, Any]:
    """The spelling of the classes decides no result, but the stored rows must agree on it."""
    return inputs.identity | {"corpus.classes": list(inputs.outline[0].class_names)}


def header(inputs: Inputs) -> dict[str, Any]:
    return {
        "format": FORMAT_VERSION,
        "identity": identity(inputs),
        "study_folder": str(inputs.study.folder),
        "corpus": inputs.manifest.title,
        "notes": inputs.manifest.notes,
        "embedding": inputs.study.features.name,
    }


def _clip(utterance: Utterance) -> dict[str, Any]:
    return {
        "utterance": utterance.id,
        "speaker": utterance.speaker,
        "label": utterance.label,
        **utterance.clip._asdict(),
    }


def corpus_tables(inputs: Inputs) -> dict[str, pa.Table]:
    utterances, (folds, count) = inputs.manifest.utterances, inputs.parts.shape
    rows = {
        "utterances": [
            _clip(u)
            | {
                "frames": e.frames,
                "seconds": e.seconds or None,
                "agreement": None if np.isnan(u.agreement) else u.agreement,
            }
            for u, e in zip(utterances, inputs.entries, strict=True)
        ],
        "left_out": [_clip(utterance) | {"reason": reason} for utterance, reason in inputs.manifest.left_out],
    }
    tables = {name: pa.Table.from_pylist(values, STUDY_TABLES[name]) for name, values in rows.items()}
    splits = [
        np.repeat(np.arange(folds), count),
        tables["utterances"]["utterance"].take(np.tile(np.arange(count), folds)),
        pa.array(PARTS).take(inputs.parts.ravel()),
    ]
    return tables | {"splits": pa.table(splits, schema=STUDY_TABLES["splits"])}


def prosody_table(inputs: Inputs) -> pa.Table | None:
    """Of the training utterances. None without selection, audio or the prosody extra."""
    if not inputs.study.selections or not isinstance(inputs.source, AudioSource):
        return None
    from study.features import mfcc, prosody

    if not prosody.available():
        return None
    trained = np.flatnonzero((inputs.parts == TRAIN).any(axis=0))
    utterances = [inputs.manifest.utterances[index] for index in trained]
    values = inputs.source.computed(utterances, prosody.PROSODY)
    offsets = np.cumsum([0, *(mfcc.frame_count(round(inputs.entries[i].seconds * RATE)) for i in trained)])
    tracks = [pa.LargeListArray.from_arrays(offsets, pa.array(track, mask=np.isnan(track))) for track in values.T]
    return pa.table([[utterance.id for utterance in utterances], *tracks], schema=STUDY_TABLES["prosody"])


def trials_table(trials: list[Planned]) -> pa.Table:
    fixed, settings = [], []
    for planned in trials:
        trial = planned.trial
        fixed.append(
            trial_columns(trial)
            | {"kind": trial.method.kind, "parent": trial.parent, "control": planned.control}
            | {"stochastic": trial.model.stochastic, "planned": True, "planned_iterations": planned.iterations}
        )
        method = trial.method.cleaning if isinstance(trial.method, Cleaned) else trial.method
        own = {"number": planned.number, "model_kind": trial.model.kind, **_settings(trial.model), **_settings(method)}
        if isinstance(method, Selection):
            own |= {
                "level": method.level,
                "ranking": method.ranking.name,
                "ranking_settings": method.ranking.described(),
            }
        settings.append(own)
    table = pa.Table.from_pylist(fixed, STUDY_TABLES["trials"])
    for name in dict.fromkeys(name for own in settings for name, value in own.items() if value is not None):
        table = table.append_column(name, pa.array([own.get(name) for own in settings]))
    return table


def _settings(settings: Settings) -> dict[str, Any]:
    values = {item.name: getattr(settings, item.name) for item in fields(settings) if item.metadata}
    return {name: value.described() if isinstance(value, Settings) else value for name, value in values.items()}


def launch_table(inputs: Inputs, cluster: dict[str, Any]) -> pa.Table:
    versions = {"python": platform.python_version()}
    versions |= {name: found.version for name in sorted(_LIBRARIES) for found in metadata.distributions(name=name)}
    driver = {"system": platform.platform(), "processor": allocation.processor(), "cpus": allocation.cpus()}
    row = {
        "started": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "study": inputs.study.source.decode(errors="replace"),
        "versions": json.dumps(versions),
        "hardware": json.dumps({"driver": driver | {"memory": allocation.memory()}, **cluster}),
    }
    return pa.Table.from_pylist([row], STUDY_TABLES["launches"])
