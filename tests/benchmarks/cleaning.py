"""Consensus against cleanlab at finding flipped labels, on the same features, model and speaker-grouped folds."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from study.inputs import prepare
from study.spec import read_study
from tests.benchmarks.commands import CREMAD_SPLIT, EMODB_SPLIT, real_corpus
from tests.benchmarks.timing import figure
from tests.files import write_study
from trainables.cleaning import Consensus
from trainables.data import Device
from trainables.evaluation import uar
from trainables.models import Linear
from trainables.records import History
from trainables.trial import Trial

SEEDS = 6
WHISPER = {"kind": "embedding", "name": "openai/whisper-base"}


def one_seed(corpus, folds, noise, seed):
    """The trial of a study with this seed, and so the same flipped labels and the same verdicts."""
    trial = Trial("", Consensus(), Linear(), 0, seed, noise)
    data = trial.dataset(corpus, folds, Device())
    train, test = data.fold.train, data.fold.test
    [record] = trial.method.records(trial, data, History())
    ours, labels = record.rows["suspects"], data.labels[train]
    probabilities = softmax(replace(trial.method, rounds=1).left_out_scores(trial.model, data, trial.stream()), axis=1)
    subsets = {
        "all": labels >= 0,
        "consensus": ours["kept"],
        "cleanlab": ~find_label_issues(labels, probabilities, n_jobs=1),
        "perfect": ~ours["flipped"],
    }
    fits = {name: trial.model.fit(data, corpus.windows_of(train[kept]), None) for name, kept in subsets.items()}
    result = {name: 100 * uar(data.labels[test], fit.score_utterances(test).argmax(1)) for name, fit in fits.items()}
    if noise:
        suspicions = {"consensus": ours["score"], "cleanlab": -get_label_quality_scores(labels, probabilities)}
        result |= {f"{name} AUROC": roc_auc_score(ours["flipped"], scores) for name, scores in suspicions.items()}
    return result


def compare(name, split, features):
    with tempfile.TemporaryDirectory() as folder:
        file = write_study(
            Path(folder), real_corpus(name), split=split, features=features | {"normalize": "speaker"}, model=None
        )
        corpus, folds = prepare(read_study(file)).load()
    for noise in (0.2, 0):
        runs = [one_seed(corpus, folds, noise, seed) for seed in range(SEEDS)]
        mean = {key: np.mean([run[key] for run in runs]) for key in runs[0]}
        figure(
            f"{name}, {features.get('name', 'MFCC statistics')}, noise {noise}: test UAR",
            ", ".join(f"{key} {mean[key]:.2f}" for key in list(mean)[:4]),
        )
        if noise:
            won = {
                key: (mean[key] - mean["all"]) / (mean["perfect"] - mean["all"]) for key in ("consensus", "cleanlab")
            }
            figure(
                "  AUROC, and the loss won back",
                ", ".join(f"{key} {mean[f'{key} AUROC']:.4f} and {won[key]:.0%}" for key in won),
            )


if __name__ == "__main__":
    for features in (WHISPER, {}):
        compare("cremad", CREMAD_SPLIT, features)
        compare("emodb", EMODB_SPLIT, features)
