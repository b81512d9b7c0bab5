"""BPDN for a batch, by operator splitting."""

import math
from dataclasses import dataclass

import numpy as np

import csbench
from csbench import Array, Problem
from csbench_solvers._conditioning import column_lengths
from csbench_solvers._device import Batch, namespace
from csbench_solvers._fields import Count, Share
from csbench_solvers._iteration import Rows, dots, iterate, row_norms, rows_on
from csbench_solvers._least_squares import SupportFitter
from csbench_solvers.convex._ball import Ball, shares
from csbench_solvers.convex._bpdn_problem import BPDNProblem
from csbench_solvers.convex._certificate import ZERO, Certificate
from csbench_solvers.convex._finishing import finish_on_support, use_up_radius
from csbench_solvers.convex._penalties import L1, BoxedL1, L1InBox
from csbench_solvers.convex._splitting import SparseProduct, relax

STRIDE = 16
SPARSE_SCALE, SPARSE_AGE = 4.5, 6.0
"""For sparse solutions: the inverse step, and the anchor's age that gives an over-relaxation of 1.7."""


@dataclass(kw_only=True)
class BPDN(BPDNProblem):
    """Basis pursuit denoising, solved for a whole batch at once.

    Peaceman-Rachford splitting with Halpern's anchoring, restarts and an adaptive step. A signal has converged
    when its duality gap proves its objective to be within `tolerance`, and its constraint is met.
    """

    tolerance: Share = 9.7e-4
    iterations: Count = 10_000

    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        self.device, self.matrix, self.bounds = problem.device, matrix, problem.bounds
        lengths = column_lengths(matrix)
        typical = float(np.median(lengths[np.isfinite(lengths)])) if np.isfinite(lengths).any() else 1.0
        lengths = np.where(np.isfinite(lengths), lengths, typical)
        in_basis = self.bounded and self.atoms is not None
        # Unequal columns slow splitting down, so solve for x * lengths, with weights on the norm.
        self.lengths = np.full(self.n, typical) if in_basis or np.ptp(lengths) < typical else lengths
        self.ball = Ball(matrix / self.lengths, self.device)
        self.measure_sparse = SparseProduct(self.ball.rows)
        self.penalty = L1(typical / self.lengths, self.device)
        if self.bounded and self.bounds:
            low, high = self.bounds
            if self.atoms is None:
                self.penalty = BoxedL1(typical / self.lengths, low * self.lengths, high * self.lengths, self.device)
            else:
                self.penalty = L1InBox(self.atoms, low * typical, high * typical, self.device)
        elif not self.radius:
            self.fitter = SupportFitter(matrix / self.lengths)
        self.certificate = Certificate(
            self.ball, self.penalty, self.measure_sparse, self.tolerance, self.bounded, noisy=bool(self.radius)
        )

    def recover(self, y: Array) -> csbench.Solution:
        b, radius = self.ball.coordinates(y, self.radius)
        norms = row_norms(b)
        scale = math.sqrt(self.m) / norms
        rows = rows_on(self.device, {
            "b": b * scale, "radius": radius * scale, "scale": scale, "unit": np.ones_like(scale),
            "mu": 0 * scale, "age": 0 * scale, "total": 0 * scale, "dual": 0 * scale, "gap": 1e30 + 0 * scale,
        })  # fmt: skip
        rows.sparse = rows.age[:, 0] > 0
        rows.x = rows.b @ self.ball.rows
        rows.v, rows.anchor = self.penalty.spread(rows.x), self.penalty.spread(rows.x + 0)
        rows.seen, rows.seen_anchor = rows.b + 0, rows.b + 0
        found = iterate(rows, self._advance, STRIDE, self.iterations)
        x = found.x / scale
        if self.bounded and self.bounds:
            x = self.clipped(x / self.lengths, self.bounds)
        else:
            x = self.ball.project(x, b, radius)
            if not self.radius:
                finish_on_support(x, y, self.fitter, 1 / self.lengths)
            x /= self.lengths
            if self.radius:
                use_up_radius(x, y, self.matrix, self.radius)
        allowed = 1.01 * self.radius or 2 * ZERO * row_norms(y)[:, 0]
        met = np.linalg.norm(x @ self.matrix.T - y, axis=1) <= allowed
        assert found.converged is not None
        return csbench.Solution(x, found.iterations, found.converged & met)

    def _advance(self, rows: Rows, count: int) -> Batch:
        """With V the ball's rows, `seen` is V v. Keeping it up to date leaves only the sparse z to multiply by V."""
        penalty = self.penalty
        for step in range(count):
            last = step == count - 1
            z = penalty.agreeing(penalty.prox(rows.v, rows.scale), rows.v)
            seen_z = self.measure_sparse(penalty.gather(z))
            misfit = seen_z - rows.seen
            misfit += seen_z
            misfit -= rows.b
            if self.radius:
                if step % 3 == 0 or last:
                    share, rows.mu = shares(misfit, self.ball.squares, rows.radius, rows.mu, 1 + last)
                misfit *= share
            move = misfit @ self.ball.rows
            if last:
                x = self._estimate(rows, penalty.gather(z), seen_z - rows.b)
                rows.x, done = x / rows.unit, self.certificate.proves(rows, x, -misfit, -move)
                midpoint = z - penalty.spread(move)
                change = midpoint - rows.v
            rows.age += ~rows.sparse[:, None]
            weight = rows.age / (rows.age + 1)
            relax(rows.v, z, penalty.spread(move), rows.anchor, rows.sparse, weight)
            relax(rows.seen, seen_z, misfit, rows.seen_anchor, rows.sparse, weight)
        self._restart(rows, midpoint, dots(change, change) ** 0.5)
        return done

    def _estimate(self, rows: Rows, z: Batch, misfit: Batch) -> Batch:
        """The sparse z, moved into the ball, is far nearer the optimum than the iteration's own projection."""
        if self.radius:
            misfit *= shares(misfit, self.ball.squares, rows.radius, 0 * rows.mu, 2)[0]
        return self.penalty.feasible(z - misfit @ self.ball.rows, rows.scale)

    def _restart(self, rows: Rows, midpoint: Batch, gap: Batch) -> None:
        """Move the anchor where progress has stalled or been good, and balance the primal and dual steps."""
        xp, penalty = namespace(gap), self.penalty
        rows.total += STRIDE
        # Far from M non-zeros, plain over-relaxed steps converge linearly, and an anchor only holds them back.
        sparse = ((abs(rows.v[:, : self.n]) > penalty.weights).sum(1) < 0.8 * self.m) & (rows.total[:, 0] < 200)
        due = ((gap < 0.3 * rows.gap) | (rows.age > 0.5 * rows.total))[:, 0] | sparse | rows.sparse
        fresh, before, scale = midpoint[due], rows.anchor[due], rows.scale[due]
        z = penalty.prox(fresh, scale)
        primal = z - penalty.prox(before, scale)
        dual = fresh - before - primal
        factor = ((dots(dual, dual) + 1e-20) / (dots(primal, primal) + 1e-20)).clip(1 / 16, 16) ** 0.25
        plain = sparse[due][:, None]
        factor = xp.where(plain, SPARSE_SCALE, (factor * rows.unit[due]).clip(1e-2, 1e3)) / rows.unit[due]
        fresh += (factor - 1) * z
        rows.v[due] = rows.anchor[due] = fresh
        rows.seen[due] = rows.seen_anchor[due] = penalty.gather(fresh) @ self.ball.rows.T
        rows.age[due], rows.gap[due] = plain * (SPARSE_AGE + 0 * factor), gap[due] * xp.sqrt(factor)
        rows.sparse = sparse
        for name in ("b", "radius", "scale", "unit", "dual"):
            vars(rows)[name][due] *= factor
