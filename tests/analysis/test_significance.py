import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import recall_score
from statsmodels.stats.contingency_tables import mcnemar as peer_mcnemar
from statsmodels.stats.multitest import multipletests

from analysis import mcnemar, mood
from analysis.comparisons import uar_difference
from analysis.significance import holm, paired_t


def test_the_papers_tables_give_its_statistics():
    assert mcnemar(417, 988).statistic == pytest.approx(231.246, abs=1e-3)
    assert mcnemar(623, 521).statistic == pytest.approx(8.917, abs=1e-3)


@pytest.mark.parametrize("counts", [(417, 988), (623, 521), (3, 12), (0, 5), (12, 12), (12, 13), (0, 25), (40, 40)])
def test_mcnemar_agrees_with_statsmodels(counts):
    expected = peer_mcnemar([[0, counts[0]], [counts[1], 0]], exact=sum(counts) < 25)
    assert mcnemar(*counts).p == pytest.approx(expected.pvalue, rel=1e-9)


def test_identical_predictions_give_one_and_a_tiny_p_is_not_zero():
    assert mcnemar(0, 0) == (0, 1)
    assert 0 < mcnemar(417, 988).p < 1e-51
    assert 0 < mcnemar(0, 100_000).p < 1e-300


@pytest.mark.parametrize("counts", [(-1, 3), (1.5, 3), (float("nan"), 1)])
def test_impossible_counts_are_refused(counts):
    with pytest.raises(ValueError, match="whole numbers"):
        mcnemar(*counts)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=12), st.lists(st.integers(0, 12), min_size=1, max_size=60))
def test_mood_agrees_with_scipy(sample, reference):
    if max(sample + reference) == np.median(sample + reference):  # scipy raises
        assert mood(sample, reference) == (0, 1)
    else:
        expected = stats.median_test(sample, reference, ties="below", correction=True)
        assert mood(sample, reference) == pytest.approx((expected.statistic, expected.pvalue), abs=1e-7)


def test_five_runs_against_sixty_cannot_reach_significance():
    assert mood([-1] * 5, range(60)).p == pytest.approx(0.068, abs=5e-4)


def test_the_paired_t_test_agrees_with_scipy_and_claims_nothing_without_variation():
    differences = [0.02, -0.01, 0.03, 0.015]
    expected = stats.ttest_1samp(differences, 0)
    assert paired_t(differences, 0.1) == pytest.approx((0.01375, *expected.confidence_interval(0.9), expected.pvalue))
    assert paired_t([0.02], 0.05).p is paired_t([0.02, 0.02, 0.02], 0.05).p is None
    assert paired_t([0, 0], 0.05).p == 1


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_holm_agrees_with_statsmodels_and_passes_over_missing_tests(family):
    untested, *adjusted = holm([None, *family])
    assert untested is None
    assert adjusted == pytest.approx(multipletests(family, method="holm")[1].tolist())


def test_the_interval_of_a_uar_difference_is_the_jackknife_over_speakers():
    rng = np.random.default_rng(0)
    labels, speakers = (
        np.r_[rng.integers(2, size=200), 2, 2],
        np.r_[rng.integers(5, size=200), 0, 0],
    )  # one speaker has class 2
    ours, theirs = (rng.random(202) < share for share in (0.8, 0.6))

    def difference(rows):
        uars = [
            recall_score(
                labels[rows], np.where(right, labels, -1)[rows], labels=np.unique(labels[rows]), average="macro"
            )
            for right in (ours, theirs)
        ]
        return uars[0] - uars[1]

    left_out = np.array([difference(speakers != speaker) for speaker in range(5)])
    half, whole = (
        stats.t.ppf(0.975, 4) * np.sqrt(4 / 5 * ((left_out - left_out.mean()) ** 2).sum()),
        difference(speakers >= 0),
    )
    gain = ours.astype(int) - theirs
    assert uar_difference(gain, labels, speakers, 0.05)[:3] == pytest.approx((whole, whole - half, whole + half))
    assert uar_difference(gain, labels, speakers % 3, 0.05).low is None
