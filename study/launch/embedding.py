"""Embedding clips as Ray tasks, for the threads that decode them."""

import threading
from collections.abc import Iterable
from concurrent.futures import CancelledError, wait
from typing import TYPE_CHECKING, Self

import ray

from study.errors import InputError
from study.launch.resources import cluster_nodes, request
from study.spec.sections import ResourcesSection
from trainables.data import Floats
from trainables.tune import embed

if TYPE_CHECKING:
    from trainables.embedding import Encoder


class EmbeddingTasks:
    """After an interruption the threads outlive Ray. None may call it then: that would start a new, unguarded Ray."""

    def __init__(self, encoder: "Encoder", resources: ResourcesSection) -> None:
        each = request(resources, cluster_nodes())
        self.threads = min(each.slots + 1, 64)  # a thread decodes and then waits, so one spare keeps every slot busy
        self._encoder, self._task = (
            ray.put(encoder),
            ray.remote(num_cpus=each.cpu, num_gpus=each.gpu, max_calls=0)(embed),
        )
        self._lock, self._open = threading.Lock(), True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._open = False

    def compute(self, clips: Iterable[Floats]) -> Iterable[Floats]:
        samples = list(clips)
        with self._lock:
            future = self._task.remote(self._encoder, samples).future() if self._open else None
        while self._open and future:
            if wait([future], timeout=0.2).done:
                try:
                    return list(future.result()[:, None])
                except ray.exceptions.RayError as error:
                    raise InputError(f"the embeddings failed: {str(error).strip().splitlines()[-1]}") from error
        raise CancelledError
