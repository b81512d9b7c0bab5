"""Bayesian compressive sensing with a Laplace prior."""

from dataclasses import dataclass

import numpy as np

import csbench
from csbench import Array, Problem
from csbench_solvers._compiled import compiled
from csbench_solvers._conditioning import conditioned
from csbench_solvers._fields import Count, Positive
from csbench_solvers._iteration import row_norms


@compiled("i8(f8[:,::1], f8[::1], f8, i8, f8[::1])")
def _maximise_evidence(atoms: Array, y: Array, noise: float, limit: int, x: Array) -> int:
    """Adding, deleting and re-estimating an atom are all a rank-one change of C = noise + A diag(gamma) A'."""
    n, m = atoms.shape
    inverse, gamma = np.eye(m) / noise, np.zeros(n)
    sparsity, quality = (atoms * atoms).sum(axis=1) / noise, atoms @ y / noise
    step = 0
    while step < limit:
        used = np.count_nonzero(gamma)
        rate = 2 * (used - 1) / gamma.sum() if used > 1 else 0.0
        best, best_gamma, best_gain = -1, 0.0, 1e-3
        for i in range(n):
            if gamma[i] == 0 and quality[i] ** 2 <= sparsity[i] + rate:
                continue
            alone = max(1 - gamma[i] * sparsity[i], 1e-14)
            s, q2 = max(sparsity[i] / alone, 1e-14), (quality[i] / alone) ** 2
            new = max(2 * (q2 - s - rate) / (s * (s + 2 * rate + np.sqrt(s * s + 4 * rate * q2))), 0.0)
            before, after = 1 + gamma[i] * s, 1 + new * s
            gain = (new - gamma[i]) * (q2 / (before * after) - rate) - np.log(after / before)
            if gain > best_gain:
                best, best_gamma, best_gain = i, new, gain
        if best < 0:
            break
        along = inverse @ atoms[best]
        overlap, change = atoms @ along, best_gamma - gamma[best]
        weight = change / max(1 + change * overlap[best], 1e-14)
        quality -= weight * quality[best] * overlap
        sparsity -= weight * overlap * overlap
        for row in range(m):
            for column in range(m):
                inverse[row, column] -= weight * along[row] * along[column]
        gamma[best], step = best_gamma, step + 1
    x[:] = gamma * quality
    return step


@dataclass(kw_only=True)
class LaplacePrior(csbench.SparseSolver):
    """Greedy maximisation of the evidence under a hierarchical Laplace prior.

    Babacan, Molina and Katsaggelos (2010). The prior's rate is estimated from the atoms in use.
    """

    noise: Positive = 1e-4
    """The least noise variance to assume, as a share of the measurements' mean square."""
    iterations: Count | None = None
    """By default 4 M."""

    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        self.system = conditioned(matrix, always_whiten=False)
        self.unit_atoms = np.ascontiguousarray(self.system.matrix.T)

    def recover(self, y: Array) -> csbench.Solution:
        y = self.system.measurements(y)
        norms, limit = row_norms(y), self.iterations or 4 * self.m
        noise = np.maximum((self.sigma * self.system.noise_gain / norms[:, 0]) ** 2, self.noise / self.m)
        x = np.zeros((len(y), self.n))
        steps = np.array(
            [_maximise_evidence(self.unit_atoms, each, noise[row], limit, x[row]) for row, each in enumerate(y / norms)]
        )
        return csbench.Solution(x * norms / self.system.lengths, steps, steps < limit)
