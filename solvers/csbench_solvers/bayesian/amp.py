"""Approximate message passing."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

import csbench
from csbench import Array, Problem
from csbench_solvers._conditioning import conditioned
from csbench_solvers._device import Batch, namespace, on_device
from csbench_solvers._fields import Count, Positive
from csbench_solvers._iteration import Rows, clamp, dots, iterate, row_norms, rows_on

DAMPING = 0.7
"""Undamped, AMP diverges on small matrices and on those whose entries are not independent."""


def minimax_threshold(rate: float) -> float:
    """The threshold, in deviations, that recovers the most non-zeros at M/N = `rate`."""
    z = np.linspace(0.01, 5, 500)
    risk = 2 * ((1 + z**2) * ndtr(-z) - z * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))
    return float(z[np.argmax((1 - risk / rate) / (1 + z**2 - risk))])


@dataclass(kw_only=True)
class AMP(csbench.SparseSolver):
    """Soft thresholding with the Onsager correction. Donoho, Maleki and Montanari (2009)."""

    threshold: Positive = 1.0
    """A multiple of the minimax threshold for M/N."""
    iterations: Count = 500

    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        self.device, self.system = problem.device, conditioned(matrix, always_whiten=False)
        self.matrix = on_device(self.system.matrix, self.device, np.float32)
        self.deviations = self.threshold * minimax_threshold(self.m / self.n)

    def recover(self, y: Array) -> csbench.Solution:
        y = self.system.measurements(y)
        norms = row_norms(y)
        zeros = np.zeros((len(y), self.n))
        start = {"y": y / norms, "z": y / norms, "x": zeros, "current": zeros}
        rows = rows_on(self.device, start)
        found = iterate(rows, self._advance, 10, self.iterations)
        return csbench.Solution(found.x * norms / self.system.lengths, found.iterations, found.converged)

    def _advance(self, rows: Rows, count: int) -> Batch:
        xp, m = namespace(rows.x), rows.y.shape[1]
        for _ in range(count):
            level = self.deviations * xp.sqrt(dots(rows.z, rows.z) / m)
            pseudo = rows.current + rows.z @ self.matrix
            sparse = pseudo - clamp(pseudo, -level, level)
            onsager = ((sparse != 0).sum(1, dtype=xp.float32)[:, None] / m).clip(max=0.99)
            rows.current = rows.current + DAMPING * (sparse - rows.current)
            rows.z = rows.z + DAMPING * (rows.y - rows.current @ self.matrix.T + (onsager - 1) * rows.z)
        residual = rows.y - rows.current @ self.matrix.T
        # An iterate that explains y worse than zero does has diverged: keep the last sound one.
        sound = dots(residual, residual) <= 1
        change = rows.current - rows.x
        rows.x = xp.where(sound, rows.current, rows.x)
        rows.current, rows.z = rows.x, xp.where(sound, rows.z, rows.y - rows.x @ self.matrix.T)
        return (sound & (dots(change, change) <= 1e-11 * dots(rows.x, rows.x)))[:, 0]
