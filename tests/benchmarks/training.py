"""HMM-ANN training and scoring against PyTorch, on one core or on a GPU. Needs only torch and numpy."""

from functools import partial

import numpy as np
import torch

from tests.arrays import make_data, training_windows, window_matrix
from tests.benchmarks.baselines import PlainNetwork
from tests.benchmarks.timing import in_turn, show
from trainables.data import Device
from trainables.models.network import Network
from trainables.models.products import fastest_precision

# Hidden units, batch, classes, utterances of about 225 frames. The last shape was not tuned on.
SHAPES = [(1024, 256, 6, 200), (1024, 256, 2, 20), (256, 128, 7, 200), (600, 100, 4, 100)]


def compare(device, hidden, batch, classes, utterances):
    utterances *= 20 if device == "cuda" else 1
    data = make_data(utterances, 6, classes, 300, features=39, separation=0.1, device=Device(device))
    windows, rng = training_windows(data), np.random.default_rng(0)
    matrix = torch.from_numpy(window_matrix(data, windows)).to(device)
    labels = torch.from_numpy(data.window_labels(windows)).to(device)
    ours = [Network(data, windows, hidden, precision, rng) for precision in ("auto", "float32")]
    native = fastest_precision(device) == "bfloat16"
    peers = [PlainNetwork(390, hidden, classes, device, tuned) for tuned in (False, native)]

    def finished(work, *arguments):
        work(*arguments)
        if device == "cuda":
            torch.cuda.synchronize()

    best, in_float, plain, tuned = in_turn(
        *(partial(finished, network.train_epoch, batch, 0.01, 0.9, 2e-5, rng) for network in ours),
        *(partial(finished, peer.train_epoch, matrix, labels, batch) for peer in peers),
    )
    show(
        f"Training 390-{hidden}-{classes}, batch {batch}, {len(windows):,} windows, {device}",
        "plain PyTorch",
        best,
        plain,
    )
    if native:
        show("  the same", "bf16 autocast and fused SGD", best, tuned)
        show("  in float32", "plain PyTorch", in_float, plain)
    show(
        "  scoring",
        "plain PyTorch",
        *in_turn(lambda: ours[0].score_windows(windows), lambda: peers[0].log_posteriors(matrix)),
    )


def main():
    torch.set_num_threads(1)
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        for shape in SHAPES:
            compare(device, *shape)


if __name__ == "__main__":
    main()
