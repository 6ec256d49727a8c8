"""A study's corpus, surveyed and split: all that can be known and checked before the features are loaded."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from study.corpus import read_corpora
from study.corpus.manifest import Manifest, Utterance
from study.corpus.splits import TRAIN, split_speakers, split_utterances
from study.errors import InputError, refuse_all, some
from study.features.cache import Entry
from study.features.normalisation import make_folds
from study.features.sources import Source, open_source
from study.spec import Study
from trainables import METHOD_VERSION
from trainables.data import Corpus, Fold


@dataclass(frozen=True)
class Inputs:
    study: Study
    manifest: Manifest  # of the usable utterances, in the order that numbers them
    source: Source
    parts: NDArray[np.int8]  # [folds, utterances]

    @cached_property
    def entries(self) -> list[Entry]:
        return [self.source.entries[utterance.id] for utterance in self.manifest.utterances]

    @cached_property
    def outline(self) -> tuple[Corpus, list[Fold]]:
        """The corpus and its folds, with features of no width."""
        utterances = self.manifest.utterances
        names = tuple(sorted({utterance.label for utterance in utterances}, key=str.casefold))
        number = {name: index for index, name in enumerate(names)}
        lengths = np.array([entry.frames for entry in self.entries])
        corpus = Corpus(
            frames=np.empty((lengths.sum(), 0), dtype=np.float32),
            owner=np.repeat(np.arange(len(utterances), dtype=np.int32), lengths),
            offsets=np.r_[0, lengths.cumsum()],
            labels=np.array([number[utterance.label] for utterance in utterances]),
            speakers=np.unique([utterance.speaker for utterance in utterances], return_inverse=True)[1],
            agreement=np.array([utterance.agreement for utterance in utterances]),
            class_names=names,
        )
        return corpus, make_folds(corpus, self.parts, "none")

    @property
    def feature_bytes(self) -> int:
        return len(self.outline[0].frames) * self.source.width * 4

    def load(self) -> tuple[Corpus, list[Fold]]:
        corpus = replace(self.outline[0], frames=self.source.load(self.manifest.utterances))
        return corpus, make_folds(corpus, self.parts, self.study.features.normalize)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that the study's trials share and that decides their results, by the key of the study file."""
        content = hashlib.sha256()
        for u in self.manifest.utterances:
            content.update(
                repr((u.id, self.source.keys[u.id], u.speaker, u.label.casefold(), round(u.agreement, 9))).encode()
            )
        features = self.study.features
        return {
            "features.kind": features.kind,
            "features.name": self.source.fingerprint,
            "features.layers": features.layers if features.kind == "embedding" else None,
            "features.normalize": features.normalize,
            "corpus": content.hexdigest()[:32],
            "corpus.noise": self.study.noise,
            "split": hashlib.sha256(self.parts.tobytes()).hexdigest()[:32],
            "method version": METHOD_VERSION,
        }

    @cached_property
    def copies(self) -> list[list[Utterance]]:
        """The groups of utterances that have the same audio."""
        groups = defaultdict(list)
        for utterance, entry in zip(self.manifest.utterances, self.entries, strict=True):
            groups[entry.digest].append(utterance)
        return [group for group in groups.values() if len(group) > 1]


def prepare(study: Study) -> Inputs:
    """Reads every clip that the cache does not know. Raises InputError for all that would spoil a result."""
    manifest = read_corpora(study.corpora, study.folder, needs_audio=study.features.kind != "table")
    split_speakers(manifest.utterances, study.split)  # its faults show before the slow step
    source = open_source(study)
    skipping = tuple(f"{corpus.name}/" if corpus.name else "" for corpus in study.corpora if corpus.skip_unreadable)
    manifest = usable(manifest, source.survey(manifest.utterances), skipping)
    digests = [source.entries[utterance.id].digest for utterance in manifest.utterances]
    parts = split_utterances(manifest.utterances, digests, split_speakers(manifest.utterances, study.split))
    return checked(Inputs(study, manifest, source, parts))


def usable(manifest: Manifest, faults: dict[str, str], skipping: tuple[str, ...]) -> Manifest:
    """Without the faulty utterances, which are refused unless their ids start with one of `skipping`."""
    faulty = [utterance for utterance in manifest.utterances if utterance.id in faults]
    refused = [utterance for utterance in faulty if not utterance.id.startswith(skipping)]
    if len(faulty) == len(manifest.utterances):
        refused = faulty
    refuse_all(
        f"{len(refused):,} of the {len(manifest.utterances):,} utterances of {manifest.title} cannot be read",
        [f"{u.clip.path or u.id}{f' (row {u.row})' if u.row else ''}: {faults[u.id]}" for u in refused],
        "To leave such utterances out, and have that recorded, set corpus.skip_unreadable: true.",
    )
    return replace(
        manifest,
        utterances=[utterance for utterance in manifest.utterances if utterance.id not in faults],
        left_out=manifest.left_out + [(utterance, f"unreadable: {faults[utterance.id]}") for utterance in faulty],
    )


def checked(inputs: Inputs) -> Inputs:
    corpus, utterances = inputs.outline[0], inputs.manifest.utterances
    if corpus.classes < 2:
        raise InputError(f"every utterance has the label {corpus.class_names[0]!r}; a classifier needs two classes")
    for fold, parts in enumerate(inputs.parts):
        if absent := [repr(corpus.class_names[c]) for c in np.setdiff1d(corpus.labels, corpus.labels[parts == TRAIN])]:
            raise InputError(
                f"no training utterance{f' of fold {fold}' * (len(inputs.parts) > 1)} has the class {some(absent)}. "
                "Change the split, or merge or drop the class with corpus.classes"
            )
    if (normalize := inputs.study.features.normalize) in ("speaker", "le2015"):
        if any(section.speakers for section in inputs.study.corpora):
            raise InputError(f"features.normalize: {normalize} needs speakers, and corpus.speakers is unknown")
        alone = np.bincount(corpus.speakers)[corpus.speakers] == 1
        if corpus.one_vector_each and alone.any():
            raise InputError(
                f"features.normalize: {normalize} would turn a speaker's only utterance into zeros: "
                f"{some(utterances[index].speaker for index in np.flatnonzero(alone))}. Use normalize: train"
            )
    return inputs
