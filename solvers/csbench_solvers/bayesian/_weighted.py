"""The posterior mean under independent Gaussian samples."""

import numpy as np
from scipy.linalg import blas, lapack

from csbench import Array


def weighted_estimate(atoms: Array, y: Array, mean: Array, variance: Array, noise: Array) -> Array:
    """For each row, mean + D A' (A D A' + noise)^-1 (y - A mean), with D = diag(variance) and atoms = A'."""
    residual = (y - mean @ atoms).astype(np.float32)
    narrow, weights = atoms.astype(np.float32), np.zeros_like(residual)
    for row, deviations in enumerate(np.sqrt(variance, dtype=np.float32)):
        covariance = blas.ssyrk(1.0, (narrow * deviations[:, None]).T, lower=True)
        covariance.flat[:: len(covariance) + 1] += noise[row] + 1e-5 * covariance.diagonal().mean() + 1e-30
        _, solved, singular = lapack.sposv(covariance, residual[row], lower=True, overwrite_a=True)
        weights[row] = 0 if singular else solved
    return np.asarray(mean + variance * (weights @ atoms.T))
