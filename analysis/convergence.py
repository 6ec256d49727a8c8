"""How much data a strategy needs to match the full set."""

import math
from collections.abc import Iterator
from functools import cache, partial
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from analysis.curves import Curve, Floats, against_full, full_fits
from analysis.significance import mood, t_quantile
from analysis.tables import FLAG, GROUP, NUMBER, TEXT, WHOLE, schema

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

SCHEMA = schema(
    **GROUP,
    seeds=WHOLE,
    full_uar=NUMBER,
    mood_iteration=WHOLE,
    mood_fraction=NUMBER,
    mood_paper_fraction=NUMBER,
    noninferior_iteration=WHOLE,
    noninferior_fraction=NUMBER,
    at_most=FLAG,
    supported_margin=NUMBER,
    seeds_needed=WHOLE,
    chosen_iteration=WHOLE,
    chosen_fraction=NUMBER,
    chosen_test_uar=NUMBER,
    note=TEXT,
)

_POWER = 0.8


class Point(NamedTuple):
    """An iteration, or None and the reason."""

    iteration: int | None
    note: str = ""
    supported_margin: float | None = None
    seeds_needed: int | None = None
    at_most: bool = False  # an earlier iteration may do as well


def mood_seeds_needed(fits_per_seed: float, alpha: float) -> int:
    """The fewest seeds with which Mood's test can reject at all."""
    return next(
        seeds
        for seeds in count(2)
        if mood(np.full(seeds, -1), np.arange(max(1, round(seeds * fits_per_seed)))).p < alpha
    )


def mood_point(uars: Floats, reference: Floats, alpha: float) -> Point:
    """As published: the first iteration whose [seeds, iterations] `uars` Mood's test cannot tell from `reference`.

    A test that could not reject even the worst sample would call iteration 0 converged, so it gives no point.
    """
    seeds, iterations = uars.shape
    if mood(np.full(seeds, -1), reference).p >= alpha:
        needed = mood_seeds_needed(len(reference) / seeds, alpha)
        reason = f"it needs {needed} seeds" if needed > seeds else "too many of the full fits tie; add seeds"
        return Point(None, f"Mood's test cannot reject with {seeds} against {len(reference)} fits: {reason}.")
    return Point(next((i for i in range(iterations) if mood(uars[:, i], reference).p >= alpha), iterations - 1))


def noninferior_point(differences: Floats, margin: float, alpha: float) -> Point:
    """The first iteration from which the one-sided t bound on the [seeds, iterations] differences stays above -margin.

    The last iteration passes by definition. The point is what the strategy needs only if the iteration before it is
    shown to lose more than the margin. Otherwise that one may have failed by chance, and the point is an upper bound.
    """
    seeds, iterations = differences.shape
    if seeds < 2:
        return Point(None, "Non-inferiority is undecided: it needs at least 2 seeds.")
    mean, spread = differences.mean(axis=0), differences.std(axis=0, ddof=1)
    half = t_quantile(1 - alpha, seeds - 1) * spread / math.sqrt(seeds)
    failing = np.flatnonzero((mean - half)[:-1] <= -margin)
    if not len(failing):
        return Point(0)
    last = int(failing[-1])
    if mean[last] + half[last] <= -margin:
        return Point(last + 1)
    needed = seeds_for_margin(float(spread[last]), margin, alpha)
    if needed <= seeds:
        return Point(last + 1, "Less data may do: the step before lies too near the margin to tell.", at_most=True)
    limit = (
        f"{seeds} seeds support a margin of {100 * half[last]:.1f} points at best, "
        f"and {100 * margin:g} needs about {needed}."
    )
    if last + 1 == iterations - 1 and half[last] > margin:
        return Point(None, f"Non-inferiority is undecided: {limit}", float(half[last]), needed)
    return Point(last + 1, f"Less data may do: {limit}", float(half[last]), needed, at_most=True)


def seeds_for_margin(spread: float, margin: float, alpha: float) -> int:
    """The fewest seeds with which a subset that is as good as the full set passes four times in five."""

    def width(seeds: int) -> float:
        return (t_quantile(1 - alpha, seeds - 1) + t_quantile(_POWER, seeds - 1)) * spread / margin

    return next(seeds for seeds in count(max(2, int(width(10**6) ** 2))) if width(seeds) <= math.sqrt(seeds))


def rows(snapshot: "Snapshot") -> Iterator[dict[str, Any]]:
    fits_of = cache(partial(full_fits, snapshot.curves))
    for curve in snapshot.curves:
        if curve.selects:
            fits = {part: fits_of(curve.key.model, part) for part in ("validation", "test")}
            yield _row(curve, fits, snapshot.margin, snapshot.alpha)


def _row(curve: Curve, fits: dict[str, dict[int, list[float]]], margin: float, alpha: float) -> dict[str, Any]:
    def at(values: Floats, iteration: int | None) -> float | None:
        return None if iteration is None else float(values[:, iteration].mean())

    published = Point(None, "Mood's test needs a model with randomness.")
    if curve.stochastic:
        published = mood_point(curve.test, np.concatenate(list(fits["test"].values())), alpha)
    matched = noninferior_point(against_full(curve, fits["test"], "test"), margin, alpha)
    chosen = None
    if not np.isnan(curve.validation).any():
        chosen = noninferior_point(against_full(curve, fits["validation"], "validation"), margin, alpha).iteration
        chosen = curve.test.shape[1] - 1 if chosen is None else chosen  # in doubt, keep all the data
    return {
        **curve.key._asdict(),
        "seeds": len(curve.seeds),
        "full_uar": float(np.mean([np.mean(fits["test"][seed]) for seed in curve.seeds])),
        "mood_iteration": published.iteration,
        "mood_fraction": at(curve.fraction, published.iteration),
        "mood_paper_fraction": at(curve.paper_fraction, published.iteration),
        "noninferior_iteration": matched.iteration,
        "noninferior_fraction": at(curve.fraction, matched.iteration),
        "at_most": matched.at_most,
        "supported_margin": matched.supported_margin,
        "seeds_needed": matched.seeds_needed,
        "chosen_iteration": chosen,
        "chosen_fraction": at(curve.fraction, chosen),
        "chosen_test_uar": at(curve.test, chosen),
        "note": " ".join(filter(None, [matched.note, published.note])),
    }
