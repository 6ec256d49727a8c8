"""What is recommended. Every choice is made on validation UAR, so that the test figure reported for it is unbiased."""

from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.curves import Curve, Key

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot


def key_of(row: dict[str, Any]) -> Key:
    return Key(row["strategy"], row["variant"], row["model"])


def best_full(snapshot: "Snapshot") -> Curve | None:
    """The `full` fits of the model with the best validation UAR, on the seeds that all models have.

    Without validation speakers, those of the first model.
    """
    fulls = [curve for curve in snapshot.curves if curve.key.strategy == "full"]
    shared = set.intersection(*(set(curve.seeds) for curve in fulls)) if fulls else set()

    def validation(curve: Curve) -> float:
        return float(np.nan_to_num(curve.validation[np.isin(curve.seeds, list(shared or curve.seeds))].mean()))

    return max(fulls, key=validation, default=None)


def best_selection(snapshot: "Snapshot", model: str) -> tuple[dict[str, Any], Curve] | None:
    """The `convergence` row and the curve of the strategy that needs the least data. The larger area breaks a tie."""
    curves = {curve.key: curve for curve in snapshot.curves}
    rows = snapshot.rows("from convergence where model = $model and chosen_iteration is not null", model=model)
    candidates = [(row, curves[key_of(row)]) for row in rows]
    return min(
        candidates, key=lambda c: (round(c[0]["chosen_fraction"], 3), -c[1].area("validation").mean()), default=None
    )
