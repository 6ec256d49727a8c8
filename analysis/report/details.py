"""The tables that only the report has."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from analysis.choice import best_full, best_selection
from analysis.curves import WHOLE_SEEDS
from analysis.tables import IN_GROUP
from analysis.wording import NONE, Table, interval, p_value, percent, points, strategy_name

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

_SUSPECTS, _SETTINGS = 20, 10


def mcnemar_tables(snapshot: "Snapshot") -> Iterator[Table]:
    if not (full := best_full(snapshot)):
        return
    rows = snapshot.rows(
        "from comparisons where model = $model order by strategy, variant, baseline, seed", model=full.key.model
    )
    yield Table(
        "mcnemar",
        f"McNemar's test, seed by seed: {full.key.model}",
        [
            "Cleaning",
            "Against",
            "Seed",
            "Only cleaned right",
            "Only other right",
            "Statistic",
            "Adjusted p",
            "Ahead",
            "UAR gain",
            "Interval",
        ],
        [
            [
                strategy_name(row, rows),
                *(str(row[column]) for column in ("baseline", "seed", "only_strategy", "only_baseline")),
                f"{row['mcnemar']:.3f}",
                p_value(row["p_adjusted"]),
                row["favours"] or NONE,
                points(row["uar_difference"]),
                interval(row["uar_low"], row["uar_high"]),
            ]
            for row in rows
        ],
        "The test is of accuracy. The UAR gain is in points, with a jackknife interval over test speakers. "
        "The comparisons table has the other models.",
    )


def suspect_tables(snapshot: "Snapshot") -> Iterator[Table]:
    searches = snapshot.rows(
        "select distinct strategy, variant, model from trials where kind = 'cleaning' and status = 'done' order by all"
    )
    for search in searches:
        rows = snapshot.rows(
            "select utterance, label, avg(score) as score, count(*) filter (not kept) as dropped, count(*) as judged, "
            f"bool_or(flipped) as flipped from suspects where {IN_GROUP} "
            f"group by utterance, label order by dropped desc, score desc, utterance limit {_SUSPECTS}",
            **search,
        )
        noise, name = bool(snapshot.folder.header["identity"]["corpus.noise"]), strategy_name(search, searches)
        yield Table(
            f"suspects {name} {search['model']}",
            f"The most suspect training labels, by {name} with {search['model']}",
            ["Utterance", "Label", "Mean score", "Dropped in", *["Flipped on purpose"] * noise],
            [
                [row["utterance"], row["label"], f"{row['score']:.2f}", f"{row['dropped']} of {row['judged']}"]
                + ["yes" if row["flipped"] else "no"] * noise
                for row in rows
            ],
            "Over the trials in which the utterance trained with this label. A suspect is worth a listen, "
            "and is not proven wrong.",
        )


def model_tables(snapshot: "Snapshot") -> Iterator[Table]:
    tried = snapshot.rows(f"from searches order by validation_uar desc, number limit {_SETTINGS}")
    rows = [[row["model"], str(row["number"]), percent(row["validation_uar"], 2)] for row in tried]
    yield Table("search", "The search's best settings", ["Model", "Trial", "Validation UAR (%)"], rows)
    fulls = snapshot.rows(
        "select model, count(*) as seeds, avg(validation_uar) as validation, avg(test_uar) as test, "
        "stddev(test_uar) as spread "
        "from curves where strategy = 'full' group by model order by validation desc, model"
    )
    rows = [
        [row["model"], str(row["seeds"]), *(percent(row[c], 2) for c in ("validation", "test", "spread"))]
        for row in fulls
    ]
    yield Table(
        "models",
        "UAR in % with all the training data",
        ["Model", "Seeds", "Validation", "Test", "Standard deviation"],
        rows,
    )


def recall_tables(snapshot: "Snapshot") -> Iterator[Table]:
    if not (full := best_full(snapshot)):
        return
    fits = [(curve.key, 0) for curve in snapshot.curves if curve.key.model == full.key.model and not curve.selects]
    fits.sort(key=lambda fit: fit[0].strategy != "full")
    if best := best_selection(snapshot, full.key.model):
        fits.append((best[1].key, best[0]["chosen_iteration"]))
    classes, rows = snapshot.folder.header["identity"]["corpus.classes"], []
    for key, iteration in fits:
        trials = snapshot.rows(
            f"select trial from ({WHOLE_SEEDS}) where {IN_GROUP}",
            **key._asdict(),
        )
        recalls = snapshot.rows(
            "select label, sum(correct) / sum(total) as recall from (from tallies where part = 'test' "
            "qualify iteration = least($iteration, max(iteration) over (partition by trial))) group by label",
            tallies=snapshot.of_trials("recalls", [row["trial"] for row in trials]),
            iteration=iteration,
        )
        by_class = {row["label"]: row["recall"] for row in recalls}
        name = strategy_name(key._asdict(), [curve.key._asdict() for curve in snapshot.curves])
        rows.append(
            [
                name + ", as chosen" * (best is not None and key == best[1].key),
                *(percent(by_class.get(c)) for c in classes),
            ]
        )
    yield Table("recall", f"Test recall by class, in %: {full.key.model}", ["Strategy", *classes], rows)


def corpus_tables(snapshot: "Snapshot") -> Iterator[Table]:
    parts = ("train", "validation", "test", "unused")
    counts = ", ".join(f"count(*) filter (part = '{part}') as {part}" for part in parts)
    rows = snapshot.rows(
        f"select label, {counts} from splits join utterances using (utterance) where fold = 0 group by label "
        "order by label"
    )
    [folds] = snapshot.rows("select count(distinct fold) as folds from splits")
    [out] = snapshot.rows("select count(*) as size from left_out")
    yield Table(
        "corpus",
        "Utterances by class and part" + ", in the first fold" * (folds["folds"] > 1),
        ["Class", *map(str.capitalize, parts)],
        [[row["label"], *(str(row[part]) for part in parts)] for row in rows],
        f"Another {out['size']:,} were left out; the left_out table says why." if out["size"] else "",
    )


def launch_tables(snapshot: "Snapshot") -> Iterator[Table]:
    rows = []
    for launch in snapshot.rows("from launches order by started desc limit 10"):
        versions, hardware = json.loads(launch["versions"]), json.loads(launch["hardware"])
        software = ", ".join(f"{name} {versions[name]}" for name in ("emosift", "torch", "ray") if name in versions)
        cluster = f"{hardware['ray'].get('CPU', 0):g} CPUs, {hardware['ray'].get('GPU', 0):g} GPUs"
        rows.append([launch["started"], software, hardware["driver"]["processor"], cluster])
    yield Table("launches", "The latest launches", ["Started", "Software", "Driver's processor", "Ray"], rows)
