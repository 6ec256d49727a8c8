"""A network of one tanh layer, with its SGD step written by hand.

Autograd and an optimiser would spend as long around the two large products as in them. Here all parameters lie in one
flat float32 buffer that one fused kernel updates, and the products read a copy of it in the working precision.
Activations are [units, batch], so that oneDNN repacks the batch at each step, not the larger weights.
"""

import math

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from trainables.data import Dataset, Floats, Indices
from trainables.models.interface import Classifier
from trainables.models.products import fastest_precision, product, tanh_product
from trainables.models.windows import Windows

_SCORING_BATCH = 512


class Network(Classifier):
    """Estimates a window's class posteriors, and scores by dividing them by the training windows' class priors."""

    def __init__(self, data: Dataset, windows: Indices, hidden: int, precision: str, rng: Generator) -> None:
        device, classes = data.device.name, data.corpus.classes
        self.data, self.epochs = data, 0
        self.precision = fastest_precision(device) if precision == "auto" else precision
        dtype = getattr(torch, self.precision)
        self._source = data.once(Windows, dtype)
        self._training, self._labels = windows, data.window_labels(windows)
        self._log_priors = np.log(np.bincount(self._labels, minlength=classes) / len(windows)).astype(np.float32)
        self._one_hot = torch.eye(classes, device=device)

        self._shapes = [(hidden, self._source.columns), (classes, hidden), (classes, 1)]
        self.weights = torch.zeros(sum(map(math.prod, self._shapes)), device=device)
        first, second, _ = self.layers(self.weights)
        for matrix in (first[:, : self._source.width], second):
            bound = math.sqrt(6 / sum(matrix.shape))  # Glorot and Bengio's start for tanh
            matrix.copy_(torch.from_numpy(rng.random(tuple(matrix.shape), dtype=np.float32) * 2 * bound - bound))
        self._velocity, self._gradient = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self._working = self.weights.to(dtype)  # in float32, the same tensor
        self._layers, self._gradients = self.layers(self._working), self.layers(self._gradient)

    def layers(self, flat: Tensor) -> list[Tensor]:
        """Views of a flat buffer: hidden weight with its bias as a column, output weight, output bias."""
        parts = flat.split([math.prod(shape) for shape in self._shapes])
        return [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def restore(self, weights: Tensor) -> None:
        """Goes back to earlier weights, with no momentum."""
        self.weights.copy_(weights)
        self._working.copy_(weights)
        self._velocity.zero_()

    def _forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Activations [hidden, batch] and logits [classes, batch]."""
        weight, output_weight, output_bias = self._layers
        hidden = tanh_product(weight, inputs.T)
        return hidden, torch.addmm(output_bias, output_weight, hidden)

    def train_epoch(self, batch: int, rate: float, momentum: float, l2: float, rng: Generator) -> None:
        """One shuffled pass of SGD on cross-entropy. A short last batch takes a step as much shorter."""
        order = rng.permutation(len(self._training))
        labels = torch.from_numpy(self._labels[order]).to(self.weights.device).split(batch)
        size = min(batch, len(order))  # gradients are sums, and the rate and the decay make up for that
        weight_gradient, output_gradient, output_bias_gradient = self._gradients
        output_weight = self._layers[1].T
        with torch.inference_mode():
            for inputs, targets in zip(self._source.batches(self._training[order], batch), labels, strict=True):
                hidden, logits = self._forward(inputs)
                error = logits.softmax(0, dtype=torch.float32).sub_(self._one_hot.index_select(1, targets))
                torch.sum(error, 1, keepdim=True, out=output_bias_gradient)
                error = error.to(hidden.dtype)
                output_gradient.copy_(product(error, hidden.T))
                back = product(output_weight, error)
                torch.ops.aten.tanh_backward.grad_input(back, hidden, grad_input=back)
                weight_gradient.copy_(product(back, inputs))
                torch._fused_sgd_(
                    [self.weights],
                    [self._gradient],
                    [self._velocity],
                    weight_decay=l2 * size,
                    momentum=momentum,
                    lr=rate / size,
                    dampening=0.0,
                    nesterov=False,
                    maximize=False,
                    is_first_step=False,
                )
                self._working.copy_(self.weights)
        self.epochs += 1

    def score_windows(self, windows: Indices) -> Floats:
        with torch.inference_mode():
            logits = torch.cat([self._forward(x)[1] for x in self._source.batches(windows, _SCORING_BATCH)], dim=1)
            return np.asarray(logits.float().cpu().numpy().T - self._log_priors)
