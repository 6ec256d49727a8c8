"""Corpora and study files for tests."""

import csv
import zlib

import numpy as np
import soundfile
import yaml

from study.corpus.synthetic import synthesise

SPLIT = {"validation": ["s03"], "test": ["s04", "s05", "s06", "s07"]}


def write_csv(path, header, rows, **dialect):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_speech(folder, speakers=8, each=4):
    rows = []
    for name, speaker, label, samples in synthesise(speakers, each, seconds=0.4):
        soundfile.write(folder / f"{name}.wav", samples, 16000)
        rows.append([f"{name}.wav", speaker, label])
    return write_csv(folder / "speech.csv", ["path", "speaker", "label"], rows)


def relabelled(manifest, to, change):
    """A copy of the manifest in which `change` has been applied to each row; None drops the row."""
    rows = [
        change(row | {"id": row["path"][:-4], "path": str(manifest.parent / row["path"])}) for row in read_csv(manifest)
    ]
    rows = list(filter(None, rows))
    return write_csv(to, list(rows[0]), [row.values() for row in rows])


def write_noise(path, seconds=0.2, rate=16000, **options):
    """A clip whose content depends on its name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = 0.1 * np.random.default_rng(zlib.crc32(path.name.encode())).standard_normal(int(seconds * rate))
    soundfile.write(path, samples, rate, **options)
    return path


def write_study(folder, manifest, name="study.yaml", **sections):
    """Small and quick unless `sections` say otherwise. A section that is None is left out."""
    study = {"corpus": {"path": str(manifest)}, "split": SPLIT, "model": {"hidden": 8, "max_epochs": 3}, "seeds": 1}
    (folder / name).write_text(
        yaml.safe_dump({key: value for key, value in (study | sections).items() if value is not None})
    )
    return folder / name


def stored_rows(results):
    """Every stored row but for timings, in a fixed order."""
    tables = dict.fromkeys(("predictions", "recalls", "selections", "draws", "suspects"), "*")
    snapshot = results.snapshot()
    return {
        name: snapshot.rows(f"select {columns} from {name} order by all")
        for name, columns in (tables | {"iterations": "* exclude fit_seconds"}).items()
    }
