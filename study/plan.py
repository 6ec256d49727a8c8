"""The trials that a study asks for, seed by seed, so that a half-finished study already compares every strategy."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from study import limits
from study.errors import InputError
from study.inputs import Inputs
from study.spec.grids import Space
from trainables.cleaning import Cleaned
from trainables.data import Dataset, Device
from trainables.models import Model
from trainables.trial import Full, Method, Search, Trial

ValidationUar = Callable[[str], float | None]
"""Of a finished search trial, by id; None for any other."""


@dataclass(frozen=True)
class Planned:
    trial: Trial
    iterations: int  # at most
    seconds: float  # roughly, on one core
    control: str | None = None  # the id of its random control, whether or not the study has that
    number: int | None = None  # its place in a search


@dataclass(frozen=True)
class Plan:
    trials: list[Planned]
    unplanned: list[Planned] = field(default_factory=list)  # stand-ins for the trials that wait for a search


class Planner:
    def __init__(self, inputs: Inputs) -> None:
        self._study, (self._corpus, self._folds) = inputs.study, inputs.outline
        self._identity = json.dumps(inputs.identity, sort_keys=True)
        self._planned: dict[tuple[Model, ...], list[Planned]] = {}
        study, folds = self._study, len(self._folds)
        each = sum(1 for _ in self._trials(study.example_models, 0, 0))
        if each * study.seeds * folds > limits.TRIALS:
            raise InputError(
                f"{each:,} trials for each of {study.seeds:,} seeds and {folds:,} folds pass the limit of "
                f"{limits.TRIALS:,} trials in a study"
            )

    def plan(self, validation_uar: ValidationUar = lambda _: None) -> Plan:
        """Raises InputError for a setting that cannot work on this corpus."""
        study = self._study
        if not isinstance(study.models, Space):
            return Plan(self._strategies(study.models))
        from study.search import replay

        def trial_of(model: Model) -> Trial:
            return self._trial(Search(), model, 0, 0)

        asked, best = replay(study.models, study.search, lambda model: validation_uar(trial_of(model).id))
        numbers = {model: number for number, model in reversed(list(enumerate(asked)))}
        tried = [replace(self._measured(trial_of(model)), number=numbers[model]) for model in dict.fromkeys(asked)]
        if best:
            return Plan(tried + self._strategies([best]))
        return Plan(tried, tried[:1] * (study.search.trials - len(asked)) + self._strategies(study.example_models))

    def _strategies(self, models: list[Model]) -> list[Planned]:
        if tuple(models) not in self._planned:
            planned = self._planned[tuple(models)] = []
            for seed in range(self._study.seeds):
                for fold in range(len(self._folds)):
                    trials = list(self._trials(models, fold, seed))
                    data = trials[0].dataset(self._corpus, self._folds, Device())
                    planned += [self._measured(trial, data) for trial in trials]
        return self._planned[tuple(models)]

    def _trials(self, models: list[Model], fold: int, seed: int) -> Iterator[Trial]:
        searches = set()
        for cleaning in self._study.cleanings:  # first, as they are long and others wait for them
            for model in models:
                parent = self._trial(cleaning, cleaning.judge(model), fold, seed)
                if parent.id not in searches:
                    searches.add(parent.id)
                    yield parent
                yield from (self._trial(Cleaned(cleaning, arm), model, fold, seed, parent.id) for arm in (False, True))
        for model in models:
            yield from (self._trial(method, model, fold, seed) for method in (Full(), *self._study.selections))

    def _trial(self, method: Method, model: Model, fold: int, seed: int, parent: str | None = None) -> Trial:
        decisive = [self._identity, method.kind, method.strategy, method.described(), model.name, fold, seed, parent]
        name = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:20]
        return Trial(name, method, model, fold, seed, self._study.noise, parent)

    def _measured(self, trial: Trial, data: Dataset | None = None) -> Planned:
        data = data or trial.dataset(self._corpus, self._folds, Device())
        try:
            trial.model.check(data)
            iterations = trial.method.iteration_count(trial, data)
        except ValueError as error:
            fold = f", fold {trial.fold}" * (len(self._folds) > 1)
            raise InputError(f"{trial.method.strategy} with {trial.model.name}{fold}: {error}") from None
        chance = trial.method.control()
        control = self._trial(chance, trial.model, trial.fold, trial.seed, trial.parent).id if chance else None
        return Planned(trial, iterations, float(trial.method.seconds(trial, data, iterations)), control)
