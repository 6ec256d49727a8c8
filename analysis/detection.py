"""How well a cleaning method found the labels that `corpus.noise` flipped."""

from typing import TYPE_CHECKING, Any

from analysis.tables import GROUP, NUMBER, WHOLE, schema

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

SCHEMA = schema(
    **GROUP, fold=WHOLE, seed=WHOLE, flipped=WHOLE, dropped=WHOLE, precision=NUMBER, recall=NUMBER, auroc=NUMBER
)

# AUROC is the Mann-Whitney statistic, with tied scores at their mean rank.
_DETECTION = """
with ranked as (
    select *,
        rank() over (partition by trial order by score) + (count(*) over (partition by trial, score) - 1) / 2 as place
    from suspects
),
counted as (
    select strategy, variant, model, fold, seed, count(*) as judged, count(*) filter (flipped) as wrong,
        count(*) filter (not kept) as dropped, count(*) filter (flipped and not kept) as found,
        sum(place) filter (flipped) as places
    from ranked group by all
)
select strategy, variant, model, fold, seed, wrong as flipped, dropped, found / nullif(dropped, 0) as precision,
    found / wrong as recall, (places - wrong * (wrong + 1) / 2) / (wrong * (judged - wrong)) as auroc
from counted where wrong > 0 order by all
"""


def rows(snapshot: "Snapshot") -> list[dict[str, Any]]:
    return snapshot.rows(_DETECTION)
