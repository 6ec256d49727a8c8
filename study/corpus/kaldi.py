"""Kaldi data folders: wav.scp, utt2spk, a label file and perhaps segments."""

import math
import os
from pathlib import Path

from study.corpus.columns import NEEDS_SPEAKERS, segment
from study.corpus.manifest import Clip, Manifest, Utterance, tidy
from study.errors import InputError, refuse_all
from study.spec.sections import CorpusSection

_LABEL_FILES = ("utt2emo", "utt2emotion", "utt2label", "utt2lab", "utt2class", "labels")


def read_kaldi(folder: Path, section: CorpusSection) -> Manifest:
    found = [name for name in ([section.labels] if section.labels else _LABEL_FILES) if (folder / name).is_file()]
    if len(found) != 1:
        raise InputError(
            f"{folder}: a Kaldi folder needs one label file, and has {' and '.join(found) or 'none'} of "
            f"{section.labels or ', '.join(_LABEL_FILES)}. Name yours with corpus.labels"
        )
    if not (folder / "utt2spk").is_file() and not section.speakers:
        raise InputError(f"{folder}: no utt2spk. {NEEDS_SPEAKERS}")
    recordings, labels = _pairs(folder / "wav.scp"), _pairs(folder / found[0])
    speakers = {} if section.speakers else _pairs(folder / "utt2spk")
    commands = [name for name, entry in recordings.items() if entry.endswith("|")]
    refuse_all(
        f"{folder / 'wav.scp'} holds commands, which emosift never runs", commands, "Give the path of each audio file."
    )
    paths = {name: _locate(folder, entry) for name, entry in recordings.items()}
    spans = _pairs(folder / "segments") if (folder / "segments").is_file() else dict.fromkeys(recordings, "")
    manifest, problems = Manifest(f"Kaldi folder {folder.name}"), []
    for name in spans | labels:
        try:
            lacking = {"audio": spans, "label": labels} | ({} if section.speakers else {"speaker": speakers})
            if missing := [what for what, table in lacking.items() if name not in table]:
                raise ValueError(f"has no {' and no '.join(missing)}")
            recording, start, end = spans[name].split()[:3] if spans[name] else (name, math.nan, math.nan)
            if recording not in paths:
                raise ValueError(f"its recording {recording} is not in wav.scp")
            clip = Clip(paths[recording], *segment(float(start), float(end)))
            manifest.add(Utterance(name, clip, tidy(speakers.get(name, "")), tidy(labels[name])))
        except ValueError as error:
            problems.append(f"{name}: {error}")
    refuse_all(f"{folder} has utterances that cannot be used", problems)
    return manifest


def _pairs(path: Path) -> dict[str, str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: cannot read it as UTF-8 text: {error}") from None
    pairs: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if fields := line.strip().split(maxsplit=1):
            if len(fields) < 2 or fields[0] in pairs:
                raise InputError(
                    f"{path}, line {number}: {fields[0]} {'is given twice' if fields[1:] else 'has no value'}"
                )
            pairs[fields[0]] = fields[1]
    return pairs


def _locate(folder: Path, entry: str) -> str:
    """A relative path starts at the folder or, as in a recipe's data/train, up to two levels above it."""
    places = [os.path.abspath(folder / up / entry) for up in (".", "..", "../..")]
    return next(filter(os.path.exists, places), places[0])
