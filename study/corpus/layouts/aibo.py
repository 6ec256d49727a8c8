"""FAU Aibo, as in the INTERSPEECH 2009 challenge: `Ohm_01_015_00` is school, child, turn and chunk."""

from collections import Counter

from study.corpus.layouts.folder import Folder, Layout
from study.corpus.manifest import Manifest, Utterance
from study.errors import InputError
from study.spec.sections import CorpusSection

VALIDATION = ("Ohm_06", "Ohm_07", "Ohm_11", "Ohm_14", "Ohm_16", "Ohm_20")  # Le and Mower Provost's
_LABELS = {
    "IDL": "idle",
    "NEG": "negative",
    "A": "anger",
    "E": "emphatic",
    "N": "neutral",
    "P": "positive",
    "R": "rest",
}
_FILES = {"five": "chunk_labels_5cl_corpus.txt", "two": "chunk_labels_2cl_corpus.txt"}
# From the two papers.
_PUBLISHED = {"Ohm chunks": 9959, "Mont chunks": 8257, "Ohm speakers": 26, "Mont speakers": 25}
_PUBLISHED_FIVE = {"anger": 1492, "emphatic": 3601, "neutral": 10967, "positive": 889, "rest": 1267}


def read(folder: Folder, manifest: Manifest, section: CorpusSection) -> None:
    labels = section.labels or next((key for key, name in _FILES.items() if folder.find(name)), "five")
    path = folder.require(_FILES[labels], _FILES[labels])[0]
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").split("\n"), 1):
        if not line.strip():
            continue
        try:
            name, code, confidence = line.split()
            label, agreement = _LABELS[code], float(confidence)
        except (KeyError, ValueError):
            raise InputError(f"{path}, line {number}: expected a chunk, its class and a confidence: {line!r}") from None
        speaker = "_".join(name.split("_")[:2])
        part = "test" if name.startswith("Mont") else "validation" if speaker in VALIDATION else "train"
        manifest.add(Utterance(name, folder.clip(name), speaker, label, agreement, part, number))
    manifest.title += f", {labels} classes"
    manifest.notes.append(_against_published(manifest, _PUBLISHED | (_PUBLISHED_FIVE if labels == "five" else {})))


def _against_published(manifest: Manifest, published: dict[str, int]) -> str:
    speakers = [utterance.speaker for utterance in manifest.utterances]
    counts = Counter(utterance.label for utterance in manifest.utterances)
    counts.update(f"{speaker.partition('_')[0]} chunks" for speaker in speakers)
    counts.update(f"{speaker.partition('_')[0]} speakers" for speaker in set(speakers))
    differences = [
        f"{what} {counts[what]:,}, not {count:,}" for what, count in published.items() if counts[what] != count
    ]
    if differences:
        return f"FAU Aibo: the counts differ from the published ones: {'; '.join(differences)}"
    return "FAU Aibo: the counts are the published ones"


LAYOUT = Layout("FAU Aibo", r"(Ohm|Mont)_\d\d_\d+_\d+", read, tuple(_FILES))
