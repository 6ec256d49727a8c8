import os
import time
from collections import Counter

import pytest
import torch

import study
from study import InputError
from study.launch.connection import connect
from study.launch.resources import Nodes, Request, cluster_nodes, request
from study.spec.sections import ResourcesSection
from tests.files import write_study
from tests.processes import isolated


@pytest.mark.parametrize(
    ("asked", "nodes", "trials", "expected"),
    [
        ({}, [Nodes(8, 0)], None, (1, 0, 8)),
        ({}, [Nodes(8, 1)], None, (1, 0.25, 4)),
        ({"gpu": 0}, [Nodes(8, 1)], None, (1, 0, 8)),
        ({}, [Nodes(4, 2)], None, (1, 0.5, 4)),  # four CPUs would leave the second GPU idle
        ({}, [Nodes(32, 4)], 4, (1, 1, 4)),  # and so would four trials
        ({"cpu": 2, "gpu": 0.1}, [Nodes(0, 0), Nodes(32, 1, 3)], None, (2, 0.1, 30)),
    ],
)
def test_trials_spread_over_every_gpu(asked, nodes, trials, expected):
    assert request(ResourcesSection(**asked), nodes, trials) == Request(*expected)


@pytest.mark.parametrize(("asked", "key"), [({"gpu": 0.25}, "gpu"), ({"cpu": 16}, "cpu")])
def test_a_request_that_can_never_be_met_is_refused(asked, key):
    with pytest.raises(InputError, match=f"resources.{key}: .* The nodes have 8 CPUs and 0 GPUs"):
        request(ResourcesSection(**asked), [Nodes(8, 0)])


@pytest.mark.parametrize("gpus", [1, 2])
@isolated
def test_four_trials_of_a_quarter_share_a_gpu_and_a_fifth_waits_or_takes_the_next(tmp_path, gpus):
    with connect("local", num_cpus=8, num_gpus=gpus) as connection:
        from ray import tune

        from study.launch.tuner import tune_trials

        class Probe(tune.Trainable):
            def step(self):
                (tmp_path / self.config["trial"]).touch()
                deadline = time.time() + 60
                while len(list(tmp_path.iterdir())) < (4 if gpus == 1 else 5) and time.time() < deadline:
                    time.sleep(0.05)
                began = time.time()
                time.sleep(1.5)
                return {"record": (os.environ["CUDA_VISIBLE_DEVICES"], began, time.time()), "done": True}

            def reset_config(self, new_config):
                return True

        class Listener(dict):
            recorded, started = dict.__setitem__, dict.get

        seen = Listener()
        tune_trials(Probe, list("abcde"), request(ResourcesSection(), cluster_nodes()), seen, connection.scratch, False)
    devices, starts, ends = zip(*seen.values(), strict=True)
    assert sorted(Counter(devices).values()) == {1: [5], 2: [1, 4]}[gpus]
    assert sum(began < min(ends) for began in starts) == {1: 4, 2: 5}[gpus]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is CUDA here")
@isolated
def test_a_trial_that_is_granted_a_gpu_and_finds_no_cuda_fails_clearly(tmp_path, speech):
    with connect("local", num_gpus=1), pytest.raises(study.TrialsFailedError) as failure:
        study.run(write_study(tmp_path, speech), tmp_path / "results")
    results = failure.value.results
    assert "was granted a GPU, but torch" in results.status().failed[0]["error"]
    assert results.query("from iterations").empty


@isolated
def test_a_request_that_the_autoscaler_can_meet_waits_and_says_so(tmp_path, speech, monkeypatch):
    said = []

    def hear(message):
        said.append(message)
        raise KeyboardInterrupt

    with connect("local"):
        import ray
        from ray.core.generated.autoscaler_pb2 import ClusterConfig

        file = write_study(tmp_path, speech, resources={"gpu": 0.25})
        with pytest.raises(InputError, match=r"resources.gpu"):
            study.run(file, tmp_path / "results")
        config = ClusterConfig(node_group_configs=[{"name": "gpu", "resources": {"CPU": 4, "GPU": 1}, "max_count": 2}])
        ray._private.worker.global_worker.gcs_client.report_cluster_config(config.SerializeToString())
        monkeypatch.setattr("study.launch.tuner._PATIENCE_SECONDS", 1)
        monkeypatch.setattr("study.launch.tuner.say", hear)
        with pytest.raises(KeyboardInterrupt):
            study.run(write_study(tmp_path, speech), tmp_path / "results")
    assert said == ["Waiting for the cluster to free or start a node with 1 CPU and 0.25 GPU for a trial"]


def test_running_out_of_gpu_memory_names_the_setting(monkeypatch):
    from trainables import tune

    class Greedy:
        def records(self, *_):
            raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(tune, "granted_device", lambda: None)
    trainable = object.__new__(tune.TrialTrainable)
    trainable._inputs, trainable._corpus, trainable._folds = tune.Round(None, {"a": Greedy()}, {}), None, None
    trainable.reset_config({"trial": "a"})
    assert "Raise resources.gpu" in trainable.step()[tune.FAILURE].splitlines()[-1]
