"""Multinomial logistic regression by truncated Newton steps.

Newton's method is steered by gradients alone, so it converges in float32, where the line search of L-BFGS stalls on
differences of the loss.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from trainables.data import Floats, Indices
from trainables.models.products import product

_TOLERANCE = 1e-4  # of the first gradient's norm


def fit_logistic(
    vectors: Floats, labels: Indices, classes: int, penalty: float, max_passes: int, device: str
) -> tuple[Floats, Floats, int]:
    """Minimises class-balanced cross-entropy plus `penalty / 2 * |weight|²`. Gives weight, bias and passes made."""
    inputs = torch.nn.functional.pad(torch.from_numpy(vectors).to(device), (0, 1), value=1)
    share = torch.from_numpy(len(labels) / classes / np.bincount(labels)[labels]).to(inputs)
    targets = torch.from_numpy(np.eye(classes)[:, labels]).to(inputs)
    decay = torch.nn.functional.pad(inputs.new_full((vectors.shape[1],), penalty), (0, 1))  # none on the bias
    weight, logits, passes, goal = inputs.new_zeros(classes, inputs.shape[1]), torch.zeros_like(targets), 0, None

    def curvature(direction: Tensor) -> Tensor:
        change = posterior * product(direction, inputs.T)
        return product((change - posterior * change.sum(0)) * share, inputs) + decay * direction

    def slope(length: float) -> float:
        error = ((logits + length * moved).softmax(0) - targets) * share
        return float((error * moved).sum() + (decay * (weight + length * step) * step).sum())

    while passes < max_passes:
        posterior = logits.softmax(0)
        gradient = product((posterior - targets) * share, inputs) + decay * weight
        size = float(gradient.norm())
        goal = goal or _TOLERANCE * max(size, 1)
        if size <= goal:
            break
        step, used = _conjugate_gradients(curvature, -gradient, max(0.2 * size, goal / 2), max_passes - passes)
        moved, length = product(step, inputs.T), 1.0
        while length > 1e-3 and slope(length) > -0.5 * slope(0):  # overshot
            length /= 2
        weight, logits, passes = weight + length * step, logits + length * moved, passes + used + 1
    solution = weight.cpu().numpy()
    return solution[:, :-1], solution[:, -1], passes


def _conjugate_gradients(
    times: Callable[[Tensor], Tensor], target: Tensor, tolerance: float, limit: int
) -> tuple[Tensor, int]:
    """Solves `times(x) = target` roughly. Gives x and the products that it took."""
    solution, residual, direction = torch.zeros_like(target), target, target
    norm, used = float(residual.square().sum()), 0
    while norm > tolerance**2 and used < limit:
        image = times(direction)
        length = norm / max(float((direction * image).sum()), 1e-30)
        solution, residual, used = solution + length * direction, residual - length * image, used + 1
        before, norm = norm, float(residual.square().sum())
        direction = residual + norm / before * direction
    return solution, used
