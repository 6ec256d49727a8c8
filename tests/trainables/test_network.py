import numpy as np
import pytest
import torch

from tests.arrays import all_training, make_corpus, make_data, training_windows, window_matrix
from trainables.data import Device
from trainables.evaluation import uar
from trainables.models import HmmAnn
from trainables.models.network import Network
from trainables.models.windows import Windows

CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


def as_torch(network):
    first, second, bias = (layer.clone().cpu() for layer in network.layers(network.weights))
    width = 10 * network.data.corpus.frames.shape[1]
    return [p.clone().requires_grad_() for p in (first[:, :width], first[:, width], second, bias[:, 0])]


def logits(parameters, inputs):
    weight, bias, output_weight, output_bias = parameters
    return torch.tanh(inputs @ weight.T + bias) @ output_weight.T + output_bias


@pytest.mark.parametrize("device", ["cpu", CUDA])
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.03)])
def test_two_epochs_move_the_weights_as_autograd_and_sgd_do(device, precision, tolerance):
    data = make_data(device=Device(device))
    windows = training_windows(data)
    network = Network(data, windows, 16, precision, np.random.default_rng(0))
    start, expected = as_torch(network), as_torch(network)
    inputs, labels = torch.from_numpy(window_matrix(data, windows)), torch.from_numpy(data.window_labels(windows))
    optimiser = torch.optim.SGD(expected, 0.05, momentum=0.9, weight_decay=0.01)
    assert len(windows) % 32, "the last batch should be short"
    for epoch in range(2):
        network.train_epoch(32, 0.05, 0.9, 0.01, np.random.default_rng(epoch))
        for rows in torch.from_numpy(np.random.default_rng(epoch).permutation(len(windows))).split(32):
            optimiser.zero_grad()
            (
                torch.nn.functional.cross_entropy(logits(expected, inputs[rows]), labels[rows], reduction="sum") / 32
            ).backward()
            optimiser.step()
    for ours, theirs, before in zip(as_torch(network), expected, start, strict=True):
        assert (ours - theirs).norm() < tolerance * (theirs - before).norm()


@pytest.mark.parametrize("device", ["cpu", CUDA])
@pytest.mark.parametrize("budget", [0, 1 << 30], ids=["streamed", "resident"])
def test_windows_are_frames_from_five_before_to_four_after_and_stay_in_their_utterance(device, budget):
    data = make_data(shortest=1, longest=13, device=Device(device, budget))
    data.fold.mean[:], data.fold.scale[:] = 3, 0.5  # padding must be zero after normalisation, not before
    windows = np.random.default_rng(0).permutation(len(data.corpus.frames))
    source = Windows(data, torch.float32)
    served = torch.cat(list(source.batches(windows, 7))).cpu().numpy()
    np.testing.assert_array_equal(served[:, :50], window_matrix(data, windows))
    assert (served[:, 50:] == [1, 0, 0, 0, 0, 0]).all()
    np.testing.assert_array_equal(source.centres(windows).cpu(), (data.corpus.frames[windows] - 3) / 2)


def test_scores_are_posteriors_over_the_priors_of_the_windows_in_training():
    data = all_training(make_corpus([30, 10, 50], [0, 1, 1]))
    windows = np.arange(40)
    network = Network(data, windows, 4, "float32", np.random.default_rng(0))
    posteriors = (
        logits(as_torch(network), torch.from_numpy(window_matrix(data, windows))).log_softmax(1).detach().numpy()
    )
    expected = posteriors - np.log([0.75, 0.25])
    np.testing.assert_allclose(np.diff(network.score_windows(windows)), np.diff(expected), atol=1e-5)
    np.testing.assert_allclose(
        np.diff(network.score_utterances(np.array([1]))[0]), np.diff(expected[30:].sum(0)), atol=1e-4
    )


class ScriptedNetwork:
    """Its weights are its epoch's number, and it gets so many of the 6 validation utterances right in each."""

    def __init__(self, right):
        self.data, self.right, self.epochs, self.weights, self.log = make_data(), right, 0, torch.zeros(1), []

    def train_epoch(self, batch, rate, momentum, l2, rng):
        self.log.append((rate, int(self.weights)))
        self.epochs += 1
        self.weights.fill_(self.epochs)

    def score_utterances(self, utterances):
        return np.eye(3)[(self.data.labels[utterances] + (np.arange(6) >= self.right[self.epochs - 1])) % 3]

    def restore(self, weights):
        self.weights.copy_(weights)


def test_an_epoch_that_lowers_validation_uar_is_undone_and_halves_the_rate_until_it_is_spent():
    network = ScriptedNetwork([2, 4, 3, 5, 1, 1, 1, 1, 1, 1])
    HmmAnn().follow_schedule(network, None)
    halvings = [(0.01 / 2**n, 4) for n in range(1, 7)]  # 0.01 / 128 is the first rate below 0.0001
    assert network.log == [(0.01, 0), (0.01, 1), (0.01, 2), (0.005, 2), *halvings]
    assert int(network.weights) == 4


def test_three_ties_in_a_row_halve_the_rate_and_epochs_are_capped():
    network = ScriptedNetwork([3] * 8)
    HmmAnn(max_epochs=8).follow_schedule(network, None)
    assert [rate for rate, _ in network.log] == [0.01] * 4 + [0.005] * 3 + [0.0025]


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_the_network_learns_and_a_streamed_corpus_gives_the_same_scores(device):
    scores = []
    for budget in (0, 1 << 30):
        data = make_data(device=Device(device, budget))
        classifier = HmmAnn(16, 16).fit(data, training_windows(data), np.random.default_rng(0))
        scores.append(classifier.score_utterances(data.fold.test))
    np.testing.assert_array_equal(*scores)
    assert uar(data.labels[data.fold.test], scores[0].argmax(1)) == 1


def test_uar_is_the_mean_recall_over_the_classes_present():
    assert uar(np.array([0, 0, 0, 0, 2]), np.array([0, 0, 0, 1, 1])) == (3 / 4 + 0) / 2
