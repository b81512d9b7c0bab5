"""Residual stages with data consistency."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from csbench import Array, Problem, State
from csbench_solvers._fields import Count
from csbench_solvers._moments import moments, principal_axes, wiener_gain
from csbench_solvers.neural._network import Codec, Network, tensor
from csbench_solvers.neural._training import mean_log_error


class Stage(nn.Module):
    """Proposes a better signal and a doubt for each sample, then lets the doubtful ones explain y."""

    def __init__(self, n: int, width: int, corrections: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(n, width), nn.SiLU())
        self.shift, self.doubt = nn.Linear(width, n), nn.Linear(width, n)
        self.steps = nn.Parameter(torch.zeros(corrections))
        nn.init.zeros_(self.shift.weight)
        nn.init.zeros_(self.shift.bias)

    def forward(self, x: Tensor, y: Tensor, rows: Tensor, mean: Tensor, bounded: bool) -> Tensor:
        hidden = self.hidden(x - mean)
        doubt = self.doubt(hidden).sigmoid().float()
        x = x + self.shift(hidden)
        if bounded:
            x = x.clamp(0, 1)
        with torch.autocast(x.device.type, enabled=False):
            residual = y - x @ rows.T
        # Conjugate gradients on (A D A') v = r. The residual is small, so low precision will do.
        direction, energy, move = residual, residual.square().sum(1, keepdim=True), torch.zeros(())
        for index, step in enumerate(self.steps):
            back = direction @ rows
            change = doubt * back
            length = energy / ((change * back).sum(1, keepdim=True) + 1e-12)
            move = move + length * (1 + step) * change
            if index + 1 < len(self.steps):
                residual = residual - length * (change @ rows.T)
                previous, energy = energy, residual.square().sum(1, keepdim=True)
                direction = residual + energy / (previous + 1e-12) * direction
        return torch.add(x, move)


class Stages(Codec):
    clip_gradients = True
    mean: Tensor
    gain: Tensor

    def __init__(self, problem: Problem, solver: Unrolled) -> None:
        super().__init__(problem)
        self.learned = nn.Parameter(torch.eye(problem.m, problem.n)) if solver.learns_sensing else None
        self.bounded = problem.bounds is not None
        self.register_buffer("mean", torch.zeros(problem.n))
        self.register_buffer("gain", torch.zeros(problem.m, problem.n))
        self.stages = nn.ModuleList(Stage(problem.n, solver.width, solver.corrections) for _ in range(solver.stages))
        self.settled: tuple[Tensor, Tensor] | None = None

    def initialise(self, problem: Problem) -> None:
        mean, covariance = moments(problem.train)
        self.mean.copy_(tensor(mean))
        if self.learned is None:
            self.gain.copy_(tensor(wiener_gain(problem, problem.matrix, covariance)))
        else:
            self.learned.copy_(tensor(principal_axes(covariance, problem.m)))

    def sensing(self) -> Tensor:
        return self.matrix if self.learned is None else self.learned

    def whitened(self) -> tuple[Tensor, Tensor]:
        """W and W A, where W A has orthonormal rows."""
        matrix = self.sensing()
        with torch.autocast(matrix.device.type, enabled=False):
            gram = matrix @ matrix.T
            identity = torch.eye(len(gram), device=gram.device)
            factor = torch.linalg.cholesky(gram + 1e-6 * gram.trace() / len(gram) * identity)
            whitener = torch.linalg.solve_triangular(factor, identity, upper=False)
            return whitener, whitener @ matrix

    def encode(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return x @ self.sensing().T

    def decode(self, y: Tensor) -> Tensor:
        whitener, rows = self.settled or self.whitened()
        if self.learned is None:
            self.settled = whitener, rows
        with torch.autocast(y.device.type, enabled=False):
            white = y @ whitener.T
            if self.learned is None:
                x = self.mean + (y - self.matrix @ self.mean) @ self.gain
            else:
                x = self.mean + (white - rows @ self.mean) @ rows
        for stage in self.stages:
            x = stage(x, white, rows, self.mean, self.bounded)
        return x.clamp(0, 1) if self.bounded else x

    def parameter_groups(self) -> list[dict[str, Any]]:
        matrix = [] if self.learned is None else [{"params": [self.learned], "pace": 3.0}]
        return [{"params": self.stages.parameters()}, *matrix]

    def loss(self, x: Tensor, problem: Problem) -> Tensor:
        return mean_log_error(self.round_trip(x, problem), x, 1e-6)


@dataclass(kw_only=True)
class Unrolled(Network):
    """Stages of a residual MLP and a weighted projection onto the measurements."""

    sensing: Literal["learned", "fixed"] = "learned"
    stages: Count = 3
    width: Count = 384
    corrections: Count = 3
    minibatch: Count = 128

    @property
    def learns_sensing(self) -> bool:
        return self.sensing == "learned"

    def default_steps(self, problem: Problem) -> int:
        # A step costs more as M grows, and the task gets easier.
        return 5000 * 160 // max(problem.m, 160)

    def build(self, problem: Problem) -> Stages:
        return Stages(problem, self)

    def setup(self, problem: Problem, state: State) -> None:
        super().setup(problem, state)
        assert isinstance(self.codec, Stages)
        with torch.no_grad():
            self.codec.settled = self.codec.whitened()

    def measure(self, x: Array) -> Array:
        return self.encode(x)
