"""Algorithm 1 of Le and Mower Provost (2015)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import numpy as np

from trainables.data import Dataset, Indices, Mask
from trainables.evaluation import fit_and_test
from trainables.randomness import stream
from trainables.records import History, Record, selected_windows, selection_rows
from trainables.selection.initial import initial_set, initial_size
from trainables.selection.instances import Instances
from trainables.selection.levels import LEVELS
from trainables.selection.rankings import RANKINGS, Ranking, rank_within
from trainables.selection.scores import SCORES
from trainables.settings import setting
from trainables.trial import Method, Trial


@dataclass(frozen=True)
class Selection(Method):
    kind = "selection"

    level: str
    ranking: Ranking
    initial: float = setting(0.06, named=True, gt=0)
    iterations: int | None = setting(40, named=True, ge=2, le=10_000)
    step: int | None = setting(None, ge=1)  # in the level's unit, instead of `iterations`
    score: Literal["classifier", "human", "prototypicality"] = setting("classifier")
    stratified: bool = setting(True)
    initial_seed: int | None = setting(None, ge=0)  # one initial set for all seeds

    def __post_init__(self) -> None:
        if self.initial >= 1 and self.initial % 1:
            raise ValueError(f"initial is a share below 1 or a whole count of utterances, not {self.initial}")
        if (self.iterations is None) == (self.step is None):
            raise ValueError("give either iterations or step")

    @property
    def strategy(self) -> str:
        return f"{self.level}-{self.ranking.name}"

    def described(self) -> str:
        return ",".join(filter(None, [super().described(), self.ranking.described()]))

    def control(self) -> "Selection | None":
        return None if self.ranking.name == "random" else replace(self, ranking=Ranking("random", RANKINGS["random"]))

    def records(self, trial: Trial, data: Dataset, history: History) -> Iterator[Record]:
        level, corpus = LEVELS[self.level], data.corpus
        everything, initial = _mask(data, data.fold.train), _mask(data, self._initial_utterances(trial, data))
        steps = self._steps(len(level.instances(data, everything & ~initial)))
        training = selected_windows(corpus, history.own["selections"]) if history.iterations else initial.copy()

        for iteration in count(history.iterations):
            rng, windows = trial.stream(iteration), np.flatnonzero(training)
            classifier, rows, uars = fit_and_test(trial.model, data, windows, iteration, rng)
            pool, selected, added, first = (
                Instances(level, data, classifier, level.instances(data, mask))
                for mask in (everything & ~training, training, training & ~initial, initial)
            )
            if not len(pool):
                yield Record(iteration, rows, last=True, metrics=uars)
                return
            agreement = SCORES[self.score](pool, data)
            step = int(steps[iteration])
            groups, quotas = level.quotas(step, data, pool.utterances, added.utterances, first.utterances, rng)
            chosen = level.windows(data, rank_within(groups, quotas, pool, agreement, selected, self.ranking, rng))
            training[chosen] = True
            new = {iteration + 1: chosen} if iteration else {0: windows, 1: chosen}
            yield Record(iteration, {**rows, "selections": selection_rows(corpus, new)}, last=False, metrics=uars)

    def iteration_count(self, trial: Trial, data: Dataset) -> int:
        by_window = LEVELS[self.level].unit == "windows"
        if by_window and (data.corpus.one_vector_each or not trial.model.frame_level):
            raise ValueError(f"{self.level} selects windows, and this model or these features have none; use ucb")
        if self.score == "human":
            if self.level == "sus":
                raise ValueError("sus ranks within an utterance, where human agreement does not vary; use ucb or sucb")
            if unknown := np.isnan(data.corpus.agreement[data.fold.train]).sum():
                raise ValueError(f"score: human needs listeners' agreement, which {unknown} training utterances lack")
        pool = np.setdiff1d(data.fold.train, self._initial_utterances(trial, data), assume_unique=True)
        return len(self._steps(int(data.corpus.lengths[pool].sum()) if by_window else len(pool))) + 1

    def seconds(self, trial: Trial, data: Dataset, iterations: int) -> float:
        return 0.6 * iterations * super().seconds(trial, data, 1)

    def _initial_utterances(self, trial: Trial, data: Dataset) -> Indices:
        rng = stream(trial.seed if self.initial_seed is None else self.initial_seed, trial.fold, "initial")
        return initial_set(data, initial_size(self.initial, data), self.stratified, rng)

    def _steps(self, pool: int) -> Indices:
        """How many instances to add after each fit but the last."""
        if self.iterations is None:
            return np.diff([*range(0, pool, self.step or pool), pool])
        if self.iterations > pool + 1:
            raise ValueError(
                f"iterations: {self.iterations} is too many for a pool of {pool} {LEVELS[self.level].unit}; "
                f"{pool + 1} is the most"
            )
        return np.diff(np.arange(self.iterations) * pool // (self.iterations - 1))


def _mask(data: Dataset, utterances: Indices) -> Mask:
    """Which windows belong to these utterances."""
    return np.repeat(np.isin(np.arange(len(data.labels)), utterances), data.corpus.lengths)
