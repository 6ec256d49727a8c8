import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestPower
from statsmodels.tsa.stattools import acf

import analysis
from analysis.convergence import mood_point, noninferior_point
from analysis.curves import Curve, Key
from analysis.effects import compare
from tests.generated import generate, made_up_inputs, with_recall

SEEDS, RNG = 10, np.random.default_rng(4)


def around(means, spread=0.005):
    """In steps of 0.001, which 1,000 utterances of a class can show."""
    return (np.array(means) + spread * RNG.standard_normal((SEEDS, len(means)))).round(3)


TEST = {
    "full": around([0.7]),
    "ucb-uniform": around([0.5, 0.65, 0.7, 0.7, 0.7]),
    "ucb-random": around([0.5, 0.7, 0.6, 0.7, 0.7]),
}
VALIDATION = {
    "full": around([0.6]),
    "ucb-uniform": around([0.4, 0.6, 0.6, 0.6, 0.6]),
    "ucb-random": around([0.4, 0.4, 0.4, 0.4, 0.6]),
}


@pytest.fixture(scope="module")
def hand_made(tmp_path_factory):
    selection = {"levels": "ucb", "rankings": ["uniform", "random"], "initial": 0.2, "iterations": 5}
    inputs = made_up_inputs(
        {"split": {"validation": "1", "test": "2"}, "selection": selection, "seeds": SEEDS}, 3, 2000, 1 + 1
    )

    def right(trial, iteration, data, rng):
        return with_recall(data, *(uars[trial.method.strategy][trial.seed, iteration] for uars in (VALIDATION, TEST)))

    return generate(tmp_path_factory.mktemp("hand") / "results", inputs, right)


def test_convergence_agrees_with_an_independent_calculation(hand_made):
    rows = hand_made.query("from convergence").set_index("strategy")
    fulls = np.column_stack([uars[:, -1] for uars in TEST.values()])
    for strategy, expected in {"ucb-uniform": (2, 2, 1), "ucb-random": (1, 3, 4)}.items():
        uars, row = TEST[strategy].T, rows.loc[strategy]
        alike = [stats.median_test(sample, fulls.ravel()).pvalue >= 0.05 for sample in uars]
        passes = [
            stats.ttest_1samp(sample - fulls.mean(1), -0.01, alternative="greater").pvalue < 0.05 for sample in uars
        ]
        points = alike.index(True), min(i for i in range(5) if all(passes[i:4]))
        assert (row.mood_iteration, row.noninferior_iteration) == points == expected[:2]
        assert row.chosen_iteration == expected[2]
        assert (row.mood_fraction, row.noninferior_fraction) == pytest.approx([0.2 * (1 + point) for point in points])
        assert row.mood_paper_fraction == pytest.approx(row.mood_fraction / 2)  # validation is as large as training
        assert (row.full_uar, row.chosen_test_uar) == pytest.approx((fulls.mean(), uars[expected[2]].mean()))


def test_stability_and_area_agree_with_an_independent_calculation(hand_made):
    uars = TEST["ucb-uniform"]
    [row] = hand_made.query("from stability where strategy = 'ucb-uniform'").itertuples()
    assert row.within_run == pytest.approx(np.mean([1 - acf(run, nlags=1)[1] for run in uars]))
    assert row.across_runs == pytest.approx(np.mean([stats.tstd(step) for step in uars.T]))
    assert row.step_spread == pytest.approx(np.mean([stats.tstd(np.diff(run)) for run in uars]))
    areas = [TEST[name] @ [1 / 8, 1 / 4, 1 / 4, 1 / 4, 1 / 8] for name in ("ucb-uniform", "ucb-random")]
    [row] = hand_made.query("from against_random").itertuples()
    assert (row.difference, row.p) == pytest.approx(((areas[0] - areas[1]).mean(), stats.ttest_rel(*areas).pvalue))
    assert (row.baseline, row.verdict) == ("ucb-random", "better")


def test_the_recommendation_is_chosen_on_validation_and_reported_on_test(hand_made):
    text = " ".join(hand_made.findings())
    assert "ucb-uniform needs the least data to come within 1 UAR point of the full set: 40%" in text
    assert f"reaches {100 * TEST['ucb-uniform'][:, 1].mean():.1f}%" in text
    assert f"all {3 * SEEDS} full fits average {100 * np.mean([u[:, -1] for u in TEST.values()]):.1f}%" in text
    assert "which contradicts it" in text
    assert "Beating random selection: ucb-uniform." in text


def test_margin_and_level_change_without_training(hand_made):
    sql = (
        "select noninferior_iteration as point, mood_iteration as mood from convergence where strategy = 'ucb-uniform'"
    )
    assert analysis.load(hand_made.folder.root, margin=0.1).query(sql).point[0] == 1
    assert analysis.load(hand_made.folder.root, alpha=1e-6).query(sql).mood.isna()[0]


def test_moods_test_gives_no_point_where_it_could_not_reject():
    point = mood_point(np.zeros((5, 3)), np.linspace(0.6, 0.7, 60), 0.05)
    assert point.iteration is None
    assert "needs 6 seeds" in point.note
    assert mood_point(np.zeros((10, 3)), np.ones(120), 0.05).iteration is None


def test_too_few_seeds_are_undecided_rather_than_needing_all_the_data():
    noisy = np.array([[-0.2, -0.02, 0], [-0.2, 0.02, 0], [-0.2, 0, 0]])
    point = noninferior_point(noisy, 0.01, 0.05)
    assert (point.iteration, point.seeds_needed) == (
        None,
        np.ceil(TTestPower().solve_power(0.5, None, 0.05, 0.8, "larger")),
    )
    assert point.supported_margin == pytest.approx(2.92 * 0.02 / np.sqrt(3), rel=1e-3)
    assert noninferior_point(noisy - [0, 0.2, 0], 0.01, 0.05).iteration == 2
    assert noninferior_point(noisy[:1], 0.01, 0.05).iteration is None


@pytest.mark.parametrize(("seeds", "spread"), [(3, 0.002), (10, 0.005), (10, 0.02), (30, 0.01)])
def test_a_subset_at_the_margin_passes_in_about_one_case_of_twenty(seeds, spread):
    runs = np.random.default_rng(0).normal([-0.01, 0], spread, (3000, seeds, 2))
    assert 0.03 < np.mean([noninferior_point(run, 0.01, 0.05).iteration == 0 for run in runs]) < 0.062


@pytest.mark.parametrize(("seeds", "spread", "iterations"), [(10, 0.01, 40), (10, 0.015, 15), (13, 0.02, 40)])
def test_subsets_as_good_as_the_full_set_are_hardly_ever_said_to_need_more_data(seeds, spread, iterations):
    runs = np.random.default_rng(0).normal(0, spread, (500, seeds, iterations))
    points = [noninferior_point(run, 0.01, 0.05) for run in runs]
    assert np.mean([bool(point.iteration) and not point.at_most for point in points]) < 0.01


def test_equal_strategies_raise_a_false_alarm_in_one_study_of_twenty_at_most():
    rng, fraction = np.random.default_rng(0), np.tile(np.linspace(0.1, 1, 6), (8, 1))

    def alarm():
        shared = 0.5 + 0.2 * fraction + rng.normal(0, 0.03, (8, 1))
        uars = shared + rng.normal(0, 0.02, (5, 8, 6))
        control, *others = (
            Curve(Key("", "", ""), True, True, None, list(range(8)), fraction, fraction, u, u) for u in uars
        )
        return any(row["verdict"] != "no difference" for row in compare([(c, control) for c in others], "area", 0.05))

    assert 0.02 < np.mean([alarm() for _ in range(1200)]) < 0.062


def test_with_folds_a_seeds_uar_is_that_of_the_pooled_predictions(tmp_path):
    selection = {"levels": "ucb", "rankings": "random", "initial": 3, "step": {"utterances": 7}}
    inputs = made_up_inputs({"split": {"folds": 3}, "selection": selection, "seeds": 1}, 7, 7, classes=3)
    results = generate(tmp_path / "r", inputs, lambda trial, iteration, data, rng: rng.random(49) < 0.6)
    made = results.query("from predictions join trials using (trial) where strategy = 'ucb-random'")
    last = made.groupby("fold").iteration.transform("max")
    assert last.nunique() == 2, "the folds should differ in length"
    curve = results.query("from curves where strategy = 'ucb-random'")
    for iteration, uar in zip(curve.iteration, curve.test_uar, strict=True):
        pooled = made[made.iteration == np.minimum(iteration, last)]
        assert len(pooled) == 49
        assert uar == pytest.approx((pooled.label == pooled.predicted).groupby(pooled.label).mean().mean())


def test_copies_of_one_full_fit_count_once_and_a_model_without_randomness_has_no_mood_point(tmp_path):
    selection = {"levels": "ucb", "rankings": "random", "initial": [4, 6], "iterations": 2}
    inputs = made_up_inputs({"selection": selection, "model": [{"kind": "linear"}, {}], "seeds": 2}, 4, 20)
    results = generate(tmp_path / "r", inputs, lambda trial, iteration, data, rng: rng.random(80) < 0.6)
    notes = results.query("select model, note from convergence").groupby("model").note.first()
    assert "Mood's test needs a model with randomness" in notes["linear"]
    assert "with 2 against 4 fits" in notes["hmm-ann:hidden=1024,batch=256"]
