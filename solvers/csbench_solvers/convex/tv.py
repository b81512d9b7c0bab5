"""Total variation."""

import math
from dataclasses import dataclass

import numpy as np

import csbench
from csbench import Array, Problem, State
from csbench_solvers._device import Batch, namespace
from csbench_solvers._fields import Count, NonNegative, Share
from csbench_solvers._iteration import Rows, clamp, dots, iterate, row_norms, rows_on
from csbench_solvers.convex._ball import Ball, shares

STEP = 0.15
"""The primal step, for signals of unit RMS."""


@dataclass(kw_only=True)
class TotalVariation(csbench.CheckedSolver):
    """The signal or image of least isotropic total variation with ||A x - y|| <= epsilon.

    Solved by the primal-dual method of Chambolle and Pock (2011), with an exact projection onto the constraint.
    """

    epsilon: NonNegative | None = None
    """By default, the expected length of the protocol's noise."""
    bounded: bool = False
    """Also keep to the data's bounds."""
    tolerance: Share = 1e-4
    """Stops when ten steps change the signal by less than this share of its length."""
    iterations: Count = 3000

    @property
    def requires(self) -> csbench.Requires:
        return csbench.Requires(bounds=self.bounded)

    def setup(self, problem: Problem, state: State) -> None:
        self.device, self.shape, self.bounds = (
            problem.device,
            problem.shape,
            problem.bounds if self.bounded else None,
        )
        self.ball = Ball(problem.matrix, self.device)
        self.radius = self.sigma * math.sqrt(self.m) if self.epsilon is None else self.epsilon

    def decode(self, y: Array) -> csbench.Solution:
        b, radius = self.ball.coordinates(y, self.radius)
        scale = math.sqrt(self.m) / row_norms(b)
        start = {
            "b": b * scale, "radius": radius * scale, "scale": scale, "mu": 0 * scale,
            "x": b * scale @ self.ball.right, "box": np.zeros((len(y), self.n)),
            "edges": np.zeros((len(y), len(self.shape), *self.shape)),
        }  # fmt: skip
        rows = rows_on(self.device, start)
        rows.ahead = rows.x
        found = iterate(rows, self._advance, 10, self.iterations)
        x = self.ball.project(found.x / scale, b, radius)
        return csbench.Solution(x.clip(*self.bounds) if self.bounds else x, found.iterations, found.converged)

    def _advance(self, rows: Rows, count: int) -> Batch:
        xp, before = namespace(rows.x), rows.x
        dual_step = 1 / (STEP * (4 * len(self.shape) + bool(self.bounds)))
        cuts = [
            ((slice(None),) * axis + (slice(-1),), (slice(None),) * axis + (slice(1, None),))
            for axis in range(1, len(self.shape) + 1)
        ]
        for _ in range(count):
            ahead = (dual_step * rows.ahead).reshape(-1, *self.shape)
            for axis, (head, tail) in enumerate(cuts):
                rows.edges[:, axis][head] += ahead[tail] - ahead[head]
            rows.edges /= xp.sqrt((rows.edges * rows.edges).sum(1)).clip(min=1)[:, None]
            pull = -rows.edges.sum(1)
            for axis, (head, tail) in enumerate(cuts):
                pull[tail] += rows.edges[:, axis][head]
            pull = pull.reshape(rows.x.shape)
            if self.bounds:
                moved = rows.box + dual_step * rows.ahead
                rows.box = moved - clamp(moved, *(dual_step * bound * rows.scale for bound in self.bounds))
                pull += rows.box
            x = rows.x - STEP * pull
            misfit = x @ self.ball.rows.T - rows.b
            if self.radius:
                share, rows.mu = shares(misfit, self.ball.squares, rows.radius, rows.mu, 2)
                misfit *= share
            x -= misfit @ self.ball.rows
            rows.x, rows.ahead = x, 2 * x - rows.x
        change = rows.x - before
        return (dots(change, change) <= self.tolerance**2 * dots(rows.x, rows.x))[:, 0]
