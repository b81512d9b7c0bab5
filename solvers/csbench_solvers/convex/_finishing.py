"""Improving BPDN's estimates in place, once they are within its tolerance."""

import math

import numpy as np

from csbench import Array
from csbench_solvers._iteration import dots, row_norms
from csbench_solvers._least_squares import SupportFitter


def use_up_radius(x: Array, y: Array, matrix: Array, radius: float) -> None:
    """Shrink each estimate until its residual reaches `radius`, as the optimum's does, or until it is zero."""
    norms = row_norms(y)
    image, y = x @ matrix.T / norms, y / norms
    slack = ((radius / norms) ** 2 - dots(image - y, image - y)).clip(0)
    along, energy = dots(image - y, image), dots(image, image) + 1e-300
    x *= 1 - ((along + np.sqrt(along**2 + slack * energy)) / energy).clip(max=1)
    x[np.linalg.norm(y, axis=1) <= radius / norms[:, 0]] = 0


def finish_on_support(x: Array, y: Array, fitter: SupportFitter, weights: Array) -> None:
    """Where the largest entries alone explain y at no higher cost, that is the exact answer.

    Searching harder for such a support would recover signals that basis pursuit itself does not.
    """
    m = y.shape[1]
    for row, target in zip(x, y, strict=True):
        sizes = np.abs(row)
        count = int((sizes > 1e-3 * sizes.max()).sum())
        if not 0 < count < 0.9 * m:
            continue
        size = min(count + count // 3 + 5, math.ceil(0.95 * m))
        support = np.argpartition(sizes, -size)[-size:]
        values, residual = fitter.fit(target, support)
        exact = np.linalg.norm(residual) <= 1e-6 * np.linalg.norm(target)
        if exact and np.abs(values) @ weights[support] <= sizes @ weights:
            row[:] = 0
            row[support] = values
