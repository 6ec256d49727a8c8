"""A selection study on EmoDB from the shell, from an empty cache, against a plain script.

The script runs a quarter of the seeds. Its trials' time is scaled to as many windows as ours trained on, since the
schedule stops each fit after its own number of epochs, and is spread evenly over the cores, which favours it.
"""

import json
import subprocess
import sys

import numpy as np
import torch

import analysis
from study.allocation import cpus
from tests.arrays import make_data, training_windows
from tests.benchmarks.commands import EMODB_SPLIT, real_corpus, timed, workspace
from tests.benchmarks.timing import figure, in_turn, show
from tests.files import write_study
from trainables.models.network import Network

STUDY = {
    "split": EMODB_SPLIT,
    "features": {"normalize": "speaker"},
    "model": {"hidden": 1024, "batch": 256},
    "selection": {"levels": "ucb", "rankings": ["descending", "uniform", "random"], "initial": 14, "iterations": 10},
    "seeds": 4 * cpus(),
}
# A fit's scoring: the validation and test utterances, and what is left of the pool.
WORK = """
select sum(windows * epochs) as trained, sum(fit_seconds) as fitting, avg(test_uar) filter (fraction = 1) as uar,
    sum((select sum(frames) from utterances) - windows) as scored from iterations
"""


def seconds_to_score_a_window():
    torch.set_num_threads(1)
    data = make_data(200, 7, 7, 300, features=39)
    network = Network(data, windows := training_windows(data), 1024, "auto", np.random.default_rng(0))
    return in_turn(lambda: network.score_windows(windows))[0] / len(windows)


if __name__ == "__main__":
    corpus = real_corpus("emodb")
    with workspace() as folder:
        ours = timed("run", write_study(folder, corpus, **STUDY), "--out", folder / "results")
        [work] = analysis.load(folder / "results").query(WORK).itertuples()
    outside = 1 - (work.fitting + work.scored * seconds_to_score_a_window()) / (ours.seconds * cpus())
    figure("Share of the run's core time outside fitting and scoring", f"{outside:.1%} of {ours.seconds:.0f} s")
    script = [sys.executable, "-m", "tests.benchmarks.plain_study", corpus, json.dumps(STUDY | {"seeds": cpus()})]
    ready, busy, trained, uar = map(float, subprocess.run(script, stdout=subprocess.PIPE, check=True).stdout.split())
    show(
        "A whole selection study",
        "a plain script in a pool",
        ours.seconds,
        ready + busy / cpus() * work.trained / trained,
    )
    figure("  test UAR of the full fits", f"{work.uar:.1%} against {uar:.1%}")
