"""Orthogonal matching pursuit."""

import math
from dataclasses import dataclass

import numpy as np

import csbench
from csbench import Array, Problem
from csbench_solvers import _kernels
from csbench_solvers._compiled import aligned, tiled
from csbench_solvers._conditioning import column_lengths
from csbench_solvers._fields import Count
from csbench_solvers._iteration import row_norms


@dataclass(kw_only=True)
class OMP(csbench.SparseSolver):
    """Adds the atom that best matches the residual, and refits. Tropp and Gilbert (2007).

    It stops early once the residual is zero, or down to the protocol's noise.
    """

    sparsity: Count | None = None
    """The most atoms, never more than M. By default 0.6 M."""

    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        self.limit = min(self.sparsity or math.ceil(0.6 * problem.m), problem.m)
        self.lengths = column_lengths(matrix)
        self.unit_atoms = np.ascontiguousarray((matrix / self.lengths).T)
        # float32 is twice as fast, but cannot tell atoms apart that lie close together, or a nearly square system.
        squares = np.linalg.eigvalsh(self.unit_atoms.T @ self.unit_atoms)
        tame = squares[-1] < 10 * problem.n / problem.m and self.limit <= 0.8 * problem.m
        self.gram = tiled(self.unit_atoms @ self.unit_atoms.T, np.float32 if tame else np.float64)
        self.correlator = np.ascontiguousarray(self.unit_atoms.T, self.gram.dtype)

    def recover(self, y: Array) -> csbench.Solution:
        norms = row_norms(y)
        y = y / norms
        x, steps = np.zeros((len(y), self.n)), np.empty(len(y), np.int64)
        work = aligned((self.limit + _kernels.WAITING + 2, *self.gram.shape[1:]), self.gram.dtype)
        start, noise = y.astype(self.gram.dtype) @ self.correlator, self.sigma * math.sqrt(self.m)
        _kernels.omp(self.gram, self.unit_atoms, self.lengths, y, norms[:, 0], start, noise, work, x, steps)
        return csbench.Solution(x, steps)
