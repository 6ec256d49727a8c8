"""The Ray Tune adapter: each step of the trainable is one iteration of a trial."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import ray
from ray import tune

from trainables import METHOD_VERSION
from trainables.data import Corpus, Device, Floats, Fold
from trainables.records import History, Record
from trainables.trial import Trial

if TYPE_CHECKING:
    from trainables.embedding import Encoder

RECORD = "record"
"""The key of a result that holds its `Record`. The driver stores it: workers write nothing."""
FAILURE = "failure"
"""The key that holds a traceback instead. Raising it would cost the actor, and seconds to start the next."""


@dataclass(frozen=True)
class Round:
    """The inputs of one Tuner's trials. Each reaches a node once, and its arrays are shared there."""

    corpus: "ray.ObjectRef[tuple[Corpus, list[Fold]]]"
    trials: Mapping[str, Trial]
    histories: Mapping[str, "ray.ObjectRef[History]"]
    method_version: int = METHOD_VERSION


def granted_device() -> Device:
    """Sets torch up for what Ray granted. A trial sees GPUs that it was not given, so `is_available` cannot decide."""
    import torch

    granted = ray.get_runtime_context().get_assigned_resources()
    torch.set_num_threads(max(1, int(granted.get("CPU", 1))))
    if not (share := granted.get("GPU", 0)):
        return Device()
    if not torch.cuda.is_available():
        raise RuntimeError(
            f"the trial was granted a GPU, but torch {torch.__version__} finds no CUDA on its node. "
            "Install a CUDA build of torch there, or set resources.gpu to 0"
        )
    # Ray does not limit a fraction's memory. Half of the share goes to the corpus and half is left to work in.
    return Device("cuda", int(torch.cuda.get_device_properties(0).total_memory * share / 2))


def embed(encoder: "Encoder", clips: Sequence[Floats]) -> Floats:
    """The body of a Ray task."""
    return encoder.embed(clips, granted_device().name)


class TrialTrainable(tune.Trainable):
    """Runs the trial that `config["trial"]` names. An actor is reused for trial after trial."""

    def setup(self, config: dict[str, Any], inputs: Round) -> None:  # type: ignore[override]
        self._inputs = inputs
        self._corpus, self._folds = ray.get(inputs.corpus)
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self._records = self._run(new_config["trial"])
        return True

    def step(self) -> dict[str, Any]:
        import torch

        try:
            record = next(self._records)
        except torch.AcceleratorError:
            raise  # the process's CUDA context is spoilt for later trials too
        except Exception:
            return {FAILURE: traceback.format_exc(), "done": True}
        return {RECORD: record, "iteration": record.iteration, "done": record.last, **record.metrics}

    def _run(self, trial: str) -> Iterator[Record]:
        import torch

        if self._inputs.method_version != METHOD_VERSION:
            raise RuntimeError("this worker has another release of emosift than the driver; install the same on both")
        stored = self._inputs.histories.get(trial)
        history = History() if stored is None else ray.get(stored)
        try:
            yield from self._inputs.trials[trial].records(self._corpus, self._folds, granted_device(), history)
        except torch.OutOfMemoryError as error:
            raise RuntimeError(
                "the GPU ran out of memory. Raise resources.gpu in the study file, so that fewer trials share a GPU"
            ) from error
