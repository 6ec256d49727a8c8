"""A Ray cluster on this machine, on loopback. Start one only inside `tests.processes.isolated`."""

import contextlib
import os
import tempfile

from study.launch.connection import LOOPBACK_ONLY, environment


@contextlib.contextmanager
def cluster(**head):
    """The commands that a test starts meanwhile inherit the cluster's token, as a user's shell would have it."""
    assert os.environ.get("EMOSIFT_ISOLATED")
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home,
        environment(LOOPBACK_ONLY | {"HOME": home, "RAY_TMPDIR": home}),
    ):
        from ray.cluster_utils import Cluster

        with open(f"{home}/ray_bootstrap_config.yaml", "w") as config:
            config.write("{}")
        nodes = Cluster(initialize_head=True, head_node_args={"include_dashboard": False} | head)
        try:
            yield nodes
        finally:
            nodes.shutdown()
