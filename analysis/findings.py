"""What a study found, in plain sentences that say how sure each finding is."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.choice import best_full, best_selection, key_of
from analysis.curves import Curve, against_full, full_fits
from analysis.significance import paired_t
from analysis.tables import IN_GROUP
from analysis.wording import count, interval, p_value, percent, points, strategy_name, uar_points

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

Row = dict[str, Any]
_FEW_SEEDS = 5
_NORMALISATIONS = {
    "train": "by the training speakers' statistics",
    "speaker": "by each speaker's own statistics, test speakers included",
    "le2015": "by speaker for training and validation, and by the test set's own statistics for testing",
    "none": "not at all",
}


def findings(snapshot: "Snapshot") -> list[str]:
    sentences = [_setting(snapshot), *snapshot.folder.header["notes"], *_progress(snapshot), *_search(snapshot)]
    if full := best_full(snapshot):
        sentences += [
            _full(snapshot, full),
            *_selection(snapshot, full.key.model),
            *_cleaning(snapshot, full.key.model),
        ]
    return [*sentences, *_detection(snapshot)]


def _setting(snapshot: "Snapshot") -> str:
    header = snapshot.folder.header
    identity = header["identity"]
    [corpus] = snapshot.rows("select count(*) as size, count(distinct speaker) as speakers from utterances")
    parts = snapshot.rows(
        "select part, count(distinct speaker) as speakers, max(fold) + 1 as folds "
        "from splits join utterances using (utterance) group by part"
    )
    speakers, folds = {row["part"]: row["speakers"] for row in parts}, max((row["folds"] for row in parts), default=1)
    split = ", ".join(f"{speakers.get(part, 0)} {part}" for part in ("train", "validation", "test")) + " speakers"
    features = {"mfcc": "MFCCs", "table": "the user's table"}.get(
        identity["features.kind"], f"{header['embedding']} embeddings"
    )
    noise = f" {percent(identity['corpus.noise'], 0)}% of the training labels were flipped on purpose."
    return (
        f"Corpus: {header['corpus']}; {count(corpus['size'], 'utterance')}, {count(corpus['speakers'], 'speaker')}, "
        f"{count(len(identity['corpus.classes']), 'class')}. "
        f"Split: {split if folds == 1 else f'{folds} folds by speaker, with their predictions pooled'}. "
        f"Features: {features}, normalised {_NORMALISATIONS[identity['features.normalize']]} "
        f"(normalize: {identity['features.normalize']}).{noise if identity['corpus.noise'] else ''}"
    )


def _progress(snapshot: "Snapshot") -> Iterator[str]:
    status = snapshot.contents.status()
    if not status.complete:
        failed = f", {len(status.failed):,} of them failed" if status.failed else ""
        yield (
            f"The study is unfinished: {status.total - status.done:,} of {status.total:,} trials are missing{failed}. "
            "Each figure uses only the seeds that are complete for its strategy, and may still change."
        )


def _search(snapshot: "Snapshot") -> Iterator[str]:
    if tried := snapshot.rows("from searches order by best desc, number"):
        default = min(tried, key=lambda row: row["number"])
        yield (
            f"Of the {count(len(tried), 'setting')} that the search has tried, "
            f"{tried[0]['model']} has the best validation "
            f"UAR: {percent(tried[0]['validation_uar'])}%, against {percent(default['validation_uar'])}% for the first."
        )


def _full(snapshot: "Snapshot", full: Curve) -> str:
    models = sum(curve.key.strategy == "full" for curve in snapshot.curves)
    lead = "With"
    if models > 1:
        lead = f"Of {models} models, {full.key.model} is best on validation UAR. With"
        if np.isnan(full.validation).any():
            lead = (
                f"Without validation speakers no model can be recommended; what follows is for the first of {models}. "
                "With"
            )
    spread = f", standard deviation {percent(float(full.test.std(ddof=1)))}" if len(full.seeds) > 1 else ""
    fits = full_fits(snapshot.curves, full.key.model, "test").values()
    total, mean = sum(map(len, fits)), float(np.mean([np.mean(of_seed) for of_seed in fits]))
    pooled = f" With each selection's last fit, all {total:,} full fits average {percent(mean)}%."
    return (
        f"{lead} all the training data, {full.key.model} reaches {percent(float(full.test.mean()))}% test UAR "
        f"({count(len(full.seeds), 'seed')}{spread}).{pooled if total > len(fits) else ''}"
    )


def _selection(snapshot: "Snapshot", model: str) -> Iterator[str]:
    if not (rows := snapshot.rows("from convergence where model = $model", model=model)):
        return
    margin, level = uar_points(snapshot.margin), _level(snapshot)
    tests = snapshot.rows("from against_random where model = $model", model=model)
    if max(row["seeds"] for row in rows) < 2:
        yield (
            "Too few seeds: with one, nothing can be said of how much data is enough, "
            "or of whether a ranking beats random."
        )
        return
    best = best_selection(snapshot, model)
    if best is None:
        yield "Without validation speakers no strategy can be recommended: points found on test UAR only describe."
    elif best[0]["chosen_iteration"] == best[1].test.shape[1] - 1:
        yield (
            f"On validation UAR, no strategy was shown to come within {margin} of the full set with less data. "
            "Keep it all."
        )
    else:
        row, curve = best
        gaps = against_full(curve, full_fits(snapshot.curves, model, "test"), "test")[:, row["chosen_iteration"]]
        gap = paired_t(gaps, 2 * snapshot.alpha)
        low, high = (gap.mean if bound is None else bound for bound in (gap.low, gap.high))
        verdict = (
            "confirms"
            if low > -snapshot.margin
            else "contradicts"
            if high < -snapshot.margin
            else "neither confirms nor contradicts"
        )
        yield (
            f"On validation UAR, {strategy_name(row, rows)} needs the least data to come within {margin} of the full "
            f"set: {percent(row['chosen_fraction'], 0)}% of the training data. On test that subset reaches "
            f"{percent(row['chosen_test_uar'])}% against {percent(row['full_uar'])}% for all full fits "
            f"({points(gap.mean)} points, between the one-sided {level} bounds {points(low)} and {points(high)}), "
            f"which {verdict} it."
        )
        if row["strategy"].endswith("-random"):
            yield "That is the random control, so no ranking was needed to get there."
        for test in tests:
            if key_of(test) == curve.key:
                yield f"Against random selection, by area under the learning curve: {_verdict(test, level)}."
    if undecided := [row for row in rows if row["noninferior_iteration"] is None]:
        needed = [row["seeds_needed"] for row in undecided if row["seeds_needed"]]
        yield (
            f"Too few seeds: on test UAR, it is undecided for {len(undecided)} of {len(rows)} strategies whether less "
            f"data would do.{f' About {np.median(needed):.0f} seeds would support this margin.' if needed else ''}"
        )
    yield _against_random(tests, rows)


def _against_random(tests: list[Row], among: list[Row]) -> str:
    if not tests:
        return "No ranking has a random control at its level, so none can be said to beat random selection."
    named = {v: ", ".join(strategy_name(t, among) for t in tests if t["verdict"] == v) for v in ("better", "worse")}
    counts = Counter(test["verdict"] for test in tests)
    return (
        (f"Beating random selection: {named['better']}." if counts["better"] else "No ranking beats random selection.")
        + (f" Worse than random: {named['worse']}." if counts["worse"] else "")
        + (
            f" No difference was found for {counts['no difference']} of {len(tests)}."
            if counts["no difference"]
            else ""
        )
        + (f" {counts['untested']} could not be tested." if counts["untested"] else "")
    )


def _level(snapshot: "Snapshot") -> str:
    return f"{100 * (1 - snapshot.alpha):g}%"


def _verdict(test: Row, level: str) -> str:
    change = f"{points(test['difference'])} points"
    if test["verdict"] == "untested":
        return f"{change}, untested ({'too few seeds' if test['seeds'] < 2 else 'every seed gives the same result'})"
    return (
        f"{test['verdict']} ({change}, {level} interval {interval(test['low'], test['high'])}, "
        f"adjusted p {p_value(test['p_adjusted'])})"
    )


def _cleaning(snapshot: "Snapshot", model: str) -> Iterator[str]:
    effects = snapshot.rows("from cleaning_effects order by strategy, variant, baseline != 'full'")
    for _, group in groupby(effects, key=lambda row: (row["strategy"], row["variant"])):
        rows = list(group)
        name, own = strategy_name(rows[0], effects), [row for row in rows if row["model"] == model]
        against_all = [row for row in rows if row["baseline"] == "full"]
        if own:
            [kept] = snapshot.rows(
                f"select avg(fraction) as share from iterations where {IN_GROUP}",
                **key_of(own[0])._asdict(),
            )
            verdicts = [
                f"Against {'all the data' if row['baseline'] == 'full' else 'dropping as many at random'}: "
                f"{_verdict(row, _level(snapshot))}."
                for row in own
            ]
            [speakers] = snapshot.rows(
                "select count(uar_low) as seeds, count(*) filter (uar_low > 0) as gains, "
                f"count(*) filter (uar_high < 0) as losses from comparisons where {IN_GROUP} and baseline = 'full'",
                **key_of(own[0])._asdict(),
            )
            verdicts.append(
                "That is for these test utterances; over test speakers, a gain against all the data is shown in "
                f"{speakers['gains']} of {count(speakers['seeds'], 'seed')}, and a loss in {speakers['losses']}."
                if speakers["seeds"]
                else "That is for these test utterances: their speakers are too few to say anything of others."
            )
            few = (
                f" Too few seeds: {own[0]['seeds']} can show only a large effect."
                if 1 < own[0]["seeds"] < _FEW_SEEDS
                else ""
            )
            yield (
                f"Cleaning with {name} kept {percent(kept['share'], 0)}% of the training data. "
                f"{' '.join(verdicts)}{few}"
            )
        if len(against_all) > 1:
            counts = Counter(row["verdict"] for row in against_all)
            yield (
                f"Over all {len(against_all)} models, {name} was shown to help {counts['better']} "
                f"and to harm {counts['worse']}; "
                f"its mean effect was {points(float(np.mean([row['difference'] for row in against_all])))} points."
            )


def _detection(snapshot: "Snapshot") -> Iterator[str]:
    rows = snapshot.rows(
        "select strategy, variant, model, avg(precision) as precision, avg(recall) as recall, avg(auroc) as auroc "
        "from noise_detection group by all order by all"
    )
    for row in rows:
        precision = (
            ""
            if row["precision"] is None
            else f", and {percent(row['precision'], 0)}% of what it dropped was flipped (precision)"
        )
        yield (
            f"{strategy_name(row, rows)}, judging by {row['model']}, "
            f"dropped {percent(row['recall'], 0)}% of the flipped labels "
            f"(recall){precision}. Its scores rank them with an AUROC of {row['auroc']:.3f}, where chance has 0.5."
        )
