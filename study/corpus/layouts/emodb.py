"""EmoDB: `03a01Fa` is speaker, text, emotion (by its German initial) and take."""

import math
import re

from study.corpus.layouts.folder import Folder, Layout
from study.corpus.manifest import Manifest, Utterance
from study.spec.sections import CorpusSection

_LABELS = {"W": "anger", "L": "boredom", "E": "disgust", "A": "fear", "F": "happiness", "T": "sadness", "N": "neutral"}
_NAME = r"\d\d[ab]\d\d[WLEAFTN][a-z]"


def read(folder: Folder, manifest: Manifest, section: CorpusSection) -> None:
    recognised = {}
    for path in folder.find(r"erkennung\.txt")[:1]:
        for name, percent in re.findall(rf"({_NAME})[^\t\n]*\t[^\d\t\n]*([\d,.]+)", path.read_text("latin-1")):
            recognised[name] = float(percent.replace(",", ".")) / 100
    for name in folder.audio:
        manifest.add(Utterance(name, folder.clip(name), name[:2], _LABELS[name[5]], recognised.get(name, math.nan)))


LAYOUT = Layout("EmoDB", _NAME, read)
