import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import precision_score, recall_score, roc_auc_score
from statsmodels.stats.multitest import multipletests

from analysis.summary import summary_tables
from tests.generated import generate, made_up_inputs


def test_the_papers_fourth_table_favours_training_on_all_the_data(tmp_path):
    sections = {
        "split": {"validation": "1", "test": "2"},
        "cleaning": {"methods": "consensus", "rounds": 1},
        "seeds": 1,
    }
    inputs = made_up_inputs(sections, 4, 8257, frames=2)
    cell = np.tile(np.repeat([3, 2, 1, 0], [3097, 623, 521, 4016]), 4)  # 2 is "all data right", 1 is "cleaned right"
    results = generate(
        tmp_path / "r", inputs, lambda trial, *_: cell & (2 if trial.method.strategy == "full" else 1) > 0
    )
    full, control = results.query("from comparisons").itertuples()
    assert (full.both_right, full.only_baseline, full.only_strategy, full.both_wrong) == (3097, 623, 521, 4016)
    assert (round(full.mcnemar, 3), full.favours) == (8.917, "full")
    assert (control.p, control.uar_difference) == (1, 0)
    table = summary_tables(results.snapshot())[-1]
    assert table.rows == [["All data right", "3097", "623"], ["All data wrong", "521", "4016"]]
    assert "All data is ahead" in table.note


def test_each_seeds_tests_are_one_family_and_match_the_predictions(finished):
    made = finished.query(
        "select strategy, model, seed, utterance, label = predicted as ok from predictions join trials using (trial) "
        "where kind = 'fit'"
    )
    right = made.pivot(index="utterance", columns=["strategy", "model", "seed"], values="ok")
    rows = finished.query("from comparisons")
    assert len(rows) == 2 * 2 * 3
    for row in rows.itertuples():
        ours, theirs = right[row.strategy, row.model, row.seed], right[row.baseline, row.model, row.seed]
        assert (row.only_strategy, row.only_baseline) == ((ours & ~theirs).sum(), (theirs & ~ours).sum())
    for _, family in rows.groupby("seed"):
        assert family.p_adjusted.tolist() == pytest.approx(multipletests(family.p, method="holm")[1].tolist())


def test_cleaning_is_tested_across_seeds_against_all_the_data_and_the_control(finished):
    uars = finished.query("from iterations where iteration = 0").pivot(
        index="seed", columns=["strategy", "model"], values="test_uar"
    )
    rows = finished.query("from cleaning_effects")
    assert sorted(rows.baseline) == ["full", "full", "ransac-random", "ransac-random"]
    for row in rows.itertuples():
        assert row.p == pytest.approx(stats.ttest_rel(uars["ransac", row.model], uars[row.baseline, row.model]).pvalue)


def test_one_search_serves_the_whole_grid_and_its_detection_figures_agree_with_scikit_learn(finished):
    suspects = finished.query("from suspects")
    assert suspects.trial.nunique() == 3
    rows = finished.query("from noise_detection")
    assert len(rows) == 3
    for row in rows.itertuples():
        own = suspects[suspects.seed == row.seed]
        expected = (
            precision_score(own.flipped, ~own.kept),
            recall_score(own.flipped, ~own.kept),
            roc_auc_score(own.flipped, own.score),
        )
        assert (row.precision, row.recall, row.auroc) == pytest.approx(expected)
