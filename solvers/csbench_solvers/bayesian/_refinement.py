"""Sharpening an estimate with a learned law of single samples, by vector approximate message passing.

The law is a mixture of scalar Gaussians. Narrow ones stand for values that recur, such as a black background,
and those let the iteration end at the exact signal. The mixture's weights depend on the first estimate.
"""

import numpy as np
from sklearn.mixture import GaussianMixture

from csbench import Array, Solution, State
from csbench_solvers._iteration import Rows, dots, iterate

LEVELS, BINS = 8, 64
NARROWEST = 1e-9
DAMPING = 0.7


def learn_levels(signals: Array, seed: int) -> State:
    """The scalar Gaussians: a spike at the commonest value, if it is common, and a fit to the rest."""
    samples = np.random.default_rng(seed).choice(signals.ravel(), 200_000).astype(np.float64)
    values, counts = np.unique(samples, return_counts=True)
    spikes = values[counts > 0.1 * len(samples)]
    rest = samples[~np.isin(samples, spikes)][:20_000]
    means, variances = spikes, np.full(len(spikes), NARROWEST)
    if count := min(LEVELS - len(spikes), len(np.unique(rest))):
        fit = GaussianMixture(
            count, covariance_type="spherical", reg_covar=1e-7, tol=1e-4, max_iter=1000, random_state=seed
        )
        fit.fit(rest[:, None])
        means, variances = np.append(means, fit.means_), np.append(variances, fit.covariances_)
    return {"level_means": means.astype(np.float32), "level_variances": variances.astype(np.float32)}


def learn_weights(state: State, truth: Array, first: Array) -> State:
    """For each range of the first estimate, how often the true sample belongs to each scalar Gaussian."""
    edges = np.unique([np.quantile(first, np.arange(1, BINS) / BINS), np.linspace(first.min(), first.max(), BINS - 1)])
    bins = np.searchsorted(edges, first.ravel())
    means, variances = state["level_means"][:, None], state["level_variances"][:, None]
    density = np.exp(-np.square(truth.ravel() - means) / (2 * variances)) / np.sqrt(variances) + np.float32(1e-30)
    weights = np.ones((len(means), len(edges) + 1), np.float32)
    for _ in range(4):
        belonging = density * weights[:, bins]
        belonging /= belonging.sum(0)
        counts = np.array([np.bincount(bins, each, len(edges) + 1) for each in belonging])
        counts += counts.sum(1, keepdims=True) / counts.sum() + 1e-4 * counts.sum(0)
        weights = (counts / counts.sum(0)).astype(np.float32)
    return {"edges": edges.astype(np.float32), "level_weights": weights}


class Refinement:
    """For a matrix with orthonormal rows, whose measurements have the variances `noise`."""

    def __init__(self, state: State, matrix: Array, noise: Array) -> None:
        self.matrix, self.noise = matrix.astype(np.float32), noise.astype(np.float32)
        self.means, self.variances = state["level_means"][:, None], state["level_variances"][:, None]
        self.edges, self.log_weights = state["edges"], np.log(state["level_weights"])

    def run(self, y: Array, first: Array, limit: int) -> Solution:
        prior = np.ascontiguousarray(self.log_weights[:, np.searchsorted(self.edges, first)].transpose(1, 0, 2))
        rows = Rows(y=y, prior=prior, x=first, average=first, seen=np.zeros((len(y), 1), np.float32))
        rows.guess, rows.doubt = self._denoise(prior, first, np.full_like(rows.seen, 1e3))
        return iterate(rows, self._advance, 5, limit)

    def _denoise(self, prior: Array, seen: Array, noise: Array) -> tuple[Array, Array]:
        """Each sample's posterior mean, given it in Gaussian noise, and their mean posterior variance."""
        total = self.variances + noise[:, None]
        offsets = seen[:, None] - self.means
        weights = np.square(offsets)
        weights *= -0.5 / total
        weights += prior
        weights -= weights.max(1, keepdims=True) + 0.5 * np.log(total / total.min(1, keepdims=True))
        np.exp(np.maximum(weights, -50, out=weights), out=weights)
        weights /= weights.sum(1, keepdims=True)
        offsets *= self.variances / total
        offsets += self.means
        mean = np.einsum("bln,bln->bn", weights, offsets)
        offsets -= mean[:, None]
        offsets *= offsets
        offsets += self.variances * noise[:, None] / total
        return mean, dots(weights.reshape(len(seen), -1), offsets.reshape(len(seen), -1)) / seen.shape[1]

    def _advance(self, rows: Rows, count: int) -> Array:
        n, before = self.matrix.shape[1], rows.x
        for _ in range(count):
            trust = rows.doubt / (rows.doubt + self.noise)
            reach = (trust.sum(1, keepdims=True) / n).clip(1e-6, 1 - 1e-6)
            seen = rows.guess + (trust / reach * (rows.y - rows.guess @ self.matrix.T)) @ self.matrix
            noise = rows.doubt * (1 / reach - 1) + NARROWEST
            mean, variance = self._denoise(rows.prior, seen, noise)
            slope = (variance / noise).clip(1e-6, 0.9)
            rows.guess = rows.guess + DAMPING * ((mean - slope * seen) / (1 - slope) - rows.guess)
            residual = rows.y - rows.guess @ self.matrix.T
            # The residual shows the true error of the guess, where the recursion would grow overconfident.
            shown = (dots(residual, residual) - self.noise.sum()) / len(self.noise)
            rows.doubt = np.maximum(rows.doubt + DAMPING * (noise * slope / (1 - slope) - rows.doubt), shown)
            rows.seen += 1
            # An iteration that does not settle wanders around a good answer, so average it.
            rows.average = rows.average + (mean - rows.average) * np.maximum(2 / (rows.seen + 1), 0.05)
        change = mean - getattr(rows, "last", before)
        done = dots(change, change) < np.minimum(1e-3 * n * variance, 1e-3) + 1e-8
        rows.last, rows.x = mean, np.where(done | (variance < 1e-5), mean, rows.average)
        return np.asarray(done[:, 0])
