"""`emosift audit`: a verdict on every utterance of a corpus, from models that never heard its speaker."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from analysis.sheets import check_target, write_sheet
from analysis.wording import count, percent
from study.corpus import read_corpora
from study.corpus.manifest import Manifest, Utterance
from study.errors import InputError, refuse_all
from study.features.sources import SURVEY, AudioSource, open_source
from study.features.table import TableSource
from study.inputs import Inputs, checked, usable
from study.progress import progress
from study.spec import parse_study, read_study
from trainables.cleaning import Consensus
from trainables.cleaning.label_noise import Beliefs, beliefs
from trainables.data import Dataset, Floats
from trainables.models import Linear
from trainables.randomness import stream

_SEEDS = 3
_CLEAR = 0.6  # the share of the doubt that one other class must hold to be proposed
_VARIED_SPEAKER = 20  # utterances


class Verdict(NamedTuple):
    verdict: str
    likely_label: str | None = None
    wrong_probability: float | None = None
    reason: str | None = None


def audit_corpus(target: Path, to: Path, embedding: str | None = None, probabilities: Path | None = None) -> str:
    """Writes the verdicts, and gives a summary. Raises InputError or ResultsError."""
    check_target(to)
    if embedding and (probabilities or _is_study(target)):
        raise InputError("--embedding goes with a corpus, and neither with a study file nor with --probabilities")
    inputs = _inputs(target, embedding, probabilities is not None)
    scores = _given_scores(inputs, probabilities) if probabilities else _left_out_scores(inputs)
    belief = beliefs(scores, inputs.outline[0].labels)
    verdicts = _verdicts(inputs, belief)
    write_sheet(to, *_rows(inputs.manifest, verdicts))
    tally = Counter(verdict.verdict for _, verdict in verdicts)
    hits = scores.argmax(axis=1) == belief.labels
    uar = np.mean([hits[belief.labels == label].mean() for label in range(scores.shape[1])])
    return (
        f"Wrote {count(len(verdicts), 'row')} to {to}, the most suspect first: {tally['keep']:,} keep, "
        f"{tally['relabel']:,} relabel, {tally['drop']:,} drop. The judging model agrees with the labels at "
        f"{percent(float(uar))}% UAR, and puts the share of wrong labels at {percent(belief.noise)}%. "
        "These are a model's verdicts: listen before you act. Apply them to training data only, "
        "as a test set cleaned by a model flatters models."
    )


def _is_study(target: Path) -> bool:
    return target.suffix.lower() in (".yaml", ".yml")


def _inputs(target: Path, embedding: str | None, audio_only: bool) -> Inputs:
    """Every readable utterance as training data: an audit has no test set."""
    features = {"kind": "embedding", "name": embedding} if embedding else {}
    bare = json.dumps({"corpus": str(target), "features": features, "seeds": _SEEDS}, ensure_ascii=False).encode()
    study = read_study(target) if _is_study(target) else parse_study(bare, Path.cwd(), "audit")
    needs_audio = study.features.kind != "table"
    manifest = read_corpora(study.corpora, study.folder, needs_audio)
    if not _is_study(target) and _speakers_are_varied(manifest):
        study = replace(study, features=study.features.model_copy(update={"normalize": "speaker"}))
    source = AudioSource(SURVEY) if audio_only and needs_audio else open_source(study)
    manifest = usable(manifest, source.survey(manifest.utterances), skipping=("",))
    return checked(Inputs(study, manifest, source, np.zeros((1, len(manifest.utterances)), dtype=np.int8)))


def _speakers_are_varied(manifest: Manifest) -> bool:
    """Whether a speaker's own mean says more of the voice than of the emotion, so that removing it helps."""
    sizes = Counter(utterance.speaker for utterance in manifest.utterances)
    cells = Counter((utterance.speaker, utterance.label) for utterance in manifest.utterances)
    return min(sizes.values()) >= _VARIED_SPEAKER and all(
        size < 0.9 * sizes[speaker] for (speaker, _), size in cells.items()
    )


def _left_out_scores(inputs: Inputs) -> Floats:
    study = inputs.study
    model = next((model for model in study.example_models if isinstance(model, Linear)), Linear())
    consensus = next((cleaning for cleaning in study.cleanings if isinstance(cleaning, Consensus)), Consensus())
    try:
        consensus.check(Dataset(inputs.outline[0], inputs.outline[1][0], inputs.outline[0].labels))
    except ValueError as error:
        raise InputError(f"{error}. Merge or drop that class with corpus.classes in a study file") from None
    corpus, [fold] = inputs.load()
    data, total = Dataset(corpus, fold, corpus.labels), np.zeros((len(corpus.labels), corpus.classes))
    with progress("Judging, by seed", study.seeds) as bar:
        for seed in range(study.seeds):
            total += consensus.left_out_scores(model, data, stream(seed, "audit"))
            bar.advance(1)
    return total / study.seeds


def _given_scores(inputs: Inputs, path: Path) -> Floats:
    table, utterances = TableSource(path, inputs.outline[0].class_names), inputs.manifest.utterances
    refuse_all(
        f"{path} does not cover the corpus", [f"{name}: {fault}" for name, fault in table.survey(utterances).items()]
    )
    values = table.load(utterances).astype(np.float64)
    improper = np.flatnonzero((values < 0).any(axis=1) | (np.abs(values.sum(axis=1) - 1) > 0.05))
    refuse_all(
        f"{path} has rows that are not probabilities that sum to 1", [utterances[index].id for index in improper[:20]]
    )
    return np.asarray(np.log(values + 1e-6))


def _verdicts(inputs: Inputs, belief: Beliefs) -> list[tuple[Utterance, Verdict]]:
    """The faults of the recordings first, then the labels by suspicion."""
    manifest, names = inputs.manifest, inputs.outline[0].class_names
    suspicion, trusted = belief.suspicion, belief.trusted()
    of_label = {}
    for index, utterance in enumerate(manifest.utterances):
        others = np.exp(belief.log_posterior[index]) * (np.arange(len(names)) != belief.labels[index])
        wrong, rival = round(float(others.sum()), 6), names[others.argmax()]
        if inputs.entries[index].silent:
            verdict = Verdict("drop", None, None, "silent")
        elif trusted[index]:
            verdict = Verdict("keep", None, wrong)
        elif others.max() >= _CLEAR * others.sum():
            verdict = Verdict("relabel", rival, wrong, f"other speakers' models hear {rival}")
        else:
            verdict = Verdict("drop", None, wrong, "fits no class: the label is unlikely, and no other stands out")
        of_label[utterance.id] = (float(suspicion[index]), utterance, verdict)
    for group in inputs.copies:
        audible = [of_label[u.id] for u in group if of_label[u.id][2].reason != "silent"]
        for place, (score, utterance, verdict) in enumerate(ordered := sorted(audible, key=lambda judged: judged[0])):
            if place:
                verdict = Verdict("drop", None, verdict.wrong_probability, f"duplicate of {ordered[0][1].id}")
            else:
                verdict = verdict._replace(
                    reason="; ".join(filter(None, [verdict.reason, f"has the duplicate {ordered[1][1].id}"]))
                )
            of_label[utterance.id] = (score, utterance, verdict)
    ranked = sorted(
        of_label.values(),
        key=lambda j: (not (j[2].reason or "").startswith(("silent", "duplicate")), j[2].verdict == "keep", -j[0]),
    )
    unreadable = [(u, Verdict("drop", reason=why)) for u, why in manifest.left_out if why.startswith("unreadable")]
    unjudged = [
        (u, Verdict("keep", reason=f"not judged: {why}"))
        for u, why in manifest.left_out
        if not why.startswith("unreadable")
    ]
    return [*unreadable, *((utterance, verdict) for _, utterance, verdict in ranked), *unjudged]


def _rows(manifest: Manifest, verdicts: list[tuple[Utterance, Verdict]]) -> tuple[list[str], list[list[Any]]]:
    """The user's own columns as they were, labels included, and ours after them."""
    if sheet := manifest.sheet:
        header, own = sheet.header, [list[Any](sheet.rows[utterance.row]) for utterance, _ in verdicts]
    else:
        header = ["utterance", "speaker", "label", "agreement", "path", "start", "end"]
        own = [
            [u.id, u.speaker, u.label, None if np.isnan(u.agreement) else u.agreement, *u.clip[:3]] for u, _ in verdicts
        ]
        if not any(u.clip.start or u.clip.end for u, _ in verdicts):
            header, own = header[:-2], [row[:-2] for row in own]
    added = list(Verdict._fields)
    while set(added) & set(header):
        added = [f"audit_{name}" for name in added]
    return header + added, [[*row, *verdict] for row, (_, verdict) in zip(own, verdicts, strict=True)]
