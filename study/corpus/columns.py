"""A manifest's columns: which one means what, and the utterances that they describe."""

import math
import os
import posixpath
import re
from pathlib import Path

from study.corpus.manifest import Clip, Manifest, Seconds, Utterance, tidy
from study.corpus.sheet import Sheet, column_key, read_sheet
from study.errors import InputError, refuse_all, some, unknown
from study.spec.sections import CorpusSection

USUAL = {
    "id": ["id", "utterance", "utterance_id", "utt_id", "utt", "key"],
    "audio": ["path", "file", "file_name", "filename", "file_path", "filepath", "audio_filepath", "audio", "wav"],
    "label": ["label", "emotion", "emo", "class"],
    "speaker": ["speaker", "speaker_id", "spk", "spk_id"],
    "start": ["start", "start_time", "offset"],
    "end": ["end", "end_time"],
    "duration": ["duration"],
    "agreement": ["agreement", "confidence"],
    "channel": ["channel"],
    "split": ["split", "part"],
}
NEEDS_SPEAKERS = (
    "Speakers keep the test set apart from training: a model that has heard the test speakers scores far too high. "
    "To go on without them knowingly, set corpus.speakers: unknown"
)
_PARTS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_PARTS |= dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation"], "validation")
_SIDES = {"a": 0, "l": 0, "left": 0, "b": 1, "r": 1, "right": 1}
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:[.,]\d+)?)")


def read_manifest(path: Path, section: CorpusSection, needs_audio: bool = True) -> Manifest:
    names = {meaning: list(usual) for meaning, usual in USUAL.items()}
    names |= {meaning: [column_key(name)] if name else [] for meaning, name in section.columns.items()}
    sheet = read_sheet(path, names["audio"] + names["label"] + names["id"])
    cells = {meaning: _column(sheet, meaning, keys, meaning in section.columns) for meaning, keys in names.items()}
    required = [
        "label",
        *(["audio"] if needs_audio or not cells["id"] else []),
        *([] if section.speakers else ["speaker"]),
    ]
    for meaning in required:
        if not cells[meaning]:
            raise InputError(
                f"{path}: no {meaning} column ({', '.join(USUAL[meaning])}) among {some(map(repr, sheet.header), 30)}. "
                f"Name yours with corpus.columns: {{{meaning}: NAME}}" + f". {NEEDS_SPEAKERS}" * (meaning == "speaker")
            )
    blank = [""] * len(sheet.rows)
    text = {meaning: column or blank for meaning, column in cells.items()}
    starts, ends, durations = (_seconds(sheet, text[meaning], meaning) for meaning in ("start", "end", "duration"))
    agreements = sheet.numbers(text["agreement"], "agreement")
    filled = [meaning for meaning in (*required, "id", "split") if any(text[meaning]) or meaning in required]
    if section.classes:  # a row with no label is then simply not among the classes
        filled.remove("label")

    manifest, problems, folder = Manifest(path.name, sheet=sheet), [], os.path.abspath(path.parent)
    for index, row in enumerate(sheet.rows):
        try:
            if empty := [meaning for meaning in filled if not text[meaning][index]]:
                raise ValueError(f"{' and '.join(dict.fromkeys(empty))} is empty")
            if agreements[index] < 0 or agreements[index] > 1:
                raise ValueError(f"agreement should be from 0 to 1, not {text['agreement'][index]}")
            relative = posixpath.normpath(text["audio"][index].replace("\\", "/")).removeprefix(folder + "/")
            span = segment(starts[index], starts[index] + durations[index] if math.isnan(ends[index]) else ends[index])
            file = os.path.normpath(os.path.join(folder, relative)) if text["audio"][index] else ""
            clip = Clip(file, *span, _channel(text["channel"][index]))
            name, part = text["id"][index] or _name(relative, clip), _part(text["split"][index])
        except ValueError as error:
            problems.append(f"row {row}: {error}")
            continue
        speaker, label = tidy(text["speaker"][index]), tidy(text["label"][index])
        manifest.add(Utterance(name, clip, speaker, label, agreements[index], part, row))
    refuse_all(f"{path} has rows that cannot be used", problems)
    return manifest


def _column(sheet: Sheet, meaning: str, keys: list[str], named: bool) -> list[str]:
    """The cells of the column with this meaning; empty if there is none."""
    found = [index for index, name in enumerate(sheet.header) if column_key(name) in keys]
    if named and keys and not found:
        raise InputError(f"{sheet.path}: corpus.columns.{meaning}: {unknown('column', keys[0], sheet.header)}")
    if any(sheet.column(index) != sheet.column(found[0]) for index in found[1:]):
        raise InputError(
            f"{sheet.path}: the columns {' and '.join(repr(sheet.header[index]) for index in found)} differ, "
            f"and either could be the {meaning}. Choose with corpus.columns: {{{meaning}: NAME}}"
        )
    return sheet.column(found[0]) if found else []


def _seconds(sheet: Sheet, texts: list[str], name: str) -> list[float]:
    clocks = [_CLOCK.fullmatch(text) for text in texts]
    plain = sheet.numbers(["" if clock else text for clock, text in zip(clocks, texts, strict=True)], name)
    return [
        sum(
            unit * float(part.replace(",", "."))
            for unit, part in zip((86400, 3600, 60, 1), clock.groups("0"), strict=True)
        )
        if clock
        else number
        for clock, number in zip(clocks, plain, strict=True)
    ]


def segment(start: Seconds, end: Seconds) -> tuple[Seconds, Seconds | None]:
    """NaN stands for the file's start or end, and so does an end of -1. Raises ValueError for an impossible span."""
    first = 0.0 if math.isnan(start) else round(start, 6)
    last = None if math.isnan(end) or end == -1 else round(end, 6)
    if not 0 <= first < math.inf or (last is not None and not first < last < math.inf):
        raise ValueError(f"a segment cannot run from {first:g} s to {'the end' if last is None else f'{last:g} s'}")
    return first, last


def _channel(text: str) -> int | None:
    if text and not text.isdecimal() and text.casefold() not in _SIDES:
        raise ValueError(f"channel should be a number from 0, left, right, A or B, not {text!r}")
    return int(text) if text.isdecimal() else _SIDES.get(text.casefold())


def _part(text: str) -> str:
    if text and text.casefold() not in _PARTS:
        raise ValueError(f"{unknown('split', text, _PARTS)} (corpus.columns: {{split: null}} ignores the column)")
    return _PARTS.get(text.casefold(), "")


def _name(relative: str, clip: Clip) -> str:
    name = posixpath.splitext(relative)[0]
    if clip.start or clip.end is not None:
        name += "@" + "-".join("" if t is None else f"{t:.6f}".rstrip("0").rstrip(".") for t in (clip.start, clip.end))
    return name
