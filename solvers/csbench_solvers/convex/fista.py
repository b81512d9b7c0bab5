"""The lasso by FISTA."""

import math
from dataclasses import dataclass

import numpy as np

import csbench
from csbench import Array, Problem
from csbench_solvers._conditioning import conditioned
from csbench_solvers._device import Batch, namespace, on_device
from csbench_solvers._fields import Count, Positive
from csbench_solvers._iteration import Rows, clamp, dots, iterate, row_norms, rows_on


@dataclass(kw_only=True)
class FISTA(csbench.SparseSolver):
    """The lasso, ||A c - y||^2 / 2 + lambda ||c||_1, by accelerated proximal gradient steps.

    Beck and Teboulle (2009), with restarts and a lambda that falls to its value. The objective is that of the
    matrix with unit columns, and whitened if its rows are far from orthogonal.
    """

    penalty: Positive | None = None
    """lambda as a share of max |A'y|. By default lambda is the noise's deviation, and at least 1e-4 of that."""
    nonnegative: bool = False
    iterations: Count = 1000

    @property
    def requires(self) -> csbench.Requires:
        return csbench.Requires(identity_basis=self.nonnegative)

    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        self.device, self.system = problem.device, conditioned(matrix, always_whiten=False)
        self.gain = math.sqrt(np.linalg.eigvalsh(self.system.matrix @ self.system.matrix.T)[-1]) or 1.0
        self.matrix = on_device(self.system.matrix / self.gain, self.device, np.float32)

    def recover(self, y: Array) -> csbench.Solution:
        y = self.system.measurements(y)
        norms = row_norms(y)
        y = y / norms
        top = np.abs(y @ self.system.matrix).max(1, keepdims=True)
        final = (
            self.penalty * top if self.penalty else np.maximum(1e-4 * top, self.sigma * self.system.noise_gain / norms)
        )
        zeros = np.zeros((len(y), self.n))
        start = {
            "y": y,
            "x": zeros,
            "ahead": zeros,
            "age": 0 * top,
            "final": final / self.gain,
            "level": top / self.gain,
        }
        rows = rows_on(self.device, start)
        found = iterate(rows, self._advance, 10, self.iterations)
        return csbench.Solution(found.x * (norms / self.gain) / self.system.lengths, found.iterations, found.converged)

    def _advance(self, rows: Rows, count: int) -> Batch:
        xp = namespace(rows.x)
        rows.level = xp.maximum(rows.level * 0.6, rows.final)
        for _ in range(count):
            x = (rows.y - rows.ahead @ self.matrix.T) @ self.matrix
            x += rows.ahead
            x = (x - rows.level).clip(min=0) if self.nonnegative else x - clamp(x, -rows.level, rows.level)
            step, change = x - rows.ahead, x - rows.x
            rows.age = (rows.age + 1) * (dots(step, change) >= 0)
            change *= rows.age / (rows.age + 3)
            rows.x, rows.ahead = x, x + change
        # The step is the violation of the optimality conditions, so it is measured against lambda.
        return ((rows.level <= rows.final) & (dots(step, step) <= (0.02 * rows.final) ** 2))[:, 0]
