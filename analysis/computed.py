"""The tables that are computed on read, so that a margin or a significance level can change without training."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from analysis import comparisons, convergence, curves, detection, effects, searches, stability

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot


class Computed(NamedTuple):
    schema: pa.Schema
    rows: Callable[["Snapshot"], Iterable[dict[str, Any]]]


COMPUTED = {
    "curves": Computed(curves.SCHEMA, curves.rows),
    "convergence": Computed(convergence.SCHEMA, convergence.rows),
    "stability": Computed(stability.SCHEMA, stability.rows),
    "against_random": Computed(effects.AGAINST_RANDOM, effects.against_random),
    "cleaning_effects": Computed(effects.CLEANING, effects.of_cleaning),
    "comparisons": Computed(comparisons.SCHEMA, comparisons.rows),
    "noise_detection": Computed(detection.SCHEMA, detection.rows),
    "searches": Computed(searches.SCHEMA, searches.rows),
}
