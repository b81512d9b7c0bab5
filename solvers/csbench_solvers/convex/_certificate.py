"""Proving that BPDN's estimates are within its tolerance, by their duality gaps."""

from dataclasses import dataclass

from csbench_solvers._device import Batch, namespace
from csbench_solvers._iteration import Rows, dots
from csbench_solvers.convex._ball import Ball
from csbench_solvers.convex._penalties import L1
from csbench_solvers.convex._splitting import SparseProduct

NEAR, POLISHES = 3.0, 3
"""A gap within this many tolerances earns its bound that many steps of polishing."""
SLACK = 1.008
"""With bounds, the residual only approaches epsilon. Within this factor, it counts as met."""
ZERO = 1e-5
"""For epsilon = 0, a residual under this share of ||y|| counts as met."""


@dataclass
class Certificate:
    ball: Ball
    penalty: L1
    measure_sparse: SparseProduct
    tolerance: float
    bounded: bool
    noisy: bool

    def proves(self, rows: Rows, x: Batch, multiplier: Batch, u: Batch) -> Batch:
        """Which of the estimates `x` are done. `u` is `multiplier` V, and `rows.dual` keeps the best bound."""
        xp, squares, primal = namespace(x), self.ball.squares, self.penalty.value(x)
        rows.dual = xp.maximum(rows.dual, self._lower_bound(rows, slice(None), multiplier, u))
        gap, allowed = (primal - rows.dual)[:, 0], self.tolerance * rows.dual[:, 0]
        if not self.bounded and (near := (gap > allowed) & (gap < NEAR * allowed)).any():
            tighter = self._lower_bound(rows, near, *self._polished(multiplier[near], u[near]))
            rows.dual[near] = xp.maximum(rows.dual[near], tighter)
        size = xp.sqrt(dots(rows.b, rows.b * squares))
        done = abs(primal - rows.dual) <= self.tolerance * rows.dual
        if not self.bounded:
            return (done | (size <= rows.radius))[:, 0]
        residual = x @ self.ball.rows.T - rows.b
        met = xp.sqrt(dots(residual, residual * squares)) <= (SLACK * rows.radius if self.noisy else ZERO * size)
        # A dual bound far above the objective shows that no signal within the bounds explains y.
        return ((met & (done | (primal <= 1e-6 * size) | (size == 0))) | (rows.dual > 3 * primal + size))[:, 0]

    def _lower_bound(self, rows: Rows, some: Batch, multiplier: Batch, u: Batch) -> Batch:
        length = dots(multiplier, multiplier / self.ball.squares) ** 0.5
        least = dots(multiplier, rows.b[some]) - rows.radius[some] * length
        return self.penalty.lower_bound(least, u, rows.v[some], rows.scale[some])

    def _polished(self, multiplier: Batch, u: Batch) -> tuple[Batch, Batch]:
        """The bound pays for u's largest excess over the weights, so a few steps that flatten the peaks tighten it."""
        for _ in range(POLISHES):
            excess = self.penalty.shrunk(u)
            pull = self.measure_sparse(excess)
            multiplier = multiplier - pull * (dots(excess, excess) / (dots(pull, pull) + 1e-30))
            u = multiplier @ self.ball.rows
        return multiplier, u
