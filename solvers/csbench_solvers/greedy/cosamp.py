"""Compressive sampling matching pursuit."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import csbench
from csbench import Array, Problem
from csbench_solvers._conditioning import conditioned
from csbench_solvers._fields import Count
from csbench_solvers._iteration import Rows, dots, iterate, row_norms
from csbench_solvers._least_squares import SupportFitter

PATIENCE = 3


@dataclass(kw_only=True)
class CoSaMP(csbench.SparseSolver):
    """Adds the 2K atoms that best match the residual, fits them all, and keeps the K largest.

    Needell and Tropp (2009). Fewer are added where 3K would pass 0.7 M, since the fit then only amplifies
    errors. The iterate with the least residual is returned, refitted on its support.
    """

    sparsity: Count | None = None
    """K, never more than 0.6 M. By default 0.4 M."""
    iterations: Count = 50

    threaded: ClassVar[bool] = False  # LAPACK's wrappers hold the interpreter's lock

    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        self.keep = min(self.sparsity or math.ceil(0.4 * self.m), math.ceil(0.6 * self.m))
        self.merged = min(3 * self.keep, max(math.ceil(0.7 * self.m), self.keep + 1), self.n)
        self.system = conditioned(matrix, always_whiten=not self.sigma)
        self.fitter = SupportFitter(self.system.matrix)
        self.rough = SupportFitter(self.system.matrix, np.float32, self.fitter.gram)

    def recover(self, y: Array) -> csbench.Solution:
        y = self.system.measurements(y)
        norms = row_norms(y)
        unit = (y / norms).astype(np.float32)
        zeros = np.zeros((len(y), self.n), np.float32)
        rows = Rows(start=unit @ self.rough.atoms.T, y=unit, residual=unit, x=zeros, current=zeros)
        rows.least, rows.stalled = np.full(len(y), np.inf), np.zeros(len(y), int)
        found = iterate(rows, self._advance, 1, self.iterations)
        for x, target in zip(found.x, y, strict=True):
            support = np.flatnonzero(x)
            x[support] = self.fitter.fit(target, support)[0]
        return csbench.Solution(found.x / self.system.lengths, found.iterations, found.converged)

    def _advance(self, rows: Rows, count: int) -> Array:
        merit = np.abs(rows.residual @ self.rough.atoms.T)
        merit[rows.current != 0] = np.inf
        size = self.merged if rows.current.any() else min(2 * self.keep, self.merged)
        supports = np.sort(np.argpartition(merit, -size, axis=1)[:, -size:])
        targets = np.take_along_axis(rows.start, supports, 1)
        values = np.array([self.rough.solve(*each) for each in zip(supports, targets, strict=True)])
        np.put_along_axis(values, np.argpartition(np.abs(values), -self.keep, axis=1)[:, : -self.keep], 0, 1)
        rows.current = np.zeros_like(rows.x)
        np.put_along_axis(rows.current, supports, values, 1)
        rows.residual = rows.y - rows.current @ self.rough.atoms
        energy = dots(rows.residual, rows.residual)[:, 0]
        rows.stalled = np.where(energy < 0.99 * rows.least, 0, rows.stalled + 1)
        rows.x = np.where((energy < rows.least)[:, None], rows.current, rows.x)
        rows.least = np.minimum(rows.least, energy)
        return np.asarray((energy < 1e-10) | (rows.stalled >= PATIENCE))
