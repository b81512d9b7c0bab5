"""BPDN for a batch, by operator splitting."""

import math
from dataclasses import dataclass

import numpy as np

import csbench
from csbench import Array, Problem
from csbench_solvers._conditioning import column_lengths
from csbench_solvers._device import Batch, namespace, on_device
from csbench_solvers._fields import Count, Share
from csbench_solvers._iteration import Rows, dots, iterate, row_norms
from csbench_solvers._least_squares import SupportFitter
from csbench_solvers.convex._ball import Ball, shares
from csbench_solvers.convex._bpdn_problem import BPDNProblem
from csbench_solvers.convex._penalties import L1, BoxedL1, L1InBox

STRIDE = 12
SPARSE_SCALE, SPARSE_AGE = 6.0, 6.0
"""For sparse solutions: the inverse step, and the anchor's age that gives an over-relaxation of 1.7."""
SLACK = 1.008
"""With bounds, the residual only approaches epsilon. Within this factor, it counts as met."""
ZERO = 1e-5
"""For epsilon = 0, a residual under this share of ||y|| counts as met."""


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
        self.penalty = L1(typical / self.lengths, self.device)
        if self.bounded and self.bounds:
            low, high = self.bounds
            if self.atoms is None:
                self.penalty = BoxedL1(typical / self.lengths, low * self.lengths, high * self.lengths, self.device)
            else:
                self.penalty = L1InBox(self.atoms, low * typical, high * typical, self.device)
        elif not self.radius:
            self.fitter = SupportFitter(matrix / self.lengths)

    def recover(self, y: Array) -> csbench.Solution:
        b, radius = self.ball.coordinates(y, self.radius)
        norms = row_norms(b)
        scale = math.sqrt(self.m) / norms
        rows = Rows(**{name: on_device(values, self.device, np.float32) for name, values in {
            "b": b * scale, "radius": radius * scale, "scale": scale, "unit": np.ones_like(scale),
            "mu": 0 * scale, "age": 0 * scale, "total": 0 * scale, "dual": 0 * scale, "gap": 1e30 + 0 * scale,
        }.items()})  # fmt: skip
        rows.sparse = rows.age[:, 0] > 0
        rows.x = rows.b @ self.ball.rows
        rows.v, rows.anchor = self.penalty.spread(rows.x), self.penalty.spread(rows.x + 0)
        found = iterate(rows, self._advance, STRIDE, self.iterations)
        x = found.x / scale
        if not self.bounded:
            x = self.ball.project(x, b, radius)
            if not self.radius:
                self._finish_on_support(x, y)
        x /= self.lengths
        if not self.bounded:
            x[np.linalg.norm(y, axis=1) <= self.radius] = 0
        elif self.bounds:
            x = x.clip(*self.bounds) if self.atoms is None else (x @ self.atoms).clip(*self.bounds) @ self.atoms.T
        allowed = 1.01 * self.radius or 2 * ZERO * row_norms(y)[:, 0]
        met = np.linalg.norm(x @ self.matrix.T - y, axis=1) <= allowed
        assert found.converged is not None
        return csbench.Solution(x, found.iterations, found.converged & met)

    def _advance(self, rows: Rows, count: int) -> Batch:
        penalty, basis = self.penalty, self.ball.rows
        for step in range(count):
            last = step == count - 1
            excess = penalty.excess(rows.v, rows.scale)
            reflected = rows.v - excess
            reflected -= excess
            centre = penalty.gather(reflected)
            misfit = centre @ basis.T
            misfit -= rows.b
            if self.radius:
                if step % 3 == 0 or last:
                    share, rows.mu = shares(misfit, self.ball.squares, rows.radius, rows.mu, 1 + last)
                misfit *= share
            if last:
                break
            misfit *= 2
            if centre is not reflected:
                reflected = 2 * penalty.spread(centre) - reflected
            reflected -= penalty.spread(misfit @ basis)
            self._anchor(rows, reflected)
        move = misfit @ basis
        x = centre - move
        done = self._judge(rows, x, misfit, move)
        self._restart(rows, 2 * penalty.spread(x) - reflected)
        return done

    @staticmethod
    def _anchor(rows: Rows, v: Batch) -> None:
        rows.anchor[rows.sparse] = rows.v[rows.sparse]
        rows.age += ~rows.sparse[:, None]
        v -= rows.anchor
        v *= rows.age / (rows.age + 1)
        v += rows.anchor
        rows.v = v

    def _judge(self, rows: Rows, x: Batch, misfit: Batch, move: Batch) -> Batch:
        xp, squares = namespace(x), self.ball.squares
        linear = -dots(misfit, rows.b) - rows.radius * xp.sqrt(dots(misfit, misfit / squares))
        rows.dual = xp.maximum(rows.dual, self.penalty.lower_bound(linear, -move, rows.v, rows.scale))
        x = self.penalty.feasible(x, rows.scale)
        rows.x, primal = x / rows.unit, self.penalty.value(x)
        size = xp.sqrt(dots(rows.b, rows.b * squares))
        done = abs(primal - rows.dual) <= self.tolerance * rows.dual
        if not self.bounded:
            return (done | (size <= rows.radius))[:, 0]
        residual = x @ self.ball.rows.T - rows.b
        met = xp.sqrt(dots(residual, residual * squares)) <= (SLACK * rows.radius if self.radius else ZERO * size)
        # A dual bound far above the objective shows that no signal within the bounds explains y.
        return ((met & (done | (primal <= 1e-6 * size) | (size == 0))) | (rows.dual > 3 * primal + size))[:, 0]

    def _restart(self, rows: Rows, v: Batch) -> None:
        """Move the anchor where progress has stalled or been good, and balance the primal and dual steps."""
        xp, penalty = namespace(v), self.penalty
        change = v - rows.v
        gap = xp.sqrt(dots(change, change))
        rows.total += STRIDE
        # Far from M non-zeros, plain over-relaxed steps converge linearly, and an anchor only holds them back.
        sparse = ((abs(rows.v[:, : self.n]) > penalty.weights).sum(1) < 0.8 * self.m) & (rows.total[:, 0] < 200)
        due = ((gap < 0.3 * rows.gap) | (rows.age > 0.5 * rows.total))[:, 0] | sparse | rows.sparse
        fresh, before, scale = (rows.v[due] + v[due]) / 2, rows.anchor[due], rows.scale[due]
        self._anchor(rows, v)
        excess = penalty.excess(fresh, scale)
        dual = excess - penalty.excess(before, scale)
        primal = fresh - before - dual
        factor = ((dots(dual, dual) + 1e-20) / (dots(primal, primal) + 1e-20)).clip(1 / 16, 16) ** 0.25
        plain = sparse[due][:, None]
        factor = xp.where(plain, SPARSE_SCALE, (factor * rows.unit[due]).clip(1e-2, 1e3)) / rows.unit[due]
        rows.v[due] = rows.anchor[due] = (fresh - excess) * factor + excess
        rows.sparse, rows.age[due], rows.gap[due] = (
            sparse,
            plain * (SPARSE_AGE + 0 * factor),
            gap[due] * xp.sqrt(factor),
        )
        for name in ("b", "radius", "scale", "unit", "dual"):
            vars(rows)[name][due] *= factor

    def _finish_on_support(self, x: Array, y: Array) -> None:
        """Where the largest entries alone explain y at no higher cost, that is the exact answer."""
        weights = 1 / self.lengths
        for row, target in zip(x, y, strict=True):
            sizes = np.abs(row)
            count = int((sizes > 1e-3 * sizes.max()).sum())
            if not 0 < count < 0.9 * self.m:
                continue
            size = min(count + count // 3 + 5, math.ceil(0.95 * self.m))
            support = np.argpartition(sizes, -size)[-size:]
            values, residual = self.fitter.fit(target, support)
            exact = np.linalg.norm(residual) <= 1e-6 * np.linalg.norm(target)
            if exact and np.abs(values) @ weights[support] <= sizes @ weights:
                row[:] = 0
                row[support] = values
