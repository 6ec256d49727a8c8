"""Plans the unfinished trials whose inputs are stored, runs a Tuner over them, and repeats until none is left."""

from collections import Counter

import ray
from ray import tune

from study.inputs import Inputs
from study.launch.connection import Connection
from study.launch.resources import cluster_nodes, request
from study.launch.tuner import tune_trials
from study.plan import Plan, Planned, Planner
from study.progress import Bar, progress, say
from study.store import Store
from trainables.records import Record
from trainables.tune import Round, TrialTrainable

_ATTEMPTS = 3  # in a row, with no iteration stored between them


def run_rounds(inputs: Inputs, planner: Planner, store: Store, connection: Connection, verbose: bool) -> None:
    resources = inputs.study.resources
    each = request(resources, cluster_nodes())
    store.add_launch(
        {"ray": ray.cluster_resources() | {"nodes": len(ray.nodes())}, "trial": {"cpu": each.cpu, "gpu": each.gpu}}
    )
    corpus = ray.put(inputs.load())
    with progress("Trials", 0) as bar:
        listener = _Listener(store, bar)
        while ready := listener.ready(planner.plan(store.validation_uar)):
            trials = {planned.trial.id: planned.trial for planned in ready}
            histories = {id: ray.put(store.history(t)) for id, t in trials.items() if t.parent or store.stored[id]}
            trainable = tune.with_parameters(TrialTrainable, inputs=Round(corpus, trials, histories))
            # On a cluster the first answer stands: nodes that have gone since may come back.
            each = request(resources, cluster_nodes(), len(ready)) if connection.embedded else each
            tune_trials(trainable, list(trials), each, listener, connection.scratch, verbose)
            listener.account_for_silence()


class _Listener:
    """Stores what the trials report, counts their failures, and keeps the progress bar."""

    def __init__(self, store: Store, bar: Bar) -> None:
        self._store, self._bar = store, bar
        self._failures: Counter[str] = Counter()
        self._round: dict[str, Planned] = {}
        self._silent: set[str] = set()

    def ready(self, plan: Plan) -> list[Planned]:
        store, bar = self._store, self._bar
        store.set_plan(plan)
        left = [planned for planned in plan.trials if planned.trial.id not in store.done]
        bar.total, bar.done = len(plan.trials) + len(plan.unplanned), len(plan.trials) - len(left)
        bar.work_left = sum(p.seconds * (1 - store.stored[p.trial.id] / p.iterations) for p in left + plan.unplanned)
        bar.advance(0)
        self._round = {
            planned.trial.id: planned
            for planned in left
            if self._failures[planned.trial.id] < _ATTEMPTS
            and (not planned.trial.parent or planned.trial.parent in store.done)
        }
        self._silent = set(self._round)
        return list(self._round.values())

    def started(self, trial: str) -> None:
        self._store.running.add(trial)

    def recorded(self, trial: str, record: Record) -> None:
        planned = self._round[trial]
        self._store.add(planned.trial, record)
        del self._failures[trial]
        iterations = planned.iterations - record.iteration if record.last else 1
        self._bar.advance(int(record.last), planned.seconds * iterations / planned.iterations)
        if record.last:
            self._ended(trial)

    def failed(self, trial: str, error: str) -> None:
        self._ended(trial)
        if trial in self._store.done:
            return
        self._failures[trial] += 1
        if self._failures[trial] == _ATTEMPTS:
            own = self._round[trial].trial
            self._store.add_failure(own, error)
            say(f"{own.method.strategy}, seed {own.seed}, failed {_ATTEMPTS} times: {error.strip().splitlines()[-1]}")

    def account_for_silence(self) -> None:
        """So that a trial that Tune drops cannot be planned for ever."""
        for trial in list(self._silent):
            self.failed(trial, "Ray Tune ended the trial without a result")

    def _ended(self, trial: str) -> None:
        self._store.running.discard(trial)
        self._silent.discard(trial)
