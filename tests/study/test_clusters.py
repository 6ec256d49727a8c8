import os
import shutil
import subprocess
import sys

import pytest
import yaml

import analysis
import study
from study.launch.connection import connect
from tests.files import stored_rows, write_study
from tests.inline import run_inline
from tests.processes import BIN, ROOT, emosift, isolated, records_in, start, wait_for
from tests.study.cluster import cluster
from tests.study.test_faults import kill_with_children, long_study

MINIO = os.environ.get("EMOSIFT_MINIO") or shutil.which("minio")
DUMMY_AWS = {
    "AWS_ACCESS_KEY_ID": "tester",
    "AWS_SECRET_ACCESS_KEY": "not-a-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@isolated
def test_a_study_whose_node_is_killed_gives_the_rows_of_an_unbroken_embedded_run(tmp_path, speech):
    corpus = shutil.copytree(speech.parent, tmp_path / "corpus")
    file, out = long_study(tmp_path, corpus / speech.name, seeds=3), tmp_path / "results"
    emosift("run", file, "--out", tmp_path / "embedded")
    (tmp_path / "calls").unlink()
    with cluster(num_cpus=0) as nodes:
        victim, _ = (nodes.add_node(num_cpus=1) for _ in range(2))
        process = start("run", file, "--out", out, "--address", nodes.address)
        wait_for(lambda: len({path.name.partition(".")[0] for path in records_in(out)}) == 2, process)
        shutil.rmtree(corpus)  # workers need neither the audio nor the ranking's file
        (tmp_path / "slow.py").unlink()
        nodes.remove_node(victim, allow_graceful=False)
        errors = process.communicate(timeout=240)[1]
    assert process.returncode == 0, errors
    assert stored_rows(analysis.load(out)) == stored_rows(analysis.load(tmp_path / "embedded"))


@isolated
def test_ray_job_submit_runs_a_study_and_an_out_that_would_be_lost_is_refused(tmp_path, speech):
    project = tmp_path / "project"
    project.mkdir()
    write_study(project, speech)
    with cluster(num_cpus=2, include_dashboard=True, dashboard_host="127.0.0.1", dashboard_port=8265):
        script = f"{BIN}/emosift run study.yaml --out results; {BIN}/emosift run study.yaml --out {tmp_path}/results"
        command = [
            BIN / "ray",
            "job",
            "submit",
            "--address",
            "http://127.0.0.1:8265",
            "--working-dir",
            project,
            "--",
            "sh",
            "-c",
            script,
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "is in the temporary folder of a Ray job" in done.stdout
    results = analysis.load(tmp_path / "results")
    assert results.status().complete
    assert '"node:__internal_head__"' in results.query("from launches").hardware[0]


@isolated
def test_a_callers_ray_is_used_and_left_running_also_after_an_interruption(tmp_path, speech, monkeypatch):
    with connect("local", num_cpus=1):
        import ray

        assert study.run(write_study(tmp_path, speech), tmp_path / "results").status().complete

        def interrupt(*_):
            raise KeyboardInterrupt

        monkeypatch.setattr("study.store.Store.add", interrupt)
        with pytest.raises(KeyboardInterrupt):
            study.run(write_study(tmp_path, speech, seeds=3), tmp_path / "results")
        assert ray.get(ray.remote(lambda: "free").remote(), timeout=30) == "free"
    assert '"CPU": 1.0' in analysis.load(tmp_path / "results").query("from launches").hardware[0]


@isolated
def test_two_slurm_jobs_on_a_node_keep_to_their_allocations_under_a_long_tmpdir(tmp_path, speech):
    temporary = tmp_path / ("scratch-" * 15)
    temporary.mkdir()
    job = os.environ | {
        "TMPDIR": str(temporary),
        "SLURM_CPUS_PER_TASK": "1",
        "SLURM_MEM_PER_NODE": "4000",
        "CUDA_VISIBLE_DEVICES": "",
    }
    jobs = [start("run", write_study(tmp_path, speech), "--out", tmp_path / name, env=job) for name in "ab"]
    for process, name in zip(jobs, "ab", strict=True):
        errors = process.communicate(timeout=200)[1]
        assert process.returncode == 0, errors
        hardware = yaml.safe_load(analysis.load(tmp_path / name).query("from launches").hardware[0])
        assert (hardware["ray"]["CPU"], hardware["driver"]["memory"], hardware["ray"].get("GPU")) == (
            1,
            4000 << 20,
            None,
        )
        assert hardware["ray"]["memory"] <= 4000 << 20


@isolated
def test_an_address_where_nothing_listens_is_refused_at_once(tmp_path, speech):
    done = emosift(
        "run", write_study(tmp_path, speech), "--out", tmp_path / "results", "--address", "127.0.0.1:9", expect=2
    )
    assert "cannot join a Ray cluster at 127.0.0.1:9" in done.stderr


@pytest.mark.skipif(not MINIO, reason="no minio on the PATH or in EMOSIFT_MINIO")
@isolated
def test_a_study_runs_is_killed_and_resumes_on_s3(tmp_path, speech, monkeypatch):
    for name, value in DUMMY_AWS.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "s3/bucket").mkdir(parents=True)
    quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off", "HOME": str(tmp_path)}
    keys = {
        "MINIO_ROOT_USER": DUMMY_AWS["AWS_ACCESS_KEY_ID"],
        "MINIO_ROOT_PASSWORD": DUMMY_AWS["AWS_SECRET_ACCESS_KEY"],
    }
    server = subprocess.Popen(
        [MINIO, "server", "--quiet", "--address", "127.0.0.1:9000", tmp_path / "s3"], env=os.environ | quiet | keys
    )
    out, file = (
        "s3://bucket/my-study?endpoint_override=127.0.0.1:9000&scheme=http&region=us-east-1",
        long_study(tmp_path, speech, seeds=6),
    )
    try:
        wait_for(
            lambda: subprocess.run(["bash", "-c", "</dev/tcp/127.0.0.1/9000"], capture_output=True).returncode == 0,
            server,
        )
        process = start("run", file, "--out", out)
        wait_for(lambda: list((tmp_path / "s3/bucket/my-study/unfinished").glob("*")), process)
        assert "another launch" in emosift("resume", out, expect=2).stderr
        kill_with_children(process)
        assert "No launch is at work" in emosift("status", out).stdout
        emosift("resume", out)
        assert stored_rows(analysis.load(out)) == stored_rows(run_inline(file, tmp_path / "unbroken"))
        assert emosift("query", out, "select seeds from convergence", "--format", "csv").stdout == "seeds\n6\n"
        assert emosift("report", out).stdout == "s3://bucket/my-study/report.html\n"
        assert b"Findings" in analysis.load(out).folder.read("report.html")
    finally:
        server.kill()


@isolated
def test_the_cluster_file_passes_rays_validation_and_opens_only_ssh():
    code = (
        "import sys, yaml; from ray.autoscaler._private import util; "
        "util.validate_config(util.prepare_config(yaml.safe_load(sys.stdin)))"
    )
    text = (ROOT / "cluster.yaml").read_text()
    subprocess.run(
        [sys.executable, "-c", code], input=text, text=True, check=True, env=os.environ | DUMMY_AWS, cwd=ROOT
    )
    config = yaml.safe_load(text)
    head, worker = (config["available_node_types"][name] for name in ("head", "gpu"))
    assert (head["resources"], worker["min_workers"]) == ({"CPU": 0}, 0)
    assert worker["node_config"]["InstanceMarketOptions"] == {"MarketType": "spot"}
    assert "security_group" not in config["provider"]  # Ray's own allows SSH from outside, and nothing else
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert all("RAY_AUTH_MODE=token" in config[f"{node}_start_ray_commands"][-1] for node in ("head", "worker"))
