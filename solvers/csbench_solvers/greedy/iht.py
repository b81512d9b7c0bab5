"""Normalised iterative hard thresholding."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

import csbench
from csbench import Array, Problem
from csbench_solvers._conditioning import conditioned
from csbench_solvers._device import Batch, namespace, on_device
from csbench_solvers._fields import Count
from csbench_solvers._iteration import Rows, clamp, dots, iterate, row_norms, rows_on
from csbench_solvers._least_squares import SupportFitter

EXACT = 1e-12
GROWTH = (1 / 8, 1 / 4, 1 / 2)
"""Without a given sparsity, these shares of it come first. Too large a support converges slowly, or not at all."""


@dataclass(kw_only=True)
class IHT(csbench.SparseSolver):
    """A gradient step of the best length on the support, then keep the largest entries.

    Blumensath and Davies (2010). A step that raises the residual is undone and halved.
    """

    sparsity: Count | None = None
    """The entries to keep, never more than M. By default their number grows to 0.4 M, unless fewer explain y."""
    bounded: bool = False
    """Keep to the data's bounds: in each step with the identity basis, and at the end with another."""
    iterations: Count = 500

    @property
    def requires(self) -> csbench.Requires:
        return csbench.Requires(bounds=self.bounded)

    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        self.keep = min(self.sparsity or math.ceil(0.4 * self.m), self.m)
        self.device, self.bounds = problem.device, problem.bounds if self.bounded else None
        self.system = conditioned(matrix, always_whiten=not self.sigma)
        self.matrix = on_device(self.system.matrix, self.device, np.float32)
        self.fitter = SupportFitter(self.system.matrix)

    def recover(self, y: Array) -> csbench.Solution:
        y = self.system.measurements(y)
        norms = row_norms(y)
        x, iterations, converged = np.zeros((len(y), self.n)), np.zeros(len(y), int), np.zeros(len(y), bool)
        left, brief = np.arange(len(y)), self.iterations // 8
        stages = [(math.ceil(share * self.keep), brief, 0.5) for share in GROWTH if brief and not self.sparsity]
        stages.append((self.keep, self.iterations - brief * len(stages), 1 - 1e-3))
        unit = residual = y / norms
        for stage, (keep, limit, stall) in enumerate(stages):
            if stage:
                residual = unit[left] - x[left] @ self.system.matrix.T
                inexact = dots(residual, residual)[:, 0] > 4 * EXACT
                left, residual = left[inexact], residual[inexact]
            if not len(left):
                break
            rows = self._rows(unit[left], residual, x[left], norms[left])
            found = iterate(rows, partial(self._advance, keep=keep, stall=stall), 10, limit)
            x[left], converged[left] = found.x, found.converged
            iterations[left] += found.iterations
        x *= norms
        self._finish(x, y)
        x /= self.system.lengths
        if self.bounds:
            x = self.clipped(x, self.bounds)
        return csbench.Solution(x, iterations, converged)

    def _rows(self, y: Array, residual: Array, x: Array, norms: Array) -> Rows:
        start = {"y": y, "residual": residual, "x": x, "pace": np.ones_like(norms)}
        if self.bounds and self.atoms is None:
            lengths = np.where(np.isfinite(self.system.lengths), self.system.lengths, 0) / norms
            start |= {"low": self.bounds[0] * lengths, "high": self.bounds[1] * lengths}
        return rows_on(self.device, start)

    def _advance(self, rows: Rows, count: int, keep: int, stall: float) -> Batch:
        """A signal is done once it is exact, or these steps leave more than `stall` of its residual's energy."""
        xp, bounded = namespace(rows.x), hasattr(rows, "low")
        first = energy = dots(rows.residual, rows.residual)
        for _ in range(count):
            gradient = rows.residual @ self.matrix
            free = (rows.x != 0) & (rows.x > rows.low) & (rows.x < rows.high) if bounded else rows.x != 0
            along = gradient * (free | ~free.any(1)[:, None])
            image = along @ self.matrix.T
            gradient *= rows.pace * dots(along, along) / (dots(image, image) + 1e-30)
            gradient += rows.x
            x = clamp(gradient, rows.low, rows.high) if bounded else gradient
            x *= self._largest(x * (2 * gradient - x) if bounded else abs(x), keep)
            residual = rows.y - x @ self.matrix.T
            new = dots(residual, residual)
            worse = new > energy
            undo = worse[:, 0]
            x[undo], residual[undo] = rows.x[undo], rows.residual[undo]
            rows.x, rows.residual, energy = x, residual, xp.minimum(new, energy)
            rows.pace = xp.where(worse, rows.pace / 2, 1.0)
        return ((energy < EXACT) | (energy > stall * first))[:, 0]

    def _largest(self, merit: Batch, keep: int) -> Batch:
        place = self.n - keep
        if isinstance(merit, np.ndarray):
            return merit >= np.partition(merit, place, axis=1)[:, place, None]
        return merit >= merit.kthvalue(place + 1, 1, keepdim=True).values

    def _finish(self, x: Array, y: Array) -> None:
        """Where the residual is small and least squares on the support removes it, that is where the steps lead."""
        close = np.linalg.norm(x @ self.system.matrix.T - y, axis=1) < 2e-2 * np.linalg.norm(y, axis=1)
        for row in np.flatnonzero(close):
            support = np.flatnonzero(x[row])
            if len(support) < 0.9 * self.m:
                values, residual = self.fitter.fit(y[row], support)
                if np.linalg.norm(residual) < 1e-6 * np.linalg.norm(y[row]):
                    x[row, support] = values
