"""Every model gives on a GPU what it gives on the CPU. These tests need only torch, numpy and pytest."""

import numpy as np
import pytest
import torch

from tests.arrays import make_data, training_windows
from trainables.data import Device
from trainables.models import GmmHmm, HmmAnn, Linear


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("budget", [0, 1 << 30], ids=["streamed", "resident"])
@pytest.mark.parametrize(
    "model",
    [HmmAnn(16, 32, max_epochs=1, precision="float32"), GmmHmm(1, 3, 3), GmmHmm(3, 2, 3), Linear()],
    ids=lambda model: model.name,
)
def test_a_gpu_gives_the_cpus_scores(model, budget):
    scores = []
    for device in ("cpu", "cuda"):
        data = make_data(60, device=Device(device, budget))
        scores.append(
            model.fit(data, training_windows(data), np.random.default_rng(0)).score_utterances(data.fold.test)
        )
    np.testing.assert_allclose(*scores, rtol=1e-2, atol=1e-2)
