"""The papers' tables, for this study. A run ends by printing them, and the report holds them too."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from analysis.choice import key_of
from analysis.tables import IN_GROUP
from analysis.wording import NONE, Table, interval, p_value, percent, points, strategy_name, uar_points

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

Row = dict[str, Any]


def summary_tables(snapshot: "Snapshot") -> list[Table]:
    return [*selection_tables(snapshot), *cleaning_tables(snapshot)]


def selection_tables(snapshot: "Snapshot") -> Iterator[Table]:
    stability = {key_of(row): row for row in snapshot.rows("from stability")}
    tests = {key_of(row): row for row in snapshot.rows("from against_random")}
    by_model = defaultdict(list)
    for row in snapshot.rows("from convergence"):
        by_model[row["model"]].append(row)
    for model, rows in by_model.items():
        suffix, names = f" {model}" * (len(by_model) > 1), [strategy_name(row, rows) for row in rows]
        mood_notes = dict.fromkeys(found[0] for row in rows if (found := re.search("Mood's.*", row["note"])))
        yield Table(
            f"convergence{suffix}",
            f"Training data needed to match the full set, in %: {model}",
            ["Strategy", "Seeds", "Non-inferior", "Mood", "Mood, paper's share", "Chosen", "Test UAR of chosen"],
            [
                [
                    name,
                    str(row["seeds"]),
                    _noninferior(row),
                    *(percent(row[c], 0) for c in ("mood_fraction", "mood_paper_fraction", "chosen_fraction")),
                    percent(row["chosen_test_uar"]),
                ]
                for name, row in zip(names, rows, strict=True)
            ],
            f"Non-inferior: shown on test to be within {uar_points(snapshot.margin)} of the full set from there on; "
            "at most, if less was not shown to lose more than that. "
            "Mood: first not told apart from it, which does not mean equal. Chosen: non-inferior on validation UAR. "
            + " ".join(mood_notes),
        )
        yield Table(
            f"stability{suffix}",
            f"Stability, and area under the learning curve against random: {model}",
            ["Strategy", "Within run", "Step spread", "Across runs", "Area gain", "Interval", "Adjusted p", "Verdict"],
            [
                [name, *_steadiness(stability[key_of(row)]), *_test(tests.get(key_of(row)))]
                for name, row in zip(names, rows, strict=True)
            ],
            "Within run is 1 minus the lag-one autocorrelation. The spreads and the gain are in UAR points. "
            "The verdict follows the adjusted p; the interval is unadjusted.",
        )


def _noninferior(row: Row) -> str:
    if row["noninferior_iteration"] is None:
        return "undecided" + (f" (needs {row['seeds_needed']} seeds)" if row["seeds_needed"] else "")
    return ("at most " if row["at_most"] else "") + percent(row["noninferior_fraction"], 0)


def _steadiness(row: Row) -> list[str]:
    within = NONE if row["within_run"] is None else f"{row['within_run']:.2f}"
    return [within, percent(row["step_spread"], 2), percent(row["across_runs"], 2)]


def _test(row: Row | None) -> list[str]:
    if row is None:
        return [NONE] * 4
    return [points(row["difference"]), interval(row["low"], row["high"]), p_value(row["p_adjusted"]), row["verdict"]]


def mixtures_of(model: str) -> tuple[str, int]:
    """A GMM-HMM's name without its mixtures, and their number. Other models have none."""
    found = re.search(r",mixtures=(\d+)", model)
    return (model.replace(found[0], ""), int(found[1])) if found else (model, 0)


def cleaning_families(snapshot: "Snapshot") -> dict[tuple[str, str], list[tuple[Row, Row | None]]]:
    """By cleaning's name and model's family: its effects against `full` and against its control, by mixtures."""
    effects, families = snapshot.rows("from cleaning_effects"), defaultdict(list)
    controls = {key_of(row): row for row in effects if row["baseline"] != "full"}
    for row in sorted(effects, key=lambda row: (row["strategy"], row["variant"], mixtures_of(row["model"]))):
        if row["baseline"] == "full":
            families[strategy_name(row, effects), mixtures_of(row["model"])[0]].append((row, controls.get(key_of(row))))
    return families


def cleaning_tables(snapshot: "Snapshot") -> Iterator[Table]:
    families = cleaning_families(snapshot)
    for (name, family), pairs in families.items():
        first = 0 if mixtures_of(pairs[0][0]["model"])[1] else 1  # only a GMM-HMM has the first column
        header = ["Mixtures", "Seeds", "All data", "Cleaned", "Gain", "Adjusted p", "Random drop", "Gain", "Adjusted p"]
        yield Table(
            f"cleaning {name} {family}",
            f"Test UAR in % with and without {name}: {family}",
            header[first:],
            [
                [
                    str(mixtures_of(row["model"])[1]),
                    str(row["seeds"]),
                    *(percent(row[column], 2) for column in ("baseline_uar", "uar")),
                    *_test(row)[::2],
                    percent(control["baseline_uar"], 2) if control else NONE,
                    *_test(control)[::2],
                ][first:]
                for row, control in pairs
            ],
            "Each gain is the cleaned set's, with a paired t-test across seeds. "
            "Random drop removes as many of each class.",
        )
    for (name, family), pairs in families.items():
        largest = key_of(pairs[-1][0])
        [row] = snapshot.rows(
            f"from comparisons where {IN_GROUP} and baseline = 'full' order by seed limit 1",
            **largest._asdict(),
        )
        ahead = {None: "Neither is ahead", "full": "All data is ahead"}.get(row["favours"], "The cleaned set is ahead")
        unsure = ", not significantly" * (row["favours"] is not None and row["p_adjusted"] >= snapshot.alpha)
        yield Table(
            f"contingency {name} {family}",
            f"Test utterances right and wrong with and without {name}: {largest.model}, seed {row['seed']}",
            ["", "Cleaned right", "Cleaned wrong"],
            [
                ["All data right", str(row["both_right"]), str(row["only_baseline"])],
                ["All data wrong", str(row["only_strategy"]), str(row["both_wrong"])],
            ],
            f"McNemar's statistic {row['mcnemar']:.3f}, p {p_value(row['p'])} (adjusted {p_value(row['p_adjusted'])}). "
            f"{ahead} on accuracy{unsure}. UAR changes by {points(row['uar_difference'])} points"
            + (
                f", with an interval over speakers of {interval(row['uar_low'], row['uar_high'])}."
                if row["uar_low"] is not None
                else "."
            ),
        )
