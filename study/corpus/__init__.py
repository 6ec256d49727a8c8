"""From the `corpus` section to one manifest: known layouts, manifests, audio and splits."""

import os
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from study.corpus.columns import read_manifest
from study.corpus.kaldi import read_kaldi
from study.corpus.layouts import LAYOUTS, read_known, scan
from study.corpus.manifest import Manifest, Utterance, tidy
from study.errors import InputError, refuse_all, some, unknown
from study.spec.sections import CorpusSection


def read_corpora(sections: list[CorpusSection], folder: Path, needs_audio: bool = True) -> Manifest:
    """The utterances of all the corpora, sorted by id. Reads no audio."""
    parts = [_named(_read(section, folder, needs_audio), section) for section in sections]
    utterances = sorted((utterance for part in parts for utterance in part.utterances), key=lambda u: u.id)
    spelling = _one_spelling({utterance.label for utterance in utterances})
    manifest = Manifest(
        " + ".join(part.title for part in parts),
        [u if spelling[u.label] == u.label else u._replace(label=spelling[u.label]) for u in utterances],
        [entry for part in parts for entry in part.left_out],
        [note for part in parts for note in part.notes],
        parts[0].sheet if len(parts) == 1 else None,
    )
    _refuse_twins(manifest)
    return manifest


def _read(section: CorpusSection, folder: Path, needs_audio: bool) -> Manifest:
    written = os.path.expanduser(section.path.replace("\\", "/"))
    path = Path(os.path.abspath(folder.resolve() / written))
    if not os.path.exists(path):
        raise InputError(f"corpus.path: {path} does not exist (a relative path starts at the study file's folder)")
    if path.is_dir() and (path / "wav.scp").is_file():
        return read_kaldi(path, section)
    if path.is_dir():
        if known := read_known(scan(path), section):
            return known
        tables = [table for suffix in ("csv", "jsonl", "parquet") if (table := path / f"metadata.{suffix}").is_file()]
        if len(tables) != 1:
            raise InputError(
                f"corpus.path: {path} is not a Kaldi folder, has no single metadata.csv, and holds no clips of "
                f"{', '.join(layout.title for layout in LAYOUTS)}. Give a manifest with the columns path, label, "
                "speaker"
            )
        path = tables[0]
    if section.labels is not None:
        raise InputError(
            "corpus.labels is for known corpora and Kaldi folders. A manifest takes columns: {label: NAME}"
        )
    return read_manifest(path, section, needs_audio)


def _named(manifest: Manifest, section: CorpusSection) -> Manifest:
    """With the section's classes, speakers and name applied."""
    classes = {tidy(old).casefold(): tidy(new) for old, new in (section.classes or {}).items()}
    labels = {utterance.label.casefold() for utterance in manifest.utterances}
    for label in classes.keys() - labels:
        raise InputError(f"corpus.classes: {manifest.title} has an {unknown('label', label, sorted(labels))}")
    prefix = f"{section.name}/" if section.name else ""
    recordings: dict[str, str] = {}  # with unknown speakers, a recording's segments at least stay together

    def named(utterance: Utterance) -> Utterance:
        speaker = recordings.setdefault(utterance.clip.path or utterance.id, utterance.id) if section.speakers else None
        return utterance._replace(id=prefix + utterance.id, speaker=prefix + (speaker or utterance.speaker))

    result = replace(manifest, utterances=[], left_out=[(named(u), reason) for u, reason in manifest.left_out])
    for utterance in map(named, sorted(manifest.utterances, key=lambda u: u.id)):
        label = classes.get(utterance.label.casefold(), "") if classes else utterance.label
        result.add(utterance._replace(label=label or utterance.label), "" if label else "not among corpus.classes")
    if not result.utterances:
        raise InputError(f"{manifest.title} has no utterance to use: {some(Counter(r for _, r in result.left_out))}")
    if section.speakers:
        result.notes.append(f"{manifest.title}: speakers are unknown, so test UAR may be far too high")
    return result


def _one_spelling(labels: set[str]) -> dict[str, str]:
    """Labels that differ only in case are one class, in lower case."""
    spellings = Counter(label.casefold() for label in labels)
    return {label: label.casefold() if spellings[label.casefold()] > 1 else label for label in labels}


def _refuse_twins(manifest: Manifest) -> None:
    rows, speakers = defaultdict(list), defaultdict(set)
    for utterance in manifest.utterances:
        rows[utterance.id].append(utterance.row)
        speakers[utterance.speaker.casefold()].add(utterance.speaker)
    refuse_all(
        f"{manifest.title} lists utterances more than once",
        [f"{name}: rows {some(sorted(numbers))}" for name, numbers in rows.items() if len(numbers) > 1],
        "Remove the repeats, or tell the rows apart with an id column.",
    )
    refuse_all(
        f"{manifest.title} has speakers that differ only in letter case",
        [" and ".join(map(repr, sorted(names))) for names in speakers.values() if len(names) > 1],
        "If they are one person, a split could put them on both sides. Spell them alike, or clearly apart.",
    )
