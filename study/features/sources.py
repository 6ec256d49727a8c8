"""The kinds of feature, behind one interface: survey the utterances first, and load the values only to train."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from study.corpus.audio import AudioError
from study.corpus.manifest import Clip, Utterance
from study.errors import InputError
from study.features.cache import Entry, Shelf
from study.features.extraction import Extractor, clip_keys, extract
from study.spec import Study
from trainables.data import Floats

SURVEY = Extractor("audio-1", 0, lambda clips: (np.empty((1, 0), dtype=np.float32) for _ in clips))
"""Decodes and describes each clip, and keeps no features."""


class Source(ABC):
    """After `survey`, `keys` and `entries` describe each usable utterance, by id."""

    width: int
    fingerprint = ""  # of whatever decides the features besides their section and the corpus
    needs_ray = False

    def __init__(self) -> None:
        self.keys: dict[str, str] = {}
        self.entries: dict[str, Entry] = {}

    @abstractmethod
    def survey(self, utterances: Sequence[Utterance]) -> dict[str, str]:
        """Gives the fault of each utterance that cannot be used, by id."""

    @abstractmethod
    def load(self, utterances: Sequence[Utterance]) -> Floats:
        """[frames, width], end to end."""


class AudioSource(Source):
    def __init__(self, extractor: Extractor) -> None:
        super().__init__()
        self.width, self._extractor = extractor.width, extractor

    def survey(self, utterances: Sequence[Utterance]) -> dict[str, str]:
        keys = dict(zip((u.id for u in utterances), clip_keys([u.clip for u in utterances]), strict=True))
        self.keys = {name: key for name, key in keys.items() if isinstance(key, str)}
        shelf = Shelf(self._extractor.name)
        undecodable = extract(self.clips([u for u in utterances if u.id in self.keys]), self._extractor, shelf)
        faults = {name: key if isinstance(key, AudioError) else undecodable.get(key) for name, key in keys.items()}
        self.entries = {name: shelf.entries[self.keys[name]] for name, fault in faults.items() if not fault}
        return {name: str(fault) for name, fault in faults.items() if fault}

    def load(self, utterances: Sequence[Utterance]) -> Floats:
        return self.computed(utterances, self._extractor)

    def clips(self, utterances: Sequence[Utterance]) -> dict[str, Clip]:
        """By key, with each recording's segments together and in order."""
        return {self.keys[u.id]: u.clip for u in sorted(utterances, key=lambda u: u.clip[:2])}

    def computed(self, utterances: Sequence[Utterance], extractor: Extractor, shelf: Shelf | None = None) -> Floats:
        """Any extractor's features of surveyed utterances, from the cache where it still has them."""
        while True:
            shelf = shelf or Shelf(extractor.name)
            clips = self.clips(utterances)
            for key, fault in extract(clips, extractor, shelf).items():
                raise InputError(f"{clips[key].path} changed while emosift was reading it, and is now {fault}")
            try:
                return shelf.gather([self.keys[utterance.id] for utterance in utterances], extractor.width)
            except FileNotFoundError:  # the cache was emptied just now
                shelf = None


def open_source(study: Study) -> Source:
    section, folder = study.features, study.folder
    if section.kind == "table":
        from study.features.table import TableSource

        return TableSource(folder / Path(str(section.path)).expanduser())
    if section.kind == "embedding":
        from study.features.embeddings import EmbeddingSource

        return EmbeddingSource(str(section.name), section.layers, folder, study.resources)
    from study.features import mfcc

    return AudioSource(Extractor("mfcc-1", mfcc.WIDTH, lambda clips: map(mfcc.mfcc, clips)))
