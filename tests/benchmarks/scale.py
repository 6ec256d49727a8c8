"""One fit on generated features of CREMA-D's size and of ten times that, with a fixed number of passes."""

import multiprocessing

import numpy as np
import torch

from tests.arrays import make_data, training_windows
from tests.benchmarks.commands import peak_memory
from tests.benchmarks.timing import figure, seconds
from trainables.models import GmmHmm, HmmAnn


def fit(model, times):
    torch.set_num_threads(1)
    data = make_data(4242 * times, 1600 * times, 6, 330, 170, features=39, separation=0.1)
    windows, before = training_windows(data), peak_memory()
    took = seconds(lambda: model.fit(data, windows, np.random.default_rng(0)))
    features, own = data.corpus.frames.nbytes / 1e6, (peak_memory() - before) / 1e6
    figure(
        f"{model.name} on {len(windows):,} windows",
        f"{took:.1f} s, {own:,.0f} MB beside {features:,.0f} MB of features",
    )


if __name__ == "__main__":
    for model in (HmmAnn(max_epochs=1), GmmHmm(2, 160, max_epochs=2)):
        for times in (1, 10):
            process = multiprocessing.get_context("spawn").Process(target=fit, args=(model, times))
            process.start()
            process.join()
