"""A strategy's training set, as a manifest."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.errors import ResultsError
from analysis.sheets import check_target, write_sheet
from analysis.tables import IN_GROUP
from analysis.wording import count, percent

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

Row = dict[str, Any]
_HOP, _FRAME = 0.01, 0.025  # seconds
_COLUMNS = ("utterance", "path", "speaker", "label", "start", "end", "channel", "agreement", "split")


def export(snapshot: "Snapshot", which: Row, to: Path, share: float | None, held_out: bool) -> str:
    check_target(to)
    trial = _trial(snapshot, which)
    fit, how = _fit(snapshot, trial, share)
    selected = snapshot.rows(
        "select u.*, positions from utterances u join (select utterance, "
        "case when count(positions) = count(*) then flatten(list(positions)) end as positions "
        "from chosen where iteration <= $iteration group by utterance) using (utterance) order by utterance",
        chosen=snapshot.of_trials("selections", [trial["trial"]]),
        iteration=fit["iteration"],
    )
    rows = [span | {"split": "train" if held_out else None} for row in selected for span in _spans(row)]
    what = (
        count(len(selected), "utterance")
        if len(rows) == len(selected)
        else f"{count(len(rows), 'span')} of {count(len(selected), 'utterance')}"
    )
    if held_out:
        rows += snapshot.rows(
            "select u.*, part as split from utterances u join splits using (utterance) "
            "where fold = $fold and part in ('validation', 'test') order by utterance",
            fold=trial["fold"],
        )
    columns = [column for column in _COLUMNS if any(row[column] not in (None, "") for row in rows)]
    if "end" not in columns and not any(row["start"] for row in rows):
        columns.remove("start")
    write_sheet(to, columns, [[row[column] for column in columns] for row in rows])
    return (
        f"Wrote {what} to {to}: {percent(fit['fraction'], 0)}% of the training data, {how}"
        f"{', with the validation and test utterances' * held_out}."
    )


def _trial(snapshot: "Snapshot", which: Row) -> Row:
    rows = snapshot.rows("from trials where kind in ('fit', 'selection') order by strategy, model, variant, fold, seed")
    for key, wanted in which.items():
        present = list(dict.fromkeys(row[key] for row in rows))
        if wanted is not None and wanted not in present:
            raise ResultsError(
                f"there is no {key} {wanted!r} to export. The choices are: {' '.join(map(repr, present))}"
            )
        rows = [row for row in rows if wanted in (None, row[key])]
    # A single fit's subset comes from its parent trial, whichever model is then trained on it.
    subsets = {(row["trial"] if row["kind"] == "selection" else row["parent"], row["fold"]) for row in rows}
    for key in ("fold", "variant", "model") if len(subsets) > 1 else ():
        if len(present := list(dict.fromkeys(row[key] for row in rows))) > 1:
            raise ResultsError(f"{which['strategy']} has several; choose with --{key}: {' '.join(map(repr, present))}")
    for row in rows:
        if row["status"] == "done":
            return row
    raise ResultsError(
        f"seed {which['seed']} of {which['strategy']} is not finished; resume the study, or choose another seed"
    )


def _fit(snapshot: "Snapshot", trial: Row, share: float | None) -> tuple[Row, str]:
    fits = snapshot.of_trials("iterations", [trial["trial"]]).to_pylist()
    if trial["kind"] == "fit":
        if share is not None:
            raise ResultsError(f"--share is for selection strategies; {trial['strategy']} has one subset")
        return fits[0], f"as {trial['strategy']} had it"
    if share is not None:
        if not 0 < share <= 1:
            raise ResultsError(f"--share is above 0 and at most 1, not {share:g}")
        fit = next(fit for fit in fits if fit["fraction"] >= share)
        return fit, f"at iteration {fit['iteration']}, the first with that share"
    chosen = snapshot.rows(
        f"select chosen_iteration from convergence where {IN_GROUP} and chosen_iteration is not null",
        **{key: trial[key] for key in ("strategy", "variant", "model")},
    )
    if not chosen:
        raise ResultsError(
            "no point can be chosen without validation speakers and a seed that is done on every fold; give --share"
        )
    fit = fits[min(chosen[0]["chosen_iteration"], len(fits) - 1)]
    if fit is fits[-1]:
        return fit, "as no smaller subset was shown to match it on validation UAR (--share takes one all the same)"
    return fit, f"at iteration {fit['iteration']}, chosen on validation UAR"


def _spans(row: Row) -> Iterator[Row]:
    """The utterance, or each run of its selected windows as the time that their centre frames cover."""
    if row["positions"] is None or len(row["positions"]) == row["frames"]:
        yield row
        return
    positions = np.sort(row["positions"])
    for run in np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1):
        start, end = (round(row["start"] + float(time), 6) for time in (run[0] * _HOP, run[-1] * _HOP + _FRAME))
        yield row | {"utterance": f"{row['utterance']}@{start}-{end}", "start": start, "end": end}
