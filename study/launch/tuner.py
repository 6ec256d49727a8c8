"""One fresh Tuner over a list of trials. Tune schedules them; it neither keeps their results nor retries them."""

import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from ray import tune
from ray.tune.experiment import Trial as TuneTrial
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from study.launch.connection import environment
from study.launch.resources import Request
from study.progress import say
from trainables.records import Record
from trainables.tune import FAILURE, RECORD

_PATIENCE_SECONDS = 15
_SETTINGS = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # with it, an interrupted run would return as if complete
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000000",
    "RAY_AIR_NEW_OUTPUT": "0",
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
}


class Listener(Protocol):
    def started(self, trial: str) -> None: ...
    def recorded(self, trial: str, record: Record) -> None: ...
    def failed(self, trial: str, error: str) -> None: ...


def tune_trials(
    trainable: Any, trials: Sequence[str], request: Request, listener: Listener, scratch: Path, verbose: bool
) -> None:
    """Starts the trials in order. An error of `listener`, or an interruption, stops them all and is raised."""
    relay, scheduler = _Relay(listener, request), _InOrder()  # type: ignore[no-untyped-call]
    tuner = tune.Tuner(
        tune.with_resources(trainable, {"cpu": request.cpu, "gpu": request.gpu}),
        tune_config=tune.TuneConfig(
            search_alg=_Listed(trials), scheduler=scheduler, num_samples=len(trials), reuse_actors=True
        ),
        run_config=tune.RunConfig(
            name=uuid.uuid4().hex,
            storage_path=str(scratch / "tune"),
            callbacks=[relay],
            verbose=int(verbose),
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
        ),
    )
    try:
        with environment(_SETTINGS | {"TUNE_MAX_PENDING_TRIALS_PG": str(request.slots)}):
            tuner.fit()
    except BaseException as error:
        scheduler.kill_actors()
        raise relay.error or error from None


class _Unsaved:
    """Tune pickles its parts to restore them later, which the store makes needless."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Listed(_Unsaved, Searcher):
    """Tune's grid search copies its whole list for every trial."""

    def __init__(self, trials: Sequence[str]) -> None:
        super().__init__()
        self._trials = enumerate(trials)

    def suggest(self, trial_id: str) -> dict[str, Any]:
        place, trial = next(self._trials)
        return {"trial": trial, "place": place}

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        pass

    def save(self, checkpoint_path: str) -> None:
        pass


class _InOrder(_Unsaved, FIFOScheduler):
    """Gives a freed actor to the first trial that has none starting.

    Tune's own choice is the first pending trial, whose starting actor it then throws away. With trials shorter than an
    actor's start, no second actor would ever come up.
    """

    _controller: Any = None

    def choose_trial_to_run(self, tune_controller: Any) -> TuneTrial | None:
        controller = self._controller = tune_controller._tune_controller
        starting = controller._actor_manager._live_actors_to_ray_actors_resources
        waiting = (
            trial for trial in controller._pending_trials if controller._trial_to_actor.get(trial) not in starting
        )
        return min(waiting, key=lambda trial: trial.config["place"], default=None)

    def kill_actors(self) -> None:
        """Tune would leave them to finish their iterations, holding a cluster that outlives this launch."""
        if self._controller:
            self._controller._actor_manager.cleanup()


class _Relay(_Unsaved, tune.Callback):
    def __init__(self, listener: Listener, request: Request) -> None:
        self._listener, self._request = listener, request
        self._idle_since = time.monotonic()
        self.error: Exception | None = None

    def on_trial_start(self, iteration: int, trials: list[TuneTrial], trial: TuneTrial, **info: Any) -> None:
        self._listener.started(trial.config["trial"])

    def on_trial_result(
        self, iteration: int, trials: list[TuneTrial], trial: TuneTrial, result: dict[str, Any], **info: Any
    ) -> None:
        try:  # taken out of the result, of which Tune keeps copies
            if RECORD in result:
                self._listener.recorded(trial.config["trial"], result.pop(RECORD))
            elif FAILURE in result:
                self._listener.failed(trial.config["trial"], result.pop(FAILURE))
        except Exception as error:
            self.error = self.error or error

    def on_trial_error(self, iteration: int, trials: list[TuneTrial], trial: TuneTrial, **info: Any) -> None:
        self._listener.failed(
            trial.config["trial"], str(trial.get_pickled_error() or trial.get_error() or "its worker was lost")
        )

    def on_step_end(self, iteration: int, trials: list[TuneTrial], **info: Any) -> None:
        if self.error:
            raise self.error
        if time.monotonic() - self._idle_since > _PATIENCE_SECONDS:
            self._idle_since = time.monotonic()
            if not any(trial.status == TuneTrial.RUNNING for trial in reversed(trials)):
                say(f"Waiting for the cluster to free or start a node with {self._request} for a trial")
                self._idle_since += 3 * _PATIENCE_SECONDS
