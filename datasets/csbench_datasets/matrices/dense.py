"""Dense random matrices."""

import math

import numpy as np
from numpy.random import Generator

from csbench import Array


def gaussian(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Independent N(0, 1/M) entries."""
    return rng.standard_normal((m, math.prod(shape))) / math.sqrt(m)


def bernoulli(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Independent entries of +-1/sqrt(M)."""
    return rng.choice([-1.0, 1.0], (m, math.prod(shape))) / math.sqrt(m)


def orthonormal(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Random orthonormal rows."""
    q, r = np.linalg.qr(gaussian(m, shape, rng).T)
    return np.asarray((q * np.sign(r.diagonal())).T)


def low_coherence(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Unit columns moved apart by gradient descent on the Gram matrix.

    After Abolghasemi et al. (2010), who descend on the squares of the off-diagonal entries. That gives a tight
    frame but leaves the worst pair as it was, so this descends on their fourth powers.
    """
    matrix = gaussian(m, shape, rng)
    for _ in range(60):
        matrix /= np.linalg.norm(matrix, axis=0)
        gram = matrix.T @ matrix
        np.fill_diagonal(gram, 0)
        squares = gram * gram
        # The step is within the inverse curvature, so the descent is smooth and repeats on any machine.
        matrix -= 0.3 * matrix @ (squares * gram) / (squares.max() + squares.sum(0).max() / m + 1e-12)
    return np.asarray(matrix / np.linalg.norm(matrix, axis=0))
