"""The UCB study on EmoDB as a plain PyTorch script in a process pool.

Prints the seconds before the first trial, the trials' own seconds, the windows trained on and the full fits' UAR.
"""

import copy
import json
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import psutil
import soundfile
import torch

from tests.benchmarks.baselines import PlainNetwork
from tests.benchmarks.features import librosa_mfcc

FOLDER, STUDY = Path(sys.argv[1]), json.loads(sys.argv[2])
FILES = sorted(FOLDER.rglob("*.wav"))
SPEAKERS = np.array([file.name[:2] for file in FILES])
LABELS = np.unique([file.name[5] for file in FILES], return_inverse=True)[1]
VALIDATION, TEST = (np.flatnonzero(np.isin(SPEAKERS, STUDY["split"][part])) for part in ("validation", "test"))
TRAIN = np.setdiff1d(np.arange(len(FILES)), np.r_[VALIDATION, TEST])


def load_windows():
    frames = [librosa_mfcc(soundfile.read(file, dtype="float32")[0]) for file in FILES]
    pooled = {s: np.concatenate([frames[i] for i in np.flatnonzero(s == SPEAKERS)]) for s in set(SPEAKERS)}
    statistics = {speaker: (values.mean(0), values.std(0)) for speaker, values in pooled.items()}
    padded = (
        np.pad((x - statistics[s][0]) / statistics[s][1], ((5, 4), (0, 0)))
        for x, s in zip(frames, SPEAKERS, strict=True)
    )
    return [torch.from_numpy(x).unfold(0, 10, 1).flatten(1) for x in padded]


def scorer(utterances):
    windows, lengths = torch.cat([WINDOWS[u] for u in utterances]), [len(WINDOWS[u]) for u in utterances]
    return lambda network, priors: torch.stack(
        [part.sum(0) for part in (network.log_posteriors(windows) - priors).split(lengths)]
    ).numpy()


def uar(utterances, scores):
    right = scores.argmax(1) == LABELS[utterances]
    return np.mean([right[LABELS[utterances] == label].mean() for label in set(LABELS[utterances])])


def fit(utterances, validate):
    windows = torch.cat([WINDOWS[u] for u in utterances])
    labels = torch.from_numpy(np.repeat(LABELS[utterances], [len(WINDOWS[u]) for u in utterances]))
    network, priors = PlainNetwork(390, 1024, 7), (labels.bincount() / len(labels)).log()
    rate, best, ties, epochs = 0.01, -1, 0, 0
    while rate >= 1e-4 and epochs < 50:
        kept = copy.deepcopy(network.net.state_dict())
        network.train_epoch(windows, labels, 256)
        score, epochs = round(uar(VALIDATION, validate(network, priors)), 12), epochs + 1
        ties = ties + 1 if score == best else 0
        if score < best:
            network.net.load_state_dict(kept)
        if score < best or ties == 3:
            rate, ties = rate / 2, 0
            network.set_rate(rate)
        best = max(best, score)
    return network, priors, epochs * len(windows)


def trial(ranking, seed):
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    start = time.perf_counter()
    rng, validate, test, trained, curve = np.random.default_rng(seed), scorer(VALIDATION), scorer(TEST), 0, []
    selected = (
        list(TRAIN)
        if ranking == "full"
        else [u for c in range(7) for u in rng.choice(TRAIN[LABELS[TRAIN] == c], 2, replace=False)]
    )
    steps = np.array_split(np.arange(len(TRAIN) - len(selected)), STUDY["selection"]["iterations"] - 1)
    for step in [0] if ranking == "full" else [*map(len, steps), 0]:
        network, priors, windows = fit(selected, validate)
        trained += windows
        curve.append(uar(TEST, test(network, priors)))
        if step:
            pool = np.setdiff1d(TRAIN, selected)
            scores, own = (
                torch.from_numpy(scorer(pool)(network, priors)),
                torch.from_numpy(LABELS[pool, None] == np.arange(7)),
            )
            pool = pool[(scores[own] - scores.masked_fill(own, -np.inf).logsumexp(1)).argsort()]
            quotas, have, left = np.zeros(7, int), np.bincount(LABELS[selected]), np.bincount(LABELS[pool], minlength=7)
            for _ in range(step):
                quotas[np.where(quotas < left, have + quotas, np.inf).argmin()] += 1
            for label in np.flatnonzero(quotas):
                members, k = pool[LABELS[pool] == label], quotas[label]
                picks = {
                    "uniform": ((np.arange(k) + 0.5) * len(members) / k).astype(int),
                    "descending": -1 - np.arange(k),
                }
                selected += list(members[picks.get(ranking, rng.permutation(len(members))[:k])])
    return time.perf_counter() - start, trained, curve[-1]


if __name__ == "__main__":
    torch.set_num_threads(1)
    WINDOWS = load_windows()
    ready = time.time() - psutil.Process().create_time()
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = product([*STUDY["selection"]["rankings"], "full"], range(STUDY["seeds"]))
        seconds, trained, uars = zip(*pool.map(trial, *zip(*jobs, strict=True)), strict=True)
    print(ready, sum(seconds), sum(trained), np.mean(uars))
