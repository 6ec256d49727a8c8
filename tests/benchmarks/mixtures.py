"""EM, Baum-Welch and RANSAC against scikit-learn and hmmlearn, on one core and with the same number of passes."""

import warnings

import numpy as np
import torch
from hmmlearn.hmm import GMMHMM
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from tests.arrays import make_data, training_windows
from tests.benchmarks.timing import in_turn, show
from trainables.cleaning import Ransac
from trainables.models import GmmHmm
from trainables.records import History
from trainables.trial import Trial

PASSES = 20


class Started(GMMHMM):
    """Without the k-means that hmmlearn runs even when it is given every parameter."""

    def _init(self, frames, lengths=None):
        self.n_features = frames.shape[1]
        self._init_covar_priors()
        self._fix_priors_shape()


def scikit_mixture(mixtures):
    return GaussianMixture(
        mixtures, covariance_type="diag", max_iter=PASSES, tol=0, init_params="random_from_data", reg_covar=1e-2
    )


def speech_sized(utterances, classes=1):
    return make_data(utterances, classes, classes, 330, 170, features=39)


def em(mixtures, utterances):
    data, rng = speech_sized(utterances), np.random.default_rng(0)
    windows, model = training_windows(data), GmmHmm(1, mixtures, PASSES, min_gain=0)
    frames = data.corpus.frames[windows]
    assert model.fit_class(data, windows, rng)[1] == PASSES
    ours, theirs = in_turn(lambda: model.fit_class(data, windows, rng), lambda: scikit_mixture(mixtures).fit(frames))
    # scikit-learn ends on one more E-step, which counts here as a whole pass in its favour.
    show(
        f"EM pass, {mixtures} mixtures, {len(windows):,} frames",
        "scikit-learn, diagonal",
        ours / PASSES,
        theirs / (PASSES + 1),
    )


def baum_welch(states, mixtures, utterances):
    data, rng = speech_sized(utterances), np.random.default_rng(0)
    windows, model = training_windows(data), GmmHmm(states, mixtures, PASSES, min_gain=0)
    hmm, passes = model.fit_class(data, windows, rng)

    def peer():
        theirs = Started(states, mixtures, n_iter=2, tol=-np.inf, init_params="", params="tmcw")
        theirs.startprob_, theirs.transmat_ = np.eye(states)[0], np.diag(hmm.stay) + np.diag(1 - hmm.stay[:-1], 1)
        theirs.weights_, theirs.means_, theirs.covars_ = hmm.weights.copy(), hmm.means.copy(), hmm.variances.copy()
        theirs.fit(data.corpus.frames[windows], data.corpus.lengths[data.fold.train])

    ours, theirs = in_turn(lambda: model.fit_class(data, windows, rng), peer)
    name = f"Baum-Welch pass, {states} states of {mixtures}, {len(windows):,} frames"
    show(name, "hmmlearn, less its start", ours / passes, theirs / 2)


def training(states, mixtures, utterances):
    data, rng = speech_sized(utterances), np.random.default_rng(0)
    windows, model = training_windows(data), GmmHmm(states, mixtures, PASSES, min_gain=0)

    def peer():
        theirs = GMMHMM(states, mixtures, n_iter=PASSES, tol=-np.inf, init_params="mcw", params="tmcw")
        theirs.startprob_, theirs.transmat_ = np.eye(states)[0], 0.99 * np.eye(states) + 0.01 * np.eye(states, k=1)
        theirs.transmat_[-1, -1] = 1
        theirs.fit(data.corpus.frames[windows], data.corpus.lengths[data.fold.train])

    times = in_turn(lambda: model.fit_class(data, windows, rng), peer, rounds=2)
    show(f"Training, {states} states of {mixtures}, {len(windows):,} frames", f"hmmlearn, {PASSES} passes", *times)


def ransac(draws, per_class):
    data, search = (
        speech_sized(2 * per_class, classes=2),
        Ransac(draws, search_model=GmmHmm(min_gain=0), confidence=1 - 1e-12),
    )
    corpus, rng, made = data.corpus, np.random.default_rng(0), []

    def ours():
        for record in search.records(Trial("", search, GmmHmm(), 0, 0), data, History()):
            made.extend(record.rows["draws"]["label"])

    def peer():
        classes = [(members, corpus.frames[corpus.windows_of(members)]) for members in data.by_class(data.fold.train)]
        for label in made:
            members, frames = classes[label]
            sample = rng.choice(len(members), min(320, len(members) // 2), replace=False)
            mixture = scikit_mixture(16).fit(corpus.frames[corpus.windows_of(members[sample])])
            scores = corpus.sum_by_utterance(mixture.score_samples(frames), members) / corpus.lengths[members]
            np.count_nonzero(scores >= scores[sample].mean() - 1.5 * scores[sample].std())

    times = in_turn(ours, peer, rounds=1)
    show(f"RANSAC, {len(made)} draws from classes of {per_class}", "a loop over scikit-learn", *times)


def main():
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for shape in [(16, 240), (160, 240), (16, 20), (56, 1000)]:
            em(*shape)
        for shape in [(2, 16, 240), (2, 160, 120), (3, 40, 40)]:
            baum_welch(*shape)
        training(2, 16, 240)
        ransac(100, 700)
        ransac(100, 60)


if __name__ == "__main__":
    main()
