"""How steadily a strategy learns (Le and Mower Provost 2015, section VI-A)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.curves import Floats
from analysis.tables import GROUP, NUMBER, WHOLE, schema

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

SCHEMA = schema(**GROUP, seeds=WHOLE, within_run=NUMBER, step_spread=NUMBER, across_runs=NUMBER)


def stability(uars: Floats) -> dict[str, float | None]:
    """Of [seeds, iterations]. `within_run` mostly measures trend, so `step_spread` stands beside it."""
    seeds, iterations = uars.shape
    varying = uars[np.ptp(uars, axis=1) > 0]  # a flat run has no autocorrelation
    centred = varying - varying.mean(axis=1, keepdims=True)
    autocorrelation = (centred[:, 1:] * centred[:, :-1]).sum(axis=1) / np.square(centred).sum(axis=1)
    return {
        "within_run": float(1 - autocorrelation.mean()) if len(varying) and iterations > 2 else None,
        "step_spread": float(np.diff(uars).std(axis=1, ddof=1).mean()) if iterations > 2 else None,
        "across_runs": float(uars.std(axis=0, ddof=1).mean()) if seeds > 1 else None,
    }


def rows(snapshot: "Snapshot") -> Iterator[dict[str, Any]]:
    for curve in snapshot.curves:
        if curve.selects:
            yield {**curve.key._asdict(), "seeds": len(curve.seeds), **stability(curve.test)}
