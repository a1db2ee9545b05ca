"""Training a deep belief network: RBMs by contrastive divergence, then backpropagation."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from lipcore import progress
from lipcore.models.calibration import logistic
from lipcore.models.dbn import BeliefNetwork, Values, softmax

_BATCH = 256
_WHITENING = 0.3  # the power of its variance by which a component is divided; 0.5 would whiten it
_RBM_ROWS = 50_000
_SMOOTH_WITHIN = 0.05  # errors under this count as squares, and larger ones as they are
_WARM_UP = 100  # steps
_DECAY = 0.03

Loss = Callable[[Values, Values], Values]
"""From outputs and targets to the loss's slope at each output."""


def cross_entropy(logits: Values, probabilities: Values) -> Values:
    """A ``Loss`` for classes. Its minimum is the gamma_MAP of eq. 12."""
    return softmax(logits) - probabilities


def smooth_error(outputs: Values, targets: Values) -> Values:
    """A ``Loss`` for places, which heeds outliers little. Its minimum is the psi_MAP of eq. 9."""
    return np.tanh((outputs - targets) / _SMOOTH_WITHIN)


class Learner:
    """A network in training, which may see its inputs' principal components in their place.

    Neighboring pixels are so alike that on their components a step is several times cheaper, and
    far fewer are needed. ``network`` folds the components into the first layer.
    """

    def __init__(
        self, inner: BeliefNetwork, components: tuple[Values, Values] | None = None
    ) -> None:
        self.inner, self._components = inner, components

    @classmethod
    def new(cls, sample: Values, sizes: Sequence[int], rng: np.random.Generator) -> "Learner":
        """An untrained one. ``sizes`` counts the components, the hidden units and the outputs."""
        mean = sample.mean(axis=0)
        variances, axes = np.linalg.eigh((sample - mean).T @ (sample - mean) / len(sample))
        variances = np.maximum(variances[-sizes[0] :], 1e-3)
        scales = variances**-_WHITENING
        scales /= np.sqrt(np.mean(variances * scales**2))
        return cls(random_network(sizes, rng), (mean, axes[:, -sizes[0] :] * scales))

    def encoded(self, inputs: Values) -> Values:
        """What ``inner`` takes for the finished network's inputs."""
        if self._components is None:
            return inputs
        mean, axes = self._components
        return (inputs - mean) @ axes

    def network(self) -> BeliefNetwork:
        """The network so far, on plain inputs."""
        if self._components is None:
            return self.inner
        (mean, axes), ((weights, bias), *others) = self._components, self.inner.layers
        return BeliefNetwork([(axes @ weights, bias - mean @ axes @ weights), *others])


def random_network(sizes: Sequence[int], rng: np.random.Generator) -> BeliefNetwork:
    """Untrained layers between these numbers of units."""
    layers = []
    for inputs, outputs in pairwise(sizes):
        weights = rng.standard_normal((inputs, outputs), np.float32) / np.float32(inputs**0.5)
        layers.append((weights, np.zeros(outputs, np.float32)))
    layers[-1][0][:] *= 0.1
    return _as_logistic(layers)


def train_rbm(
    data: Values, hidden: int, steps: int, rng: np.random.Generator, *, gaussian: bool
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
        fired = (rng.random(active.shape, np.float32) < active).astype(np.float32)
        dream = fired @ weights.T + visible_bias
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
    data = data[rng.permutation(len(data))[:_RBM_ROWS]]
    for index, (weights, _) in enumerate(network.layers[:-1]):
        weights, bias, _ = train_rbm(data, weights.shape[1], steps, rng, gaussian=index == 0)
        network.layers[index] = weights, bias
        data = logistic(data.astype(np.float32) @ weights + bias)


def fine_tune(
    network: BeliefNetwork,
    data: Values,
    targets: Values,
    loss: Loss,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """Adam, in place. Logistic units train as tanh units: being centered, those learn faster."""
    arrays = [array for layer in _as_tanh(network) for array in layer]
    flat = np.concatenate([array.ravel() for array in arrays], dtype=np.float32)
    gradient, first, second, scratch = np.zeros((4, len(flat)), np.float32)
    layers, slopes = _layers_in(flat, arrays), _layers_in(gradient, arrays)
    for step in progress.each(range(steps), "belief network"):
        rows = rng.integers(len(data), size=_BATCH)
        below = [data[rows].astype(np.float32, copy=False)]
        for weights, bias in layers[:-1]:
            below.append(np.tanh(below[-1] @ weights + bias))
        error = loss(below[-1] @ layers[-1][0] + layers[-1][1], targets[rows]).astype(np.float32)
        for index, inputs in reversed(list(enumerate(below))):
            np.matmul(inputs.T, error, out=slopes[index][0])
            error.sum(axis=0, out=slopes[index][1])
            if index:
                error = error @ layers[index][0].T
                error *= 1 - inputs * inputs
        pace = rate * min((step + 1) / _WARM_UP, 1, 1.25 * (1 - step / steps))
        # Both moments are kept as sums, ten and a hundred times too large: the factors cancel.
        first *= 0.9
        first += gradient
        second *= 0.99
        second += np.square(gradient, out=scratch)
        np.sqrt(second, out=scratch)
        scratch += 1e-5
        np.divide(first, scratch, out=scratch)
        scratch *= pace * (1 - 0.99 ** (step + 1)) ** 0.5
        flat *= 1 - pace * _DECAY
        flat -= scratch
    network.layers[:] = _as_logistic(layers).layers


def _layers_in(flat: Values, like: Sequence[Values]) -> list[tuple[Values, Values]]:
    """Views of one vector as weights and biases."""
    parts = np.split(flat, np.cumsum([array.size for array in like])[:-1])
    views = [part.reshape(array.shape) for part, array in zip(parts, like, strict=True)]
    return list(zip(views[::2], views[1::2], strict=True))


def _as_tanh(network: BeliefNetwork) -> list[tuple[Values, Values]]:
    """The layers of the same function, by logistic(x) = (1 + tanh(x / 2)) / 2."""
    layers = []
    for index, (weights, bias) in enumerate(network.layers):
        if index:
            weights, bias = weights / 2, bias + weights.sum(axis=0) / 2
        is_hidden = index < len(network.layers) - 1
        layers.append((weights / 2, bias / 2) if is_hidden else (weights, bias))
    return layers


def _as_logistic(layers: Sequence[tuple[Values, Values]]) -> BeliefNetwork:
    """The reverse of ``_as_tanh``."""
    result = []
    for index, (weights, bias) in enumerate(layers):
        if index:
            weights, bias = 2 * weights, bias - weights.sum(axis=0)
        is_hidden = index < len(layers) - 1
        result.append((2 * weights, 2 * bias) if is_hidden else (weights.copy(), bias.copy()))
    return BeliefNetwork(result)
