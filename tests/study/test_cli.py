import json
import os
import subprocess
import sys

import pytest

from tests.files import read_csv, relabelled, write_study
from tests.processes import emosift


def test_bad_input_exits_2_with_the_cause_and_no_traceback(tmp_path, speech):
    gone = relabelled(
        speech, tmp_path / "m.csv", lambda row: row | {"path": "gone.wav"} if row["id"] == "s01_anger_0" else row
    )
    cases = {
        "unknown key 'seed'. Did you mean 'seeds'?": write_study(tmp_path, speech, "a.yaml", seed=1),
        f"corpus.path: {tmp_path}/nowhere does not exist": write_study(tmp_path, "nowhere", "b.yaml"),
        f"{tmp_path}/gone.wav (row 18): missing": write_study(tmp_path, gone, "c.yaml"),
        "cannot read the study file": tmp_path / "d.yaml",
    }
    for message, file in cases.items():
        done = emosift("run", file, "--out", tmp_path / "results", expect=2)
        assert (message in done.stderr, done.stdout) == (True, "")
    assert not (tmp_path / "results").exists()
    assert "not a results folder" in emosift("resume", tmp_path, expect=2).stderr


def test_query_prints_a_table_csv_or_one_json_array(finished):
    root, sql = (
        finished.folder.root,
        "select seed, 0.5 as half, 'nan'::double as half, '=1+1' as text from trials where strategy = 'full' "
        "and mixtures = 1",
    )
    assert json.loads(emosift("query", root, sql, "--format", "json").stdout) == [
        {"seed": seed, "half": 0.5, "half_1": None, "text": "=1+1"} for seed in range(3)
    ]
    assert emosift("query", root, sql, "--format", "csv").stdout.splitlines()[1] == "0,0.5,nan,'=1+1"
    assert (
        emosift("query", root, "select chr(27) || '[2J' as a, 10 as b").stdout
        == "a         b\n-------  --\n\\x1b[2J  10\n"
    )
    assert json.loads(emosift("query", root, "from trials where false", "--format", "json").stdout) == []
    assert "mood_iteration" in emosift("query", root).stdout
    assert "one SELECT" in emosift("query", root, "drop view trials", expect=2).stderr


def test_output_is_utf8_in_any_locale(finished):
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = emosift("query", finished.folder.root, "select 'Ärger' as a", "--format", "csv", env=ascii_only)
    assert done.stdout == "a\nÄrger\n"


def test_resume_with_nothing_left_prints_the_findings_and_the_papers_tables(finished, tmp_path):
    subprocess.run(["cp", "-r", finished.folder.root, tmp_path / "copy"], check=True)
    done = emosift("resume", tmp_path / "copy")
    for expected in (
        "Training data needed",
        "Stability",
        "Test UAR in % with and without ransac",
        "McNemar's statistic",
        "AUROC",
    ):
        assert expected in done.stdout
    assert done.stderr == f"45 of 45 trials are stored in {tmp_path}/copy; 0 to run\n"
    assert emosift("status", tmp_path / "copy").stdout == "45 of 45 trials done, 0 running, 0 failed, 0 pending.\n"


def test_init_check_and_export(tmp_path, speech, finished):
    emosift("init", speech, cwd=tmp_path)
    lines = [line.split() for line in emosift("check", "study.yaml", cwd=tmp_path).stdout.splitlines()]
    assert ["anger", "20", "4", "8", "32"] in lines
    assert ["(speakers)", "5", "1", "2", "8"] in lines
    assert ["90", "trials:"] in [line[:2] for line in lines]
    assert "Too few seeds" in emosift("check", write_study(tmp_path, speech, selection={}, seeds=2)).stdout
    emosift("export", finished.folder.root, "--strategy", "full", "--to", tmp_path / "full.csv")
    assert len(read_csv(tmp_path / "full.csv")) == 48


@pytest.mark.parametrize(
    ("command", "heavy"), [("--help", {"numpy", "pyarrow", "pydantic"}), ("status", {"pandas", "duckdb", "scipy"})]
)
def test_the_quick_commands_import_nothing_heavy(finished, command, heavy):
    code = "import atexit, sys, study.cli; atexit.register(lambda: print(*sys.modules)); study.cli.main()"
    done = subprocess.run([sys.executable, "-c", code, command, finished.folder.root], capture_output=True, text=True)
    assert done.returncode == 0
    assert not (heavy | {"torch", "ray"}) & set(done.stdout.split())
