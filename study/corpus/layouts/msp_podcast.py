"""MSP-Podcast: clips under Audios/, and the raters' consensus in one table."""

import os

from study.corpus.layouts.folder import Folder, Layout
from study.corpus.manifest import Manifest, Utterance
from study.corpus.sheet import read_sheet
from study.errors import InputError
from study.spec.sections import CorpusSection

_COLUMNS = ("FileName", "EmoClass", "SpkrID", "Split_Set")
_LABELS = {"A": "anger", "S": "sadness", "H": "happiness", "U": "surprise", "F": "fear", "D": "disgust"}
_LABELS |= {"C": "contempt", "N": "neutral", "O": "other"}
_PARTS = {"train": "train", "development": "validation", "validation": "validation", "test": "test", "test1": "test"}


def read(folder: Folder, manifest: Manifest, section: CorpusSection) -> None:
    sheet = read_sheet(folder.require(r"labels_con[sc]ensus\.csv", "labels_consensus.csv")[0], ["filename"])
    if missing := [name for name in _COLUMNS if name not in sheet.header]:
        raise InputError(f"{sheet.path}: no column {', '.join(missing)}")
    columns = (sheet.column(sheet.header.index(name)) for name in _COLUMNS)
    for row, file, code, speaker, split in zip(sheet.rows, *columns, strict=True):
        name, part, reason = os.path.splitext(file)[0], _PARTS.get(split.casefold(), ""), ""
        if code not in _LABELS:
            reason = "the raters did not agree"
        elif not part:
            reason = f"in {split}, while Test1 is the test set"
        elif speaker.casefold() in ("unknown", "") and not section.speakers:
            reason = "the speaker is unknown, and so could be a test speaker"
        manifest.add(Utterance(name, folder.clip(name), speaker, _LABELS.get(code, code), part=part, row=row), reason)


LAYOUT = Layout("MSP-Podcast", r"MSP-PODCAST_\d+(_\d+)+", read)
