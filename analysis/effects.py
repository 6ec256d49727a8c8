"""Paired t-tests across seeds: a selection against random, and a cleaning against all the data and against random."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.curves import Curve, Key
from analysis.significance import holm, paired_t
from analysis.tables import GROUP, NUMBER, TEXT, WHOLE, schema

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

_TEST = {"difference": NUMBER, "low": NUMBER, "high": NUMBER, "p": NUMBER, "p_adjusted": NUMBER, "verdict": TEXT}
AGAINST_RANDOM = schema(**GROUP, baseline=TEXT, seeds=WHOLE, area=NUMBER, baseline_area=NUMBER, **_TEST)
CLEANING = schema(**GROUP, baseline=TEXT, seeds=WHOLE, uar=NUMBER, baseline_uar=NUMBER, **_TEST)


def pairs(curves: list[Curve], selects: bool) -> Iterator[tuple[Curve, Curve]]:
    """Each selection with its control, or each cleaned fit with `full` and with its control."""
    by_key = {curve.key: curve for curve in curves}
    for curve in curves:
        if curve.selects == selects and curve.control:
            baselines = [curve.control] if selects else [Key("full", "", curve.key.model), curve.control]
            yield from ((curve, by_key[key]) for key in baselines if key in by_key)


def compare(family: list[tuple[Curve, Curve]], measure: str, alpha: float) -> list[dict[str, Any]]:
    """One row for each pair that shares a seed, with Holm's adjustment over them all."""
    rows: list[dict[str, Any]] = []
    for curve, baseline in family:
        seeds, own, other = np.intersect1d(curve.seeds, baseline.seeds, return_indices=True)
        if len(seeds):
            ours, theirs = curve.area()[own], baseline.area()[other]
            mean, low, high, p = paired_t(ours - theirs, alpha)
            rows.append(
                curve.key._asdict()
                | {"baseline": baseline.key.strategy, "seeds": len(seeds)}
                | {measure: ours.mean(), f"baseline_{measure}": theirs.mean()}
                | {"difference": mean, "low": low, "high": high, "p": p}
            )
    for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
        direction = "better" if row["difference"] > 0 else "worse"
        row |= {"p_adjusted": p, "verdict": "untested" if p is None else direction if p < alpha else "no difference"}
    return rows


def against_random(snapshot: "Snapshot") -> list[dict[str, Any]]:
    return compare(list(pairs(snapshot.curves, selects=True)), "area", snapshot.alpha)


def of_cleaning(snapshot: "Snapshot") -> list[dict[str, Any]]:
    return compare(list(pairs(snapshot.curves, selects=False)), "uar", snapshot.alpha)
