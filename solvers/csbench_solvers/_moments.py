"""The Gaussian model of training signals, and the best linear decoder under it."""

import numpy as np

from csbench import Array, Problem


def moments(signals: Array) -> tuple[Array, Array]:
    """The mean and covariance of the rows, in float64."""
    mean = signals.mean(0, dtype=np.float64)
    covariance = np.zeros((len(mean), len(mean)))
    for start in range(0, len(signals), 4096):
        centred = signals[start : start + 4096] - mean
        covariance += centred.T @ centred
    return mean, covariance / len(signals)


def principal_axes(covariance: Array, count: int) -> Array:
    """The `count` directions of most variance, as rows, largest first."""
    from scipy.linalg import lapack  # here, since it would double the time that a saved `lmmse` takes to open

    factor, order, rank, _ = lapack.dpstrf(covariance, lower=True)
    if rank < len(covariance) / 2:  # from few signals: work in their span, and fill up with directions outside it
        root = np.tril(factor[:, :rank])[np.argsort(order)]
        inside = (root @ np.linalg.eigh(root.T @ root).eigenvectors)[:, ::-1]
        filling = np.random.default_rng(0).standard_normal((max(count - rank, 0), len(covariance)))
        axes = np.linalg.qr(np.hstack([inside[:, :count], filling.T])).Q.T
    else:
        axes = np.linalg.eigh(covariance).eigenvectors[:, ::-1][:, :count].T
    # LAPACK's choice of sign differs between machines, and noise would then score differently.
    return np.ascontiguousarray(axes * np.sign(axes[np.arange(count), np.abs(axes).argmax(1)])[:, None])


def noise_covariance(problem: Problem, matrix: Array, covariance: Array) -> Array:
    """The covariance that both kinds of noise give measurements by `matrix`."""
    noise: Array = problem.signal_noise**2 * (matrix @ matrix.T)
    if problem.snr is not None:
        power = np.sum((matrix @ covariance) * matrix) / len(matrix)
        noise += power * 10 ** (-problem.snr / 10) * np.eye(len(matrix))
    return noise


def wiener_gain(problem: Problem, matrix: Array, covariance: Array) -> Array:
    """The (M, N) gain G for which mean + (y - A mean) G has the least squared error."""
    cross = matrix @ covariance
    total = cross @ matrix.T + noise_covariance(problem, matrix, covariance)
    gain: Array = np.linalg.pinv(total, rtol=1e-12, hermitian=True) @ cross
    return gain
