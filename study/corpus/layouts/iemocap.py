"""IEMOCAP: in `Ses01F_impro01_M000`, the letter of the last field says who speaks."""

import re

from study.corpus.layouts.folder import Folder, Layout
from study.corpus.manifest import Manifest, Utterance
from study.errors import InputError
from study.spec.sections import CorpusSection

_NAME = r"Ses\d\d[FM]_\w+_[FM]\d{3}"
_LABELS = {"ang": "anger", "hap": "happiness", "exc": "excitement", "sad": "sadness", "neu": "neutral", "fea": "fear"}
_LABELS |= {"fru": "frustration", "sur": "surprise", "dis": "disgust", "oth": "other"}


def read(folder: Folder, manifest: Manifest, section: CorpusSection) -> None:
    codes: dict[str, str] = {}
    for path in folder.find(r"Ses\d\d[FM]_\w+\.txt"):  # transcripts have such names too, but no such lines
        codes |= re.findall(rf"\[[\d. -]+\]\t({_NAME})\t(\w+)\t", path.read_text("latin-1"))
    if not codes:
        raise InputError(
            f"{folder.path}: the labels are in dialog/EmoEvaluation, which is not in this folder or below it"
        )
    for name, code in codes.items():
        utterance = Utterance(name, folder.clip(name), name[:5] + name[-4], _LABELS.get(code, code))
        manifest.add(utterance, "the raters did not agree" if code == "xxx" else "")


LAYOUT = Layout("IEMOCAP", _NAME, read)
