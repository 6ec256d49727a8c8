"""Two fits on the same test utterances: McNemar's test, and the UAR difference with its interval over speakers."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from analysis.curves import WHOLE_SEEDS, Key
from analysis.effects import pairs
from analysis.significance import Estimate, holm, mcnemar, t_estimate
from analysis.tables import GROUP, NUMBER, TEXT, WHOLE, schema

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

SCHEMA = schema(
    **GROUP,
    baseline=TEXT,
    seed=WHOLE,
    both_right=WHOLE,
    only_strategy=WHOLE,
    only_baseline=WHOLE,
    both_wrong=WHOLE,
    mcnemar=NUMBER,
    p=NUMBER,
    p_adjusted=NUMBER,
    favours=TEXT,
    uar_difference=NUMBER,
    uar_low=NUMBER,
    uar_high=NUMBER,
)
_LEAST_SPEAKERS = 4
Numbers = NDArray[Any]


def uar_difference(gain: Numbers, labels: Numbers, speakers: Numbers, alpha: float) -> Estimate:
    """With a leave-one-speaker-out jackknife interval. `gain` is 1, 0 or -1 for each utterance."""
    row, column = (np.unique(values, return_inverse=True)[1] for values in (speakers, labels))
    gains, totals = np.zeros((2, row.max() + 1, column.max() + 1))
    np.add.at(gains, (row, column), gain)
    np.add.at(totals, (row, column), 1)
    difference, count = float((gains.sum(axis=0) / totals.sum(axis=0)).mean()), len(totals)
    if count < _LEAST_SPEAKERS:
        return Estimate(difference)
    gains, totals = gains.sum(axis=0) - gains, totals.sum(axis=0) - totals
    left_out = (gains / np.maximum(totals, 1)).sum(axis=1) / np.count_nonzero(totals, axis=1)
    return t_estimate(difference, math.sqrt((count - 1) * left_out.var()), count - 1, alpha)


def rows(snapshot: "Snapshot") -> list[dict[str, Any]]:
    if not (compared := list(pairs(snapshot.curves, selects=False))):
        return []
    fits = snapshot.rows(
        f"select strategy, variant, model, seed, list(trial order by fold) as folds from ({WHOLE_SEEDS}) "
        "where kind = 'fit' group by all"
    )
    trials = {(Key(fit["strategy"], fit["variant"], fit["model"]), fit["seed"]): fit["folds"] for fit in fits}
    utterances = snapshot.table("utterances")
    labels, speakers = (
        pc.dictionary_encode(utterances[c].combine_chunks()).indices.to_numpy() for c in ("label", "speaker")
    )

    def outcomes(key: Key, seed: int) -> tuple[Numbers, Numbers]:
        """The test utterances, and whether each was right. Every fit lists a fold's in the same order."""
        predictions = snapshot.of_trials("predictions", trials[key, seed])
        tested = pc.index_in(predictions["utterance"], utterances["utterance"]).to_numpy()
        return tested, pc.equal(predictions["label"], predictions["predicted"]).to_numpy().astype(int)

    by_seed: dict[int, list[dict[str, Any]]] = defaultdict(list)
    for curve, baseline in compared:
        for seed in sorted(set(curve.seeds) & set(baseline.seeds)):
            (tested, ours), (_, theirs) = outcomes(curve.key, seed), outcomes(baseline.key, seed)
            both_wrong, only_baseline, only_strategy, both_right = np.bincount(2 * ours + theirs, minlength=4).tolist()
            test = mcnemar(only_strategy, only_baseline)
            difference = uar_difference(ours - theirs, labels[tested], speakers[tested], snapshot.alpha)
            ahead = curve if only_strategy > only_baseline else baseline
            by_seed[seed].append(
                curve.key._asdict()
                | {"baseline": baseline.key.strategy, "seed": seed, "both_right": both_right, "both_wrong": both_wrong}
                | {
                    "only_strategy": only_strategy,
                    "only_baseline": only_baseline,
                    "mcnemar": test.statistic,
                    "p": test.p,
                }
                | {"favours": None if only_strategy == only_baseline else ahead.key.strategy}
                | {"uar_difference": difference.mean, "uar_low": difference.low, "uar_high": difference.high}
            )
    return [
        row | {"p_adjusted": p}
        for _, family in sorted(by_seed.items())
        for row, p in zip(family, holm([row["p"] for row in family]), strict=True)
    ]
