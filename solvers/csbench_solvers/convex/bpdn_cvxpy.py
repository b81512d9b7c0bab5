"""BPDN through cvxpy: slow, and the reference."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import cvxpy as cp
import numpy as np

import csbench
from csbench import Array, Problem
from csbench_solvers._iteration import row_norms
from csbench_solvers.convex._bpdn_problem import BPDNProblem


@dataclass(kw_only=True)
class CvxpyBPDN(BPDNProblem):
    """Basis pursuit denoising as a parametrised cvxpy problem, solved by Clarabel."""

    threaded: ClassVar[bool] = False

    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        self.gain = float(np.linalg.norm(matrix) / np.sqrt(problem.n)) or 1.0
        self.matrix, self.bounds = matrix / self.gain, problem.bounds
        self._compile()

    def _compile(self) -> None:
        # Each signal is scaled to unit measurements, since Clarabel's tolerances are absolute.
        self.c, self.y, self.scale = cp.Variable(self.n), cp.Parameter(self.m), cp.Parameter(nonneg=True)
        residual = self.matrix @ self.c - self.y
        constraints = [cp.norm2(residual) <= self.radius * self.scale if self.radius else residual == 0]
        if self.bounded and self.bounds:
            x = self.c if self.atoms is None else self.atoms.T @ self.c
            low, high = (bound * self.gain * self.scale for bound in self.bounds)
            constraints += [x >= low, x <= high]
        self.program = cp.Problem(cp.Minimize(cp.norm1(self.c)), constraints)

    def recover(self, y: Array) -> csbench.Solution:
        x, iterations, converged = np.zeros((len(y), self.n)), np.zeros(len(y), int), np.zeros(len(y), bool)
        for row, norm in enumerate(row_norms(y)[:, 0]):
            self.y.value, self.scale.value = y[row] / norm, 1 / norm
            with warnings.catch_warnings(action="ignore"):  # of inaccuracy, which `converged` reports
                self.program.solve(cp.CLARABEL, warm_start=False, max_threads=self.threads)
            # Noise can put y out of reach of every signal within the bounds.
            found = self._nearest_feasible() if self.c.value is None else self.c.value
            x[row] = found * norm / self.gain
            iterations[row], converged[row] = (
                self.program.solver_stats.num_iters,
                self.program.status == cp.OPTIMAL,
            )
        if self.bounded and self.bounds and self.atoms is None:
            x = x.clip(*self.bounds)
        return csbench.Solution(x, iterations, converged)

    def _nearest_feasible(self) -> Any:
        misfit = cp.Minimize(cp.norm2(self.matrix @ self.c - self.y) + 1e-6 * cp.norm1(self.c))
        cp.Problem(misfit, self.program.constraints[1:]).solve(cp.CLARABEL, max_threads=self.threads)
        return self.c.value

    def __getstate__(self) -> dict[str, Any]:
        # Clarabel's objects cannot be pickled, and cvxpy's ids are valid in one process only.
        return {name: value for name, value in vars(self).items() if name not in ("c", "y", "scale", "program")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "matrix" in state:
            self._compile()
