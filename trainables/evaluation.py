"""Unweighted average recall, and the rows that describe one fit."""

import time
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from trainables.data import Dataset, Floats, Indices
from trainables.records import Columns

if TYPE_CHECKING:
    from trainables.models import Classifier, Model


def _tally(labels: Indices, predicted: Indices) -> tuple[Indices, Indices, Indices]:
    """The classes present in `labels`, and for each its correct and its total count."""
    present, total = np.unique(labels, return_counts=True)
    return present, np.bincount(labels[labels == predicted], minlength=present.max(initial=0) + 1)[present], total


def uar(labels: Indices, predicted: Indices) -> float:
    """The mean recall over the classes present in `labels`."""
    _, correct, total = _tally(labels, predicted)
    return float(np.mean(correct / total))


def likeliest(scores: Floats) -> Indices:
    """Each row's best class. Raises FloatingPointError rather than take a NaN for the first class."""
    if not np.isfinite(scores).all():
        raise FloatingPointError("the model gave a score that is not finite")
    return np.asarray(scores.argmax(axis=1))


def fit_and_test(
    model: "Model", data: Dataset, windows: Indices, iteration: int, rng: Generator
) -> tuple["Classifier", dict[str, Columns], dict[str, float | None]]:
    """Trains on `windows`. Gives the classifier, its `iterations`, `predictions` and `recalls` rows, and its UARs."""
    corpus, fold = data.corpus, data.fold
    start = time.perf_counter()
    classifier = model.fit(data, windows, rng)
    seconds = time.perf_counter() - start

    parts = {name: part for name, part in (("validation", fold.validation), ("test", fold.test)) if len(part)}
    predicted = {name: likeliest(classifier.score_utterances(part)) for name, part in parts.items()}
    uars: dict[str, float | None] = {"validation_uar": None, "test_uar": None}
    uars |= {f"{name}_uar": uar(data.labels[part], predicted[name]) for name, part in parts.items()}
    tallies = [_tally(data.labels[part], predicted[name]) for name, part in parts.items()]
    label, correct, total = map(np.concatenate, zip(*tallies, strict=True))
    part_of = np.repeat(list(parts), [len(tally[0]) for tally in tallies])
    rows: dict[str, Columns] = {
        "iterations": {
            "iteration": iteration,
            "utterances": np.count_nonzero(np.bincount(corpus.owner[windows])),
            "windows": len(windows),
            "fraction": len(windows) / corpus.lengths[fold.train].sum(),
            **uars,
            "epochs": classifier.epochs,
            "fit_seconds": seconds,
            "device": data.device.name,
            "precision": classifier.precision,
        },
        "recalls": {"iteration": iteration, "part": part_of, "label": label, "correct": correct, "total": total},
    }
    if "test" in parts:
        rows["predictions"] = {
            "iteration": iteration,
            "utterance": fold.test,
            "label": data.labels[fold.test],
            "predicted": predicted["test"],
        }
    return classifier, rows, uars
