"""The signals whose residual is within epsilon, and the projection onto them."""

import numpy as np

from csbench import Array
from csbench_solvers._conditioning import thin_svd
from csbench_solvers._device import Batch, namespace, on_device
from csbench_solvers._iteration import dots


class Ball:
    """{x : ||A x - y|| <= epsilon}, as {x : ||s (V x - b)|| <= radius} in the SVD's basis.

    The projection of w is w - (share * (V w - b)) V, where share = mu s^2 / (1 + mu s^2) for one mu a signal.
    """

    def __init__(self, matrix: Array, device: str) -> None:
        self.left, self.singular, self.right = thin_svd(matrix)
        self.rows = on_device(self.right, device, np.float32)
        self.squares = on_device((self.singular / self.singular[0]) ** 2, device, np.float32)

    def coordinates(self, y: Array, epsilon: float) -> tuple[Array, Array]:
        """b, and the radius that is left once the part of y that no signal can explain is spent."""
        inside = y @ self.left
        outside = 0.0 if len(self.singular) == y.shape[1] else np.square(y - inside @ self.left.T).sum(1, keepdims=True)
        radius = np.sqrt(np.maximum(epsilon**2 - outside, 0) + np.zeros((len(y), 1)))
        return inside / self.singular, radius / self.singular[0]

    def project(self, x: Array, b: Array, radius: Array) -> Array:
        """In float64, so that the constraint holds to its last digits."""
        misfit, squares = x @ self.right.T - b, (self.singular / self.singular[0]) ** 2
        if radius.any():
            misfit *= shares(misfit, squares, radius, np.zeros_like(radius), 12)[0]
        return np.asarray(x - misfit @ self.right)


def shares(misfit: Batch, squares: Batch, radius: Batch, mu: Batch, steps: int) -> tuple[Batch, Batch]:
    """The share of the misfit to remove, and mu, by Newton's method on 1 / residual from the last mu."""
    xp, energy = namespace(misfit), misfit * misfit * squares
    for _ in range(steps):
        kept = 1 / (1 + mu * squares)
        weighted = energy * kept
        total = dots(weighted, kept) + 1e-30
        slope = dots(weighted * kept, kept * squares) + 1e-36
        mu = (mu + (xp.sqrt(total) / (radius + 1e-30) - 1).clip(max=1e9) * (total / slope)).clip(0, 1e9)
    kept = 1 / (1 + mu * squares)
    # Whatever Newton has left undone, the result lies within the ball.
    kept *= (radius / xp.sqrt(dots(energy * kept, kept) + 1e-30)).clip(max=1)
    return 1 - kept, mu
