"""RANSAC-based cleaning (Erdem et al. 2010, section 3.2). Each class has a search of its own."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from trainables.cleaning.interface import Cleaning, suspect_rows
from trainables.data import Dataset, Floats, Indices
from trainables.evaluation import likeliest, uar
from trainables.models import GmmHmm, Model
from trainables.models.gmm_hmm import Hmms
from trainables.records import Columns, History, Record
from trainables.settings import setting
from trainables.trial import Trial

if TYPE_CHECKING:
    from trainables.models.hmm import Hmm


def draws_needed(inlier_share: float, sample: int, confidence: float) -> float:
    """The paper's K. At m = 320, ω^m is too small to subtract from 1, hence `log1p`."""
    clean = inlier_share**sample
    if clean == 1:
        return 0
    return math.log1p(-confidence) / math.log1p(-clean) if clean else math.inf


@dataclass(frozen=True)
class Draw:
    """One class's model from one random sample, and how the whole class stands to it."""

    data: Dataset
    hmm: "Hmm"
    likelihoods: Floats  # of each of the class's utterances, per frame
    threshold: float
    deviation: float

    @property
    def inliers(self) -> int:
        return int(np.count_nonzero(self.likelihoods >= self.threshold))

    @cached_property
    def held_out(self) -> dict[str, Floats]:
        """The model's scores for the validation and test utterances. They are reported, and decide nothing."""
        parts = {"validation": self.data.fold.validation, "test": self.data.fold.test}
        return {name: Hmms(self.data, [self.hmm]).score_utterances(part) for name, part in parts.items() if len(part)}


@dataclass(frozen=True)
class Ransac(Cleaning):
    name = "ransac"

    draws: int = setting(200, named=True, ge=1, le=100_000)
    sample: int = setting(320, ge=2)  # m, and at most half of the class
    tolerance: float = setting(1.5, ge=0)  # in standard deviations below the sample's mean
    confidence: float = setting(0.9, gt=0, lt=1)  # p
    enough: float | None = setting(None, gt=0, le=1)  # t, as a share of the class
    search_model: GmmHmm = setting(GmmHmm())  # noqa: RUF009 (a field, with a frozen default)

    def judge(self, model: Model) -> Model:
        return self.search_model

    def records(self, trial: Trial, data: Dataset, history: History) -> Iterator[Record]:
        classes = data.by_class(data.fold.train)
        best, searching = self._resume(trial, data, classes, history)
        for number in count(history.iterations):
            draws = {label: self._draw(trial, data, classes[label], number) for label in searching}
            best |= {label: d for label, d in draws.items() if label not in best or d.inliers > best[label].inliers}
            searching = [c for c in searching if not self._ends(number, draws[c].inliers, len(classes[c]))]
            uars = _uars(data, [best[label] for label in range(len(classes))])
            rows: dict[str, Columns] = {
                "draws": {
                    "draw": number,
                    "label": np.array(list(draws)),
                    "threshold": np.array([draw.threshold for draw in draws.values()]),
                    "inliers": np.array([draw.inliers for draw in draws.values()]),
                    **uars,
                }
            }
            if not searching:
                yield Record(number, {**rows, "suspects": _suspects(data, best)}, last=True, metrics=uars)
                return
            yield Record(number, rows, last=False, metrics=uars)

    def iteration_count(self, trial: Trial, data: Dataset) -> int:
        for name, members in zip(data.corpus.class_names, data.by_class(data.fold.train), strict=True):
            if len(members) < 4:
                raise ValueError(
                    f"ransac needs 4 training utterances of a class to draw half and take their spread, "
                    f"and {name!r} has {len(members)}"
                )
        return self.draws

    def seconds(self, trial: Trial, data: Dataset, iterations: int) -> float:
        drawn = sum(self._sample_size(len(members)) for members in data.by_class(data.fold.train))
        return 1.2 * iterations * self.search_model.seconds(data, drawn * data.corpus.lengths.mean())

    def _sample_size(self, members: int) -> int:
        return max(1, min(self.sample, members // 2))

    def _draw(self, trial: Trial, data: Dataset, members: Indices, number: int) -> Draw:
        rng = trial.stream(number, int(data.labels[members[0]]))
        sample = np.sort(rng.choice(len(members), self._sample_size(len(members)), replace=False))
        hmm, _ = self.search_model.fit_class(data, data.corpus.windows_of(members[sample]), rng)
        likelihoods = Hmms(data, [hmm]).score_utterances(members)[:, 0] / data.corpus.lengths[members]
        own = likelihoods[sample]
        # Rounding can put the mean of equal values above them all, which would empty the class.
        threshold = min(own.mean() - self.tolerance * own.std(), own.max())
        return Draw(data, hmm, likelihoods, float(threshold), float(own.std()))

    def _ends(self, number: int, inliers: int, members: int) -> bool:
        """Whether a class's search ends with this draw."""
        if self.enough is not None and inliers >= self.enough * members:
            return True
        needed = draws_needed(inliers / members, self._sample_size(members), self.confidence)
        return number + 1 >= min(needed, self.draws)

    def _resume(
        self, trial: Trial, data: Dataset, classes: list[Indices], history: History
    ) -> tuple[dict[int, Draw], list[int]]:
        """The best draws so far, fitted again from their seeds, and the classes whose search goes on."""
        if not history.iterations:
            return {}, list(range(len(classes)))
        stored, best, searching = history.own["draws"], {}, []
        for label, members in enumerate(classes):
            numbers, inliers = (stored[column][stored["label"] == label] for column in ("draw", "inliers"))
            best[label] = self._draw(trial, data, members, int(numbers[inliers.argmax()]))
            if not self._ends(int(numbers[-1]), int(inliers[-1]), len(members)):
                searching.append(label)
        return best, searching


def _uars(data: Dataset, best: list[Draw]) -> dict[str, float | None]:
    uars: dict[str, float | None] = {"validation_uar": None, "test_uar": None}
    for name in best[0].held_out:
        predicted = likeliest(np.hstack([draw.held_out[name] for draw in best]))
        uars[f"{name}_uar"] = uar(data.labels[getattr(data.fold, name)], predicted)
    return uars


def _suspects(data: Dataset, best: dict[int, Draw]) -> Columns:
    """An utterance's score is how many standard deviations it lies below its class's threshold."""
    labels = data.labels[data.fold.train]
    scores = np.empty(len(labels))
    for label, draw in best.items():
        scores[labels == label] = (draw.threshold - draw.likelihoods) / (draw.deviation or 1)
    return suspect_rows(data, scores, kept=scores <= 0)
