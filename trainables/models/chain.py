"""Forward and backward passes of a left-to-right Markov chain, with no loop over time.

A path enters a state once and stays for a while, so each state's recursion is one cumulative log-sum over the time of
entry. Arrays are [states, utterances, time], in natural logs and float64. A frame that is missing, or past its
utterance's end, has an emission of 0. Paths start in the first state and may end in any.
"""

import math

import torch
from torch import Tensor

from trainables.data import Floats


def _staying(emission: Tensor, stay: Floats) -> Tensor:
    return (emission + emission.new_tensor(stay).log()[:, None, None]).cumsum_(2)


def forward(emission: Tensor, stay: Floats) -> Tensor:
    """log p(frames up to t, state at t)."""
    alpha = _staying(emission, stay)
    alpha[0] -= math.log(stay[0])
    for state in range(1, len(stay)):
        entered = (alpha[state - 1, :, :-1] - alpha[state, :, :-1]).logcumsumexp(1)
        alpha[state, :, 1:] += entered.add_(math.log((1 - stay[state - 1]) / stay[state]))
        alpha[state, :, 0] = -math.inf
    return alpha


def backward(emission: Tensor, stay: Floats) -> Tensor:
    """log p(frames after t | state at t)."""
    staying = _staying(emission, stay)
    beta = staying[:, :, -1:] - staying
    for state in reversed(range(len(stay) - 1)):
        leaving = staying[state].clone()
        leaving[:, :-1] += (emission[state + 1, :, 1:] + beta[state + 1, :, 1:]).add_(math.log(1 - stay[state]))
        beta[state] = leaving.flip(1).logcumsumexp(1).flip(1).sub_(staying[state])
    return beta


def reached(emission: Tensor, stay: Floats) -> tuple[Tensor, Tensor]:
    """P(the path is past this state at t | frames), for all states but the last, and each utterance's log-likelihood.

    That is the running sum of the posterior of moving on at t. It needs no alpha of the last state and no beta of the
    first, so with two states no cumulative log-sum is left at all.
    """
    alpha, beta = forward(emission[:-1], stay[:-1]), backward(emission[1:], stay[1:])
    moving = (
        alpha.roll(1, dims=2)
        .add_(beta)
        .add_(emission[1:])
        .add_(emission.new_tensor(stay[:-1]).neg().log1p()[:, None, None])
    )
    moving[:, :, 0] = -math.inf
    never = alpha[0, :, -1]
    top = torch.maximum(moving[0].amax(1), never)
    # Clamped, since exp is slow on what underflows.
    moved = moving.sub_(top[:, None]).clamp_(min=-60).float().exp_().cumsum(2, dtype=torch.float64)
    total = moved[0, :, -1] + (never - top).exp()
    return moved.div_(total[:, None]), top + total.log()
