from itertools import pairwise, product

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from tests.arrays import all_training, make_corpus, make_data, training_windows
from trainables.data import Device
from trainables.models import GmmHmm
from trainables.models.gmm_hmm import Hmms
from trainables.models.hmm import BaumWelch


def drifting(utterances=40, seed=0, shortest=8):
    """Frames that change over each utterance, less their mean, as the model's parameters are."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(shortest, 40, utterances)
    frames = np.concatenate([np.linspace(-2, 2, n)[:, None] + rng.standard_normal((n, 4)) for n in lengths])
    return all_training(make_corpus(lengths, [0] * utterances, frames=frames - frames.mean(0)))


def after_two_steps(data, states, mixtures, windows=None):
    training = BaumWelch(
        data, training_windows(data) if windows is None else windows, states, mixtures, 1e-6, np.random.default_rng(0)
    )
    return training, training.step(training.step(training.start())[0])[0]


def transitions(hmm):
    return np.diag(hmm.stay) + np.diag(1 - hmm.stay[:-1], 1)


@pytest.mark.parametrize("states", [1, 2, 3, 4])
def test_likelihoods_and_one_re_estimation_agree_with_hmmlearn(states):
    data = drifting()
    frames, lengths = data.corpus.frames.astype(float), data.corpus.lengths
    training, start = after_two_steps(data, states, 3)
    peer = GMMHMM(states, 3, n_iter=1, init_params="", params="tmcw", min_covar=0)
    peer.startprob_, peer.transmat_ = np.eye(states)[0], transitions(start)
    peer.weights_, peer.means_, peer.covars_ = start.weights.copy(), start.means.copy(), start.variances.copy()
    expected = [peer.score(part) for part in np.split(frames, lengths.cumsum()[:-1])]
    np.testing.assert_allclose(Hmms(data, [start]).score_utterances(data.fold.train)[:, 0], expected, rtol=1e-5)

    ours, likelihood, reseeded = training.step(start)
    peer.fit(frames, lengths)
    assert not reseeded
    assert likelihood == pytest.approx(sum(expected) / len(frames), rel=1e-6)
    np.testing.assert_allclose(transitions(ours), peer.transmat_, atol=1e-5)
    assert (transitions(ours)[peer.transmat_ == 0] == 0).all()
    np.testing.assert_allclose(ours.weights, peer.weights_, atol=1e-4)
    np.testing.assert_allclose(ours.means, peer.means_, atol=1e-4)
    # hmmlearn takes the variances around the old means.
    np.testing.assert_allclose(ours.variances + (ours.means - start.means) ** 2, peer.covars_, atol=1e-3)


def test_one_state_agrees_with_scikit_learn():
    data = drifting()
    training, start = after_two_steps(data, 1, 5)
    first = {"weights_init": start.weights[0], "means_init": start.means[0], "precisions_init": 1 / start.variances[0]}
    with pytest.warns(UserWarning, match="did not converge"):
        peer = GaussianMixture(5, covariance_type="diag", max_iter=1, reg_covar=0, **first).fit(
            data.corpus.frames.astype(float)
        )
    ours, likelihood, _ = training.step(start)
    assert likelihood == pytest.approx(peer.lower_bound_, rel=1e-6)
    for own, theirs in ((ours.weights, peer.weights_), (ours.means, peer.means_), (ours.variances, peer.covariances_)):
        np.testing.assert_allclose(own[0], theirs, atol=1e-4)
    scores = Hmms(data, [ours]).score_windows(training_windows(data))[:, 0]
    np.testing.assert_allclose(scores, peer.score_samples(data.corpus.frames), atol=1e-4)


def test_frames_that_were_not_selected_are_missing_and_keep_their_time():
    frames = np.random.default_rng(0).standard_normal((6, 1))
    data = all_training(make_corpus([6], [0], frames=frames - frames.mean()))
    selected = np.array([0, 2, 5])
    training = BaumWelch(data, selected, 3, 1, 0.01, np.random.default_rng(0))
    hmm = training.start()
    density = norm.pdf(data.corpus.frames, hmm.means.ravel(), np.sqrt(hmm.variances.ravel()))
    total = sum(
        np.prod([transitions(hmm)[a, b] for a, b in pairwise(path)]) * np.prod([density[t, path[t]] for t in selected])
        for path in product([0], *[range(3)] * 5)
    )
    assert training.step(hmm)[1] == pytest.approx(np.log(total) / 3, rel=1e-5)


@given(st.integers(1, 4), st.integers(1, 6), st.integers(0, 99), st.booleans())
def test_likelihood_never_falls_between_steps_that_reseed_nothing(states, mixtures, seed, partial):
    data = drifting(12, seed, shortest=1)
    training = BaumWelch(
        data, training_windows(data)[:: 1 + partial], states, mixtures, 0.01, np.random.default_rng(seed)
    )
    hmm, before = training.start(), -np.inf
    for _ in range(12):
        hmm, likelihood, reseeded = training.step(hmm)
        assert likelihood > before - 1e-5
        before = -np.inf if reseeded else likelihood


def with_frames(lengths, change):
    corpus = make_corpus(lengths, np.arange(len(lengths)) % 2)
    change(corpus.frames)
    return all_training(corpus)


DEGENERATE = {
    "constant features": with_frames([9] * 6, lambda frames: frames.fill(7)),
    "one constant feature": with_frames([9] * 6, lambda frames: frames[:, 0].fill(1e4)),
    "digital silence": with_frames([9] * 6, lambda frames: frames[:20].fill(-16)),
    "more mixtures than frames": with_frames([2, 3], lambda frames: None),
    "one-frame utterances, so states that are never visited": with_frames([1] * 6, lambda frames: None),
    "a one-frame utterance among others": with_frames([1, 9, 9, 9], lambda frames: None),
}


@pytest.mark.parametrize("case", DEGENERATE)
@pytest.mark.parametrize("states", [1, 2, 3])
def test_degenerate_data_give_finite_scores(case, states):
    data = DEGENERATE[case]
    classifier = GmmHmm(states, 8).fit(data, training_windows(data), np.random.default_rng(0))
    assert np.isfinite(classifier.score_utterances(data.fold.train)).all()
    assert all(hmm.stay[-1] == 1 and np.allclose(hmm.weights.sum(1), 1) for hmm in classifier.hmms)


@pytest.mark.parametrize("states", [1, 2])
def test_scores_do_not_depend_on_the_budget_on_an_offset_or_on_which_windows_are_asked_for(states):
    def fitted(budget, offset):
        data = make_data(600, longest=100, device=Device("cpu", budget))  # several blocks
        data.corpus.frames[:] += offset
        return GmmHmm(states, 4, 3).fit(data, training_windows(data), np.random.default_rng(0))

    windows, resident = np.arange(20_000), fitted(1 << 30, 0)
    scores = resident.score_windows(windows)
    np.testing.assert_array_equal(fitted(0, 0).score_windows(windows), scores)
    np.testing.assert_allclose(fitted(0, 300).score_windows(windows), scores, atol=0.01)
    np.testing.assert_allclose(resident.score_windows(windows[5::7]), scores[5::7], atol=1e-4)
