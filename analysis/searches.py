"""The settings that the hyperparameter search has tried, in order."""

from typing import TYPE_CHECKING, Any

from analysis.tables import FLAG, NUMBER, TEXT, WHOLE, schema

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

SCHEMA = schema(trial=TEXT, number=WHOLE, model=TEXT, validation_uar=NUMBER, best=FLAG)


def rows(snapshot: "Snapshot") -> list[dict[str, Any]]:
    if "number" not in snapshot.table("trials").column_names:
        return []
    return snapshot.rows(
        "select trial, number, trials.model, validation_uar, "
        "row_number() over (order by round(validation_uar, 12) desc, number) = 1 as best "
        "from trials join iterations using (trial) where kind = 'search' and planned order by number"
    )
