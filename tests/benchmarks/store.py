"""Results of the 2015 paper's size, and of ten times its trials: the store, and every command that reads it."""

import numpy as np
import soundfile

from analysis.folder import Folder
from study.inputs import prepare
from study.plan import Planner
from study.spec import read_study
from study.store import Store
from study.store.lease import Lease
from tests.benchmarks.commands import peak_memory, timed, workspace
from tests.benchmarks.timing import figure, seconds
from tests.files import write_csv, write_study
from tests.generated import Scripted
from trainables.data import Device
from trainables.evaluation import fit_and_test
from trainables.records import Record, selection_rows

PARTS = {"train": (8269, 20, 1.72), "dev": (1690, 6, 1.72), "test": (8257, 25, 0.1)}  # utterances, speakers, seconds


def write_corpus(folder):
    """1.4 million training windows. Nothing stored depends on the length of the test utterances, so they are short."""
    rng, rows = np.random.default_rng(0), []
    for part, (count, speakers, length) in PARTS.items():
        for speaker, members in enumerate(np.array_split(np.arange(count), speakers)):
            name, time = f"{part}_{speaker:02}", np.arange(int(16000 * length * len(members)) + 1) / 16000
            voice = np.sin(2 * np.pi * (150 * time + 9 * np.sin(time))) * (1.1 + np.sin(7 * time)) / 5
            soundfile.write(folder / f"{name}.wav", voice + rng.normal(0, 0.01, len(time)), 16000)
            rows += [
                [f"{name}_{i:03}_00", f"{name}.wav", i * length, (i + 1) * length, name, int(i % 3 == 0), part]
                for i in range(len(members))
            ]
    return write_csv(folder / "m.csv", ["id", "path", "start", "end", "speaker", "label", "split"], rows)


class Guesser:
    def fit(self, data, windows, rng):
        share = 0.6 + 0.1 * min(1, 2 * len(windows) / 1.4e6) + rng.normal(0, 0.005)
        return Scripted(data, rng.random(len(data.labels)) < share, rng)


def made_up_records(planned, inputs):
    """Records of the real size, with random choices in the place of training and ranking."""
    trial, (corpus, _) = planned.trial, inputs.outline
    data, rng = trial.dataset(*inputs.outline, Device()), trial.stream()
    first, pool = (
        np.split(rng.permutation(data.fold.train), [500])
        if planned.iterations > 1
        else (data.fold.train, data.fold.train[:0])
    )
    if trial.method.strategy.startswith("su"):
        steps = [np.sort(step) for step in np.array_split(rng.permutation(corpus.windows_of(pool)), 39)]
    else:
        steps = [corpus.windows_of(np.sort(step)) for step in np.array_split(pool, 39)]
    steps.insert(0, corpus.windows_of(np.sort(first)))
    for iteration in range(planned.iterations):
        last = iteration == planned.iterations - 1
        _, rows, _ = fit_and_test(Guesser(), data, np.concatenate(steps[: iteration + 1]), iteration, rng)
        added = {i: steps[i] for i in range(iteration + (iteration > 0), iteration + 2 - last)}
        yield Record(iteration, rows | ({"selections": selection_rows(corpus, added)} if added else {}), last)


def fill(out, inputs, durable):
    with Lease(folder := Folder(out)) as lease:
        store = Store(folder, lease, inputs)
        store.set_plan(plan := Planner(inputs).plan())
        store.add_prosody()
        if not durable:  # each iteration's own file, which compaction deletes, is only waited for once
            write = store._write_table
            store._write_table = lambda name, table: name.startswith("unfinished/") or write(name, table)
        made = {}
        for planned in plan.trials:
            if planned.trial.id not in store.done:
                key = planned.trial.id if durable else planned.trial.method.strategy
                made = (
                    made if key in made else {key: list(made_up_records(planned, inputs))} | ({} if durable else made)
                )
                for record in made[key]:
                    store.add(planned.trial, record)


if __name__ == "__main__":
    with workspace() as folder:
        manifest, out = write_corpus(folder), folder / "results"
        selection = {"rankings": ["ascending", "descending", "median", "uniform"], "initial": 500, "iterations": 40}
        figure("--help", timed("--help"))
        for seeds in (10, 100):
            study = write_study(folder, manifest, split=None, selection=selection, seeds=seeds)
            took = seconds(lambda: fill(out, prepare(read_study(study)), durable=seeds == 10))  # noqa: B023
            sizes = [path.stat().st_size for path in out.rglob("*.parquet")]
            title = f"{12 * seeds:,} trials of 40 iterations, made up and stored in {took:.0f} s"
            figure(
                title,
                f"{len(sizes):,} files, {sum(sizes) / 1e6:,.0f} MB; the writer peaked at {peak_memory() / 1e6:,.0f} MB",
            )
            figure("  check", timed("check", study))
            figure("  status", timed("status", out))
            figure("  resume with nothing left", timed("resume", out))
            for sql in (
                "select strategy, iteration, avg(test_uar) from iterations group by all",
                "select * from convergence",
            ):
                figure(f"  query: {sql}", timed("query", out, sql))
            figure("  report", timed("report", out))
            for strategy in ("ucb-uniform", "sus-median"):
                figure(
                    f"  export {strategy}",
                    timed(
                        "export", out, "--strategy", strategy, "--share", 0.5, "--to", folder / f"{strategy}{seeds}.csv"
                    ),
                )
