"""Real launches that are killed, interrupted, starved of disk or given trials that fail."""

import contextlib
import os
import random
import signal
import subprocess
import time

import psutil
import pytest

import analysis
from tests.files import stored_rows, write_study
from tests.inline import run_inline
from tests.processes import emosift, isolated, records_in, start, wait_for

KILLS = int(os.environ.get("EMOSIFT_KILLS", 3))
# Each call is logged, by seed and size of the training set, and slow enough to be caught in the act.
LOGGED = """
import time

def logged(pool, k, rng, log):
    if pool.labels[0] == 0 and pool.selected.numbers.tolist() != list(range(8)):
        with open(log, "a") as file:
            file.write(f"{pool.selected.numbers.tolist()}\\n")
        time.sleep(0.1)
    return rng.choice(len(pool), k, replace=False)
"""


def long_study(folder, speech, seeds=2):
    (folder / "slow.py").write_text(LOGGED)
    rankings = [{"name": "slow:logged", "log": str(folder / "calls")}]
    selection = {"levels": "ucb", "rankings": rankings, "initial": 4, "iterations": 12}
    return write_study(
        folder, speech, selection=selection, cleaning={"draws": 5, "search_model": {"mixtures": 2}}, seeds=seeds
    )


def row_count(out):
    return len(
        analysis.load(out).query("select trial from iterations union all select distinct trial || draw from draws")
    )


def kill_with_children(process):
    """The driver dies first and alone. Its orphans are then ended by their ids, not left for a minute."""
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()


@isolated
def test_kills_at_random_moments_lose_no_row_double_none_and_redo_one_iteration_per_running_trial(tmp_path, speech):
    file, out, rng = long_study(tmp_path, speech, seeds=KILLS + 1), tmp_path / "results", random.Random(0)
    expected = stored_rows(run_inline(file, tmp_path / "unbroken"))
    needed = len((tmp_path / "calls").read_text().splitlines())
    (tmp_path / "calls").unlink()
    seen = {table: [] for table in expected}
    for kill in range(KILLS):
        before, process = set(records_in(out)), start("run", file, "--out", out)
        if kill % 5 == 4:  # while it starts
            time.sleep(rng.uniform(0.5, 4))
        else:
            wait_for(lambda: set(records_in(out)) - before, process)  # noqa: B023
            time.sleep(rng.uniform(0, 0.5))
        kill_with_children(process)
        for table, rows in stored_rows(analysis.load(out)).items():
            assert all(row in rows for row in seen[table])
            assert len(set(map(repr, rows))) == len(rows)
            seen[table] = rows
    assert not analysis.load(out).status().complete
    emosift("run", file, "--out", out)
    assert stored_rows(analysis.load(out)) == expected
    assert len((tmp_path / "calls").read_text().splitlines()) <= needed + KILLS * os.cpu_count()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
@isolated
def test_a_signal_stops_a_run_which_says_how_to_resume_and_a_second_launch_is_refused(tmp_path, speech, stop):
    file, out = long_study(tmp_path, speech, seeds=40), tmp_path / "my results"
    process = start(
        "run",
        file,
        "--out",
        out,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: records_in(out) and "Running:" in emosift("status", out).stdout, process)
    assert f"another launch (process {process.pid}" in emosift("resume", out, expect=2).stderr
    children = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, stop)  # as a terminal and a scheduler do
    output, errors = process.communicate(timeout=30)
    assert (process.returncode, output) == (130, "")
    assert errors.splitlines()[1:] == [
        "",
        f"Stopped, with every finished iteration stored. To go on: emosift resume '{out}'",
    ]
    wait_for(
        lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children), seconds=15
    )
    status = analysis.load(out).status()
    assert (status.live, status.failed, status.complete) == (False, [], False)


@isolated
def test_a_full_disk_stops_the_run_clearly_and_it_resumes(tmp_path, speech):
    disk, file = tmp_path / "disk", long_study(tmp_path, speech)
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)
    process = start("run", file, "--out", disk / "results")
    wait_for(lambda: records_in(disk / "results"), process)
    with open(disk / "filler", "wb", buffering=0) as filler:
        while process.poll() is None:  # compaction frees room, so keep taking it
            with contextlib.suppress(OSError):
                filler.write(bytes(1 << 16))
            time.sleep(0.001)
    errors = process.communicate()[1]
    assert process.returncode == 2
    assert "No space left on device" in errors
    assert "Traceback" not in errors
    assert row_count(disk / "results") > 0
    (disk / "filler").unlink()
    emosift("resume", disk / "results")
    assert stored_rows(analysis.load(disk / "results")) == stored_rows(run_inline(file, tmp_path / "unbroken"))
    subprocess.run(["umount", disk], check=True)


FLAKY = """
import os, pathlib

def flaky(pool, k, rng, folder):
    if pool.selected.numbers.tolist() != list(range(8)) and len(pool.selected) > 20:
        if pathlib.Path(folder, "fail").exists():
            raise OSError("the lab is on fire")
        if pathlib.Path(folder, "crash").exists():
            pathlib.Path(folder, "crash").unlink()
            os._exit(1)
    return list(range(k))
"""


@isolated
def test_a_failing_trial_is_recorded_while_the_others_go_on_and_a_lost_worker_is_retried(tmp_path, speech):
    (tmp_path / "lab.py").write_text(FLAKY)
    selection = {
        "levels": "ucb",
        "rankings": [{"name": "lab:flaky", "folder": str(tmp_path)}, "random"],
        "iterations": 5,
    }
    file, out = write_study(tmp_path, speech, selection=selection), tmp_path / "results"
    (tmp_path / "fail").touch()
    assert "OSError: the lab is on fire" in emosift("run", file, "--out", out, expect=1).stdout
    assert "2 of 3 trials done, 0 running, 1 failed" in emosift("status", out, expect=1).stdout
    [failed] = analysis.load(out).query("from trials where status = 'failed'").itertuples()
    assert (failed.strategy, failed.stored_iterations) == ("ucb-lab:flaky", 2)
    assert 'lab.py", line 7' in failed.error

    (tmp_path / "fail").rename(tmp_path / "crash")
    emosift("resume", out)
    assert not (tmp_path / "crash").exists()
    assert stored_rows(analysis.load(out)) == stored_rows(run_inline(file, tmp_path / "unbroken"))
