"""`emosift init`: a commented study file that suits a corpus."""

import json
import os
from collections import Counter
from importlib import resources
from pathlib import Path

import jinja2

from study.corpus import read_corpora
from study.corpus.splits import TRAIN, split_speakers
from study.errors import InputError, unknown
from study.spec.sections import CorpusSection, SplitSection

PRESETS = ("default", "le2015", "erdem2010")
_AIBO_LABELS = {"le2015": "two", "erdem2010": "five"}


def write_study(corpus: Path, preset: str, to: Path) -> None:
    text = study_text(corpus, preset, to.absolute().parent)
    try:
        with to.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{to} exists, and is never overwritten. Choose another name with --to") from None
    except OSError as error:
        raise InputError(f"{to}: cannot write it: {error.strerror}") from None


def study_text(corpus: Path, preset: str, folder: Path) -> str:
    """Reads no audio."""
    if preset not in PRESETS:
        raise InputError(unknown("preset", preset, PRESETS))
    manifest = read_corpora([CorpusSection(path=str(corpus))], Path.cwd())
    labels = _AIBO_LABELS.get(preset) if manifest.title.startswith("FAU Aibo") else None
    if labels:
        manifest = read_corpora([CorpusSection(path=str(corpus), labels=labels)], Path.cwd())
    [parts] = split_speakers(manifest.utterances, SplitSection(validation=[] if preset == "erdem2010" else None))
    train = [utterance for utterance in manifest.utterances if parts[utterance.speaker] == TRAIN]
    classes = Counter(utterance.label for utterance in train)
    speakers = Counter(label for label, _ in {(utterance.label, utterance.speaker) for utterance in train})
    path = str(corpus) if corpus.is_absolute() else os.path.relpath(Path.cwd() / corpus, folder.resolve())
    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string(
        resources.files(__name__).joinpath(f"{preset}.yaml.jinja").read_text("utf-8")
    ).render(
        path=json.dumps(path, ensure_ascii=False),
        labels=labels,
        own_split=any(utterance.part for utterance in manifest.utterances),
        train=len(train),
        classes=len(classes),
        smallest_class=min(classes.values()),
        fewest_speakers=min(speakers.values()),
    )
