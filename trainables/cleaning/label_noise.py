"""From left-out class scores to the probability that each label is wrong.

The true class follows softmax(sharpness * scores + bias), and a label is swapped for any other with one probability.
All three are fitted to the given labels. An unsure classifier then shows as low sharpness and wrong labels as confident
contradictions, so hard utterances are not mistaken for mislabelled ones.
"""

import math
from dataclasses import dataclass

import numpy as np

from trainables.data import Floats, Indices, Mask

_MOST_NOISE = 0.45
_LEAST_EVIDENCE = math.log(3)  # by which the scores alone must favour another class, or rare classes would be suspects
# Weak priors, which decide only what the labels leave open.
_SHARPNESS_SPREAD, _BIAS_SPREAD, _USUAL_NOISE = 0.5, 3, 0.2


@dataclass(frozen=True)
class Beliefs:
    labels: Indices
    noise: float  # the estimated share of wrong labels
    log_posterior: Floats  # [utterances, classes]: of the true class, given the scores and the label
    contradicted: Mask

    @property
    def suspicion(self) -> Floats:
        """The log-odds that the label is wrong."""
        own = np.arange(self.log_posterior.shape[1]) == self.labels[:, None]
        others = np.logaddexp.reduce(np.where(own, -np.inf, self.log_posterior), axis=1)
        return np.asarray(others - self.log_posterior[own])

    def trusted(self, doubt: float = 0.5) -> Mask:
        """Labels that are wrong with no higher probability than `doubt`, and always the better half of each class."""
        suspicion = self.suspicion
        medians = np.array([np.median(suspicion[self.labels == label]) for label in range(self.labels.max() + 1)])
        limits = np.maximum(medians, math.log(doubt / (1 - doubt)))
        return np.asarray((suspicion <= limits[self.labels]) | ~self.contradicted)


def beliefs(scores: Floats, labels: Indices) -> Beliefs:
    """`scores` is [utterances, classes], on any scale, from models that did not train on the utterance."""
    import torch

    count, classes = scores.shape
    scores = scores - scores.mean(axis=1, keepdims=True)
    own_scores = scores[np.arange(count), labels]
    scaled = torch.from_numpy(scores.T * _gaussian_sharpness(scores, own_scores)).double().contiguous()
    own = torch.from_numpy(np.arange(classes)[:, None] == labels)
    parameters = torch.zeros(2 + classes, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([parameters], max_iter=200, tolerance_grad=1e-5, line_search_fn="strong_wolfe")

    def model() -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The sharpened scores, the noise, and log p(true class, label)."""
        sharpened, noise = parameters[0].exp() * scaled, _MOST_NOISE * (parameters[1] - 1).sigmoid() + 0.1 / count
        true = (sharpened + parameters[2:, None]).log_softmax(0)
        return sharpened, noise, true + torch.where(own, 1 - noise, noise / (classes - 1)).log()

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        _, noise, joint = model()
        spread = (parameters[0] / _SHARPNESS_SPREAD) ** 2 + (parameters[2:] / _BIAS_SPREAD).square().sum()
        value = spread / 2 + noise / _USUAL_NOISE - joint.logsumexp(0).sum()
        value.backward()
        return value

    optimiser.step(loss)
    with torch.no_grad():
        sharpened, noise, joint = model()
        contradicted = sharpened.amax(0) - (sharpened * own).sum(0) > _LEAST_EVIDENCE
        return Beliefs(labels, float(noise), joint.log_softmax(0).T.numpy(), contradicted.numpy())


def _gaussian_sharpness(scores: Floats, own: Floats) -> float:
    """The sharpness if each class's scores were one Gaussian cloud, from medians, which wrong labels move little.

    Where all utterances are equally easy, only this tells wrong labels from a blunt classifier.
    """
    scale, centre = scores.std() or 1, np.median(own)
    spread = max(1.4826 * np.median(np.abs(own - centre)), 0.1 * scale)
    return float(max(centre / spread**2, 0.05 / scale))
