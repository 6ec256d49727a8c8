"""From left-out class scores to the probability that each label is wrong.

The true class follows softmax(sharpness * scores + bias), and a label is swapped for any other with one probability.
Both are fitted to the given labels by EM. An unsure classifier then shows as low sharpness and wrong labels as
confident contradictions, so hard utterances are not mistaken for mislabelled ones.
"""

from dataclasses import dataclass

import numpy as np

from trainables.data import Floats, Indices, Mask

_STEPS = 200
_MOST_NOISE = 0.45


@dataclass(frozen=True)
class Beliefs:
    labels: Indices
    noise: float  # the estimated share of wrong labels
    log_posterior: Floats  # [utterances, classes]: of the true class, given the scores and the label

    @property
    def suspicion(self) -> Floats:
        """The log-odds that the label is wrong."""
        own = np.arange(self.log_posterior.shape[1]) == self.labels[:, None]
        others = np.logaddexp.reduce(np.where(own, -np.inf, self.log_posterior), axis=1)
        return np.asarray(others - self.log_posterior[own])

    @property
    def trusted(self) -> Mask:
        """Labels that are likelier right than wrong, and always the better half of each class."""
        suspicion = self.suspicion
        medians = np.array([np.median(suspicion[self.labels == label]) for label in range(self.labels.max() + 1)])
        return np.asarray(suspicion <= np.maximum(medians, 0)[self.labels])


def _log_softmax(values: Floats) -> Floats:
    values = values - values.max(axis=1, keepdims=True)
    return np.asarray(values - np.log(np.exp(values).sum(axis=1, keepdims=True)))


def beliefs(scores: Floats, labels: Indices) -> Beliefs:
    """`scores` is [utterances, classes], on any scale, from models that did not train on the utterance."""
    count, classes = scores.shape
    scores = scores - scores.mean(axis=1, keepdims=True)
    scores = scores / (scores.std() or 1)
    own = np.arange(classes) == labels[:, None]
    parameters, noise = np.r_[1.0, np.zeros(classes)], 0.1  # sharpness, then the biases
    for _ in range(_STEPS):
        log_prior = _log_softmax(parameters[0] * scores + parameters[1:])
        log_posterior = _log_softmax(log_prior + np.where(own, np.log1p(-noise), np.log(noise / (classes - 1))))
        posterior = np.exp(log_posterior)
        before, noise = noise, float(np.clip(1 - posterior[own].mean(), 0.1 / count, _MOST_NOISE))
        step = _newton_step(scores, np.exp(log_prior), posterior, parameters)
        parameters += step
        if max(abs(noise - before), np.abs(step).max() / 100) < 1e-6:
            break
    return Beliefs(labels, noise, log_posterior)


def _newton_step(scores: Floats, prior: Floats, posterior: Floats, parameters: Floats) -> Floats:
    """Towards the sharpness and biases that fit `posterior` best. A weak pull to zero keeps them finite."""
    pull = 0.05
    centred = scores - (prior * scores).sum(axis=1, keepdims=True)
    gradient = np.r_[(posterior * centred).sum(), (posterior - prior).sum(axis=0)] - pull * parameters
    hessian = pull * np.eye(len(parameters))
    hessian[0, 0] += (prior * centred**2).sum()
    hessian[0, 1:] = hessian[1:, 0] = (prior * centred).sum(axis=0)
    hessian[1:, 1:] += np.diag(prior.sum(axis=0)) - prior.T @ prior
    step = np.linalg.solve(hessian, gradient)
    return np.asarray(step / max(1, np.abs(step).max()))
