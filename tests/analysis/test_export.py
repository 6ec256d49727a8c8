import numpy as np
import pytest

from analysis import ResultsError
from analysis.sheets import SUFFIXES
from study.corpus import read_corpora
from study.spec.sections import CorpusSection
from tests.files import read_csv, write_study
from tests.inline import run_inline

MODEL = "gmm-hmm:states=1,mixtures=2,max_epochs=3"


def selected(results, strategy, iteration, seed=0):
    return results.query(
        "select utterance, positions from selections s join trials using (trial) "
        f"where strategy = '{strategy}' and model = '{MODEL}' and seed = {seed} and s.iteration <= {iteration}"
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_training_on_an_export_uses_exactly_the_trials_utterances(finished, tmp_path, suffix):
    manifest = tmp_path / f"subset{suffix}"
    finished.export("ucb-descending", manifest, model=MODEL, seed=1, share=0.3, held_out=True)
    again = run_inline(write_study(tmp_path, manifest, split=None), tmp_path / "again")
    assert sorted(again.query("from selections").utterance) == sorted(
        selected(finished, "ucb-descending", 1, seed=1).utterance
    )
    held_out = "from splits where part != 'train' order by all"
    assert again.query(held_out).equals(finished.query(held_out))


def test_an_export_is_the_training_set_alone_at_the_point_chosen_on_validation(finished, tmp_path):
    [chosen] = finished.query(f"from convergence where strategy = 'ucb-random' and model = '{MODEL}'").chosen_iteration
    finished.export("ucb-random", tmp_path / "a.csv", model=MODEL)
    rows = read_csv(tmp_path / "a.csv")
    assert list(rows[0]) == ["utterance", "path", "speaker", "label"]
    assert [row["utterance"] for row in rows] == sorted(selected(finished, "ucb-random", chosen).utterance)


def test_a_cleaned_set_needs_no_model_and_has_the_corpus_labels(finished, tmp_path):
    finished.export("ransac", tmp_path / "a.csv", seed=2)
    kept = finished.query(
        "select utterance, u.label from suspects join utterances u using (utterance) where kept and seed = 2 "
        "order by all"
    )
    assert [[row["utterance"], row["label"]] for row in read_csv(tmp_path / "a.csv")] == kept.values.tolist()


def test_selected_windows_come_out_as_time_spans(finished, tmp_path):
    finished.export("sus-descending", tmp_path / "a.csv", model=MODEL, share=0.3)
    rows = selected(finished, "sus-descending", 1)
    expected = {(row.utterance, position) for row in rows.dropna().itertuples() for position in row.positions}
    spans = read_corpora([CorpusSection(path="a.csv")], tmp_path).utterances
    frames = {
        (span.id.partition("@")[0], round(100 * time))
        for span in spans
        if span.clip.end
        for time in np.arange(span.clip.start, span.clip.end - 0.02, 0.01)
    }
    assert frames == expected
    assert {span.id for span in spans if not span.clip.end} == set(rows[rows.positions.isna()].utterance)


@pytest.mark.parametrize(
    ("strategy", "options", "message"),
    [
        ("ucb-random", {}, "choose with --model"),
        ("ucb-best", {}, "no strategy 'ucb-best'.*'ransac'"),
        ("ransac", {"seed": 7}, "no seed 7"),
        ("ransac", {"share": 0.5}, "--share is for selection"),
        ("ucb-random", {"model": MODEL, "share": 50}, "at most 1"),
    ],
)
def test_an_unclear_export_says_what_to_choose(finished, tmp_path, strategy, options, message):
    with pytest.raises(ResultsError, match=message):
        finished.export(strategy, tmp_path / "a.csv", **options)
    assert not list(tmp_path.iterdir())


def test_an_export_never_overwrites(finished, tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(ResultsError, match="never overwritten"):
        finished.export("full", tmp_path / "mine.csv")
    assert (tmp_path / "mine.csv").read_text() == "mine"
