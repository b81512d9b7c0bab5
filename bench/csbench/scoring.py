"""The error of each signal, and the metrics that derive from it."""

from functools import cache

import numpy as np

from csbench.arrays import Array

SSIM_WINDOW = 11
DEFAULT_CAP = 60.0


def errors(truth: Array, estimate: Array, peak: float) -> dict[str, Array]:
    """MSE, energy (the mean square) and SSIM of float64 signals, shaped (count, ...)."""
    axes = tuple(range(1, truth.ndim))
    has_ssim = truth.ndim == 3 and min(truth.shape[1:]) >= SSIM_WINDOW
    with np.errstate(over="ignore", invalid="ignore"):
        return {
            "mse": np.square(estimate - truth).mean(axes),
            "energy": np.square(truth).mean(axes),
            "ssim": ssim(truth, estimate, peak) if has_ssim else np.full(len(truth), np.nan),
        }


def psnr(mse: Array, peak: float, cap: float) -> Array:
    capped: Array = -10 * np.log10(np.maximum(mse / peak**2, 10 ** (-cap / 10)))
    return capped


def recovered(mse: Array, energy: Array, peak: float, bounded: bool) -> Array:
    # A silent signal has no relative error, so it is held to a level far under the peak.
    limit = (peak / 255) ** 2 if bounded else 1e-6 * np.where(energy > 0, energy, 1e-6 * peak**2)
    found: Array = mse < limit
    return found


def ssim(truth: Array, estimate: Array, peak: float) -> Array:
    """Wang et al. (2004), with a Gaussian window of deviation 1.5, wherever the whole window fits."""
    rows, columns = _smoother(truth.shape[1]), _smoother(truth.shape[2]).T

    def local(images: Array) -> Array:
        smoothed: Array = rows @ (images.reshape(-1, len(columns)) @ columns).reshape(*images.shape[:2], -1)
        return smoothed

    a, b = local(truth), local(estimate)
    product, squares = a * b, a * a + b * b
    covariance, variances = local(truth * estimate) - product, local(truth**2 + estimate**2) - squares
    c1, c2 = (0.01 * peak) ** 2, (0.03 * peak) ** 2
    index: Array = (2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))
    return np.asarray(index.mean((1, 2)))


@cache
def _smoother(size: int) -> Array:
    offsets = np.arange(size) - np.arange(SSIM_WINDOW // 2, size - SSIM_WINDOW // 2)[:, None]
    weights = np.exp(-(offsets**2) / 4.5) * (np.abs(offsets) <= SSIM_WINDOW // 2)
    return np.asarray(weights / weights.sum(1, keepdims=True))
