"""UAR by seed and iteration, on the folds' pooled predictions. Every statistic across seeds starts from these."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.tables import GROUP, NUMBER, WHOLE, schema

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

Floats = NDArray[np.float64]
SCHEMA = schema(**GROUP, seed=WHOLE, iteration=WHOLE, fraction=NUMBER, validation_uar=NUMBER, test_uar=NUMBER)

WHOLE_SEEDS = """
    select * from trials where status = 'done' and kind != 'cleaning'
    qualify count(*) over (partition by kind, strategy, variant, model, seed) = (select max(fold) + 1 from splits)
"""
"""The trials that fit models, of those seeds that are done on every fold."""

# A fold that has used all its data before the others carries its last fit forward. UAR is rounded because equal
# UARs must tie, whatever order their recalls were added in.
_CURVES = f"""
with fits as materialized (select trial, iteration, windows, round(windows / fraction) as available from iterations),
whole as (
    select trial, kind, strategy, variant, model, fold, seed, control, stochastic, last,
        max(last) over (partition by strategy, variant, model) as longest
    from ({WHOLE_SEEDS}) join (select trial, max(iteration) as last from fits group by trial) using (trial)
    where kind in ('fit', 'selection')
),
steps as (select *, least(step, last) as iteration from (select *, unnest(range(longest + 1)) as step from whole)),
by_class as (
    select strategy, variant, model, seed, step, part, label, sum(correct) / sum(total) as recall
    from steps join recalls using (trial, iteration) group by all
),
uars as (
    select strategy, variant, model, seed, step,
        round(avg(recall) filter (part = 'validation'), 12) as validation,
        round(avg(recall) filter (part = 'test'), 12) as test
    from by_class group by all
),
held as (
    select fold, sum(frames) as held from splits join utterances using (utterance)
    where part = 'validation' group by fold
),
sizes as (
    select kind, stochastic, strategy, variant, model, seed, step, sum(windows) / sum(available) as fraction,
        sum(windows) / sum(available + coalesce(held, 0)) as paper_fraction
    from steps join fits using (trial, iteration) left join held using (fold) group by all
),
controls as (
    select distinct own.strategy, own.variant, own.model, [other.strategy, other.variant, other.model] as control
    from trials own join trials other on other.trial = own.control
)
select strategy, variant, model, kind, stochastic, control, list(distinct seed order by seed) as seeds,
    list(columns('^(fraction|paper_fraction|validation|test)$') order by seed, step)
from sizes join uars using (strategy, variant, model, seed, step) left join controls using (strategy, variant, model)
group by all order by model, strategy, variant
"""


class Key(NamedTuple):
    strategy: str
    variant: str
    model: str


@dataclass(frozen=True)
class Curve:
    """One strategy with one model. The arrays are [seeds, iterations]; `validation` is NaN without such speakers."""

    key: Key
    selects: bool  # False for a single fit
    stochastic: bool
    control: Key | None
    seeds: list[int]
    fraction: Floats
    paper_fraction: Floats  # with the validation windows in the denominator, as Le and Mower Provost give it
    validation: Floats
    test: Floats

    def uar(self, part: str) -> Floats:
        return self.test if part == "test" else self.validation

    def area(self, part: str = "test") -> Floats:
        """[seeds]: the area under UAR against `fraction` over the width that it spans, so a mean UAR."""
        if not self.selects:
            return self.uar(part)[:, 0]
        return np.asarray(np.trapezoid(self.uar(part), self.fraction) / (self.fraction[:, -1] - self.fraction[:, 0]))


def read_curves(snapshot: "Snapshot") -> list[Curve]:
    curves = []
    table = snapshot.arrow(_CURVES)
    for values in zip(*(column.to_pylist() for column in table.columns), strict=True):
        strategy, variant, model, kind, stochastic, control, seeds, *series = values
        arrays = (np.array(numbers, dtype=float).reshape(len(seeds), -1) for numbers in series)
        key, other = Key(strategy, variant, model), control and Key(*control)
        curves.append(Curve(key, kind == "selection", stochastic, other, seeds, *arrays))
    return curves


def full_fits(curves: list[Curve], model: str, part: str) -> dict[int, list[float]]:
    """Each seed's UARs on the full training set: the `full` fit and every selection's last.

    A fit's random stream comes from its seed, strategy and iteration, so variants that agree on those made one fit.
    """
    fits: dict[int, dict[tuple[str, int], float]] = {}
    for curve in curves:
        if curve.key.model == model and (curve.selects or curve.key.strategy == "full"):
            for seed, series in zip(curve.seeds, curve.uar(part), strict=True):
                stream = (curve.key.strategy, len(series)) if curve.stochastic else ("", 0)
                fits.setdefault(seed, {}).setdefault(stream, float(series[-1]))
    return {seed: list(by_stream.values()) for seed, by_stream in fits.items()}


def against_full(curve: Curve, fits: dict[int, list[float]], part: str) -> Floats:
    """[seeds, iterations]: UAR minus the mean of that seed's full fits."""
    return curve.uar(part) - np.array([np.mean(fits[seed]) for seed in curve.seeds])[:, None]


def rows(snapshot: "Snapshot") -> Iterator[dict[str, Any]]:
    for curve in snapshot.curves:
        for (row, iteration), test in np.ndenumerate(curve.test):
            validation = curve.validation[row, iteration]
            yield {
                **curve.key._asdict(),
                "seed": curve.seeds[row],
                "iteration": iteration,
                "fraction": curve.fraction[row, iteration],
                "validation_uar": None if np.isnan(validation) else validation,
                "test_uar": test,
            }
