"""Bayesian compressive sensing by belief propagation."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

import csbench
from csbench import Array, Problem, State
from csbench_solvers._compiled import compiled
from csbench_solvers._conditioning import column_lengths
from csbench_solvers._fields import Count, Share
from csbench_solvers._iteration import row_norms

DAMPING = 0.7


@compiled()
def _posterior(prior_odds: float, spread: float, precision: float, field: float) -> tuple[float, float, float]:
    """An entry's chance of being large, its mean and its variance."""
    shrink = 1 / (1 + spread * precision)
    mean = spread * shrink * field
    large = 1 / (1 + np.exp(-min(mean * field / 2, 200.0)) / (prior_odds * np.sqrt(shrink)))
    return large, large * mean, large * (spread * shrink + (1 - large) * mean * mean)


@compiled("i8(i8[::1], i8[::1], f8[::1], f8[::1], f8, f8, i8, f8[::1])")
def _propagate(
    starts: Array, checks: Array, weights: Array, y: Array, noise: float, density: float, limit: int, x: Array
) -> int:
    """Entries are updated one by one: all at once diverges when the matrix has no negative entries."""
    n, m = len(x), len(y)
    share = density if density else m / n / 4
    spread = 1 / (n * share)
    mean, variance = np.zeros(len(weights)), weights**2 / n
    precision, field = np.empty(len(weights)), np.empty(len(weights))
    for sweep in range(limit):
        residual, doubt = y - np.bincount(checks, mean, m), np.bincount(checks, variance, m)
        count = energy = change = 0.0
        for i in range(n):
            all_precision = all_field = 0.0
            for e in range(starts[i], starts[i + 1]):
                others = max(doubt[checks[e]] - variance[e], 0.0) + noise
                precision[e], field[e] = (
                    weights[e] ** 2 / others,
                    weights[e] * (residual[checks[e]] + mean[e]) / others,
                )
                all_precision, all_field = all_precision + precision[e], all_field + field[e]
            odds = share / (1 - share)
            for e in range(starts[i], starts[i + 1]):
                _, u, v = _posterior(odds, spread, max(all_precision - precision[e], 0.0), all_field - field[e])
                du, dv = DAMPING * (weights[e] * u - mean[e]), DAMPING * (weights[e] ** 2 * v - variance[e])
                mean[e], variance[e] = mean[e] + du, variance[e] + dv
                residual[checks[e]] -= du
                doubt[checks[e]] += dv
            large, u, v = _posterior(odds, spread, all_precision, all_field)
            count, energy, change, x[i] = count + large, energy + v + u * u, change + (u - x[i]) ** 2, u
        if change <= 1e-12 * energy:
            return sweep
        spread = min(max(energy / (count + 1e-12), 1e-3 / n), 10.0)
        if not density:
            share = min(max(count / n, 0.5 / n), 0.8 * m / n)
    return limit


@dataclass(kw_only=True)
class BeliefPropagation(csbench.CheckedSolver):
    """Belief propagation on a sparse matrix's graph, under a two-state Gaussian mixture.

    After Baron, Sarvotham and Baraniuk (2010). Each message is a mean and a variance, where theirs are sampled
    densities, and the prior's share and variance are fitted to each signal as the messages pass. A basis would
    fill the graph in, so the signal itself must be sparse.
    """

    density: Share | None = None
    """The share of large entries. By default it is estimated."""
    iterations: Count = 150

    @property
    def requires(self) -> csbench.Requires:
        return csbench.Requires(sparse_matrix=True, identity_basis=True)

    def setup(self, problem: Problem, state: State) -> None:
        self.lengths = column_lengths(problem.matrix)
        graph = csc_array(problem.matrix / self.lengths)
        self.graph = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data

    def decode(self, y: Array) -> csbench.Solution:
        norms, x = row_norms(y), np.zeros((len(y), self.n))
        noise = (self.sigma / norms[:, 0]) ** 2 + 1e-14
        sweeps = np.array(
            [
                _propagate(*self.graph, each, noise[row], self.density or 0.0, self.iterations, x[row])
                for row, each in enumerate(y / norms)
            ]
        )
        return csbench.Solution(x * norms / self.lengths, sweeps, sweeps < self.iterations)
