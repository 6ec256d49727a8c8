"""What each trial asks Ray for, given what the cluster has and what its autoscaler can add."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from study.errors import InputError
from study.spec.sections import ResourcesSection

_DEFAULT_GPU = 0.25
_UNBOUNDED = 200  # nodes of a kind whose number has no limit


class Nodes(NamedTuple):
    cpus: float
    gpus: float
    number: int = 1


@dataclass(frozen=True)
class Request:
    cpu: float
    gpu: float
    slots: int  # trials that could run at once

    def __str__(self) -> str:
        return f"{self.cpu:g} CPU" + (f" and {self.gpu:g} GPU" if self.gpu else "")


def cluster_nodes() -> list[Nodes]:
    """The living nodes or, where there is an autoscaler, the kinds of node that it may run."""
    import ray
    from ray._private.state import state

    living = [
        Nodes(node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0)) for node in ray.nodes() if node["Alive"]
    ]
    config = state.get_cluster_config()
    kinds = [
        Nodes(
            group.resources.get("CPU", 0),
            group.resources.get("GPU", 0),
            _UNBOUNDED if group.max_count < 0 else group.max_count,
        )
        for group in (config.node_group_configs if config else [])
        if group.max_count
    ]
    return kinds + [node for node in living if not any(node[:2] == kind[:2] for kind in kinds)]


def request(section: ResourcesSection, nodes: list[Nodes], trials: int | None = None) -> Request:
    """Raises InputError if no node can ever run a trial. `trials` is given where nobody else shares the nodes."""
    cpu = section.cpu
    gpu = section.gpu if section.gpu is not None else _DEFAULT_GPU * any(node.gpus for node in nodes)
    able = [node for node in nodes if node.cpus >= cpu and node.gpus >= gpu]
    if not able:
        have = "; ".join(dict.fromkeys(f"{node.cpus:g} CPUs and {node.gpus:g} GPUs" for node in nodes))
        key = "cpu" if all(node.cpus < cpu for node in nodes) else "gpu"
        raise InputError(
            f"resources.{key}: a trial asks for {Request(cpu, gpu, 0)}, which no node has or can be started with. "
            f"The nodes have {have}"
        )
    slots = [int(node.cpus / cpu + 1e-9) for node in able]
    if gpu:
        # Ray fills one GPU before it touches the next. Where CPUs or trials are too few to fill them all, a larger
        # share spreads the trials.
        sharing = max(
            math.ceil(min(count, trials or count) / node.gpus) for count, node in zip(slots, able, strict=True)
        )
        gpu = max(gpu, math.floor(1e4 / sharing) / 1e4)
        slots = [min(count, int(node.gpus) * int(1 / gpu + 1e-9)) for count, node in zip(slots, able, strict=True)]
    return Request(cpu, gpu, sum(count * node.number for count, node in zip(slots, able, strict=True)))
