"""Making awkward matrices tame: columns of any length, rows that are correlated or dependent."""

import math
from dataclasses import dataclass

import numpy as np

from csbench import Array


def column_lengths(matrix: Array) -> Array:
    """What to divide the columns by. One that is zero but for rounding stays zero."""
    lengths = np.linalg.norm(matrix, axis=0)
    return np.where(lengths > 1e-13 * lengths.max(), lengths, np.inf)


def thin_svd(matrix: Array) -> tuple[Array, Array, Array]:
    """U, s and V', cut to the matrix's rank."""
    squares, left = np.linalg.eigh(matrix @ matrix.T)
    if squares[0] > 1e-5 * squares[-1]:  # several times faster, and as exact when well conditioned
        singular, left = np.sqrt(squares[::-1]), np.ascontiguousarray(left[:, ::-1])
        return left, singular, left.T @ matrix / singular[:, None]
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    rank = max(1, int((singular > 1e-10 * singular[0]).sum()))
    return left[:, :rank], singular[:rank].clip(1e-300), right[:rank]


@dataclass(frozen=True)
class Conditioned:
    """y = A x as (y @ mixer) = matrix (x * lengths), where `matrix` has unit columns."""

    matrix: Array
    mixer: Array | None
    lengths: Array
    noise_gain: float = 1.0

    def measurements(self, y: Array) -> Array:
        return y if self.mixer is None else y @ self.mixer


def conditioned(matrix: Array, always_whiten: bool) -> Conditioned:
    """Whitening colours the noise, so it can be left to matrices that need it, such as 0/1 masks."""
    lengths = column_lengths(matrix)
    unit = matrix / lengths
    left, singular, right = thin_svd(unit)
    m, n = matrix.shape
    if not always_whiten and singular[0] < 1.25 * (1 + math.sqrt(n / m)):
        return Conditioned(unit, None, lengths)
    again = column_lengths(right)
    return Conditioned(right / again, left / singular, lengths * again, float(np.sqrt(np.mean(singular**-2.0))))
