"""The greedy MAP pursuit behind `prior_omp`, `rbm_omp` and `dbn_omp`."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

import csbench
from csbench import Array, Problem, State
from csbench_solvers import _kernels
from csbench_solvers._compiled import aligned, tiled
from csbench_solvers._conditioning import conditioned
from csbench_solvers._fields import Count, Positive
from csbench_solvers._iteration import row_norms
from csbench_solvers.bayesian._rbm import sigmoid
from csbench_solvers.bayesian._shared_prior import SharedPrior
from csbench_solvers.bayesian._weighted import weighted_estimate

VALUE_ARRAYS = ("value_mean", "value_variance", "frequency")
WORK_SAMPLES = 2**27
"""Each signal of a chunk needs an array of the matrix's size."""


@dataclass(kw_only=True)
class MAPPursuit(SharedPrior, csbench.SparseSolver):
    """Each step adds the coefficient with the largest gain in log posterior.

    The gain is a likelihood term, from the learned mean and variance of non-zero values, plus the prior's
    log-odds. The prior is shown a belief for every coefficient, since a partial support looks like no signal.
    """

    prior_weight: Positive = 1.25
    """Multiplies the prior's log-odds."""
    refresh: Count = 4
    """Steps between passes through the prior."""

    @abstractmethod
    def learn_prior(self, supports: Array, rng: np.random.Generator) -> State: ...

    @abstractmethod
    def prior_odds(self, beliefs: Array) -> Array:
        """The prior log-odds of each coefficient, given how likely each is to be non-zero."""

    @property
    def parameters(self) -> int:
        return sum(array.size for name, array in self.state().items() if name.startswith(("weights", "bias")))

    def learn_shared(self, data: Problem) -> State:
        values = self.coefficients(data.train, data)
        sizes = np.abs(values[:5000])
        # Compressible signals have no zeros, so their largest third is the support.
        level = max(0.01 * math.sqrt(np.square(sizes, dtype=np.float64).mean()), float(np.quantile(sizes, 0.67)))
        supports = np.abs(values) > level
        counts, kept = supports.sum(0), values * supports
        sums, squares = kept.sum(0, dtype=np.float64), np.einsum("ij,ij->j", kept, kept, dtype=np.float64)
        # Ten values' worth of the pooled moments steady a coefficient that is rarely used.
        mean, square = (
            (each + 10 * each.sum() / max(int(counts.sum()), 1)) / (counts + 10) for each in (sums, squares)
        )
        learned = (mean, np.maximum(square - mean**2, 1e-4 * square), (counts + 0.5) / (len(values) + 1))
        return dict(zip(VALUE_ARRAYS, learned, strict=True)) | self.learn_prior(
            supports, np.random.default_rng(data.seed)
        )

    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        self.chunk = min(16, max(1, WORK_SAMPLES // matrix.size))
        self.system = conditioned(matrix, always_whiten=not self.sigma)
        self.unit_atoms = np.ascontiguousarray(self.system.matrix.T)
        self.gram = tiled(self.unit_atoms @ self.unit_atoms.T, np.float32)
        lengths = np.where(np.isfinite(self.system.lengths), self.system.lengths, 0)
        self.mean, self.variance = (
            self.state()["value_mean"] * lengths,
            self.state()["value_variance"] * lengths**2,
        )
        self.frequency = self.state()["frequency"].astype(np.float32)

    def recover(self, y: Array) -> csbench.Solution:
        y = self.system.measurements(y)
        norms = np.maximum(row_norms(y), 1e-6 * math.sqrt(self.variance.max()))
        y, mean, variance = y / norms, self.mean / norms, self.variance / norms**2
        noise = (self.sigma * self.system.noise_gain / norms[:, 0]) ** 2
        x, size, beliefs = self._pursue(y, mean.astype(np.float32), variance.astype(np.float32), noise)
        exact = np.linalg.norm(x @ self.unit_atoms - y, axis=1) < 1e-5
        # Least squares on a wrong support is wild. The posterior mean under the beliefs is not.
        if (rest := ~exact | (size >= y.shape[1])).any():
            p, u, v = beliefs[rest], mean[rest], variance[rest]
            x[rest] = weighted_estimate(self.unit_atoms, y[rest], p * u, p * (v + (1 - p) * u**2), noise[rest])
        return csbench.Solution(x * norms / self.system.lengths, size)

    def _pursue(self, y: Array, mean: Array, variance: Array, noise: Array) -> tuple[Array, Array, Array]:
        count, m = y.shape
        limit = max(m - 2, 1)
        work = aligned((count, limit + 1, *self.gram.shape[1:]), np.float32)
        work[:, 0] = tiled(y @ self.unit_atoms.T, np.float32)
        factor, chosen = np.empty((count, limit, limit), np.float32), np.empty((count, limit), np.int64)
        values, size, energy = np.empty((count, limit)), np.zeros(count, np.int64), np.square(y).sum(1)
        outside = np.zeros((count, self.gram[0].size), np.float32)
        outside[:, : self.n] = self.gram.reshape(self.n, -1).diagonal()
        beliefs = np.tile(self.frequency, (count, 1))
        while len(active := np.flatnonzero(energy)):
            odds = np.ascontiguousarray(self.prior_weight * self.prior_odds(beliefs[active]), np.float32)
            score = np.empty_like(odds)
            _kernels.map_steps(
                self.gram, work, factor, chosen, values, size, energy, noise, active,
                mean, variance, odds, score, outside, m, self.refresh,
            )  # fmt: skip
            beliefs[active] = np.where(outside[active, : self.n] < -0.5, 1, (beliefs[active] + sigmoid(score)) / 2)
        x = np.zeros((count, self.n))
        _kernels.map_solution(self.unit_atoms, y, factor, chosen, values, size, x)
        return x, size, beliefs.clip(1e-4, 1)
