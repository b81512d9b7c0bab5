"""A restricted Boltzmann machine with binary units."""

from dataclasses import dataclass

import numpy as np

from csbench import Array

MINIBATCH = 128


def sigmoid(odds: Array) -> Array:
    # tanh neither overflows nor is as slow as scipy's expit.
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * odds))


def logit(share: Array) -> Array:
    return np.asarray(np.log(share / (1 - share)))


@dataclass(eq=False)
class RBM:
    """p(v, h) is proportional to exp(v'W h + a'v + b'h)."""

    weights: Array
    visible_bias: Array
    hidden_bias: Array

    def up(self, visible: Array) -> Array:
        """The log-odds of each hidden unit."""
        return np.asarray(visible @ self.weights + self.hidden_bias)

    def down(self, hidden: Array) -> Array:
        return np.asarray(hidden @ self.weights.T + self.visible_bias)

    def free_energy(self, visible: Array) -> Array:
        """-log of the sum over h, for each row."""
        return np.asarray(-visible @ self.visible_bias - np.logaddexp(0, self.up(visible)).sum(1))

    def gradients(self, data: Array, samples: Array) -> list[Array]:
        """The gradient of the data's mean log-likelihood by W, a and b, given samples from the model."""
        visible = np.concatenate([data, samples])
        signs = np.repeat(np.array([1 / len(data), -1 / len(samples)], visible.dtype), [len(data), len(samples)])
        hidden = sigmoid(self.up(visible)) * signs[:, None]
        return [visible.T @ hidden, signs @ visible, hidden.sum(0)]

    def resample(self, visible: Array, rng: np.random.Generator) -> Array:
        """One step of Gibbs sampling."""
        return _draw(self.down(_draw(self.up(visible), rng)), rng)


def _draw(odds: Array, rng: np.random.Generator) -> Array:
    return (rng.random(odds.shape, np.float32) < sigmoid(odds)).astype(np.float32)


def train_rbm(
    data: Array,
    hidden: int,
    steps: int,
    rate: float,
    decay: float,
    rng: np.random.Generator,
    visible_bias: Array | None = None,
) -> RBM:
    """Persistent contrastive divergence, with momentum and a falling rate. A given visible bias stays fixed."""
    start = logit(data.mean(0, dtype=np.float32).clip(1e-3, 1 - 1e-3)) if visible_bias is None else visible_bias
    weights = 0.01 * rng.standard_normal((data.shape[1], hidden), np.float32)
    rbm = RBM(weights, start.copy(), np.zeros(hidden, np.float32))
    arrays = [rbm.weights, rbm.visible_bias, rbm.hidden_bias]
    paces = [1.0, float(visible_bias is None), 1.0]
    velocities = [np.zeros_like(each) for each in arrays]
    chains = data[rng.integers(len(data), size=MINIBATCH)].astype(np.float32)
    for step in range(steps):
        chains = rbm.resample(chains, rng)
        gradients = rbm.gradients(data[rng.integers(len(data), size=MINIBATCH)].astype(np.float32), chains)
        gradients[0] -= decay * rbm.weights
        for array, velocity, gradient, pace in zip(arrays, velocities, gradients, paces, strict=True):
            velocity *= 0.5
            velocity += gradient
            array += pace * rate * (1 - step / steps) * velocity
    return rbm
