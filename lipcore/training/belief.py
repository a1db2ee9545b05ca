"""Training a deep belief network: RBMs by contrastive divergence, then backpropagation."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lipcore import progress
from lipcore.models.dbn import BeliefNetwork, Values, logistic, softmax

_BATCH = 256


def random_network(sizes: Sequence[int], rng: np.random.Generator) -> BeliefNetwork:
    """Untrained layers between these numbers of units."""
    layers = []
    for index, (inputs, outputs) in enumerate(pairwise(sizes), 2):
        gain = 0.1 if index == len(sizes) else 1 if index == 2 else 4
        weights = rng.standard_normal((inputs, outputs), np.float32) * np.float32(
            gain / inputs**0.5
        )
        layers.append((weights, np.zeros(outputs, np.float32)))
    return BeliefNetwork(layers)


def train_rbm(
    data: Values, hidden: int, gaussian: bool, steps: int, rng: np.random.Generator
) -> tuple[Values, Values, Values]:
    """CD-1 on a restricted Boltzmann machine with binary hidden units.

    Visible units are ``gaussian`` with unit variance, or binary. Returns the weights, the hidden
    bias and the visible bias.
    """
    weights = rng.standard_normal((data.shape[1], hidden), np.float32) * np.float32(0.01)
    parameters = [weights, np.zeros(hidden, np.float32), np.zeros(data.shape[1], np.float32)]
    momenta = [np.zeros_like(parameter) for parameter in parameters]
    _, hidden_bias, visible_bias = parameters
    for step in range(steps):
        visible = data[rng.integers(len(data), size=_BATCH)].astype(np.float32)
        active = logistic(visible @ weights + hidden_bias)
        dream = (rng.random(active.shape, np.float32) < active).astype(
            np.float32
        ) @ weights.T + visible_bias
        dream = dream if gaussian else logistic(dream)
        echo = logistic(dream @ weights + hidden_bias)
        gradients = (
            (visible.T @ active - dream.T @ echo) / _BATCH - 1e-3 * weights,
            (active - echo).mean(axis=0),
            (visible - dream).mean(axis=0),
        )
        rate = (0.004 if gaussian else 0.05) * min(1, 2 - 2 * step / steps)
        for parameter, momentum, gradient in zip(parameters, momenta, gradients, strict=True):
            momentum *= 0.9
            momentum += rate * gradient
            parameter += momentum
    return weights, hidden_bias, visible_bias


def pretrain(network: BeliefNetwork, data: Values, steps: int, rng: np.random.Generator) -> None:
    """Replace each hidden layer, bottom up, by an RBM trained on the layer below. No labels."""
    data = data[rng.permutation(len(data))[:50_000]]
    for index, (weights, _) in enumerate(network.layers[:-1]):
        weights, bias, _ = train_rbm(data, weights.shape[1], index == 0, steps, rng)
        network.layers[index] = weights, bias
        data = logistic(data.astype(np.float32) @ weights + bias)


def fine_tune(
    network: BeliefNetwork,
    data: Values,
    targets: Values,
    classify: bool,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """Adam on cross-entropy to (N, classes) probabilities, or on a smooth absolute error."""
    parameters = [parameter for layer in network.layers for parameter in layer]
    firsts, seconds = ([np.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    for step in progress.each(range(steps), "belief network"):
        rows = rng.integers(len(data), size=_BATCH)
        *below, output = network.activations(data[rows].astype(np.float32))
        error = (
            softmax(output) - targets[rows] if classify else np.tanh(20 * (output - targets[rows]))
        )
        gradients: list[Values] = []
        for index, inputs in reversed(list(enumerate(below))):
            gradients[:0] = inputs.T @ error, error.sum(axis=0)
            if index:
                error = error @ network.layers[index][0].T * inputs * (1 - inputs)
        pace = (
            rate
            * min((step + 1) / 200, 1, 1.5 * (1 - step / steps))
            * (1 - 0.99 ** (step + 1)) ** 0.5
        )
        for parameter, first, second, gradient in zip(
            parameters, firsts, seconds, gradients, strict=True
        ):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient * gradient - second)
            parameter -= pace * (first / (np.sqrt(second) + 1e-6) + 0.02 * parameter)
