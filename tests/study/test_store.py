"""Stopping, growing, moving and mending a results folder. The trials run in this process."""

import shutil
import time

import pytest

import analysis
import study
from analysis.folder import Folder
from study import InputError
from study.store.lease import Lease
from tests.files import SPLIT, read_csv, relabelled, stored_rows, write_csv, write_study
from tests.inline import run_inline

SECTIONS = {
    "selection": {"levels": ["ucb", "sus"], "rankings": "uniform", "initial": 0.2, "iterations": 4},
    "cleaning": {"draws": 4, "tolerance": 0.5, "search_model": {"mixtures": 2}},
}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, speech):
    folder = tmp_path_factory.mktemp("unbroken")
    return run_inline(write_study(folder, speech, **SECTIONS), folder / "results")


@pytest.fixture
def copy(unbroken, tmp_path):
    return shutil.copytree(unbroken.folder.root, tmp_path / "moved")


def trial_files(folder):
    return {
        path.relative_to(folder): (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.glob("*/*.parquet")
    }


def test_a_study_stopped_after_every_record_ends_on_the_same_rows(tmp_path, speech, unbroken):
    file = write_study(tmp_path, speech, **SECTIONS)
    for _ in range(14):  # four draws, three single fits and twice four iterations, less one
        with pytest.raises(KeyboardInterrupt):
            run_inline(file, tmp_path / "results", stop_after=1)
    assert stored_rows(run_inline(file, tmp_path / "results", stop_after=1)) == stored_rows(unbroken)
    assert not list((tmp_path / "results/unfinished").iterdir())


def test_the_order_of_a_manifests_rows_and_its_place_change_no_trial_and_no_number(tmp_path, speech, unbroken):
    moved = shutil.copytree(speech.parent, tmp_path / "elsewhere")
    rows = [[row["path"], row["speaker"], row["label"]] for row in read_csv(speech)[::-1]]
    manifest = write_csv(moved / "other.csv", ["file", "spk", "emo"], rows)
    assert stored_rows(run_inline(write_study(tmp_path, manifest, **SECTIONS), tmp_path / "results")) == stored_rows(
        unbroken
    )


def test_trials_are_planned_seed_by_seed(finished):
    assert finished.query("from trials").seed.is_monotonic_increasing


def test_a_moved_and_grown_study_runs_only_the_new_trials_and_keeps_the_old(tmp_path, speech, copy):
    before = trial_files(copy)
    selection = SECTIONS["selection"] | {"rankings": ["uniform", "random"], "iterations": 3, "levels": "ucb"}
    grown = run_inline(write_study(tmp_path, speech, selection=selection, seeds=2, resources={"cpu": 2}), copy)
    assert before.items() <= trial_files(copy).items()
    status = grown.status()
    assert (status.total, status.done, status.earlier) == (6, 6, 5)
    rows = grown.query("select variant, seeds from convergence where strategy = 'ucb-uniform' order by all")
    assert rows.values.tolist() == [["initial=0.2,iterations=3", 2], ["initial=0.2,iterations=4", 1]]
    assert (copy / "study.yaml").read_bytes() == (tmp_path / "study.yaml").read_bytes()

    after = trial_files(copy)
    assert run_inline(write_study(tmp_path, speech, **SECTIONS), copy, stop_after=0).status().complete
    assert trial_files(copy) == after


@pytest.mark.parametrize("key", ["corpus", "corpus.noise", "features.normalize", "split"])
def test_a_change_of_the_data_is_refused_with_its_key(tmp_path, speech, copy, key):
    manifest = relabelled(
        speech, tmp_path / "m.csv", lambda row: row | {"label": "anger"} if row["id"] == "s07_neutral_0" else row
    )
    change = {
        "corpus": {"corpus": {"path": str(manifest)}},
        "corpus.noise": {"corpus": {"path": str(speech), "noise": 0.1}},
        "features.normalize": {"features": {"normalize": "speaker"}},
        "split": {"split": SPLIT | {"validation": "s02"}},
    }[key]
    before = {path: path.read_bytes() for path in copy.rglob("*.*") if path.is_file()}
    with pytest.raises(InputError, match=f"because {key} has changed"):
        run_inline(write_study(tmp_path, speech, **SECTIONS | change), copy)
    assert {path: path.read_bytes() for path in copy.rglob("*.*") if path.is_file()} == before


@pytest.mark.parametrize("pattern", ["predictions/*", "suspects/*", "trials.parquet", "utterances.parquet"])
def test_a_truncated_file_is_named_and_made_again(unbroken, copy, inline, capsys, pattern):
    victim = next(copy.glob(pattern))
    victim.write_bytes(victim.read_bytes()[:200])
    assert stored_rows(study.resume(copy)) == stored_rows(unbroken)
    assert f"{victim.relative_to(copy)} is truncated" in capsys.readouterr().err
    assert 200 in [path.stat().st_size for path in (copy / "damaged").iterdir()]


def test_a_truncated_record_takes_its_trial_back_to_the_iteration_before(tmp_path, speech, unbroken, inline):
    with pytest.raises(KeyboardInterrupt):
        run_inline(write_study(tmp_path, speech, **SECTIONS), tmp_path / "results", stop_after=3)
    next((tmp_path / "results/unfinished").glob("*.1.parquet")).write_bytes(b"PAR1")
    assert stored_rows(study.resume(tmp_path / "results")) == stored_rows(unbroken)


def test_a_trial_whose_compaction_was_cut_short_is_neither_lost_nor_doubled(tmp_path, speech, unbroken, monkeypatch):
    def fail_at_last_table(folder, name, content, original=study.store.writer.write_file):
        if name.startswith("suspects/"):
            raise KeyboardInterrupt
        original(folder, name, content)

    file = write_study(tmp_path, speech, **SECTIONS)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("study.store.writer.write_file", fail_at_last_table)
        run_inline(file, tmp_path / "results")
    assert sorted(analysis.load(tmp_path / "results").query("select distinct draw from draws").draw) == [0, 1, 2]
    assert stored_rows(run_inline(file, tmp_path / "results")) == stored_rows(unbroken)


def test_a_folder_with_someone_elses_files_or_inside_a_ray_job_is_refused(tmp_path, speech):
    file = write_study(tmp_path, speech)
    with pytest.raises(InputError, match=r"holds files that are not results: study.yaml"):
        run_inline(file, tmp_path)
    with pytest.raises(InputError, match="temporary folder of a Ray job"):
        run_inline(file, tmp_path / "runtime_resources/working_dir_files/_ray_pkg_1/results")
    assert list(tmp_path.iterdir()) == [file]


def test_a_second_launch_is_refused_while_the_first_lives(copy, inline):
    with Lease(Folder(copy)):
        assert analysis.load(copy).status().live
        with pytest.raises(InputError, match=r"another launch \(process \d+"):
            study.resume(copy)
    assert not study.resume(copy).status().live


def test_a_lease_on_a_uri_is_outwaited_if_dead_and_a_launch_that_lost_it_stops_writing(tmp_path, monkeypatch):
    monkeypatch.setattr("study.store.lease.LEASE_SECONDS", 1)
    monkeypatch.setattr("study.store.lease._RENEWAL_SECONDS", 0.1)
    folder = Folder(tmp_path)
    folder.local = False
    with Lease(folder) as first:
        with pytest.raises(InputError, match="another launch"), Lease(folder):
            pass
        first._ended.set()  # as if suspended
        time.sleep(0.2)
        with Lease(folder), pytest.raises(InputError, match="another launch"):
            first.check()


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"model": {"kind": "linear"}, "selection": {"levels": "sus"}}, "sus selects windows"),
        ({"split": SPLIT | {"validation": []}}, "no validation speakers"),
        ({"selection": {"iterations": 400}}, "400 is too many for a pool of 44 utterances"),
        ({"selection": {"initial": 48}}, "leave none of the 48"),
        ({"selection": {"levels": "ucb", "score": "human"}}, "needs listeners' agreement"),
        ({"selection": {"rankings": [{"name": "coverage", "hardest": 2}], "iterations": 3}}, "hardest is a share"),
        ({"selection": {}, "seeds": 9000}, "limit of 100,000 trials"),
        (
            {"corpus": {"path": "speech", "speakers": "unknown"}, "split": None, "features": {"normalize": "speaker"}},
            "needs speakers",
        ),
    ],
)
def test_what_makes_no_sense_is_refused_before_anything_is_written(tmp_path, speech, sections, message):
    if "corpus" in sections:
        sections["corpus"]["path"] = str(speech)
    with pytest.raises(InputError, match=message):
        run_inline(write_study(tmp_path, speech, **sections), tmp_path / "results")
    assert not (tmp_path / "results").exists()


def test_a_study_that_cannot_fit_in_memory_is_refused(tmp_path, speech, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "500")
    with pytest.raises(InputError, match=r"needs about 1.3 GB of memory.*may use 524 MB"):
        study.run(write_study(tmp_path, speech), tmp_path / "results")
