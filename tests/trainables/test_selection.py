from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.arrays import all_training, make_corpus, make_data
from trainables.models import GmmHmm, HmmAnn, Linear
from trainables.records import History, selected_windows
from trainables.selection import LEVELS, RANKINGS, Ranking, Selection
from trainables.selection.instances import Instances
from trainables.selection.quotas import balanced, proportional
from trainables.selection.rankings import rank_within
from trainables.selection.scores import human, log_odds, prototypicality
from trainables.trial import Trial

RNG = np.random.default_rng(0)
QUICK = GmmHmm(1, 1, 1)


def records(data, level, ranking, model=QUICK, seed=0, **settings):
    method = Selection(level, Ranking(ranking, RANKINGS[ranking]), **{"initial": 0.2, "iterations": 4} | settings)
    return list(method.records(Trial("", method, model, 0, seed), data, History()))


@pytest.mark.parametrize(
    ("taken", "available", "step", "expected"),
    [
        ([400, 300], [9999, 9999], 200, [50, 150]),  # the paper's two examples
        ([3000, 2500], [9999, 9999], 1500, [500, 1000]),
        ([400, 100], [9999, 9999], 200, [0, 200]),
        ([400, 300], [9999, 20], 200, [180, 20]),
        ([10, 4, 1], [50, 50, 2], 10, [1, 7, 2]),
    ],
)
def test_balancing_gives_the_step_to_the_smallest_classes_first(taken, available, step, expected):
    assert balanced(step, np.array(taken), np.array(available), RNG).tolist() == expected


def test_sus_carries_remainders_so_that_a_short_utterance_gets_its_turn():
    sizes, taken = np.array([2, 18, 80]), np.zeros(3, dtype=int)
    for step in range(1, 11):
        taken += proportional(10, taken, sizes - taken, RNG)
        assert taken.sum() == 10 * step
        assert np.abs(taken - sizes * step / 10).max() < 1


def ranked(name, agreement, k, seed=0, **settings):
    data = all_training(make_corpus([1] * len(agreement), [0] * len(agreement)))
    pool = Instances(LEVELS["ucb"], data, None, data.fold.train)
    ranking, values = Ranking(name, RANKINGS[name], tuple(settings.items())), np.array(agreement, dtype=float)
    return rank_within(data.labels, np.array([k]), pool, values, pool, ranking, np.random.default_rng(seed))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("ascending", {10, 20, 30}), ("descending", {70, 80, 90}), ("median", {40, 50, 60}), ("uniform", {20, 50, 80})],
)
def test_each_ranking_on_a_hand_worked_case(name, expected):
    agreement = np.array([50, 90, 10, 70, 30, 80, 20, 60, 40])
    assert set(agreement[ranked(name, agreement, 3)]) == expected


def test_random_and_ties_favour_no_position():
    for name, agreement in (("random", range(6)), ("ascending", [1] * 6)):
        counts = np.bincount(np.concatenate([ranked(name, agreement, 2, seed) for seed in range(600)]))
        assert np.abs(counts - 200).max() < 45


def test_coverage_drops_the_hardest_and_draws_evenly_from_strata_of_equal_width():
    agreement = np.array([-100, -99, 0, 1, 12, 13, *np.linspace(21, 30, 14)])
    taken = agreement[ranked("coverage", agreement, 6, hardest=0.1, strata=3)]
    assert taken[:4].tolist() == [0, 1, 12, 13]
    assert (taken[4:] > 20).all()
    assert set(agreement) - set(agreement[ranked("coverage", agreement, 19)]) == {-100}


def test_log_odds_order_as_the_papers_ratio_does_also_where_that_rounds_to_one():
    scores = np.log([[0.2, 0.5, 0.3], [0.6, 0.3, 0.1]])
    np.testing.assert_allclose(log_odds(scores, np.array([1, 0])), np.log([0.5 / 0.5, 0.6 / 0.4]))
    assert log_odds(np.array([[0.0, -900], [0, -800]]), np.array([0, 0])).tolist() == [900, 800]


def test_human_agreement_and_prototypicality():
    data = all_training(make_corpus([2, 1, 2], [0, 0, 1], frames=[[0], [1], [5], [7], [9]]))
    pool = Instances(LEVELS["sucb"], data, None, np.array([0, 2, 3]))
    assert prototypicality(pool, data).tolist() == [-2, -3, -1]  # the centres are 2 and 8
    assert human(pool, data).tolist() == data.corpus.agreement.tolist()


@given(
    st.sampled_from(list(LEVELS)),
    st.sampled_from(list(RANKINGS)),
    st.sampled_from(["classifier", "prototypicality"]),
    st.integers(2, 5),
    st.integers(2, 7),
    st.integers(0, 999),
)
def test_every_level_selects_each_instance_once_and_ends_on_the_full_set(
    level, ranking, score, classes, iterations, seed
):
    data = make_data(23, 5, classes, shortest=1, seed=seed)
    made = records(data, level, ranking, seed=seed, iterations=iterations, score=score)
    times = sum(
        selected_windows(data.corpus, record.rows["selections"]).astype(int) for record in made[1:-1]
    ) + selected_windows(data.corpus, made[0].rows["selections"])
    assert times.tolist() == np.isin(data.corpus.owner, data.fold.train).tolist()
    fits = [record.rows["iterations"] for record in made]
    assert [record.last for record in made] == [False] * (iterations - 1) + [True]
    assert (fits[-1]["fraction"], fits[-1]["utterances"]) == (1, 23)
    assert np.ptp(np.diff([fit["utterances" if level == "ucb" else "windows"] for fit in fits])) <= 1


@given(st.sampled_from(list(LEVELS)), st.sampled_from(list(RANKINGS)), st.integers(0, 999))
def test_scrambling_the_test_labels_changes_no_selection_and_no_prediction(level, ranking, seed):
    data = make_data(seed=seed, separation=0.3)
    labels = data.labels.copy()
    labels[data.fold.test] = np.random.default_rng(seed).integers(3, size=6)
    scrambled = replace(data, corpus=replace(data.corpus, labels=labels), labels=labels, prepared={})
    model = HmmAnn(4, 64, max_epochs=3) if seed % 3 else Linear() if level == "ucb" else QUICK
    for one, other in zip(*(records(d, level, ranking, model, seed) for d in (data, scrambled)), strict=True):
        np.testing.assert_equal(one.rows.get("selections"), other.rows.get("selections"))
        np.testing.assert_equal(one.rows["predictions"]["predicted"], other.rows["predictions"]["predicted"])


def initial(data, level, ranking, **settings):
    rows = records(data, level, ranking, **settings)[0].rows["selections"]
    return rows["utterance"][rows["iteration"] == 0].tolist()


def test_a_seeds_strategies_share_one_stratified_initial_set():
    corpus = make_corpus([3] * 110, [0] * 80 + [1] * 19 + [2] + [0] * 10)
    data = make_data()
    data = replace(
        data,
        corpus=corpus,
        labels=corpus.labels,
        fold=replace(all_training(corpus).fold, train=np.arange(100), test=np.arange(100, 110)),
    )
    first = initial(data, "ucb", "ascending")
    assert np.bincount(data.labels[first]).tolist() == [16, 3, 1]  # of 16, 3.8 and 0.2, with every class in
    assert initial(data, "sus", "random") == first != initial(data, "ucb", "ascending", seed=1)
    assert initial(data, "ucb", "median", initial_seed=0, seed=5) == first


def test_the_papers_steps_make_forty_fits():
    method = Selection("ucb", Ranking("uniform", RANKINGS["uniform"]), initial=500, iterations=None, step=200)
    data = all_training(make_corpus([1] * 8269, np.arange(8269) % 2))
    assert method.iteration_count(Trial("", method, QUICK, 0, 0), data) == 40


def test_ucb_descending_adds_the_utterances_that_the_classifier_agrees_with_most():
    data = make_data(60, separation=3)
    wrong = np.arange(0, 60, 10)
    labels = data.labels.copy()
    labels[wrong] = (labels[wrong] + 1) % 3
    for ranking, expected in (("ascending", True), ("descending", False)):
        rows = records(replace(data, labels=labels), "ucb", ranking, initial=0.5, iterations=3, seed=1)[0].rows[
            "selections"
        ]
        pool = np.setdiff1d(wrong, rows["utterance"][rows["iteration"] == 0])
        assert len(pool)
        assert np.isin(pool, rows["utterance"]).tolist() == [expected] * len(pool)
