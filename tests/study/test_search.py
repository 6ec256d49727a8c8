import random
from pathlib import Path

import pytest

import analysis
from tests.files import relabelled, write_study
from tests.inline import run_inline

SECTIONS = {
    "model": {
        "hidden": {"low": 2, "high": 16, "log": True},
        "rate": {"low": 0.001, "high": 0.3, "log": True},
        "batch": [256, 512],
        "max_epochs": 2,
    },
    "search": {"trials": 14, "batch": 3},
    "selection": {"levels": "ucb", "rankings": "random", "iterations": 2},
}
TRIED = "select number, model, validation_uar, best from searches"


@pytest.fixture(scope="module")
def searched(tmp_path_factory, speech):
    folder = tmp_path_factory.mktemp("search")
    return run_inline(write_study(folder, speech, **SECTIONS), folder / "results")


def test_the_default_goes_first_and_the_best_on_validation_runs_the_strategies(searched):
    tried = searched.query(TRIED)
    assert len(tried) == 14
    assert tried.model[0] == "hmm-ann:hidden=16,batch=256,max_epochs=2"
    best = tried.model[tried.validation_uar.round(12).idxmax()]
    assert tried.model[tried.best].tolist() == [best]
    assert searched.query("select strategy, model from trials where kind != 'search'").values.tolist() == [
        ["full", best],
        ["ucb-random", best],
    ]
    assert f"{best} has the best validation UAR" in " ".join(searched.findings())
    assert "figures/search.png" in Path(searched.report()).read_text()


def test_a_search_has_no_test_figure(searched):
    assert searched.query("from iterations where strategy = 'search'").test_uar.isna().all()
    assert set(searched.query("from predictions join trials using (trial)").kind) == {"fit", "selection"}


def test_a_search_repeats_when_stopped_and_when_the_test_labels_are_scrambled(tmp_path, speech, searched):
    rng = random.Random(0)
    manifest = relabelled(
        speech,
        tmp_path / "m.csv",
        lambda row: row | {"label": rng.choice(["anger", "sadness"])} if row["speaker"] > "s03" else row,
    )
    file = write_study(tmp_path, manifest, **SECTIONS)
    for records in (3, 5, 4):
        with pytest.raises(KeyboardInterrupt):
            run_inline(file, tmp_path / "results", stop_after=records)
    status = analysis.load(tmp_path / "results").status()
    assert (status.done, status.total) == (12, 16)
    assert run_inline(file, tmp_path / "results").query(TRIED).equals(searched.query(TRIED))
