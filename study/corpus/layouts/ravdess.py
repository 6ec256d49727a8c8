"""RAVDESS: `03-01-05-01-02-01-12` is modality, channel, emotion, intensity, statement, repetition and actor."""

from study.corpus.layouts.folder import Folder, Layout
from study.corpus.manifest import Manifest, Utterance
from study.spec.sections import CorpusSection

_LABELS = ("neutral", "calm", "happiness", "sadness", "anger", "fear", "disgust", "surprise")


def read(folder: Folder, manifest: Manifest, section: CorpusSection) -> None:
    for name in folder.audio:
        modality, channel, emotion, *_, actor = name.split("-")
        reason = ""
        if channel == "02" and not section.song:
            reason = "song, which corpus.song: true includes"
        elif modality != "03" and f"03{name[2:]}" in folder.audio:
            reason = "the sound of a video whose audio-only clip is there too"
        manifest.add(Utterance(name, folder.clip(name), actor, _LABELS[int(emotion) - 1]), reason)


LAYOUT = Layout("RAVDESS", r"0[13]-0[12]-0[1-8](-\d\d){4}", read)
