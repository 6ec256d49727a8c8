from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import norm

from tests.arrays import all_training, make_corpus, make_data
from trainables.cleaning import Cleaned, Consensus, Ransac
from trainables.cleaning.label_noise import beliefs
from trainables.cleaning.ransac import draws_needed
from trainables.models import GmmHmm, HmmAnn, Linear
from trainables.noise import flip_labels
from trainables.records import History
from trainables.trial import Search, Trial

ONE_GAUSSIAN = GmmHmm(1, 1, 2)


def records(method, data, model=ONE_GAUSSIAN, history=None):
    return list(method.records(Trial("", method, model, 0, 0), data, history or History()))


def noisy(data, share):
    return replace(data, labels=flip_labels(data.corpus, data.fold.train, share, np.random.default_rng(0)))


def test_the_number_of_draws_is_the_papers_formula_and_survives_a_sample_of_320():
    assert draws_needed(0.5, 2, 0.9) == pytest.approx(np.log(0.1) / np.log(0.75))
    assert draws_needed(0.8, 320, 0.9) == pytest.approx(-np.log(0.1) / 0.8**320)
    assert (draws_needed(1, 320, 0.9), draws_needed(0.01, 320, 0.9)) == (0, np.inf)


def test_a_draw_keeps_the_utterances_within_one_and_a_half_deviations_of_its_sample():
    data = make_data(60, classes=2)
    method = Ransac(1, sample=10, search_model=ONE_GAUSSIAN)
    [record] = records(method, data)
    members = np.arange(0, 60, 2)
    sample = np.sort(Trial("", method, ONE_GAUSSIAN, 0, 0).stream(0, 0).choice(30, 10, replace=False))
    frames = [data.corpus.frames[data.corpus.owner == utterance] for utterance in members]
    fitted = np.concatenate([frames[index] for index in sample])
    scores = np.array([norm.logpdf(own, fitted.mean(0), fitted.std(0)).sum(1).mean() for own in frames])
    threshold = scores[sample].mean() - 1.5 * scores[sample].std()
    assert record.rows["draws"]["threshold"][0] == pytest.approx(threshold, abs=1e-4)
    assert record.rows["suspects"]["kept"][members].tolist() == (scores >= threshold).tolist()


def test_the_largest_consensus_set_wins_and_odd_recordings_are_dropped():
    data = make_data(300)
    data.corpus.frames[data.corpus.owner < 3] += 9
    made = records(Ransac(12, search_model=ONE_GAUSSIAN), data)
    kept = made[-1].rows["suspects"]["kept"]
    draws = [
        pair
        for record in made
        for pair in zip(record.rows["draws"]["label"], record.rows["draws"]["inliers"], strict=True)
    ]
    assert np.bincount(data.labels[:300][kept]).tolist() == [
        max(n for c, n in draws if c == label) for label in range(3)
    ]
    assert not kept[:3].any()
    assert made[-1].metrics == {"validation_uar": 1, "test_uar": 1}


def test_a_search_stops_at_the_cap_at_t_or_when_k_draws_are_made():
    data = make_data(300)
    assert len(records(Ransac(5, tolerance=0.5, search_model=ONE_GAUSSIAN), data)) == 5
    assert len(records(Ransac(5, tolerance=0.5, enough=0.3, search_model=ONE_GAUSSIAN), data)) == 1
    assert len(records(Ransac(5, tolerance=99, search_model=ONE_GAUSSIAN), data)) == 1  # all are inliers, so K is 0


@given(st.integers(4, 9), st.integers(0, 99), st.booleans(), st.sampled_from([0, 1.5]))
def test_cleaning_never_empties_a_class(each, seed, constant, tolerance):
    data = make_data(3 * each, shortest=1, longest=4, seed=seed)
    if constant:
        data.corpus.frames.fill(0.1)
    for method in (Ransac(2, tolerance=tolerance), Consensus(2, 2)):
        suspects = records(method, data)[-1].rows["suspects"]
        assert np.isfinite(suspects["score"]).all()
        assert set(suspects["label"][suspects["kept"]]) == {0, 1, 2}


def test_a_class_of_three_is_refused_by_name():
    data = all_training(make_corpus([5] * 9, [0] * 6 + [1] * 3))
    with pytest.raises(ValueError, match="'class1' has 3"):
        Ransac().iteration_count(None, data)


def test_the_control_keeps_as_many_of_each_class_at_random():
    data = make_data(60)
    kept = np.arange(60) % 9 > 1
    history = History(parent={"suspects": {"utterance": data.fold.train, "kept": kept}})
    cleaned, control = (
        records(Cleaned(Ransac(), arm), data, history=history)[0].rows["selections"]["utterance"]
        for arm in (False, True)
    )
    assert cleaned.tolist() == np.flatnonzero(kept).tolist() != control.tolist()
    assert np.bincount(data.labels[control]).tolist() == np.bincount(data.labels[cleaned]).tolist() == [13, 13, 20]


def test_noise_flips_the_stated_share_of_training_labels_and_no_other():
    data = noisy(make_data(200), 0.2)
    flipped = np.flatnonzero(data.labels != data.corpus.labels)
    assert len(flipped) == 40
    assert flipped.max() < 200


@pytest.mark.parametrize("noise", [0, 0.1, 0.3])
def test_the_share_of_wrong_labels_is_estimated_without_counting_hard_utterances(noise):
    rng = np.random.default_rng(0)
    scores = 3 * rng.standard_normal((8000, 4))
    true = (softmax(scores, axis=1).cumsum(1) < rng.random((8000, 1))).sum(1)
    assert (scores.argmax(1) != true).mean() > 0.2
    labels = np.where(rng.random(8000) < noise, (true + rng.integers(1, 4, 8000)) % 4, true)
    assert beliefs(40 * scores + 7, labels).noise == pytest.approx(noise, abs=0.02)


@pytest.mark.parametrize("shares", [[0.25] * 4, [0.7, 0.2, 0.07, 0.03], [0.9, 0.1]])
@pytest.mark.parametrize("count", [200, 4000])
def test_a_judge_that_guesses_suspects_nothing_not_even_in_a_rare_class(shares, count):
    rng = np.random.default_rng(0)
    labels = rng.choice(len(shares), count, p=shares)
    assert beliefs(rng.standard_normal((count, len(shares))), labels).trusted().all()


@pytest.mark.parametrize("wrong", [1, 30])
def test_where_all_utterances_are_equally_easy_every_contradiction_is_a_wrong_label(wrong):
    true = np.arange(150) % 3
    labels = (true + (np.arange(150) < wrong)) % 3
    assert np.flatnonzero(~beliefs(np.eye(3)[true], labels).trusted()).tolist() == list(range(wrong))


@pytest.mark.parametrize(
    "model", [Linear(), GmmHmm(2, 2, 3), HmmAnn(8, 32, rate=0.05, max_epochs=4)], ids=lambda model: model.kind
)
def test_consensus_finds_flipped_labels_with_any_model_and_leaves_clean_ones(model):
    data = make_data(120, separation=2)
    suspects = records(Consensus(parts=4), noisy(data, 0.2), model)[0].rows["suspects"]
    flipped, kept, scores = suspects["flipped"], suspects["kept"], suspects["score"]
    assert (scores[flipped, None] > scores[~flipped]).mean() > 0.99
    assert kept[~flipped].all()
    assert kept[flipped].mean() < 0.25  # mixtures can learn a few wrong labels by heart
    assert records(Consensus(parts=4), data, model)[0].rows["suspects"]["kept"].sum() >= 119


def test_consensus_judges_each_utterance_by_models_that_never_heard_its_speaker():
    class Watched(Linear):
        def fit(self, data, windows, rng):
            classifier, heard = super().fit(data, windows, rng), set(data.corpus.speakers[data.corpus.owner[windows]])
            score = classifier.score_utterances
            classifier.score_utterances = lambda u: (
                judged.append((heard & set(data.corpus.speakers[u]), len(u))) or score(u)
            )
            return classifier

    judged = []
    records(Consensus(2, 3), make_data(48), Watched())
    assert not any(overlap for overlap, _ in judged)
    assert sum(count for _, count in judged) == 2 * 48


@pytest.mark.parametrize("method", [Ransac(4, search_model=ONE_GAUSSIAN), Consensus(2, 2)], ids=["ransac", "consensus"])
def test_cleaning_sees_no_test_label(method):
    data = noisy(make_data(60), 0.2)
    scrambled = replace(data, labels=np.r_[data.labels[:-6], np.zeros(6, dtype=int)])
    np.testing.assert_equal(*(records(method, d)[-1].rows["suspects"] for d in (data, scrambled)))


def test_a_search_computes_no_test_figure():
    [record] = records(Search(), make_data())
    assert "predictions" not in record.rows
    assert record.metrics == {"validation_uar": 1, "test_uar": None}
    assert set(record.rows["recalls"]["part"]) == {"validation"}
