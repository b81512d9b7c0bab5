"""The stacked denoising autoencoder on linear measurements."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from csbench import Problem
from csbench_solvers._fields import Count
from csbench_solvers.neural._decoders import Decoder
from csbench_solvers.neural._network import Network
from csbench_solvers.neural._sigmoid import SigmoidStack

SWING = 0.2
"""The deviation of a hidden unit's input at the start."""
REACH = 3.0
"""The output sigmoid spans this many times the signals' range, whose ends it could otherwise never reach."""


class Layers(Decoder):
    """Signals that mostly lie on their bounds suit a sigmoid as it is. Others need its nearly linear middle."""

    reach: Tensor

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.stack = SigmoidStack([problem.m, problem.n, problem.m, problem.n], gain=2.0)
        self.stack.centre.zero_()
        self.register_buffer("reach", torch.tensor(1.0))

    def initialise(self, problem: Problem) -> None:
        if (abs(problem.train - 0.5) > 0.49).mean() < 0.25:
            self.reach.fill_(REACH)
        super().initialise(problem)

    def start_from(self, mean: Tensor, gain: Tensor) -> None:
        self.stack.start_at(0.5 + (mean - 0.5) / self.reach)
        if self.reach > 1:
            # Near zero a sigmoid is linear, with slope 1/4: start as the best linear decoder.
            first, second, third = self.stack.weights
            spread = torch.linalg.qr(first).Q * (first.shape[0] / first.shape[1]) ** 0.5
            first.copy_(SWING * spread)
            second.copy_(4 * spread.T * first.shape[1] / first.shape[0])
            third.copy_(gain * 16 / SWING / REACH)

    def decode(self, y: Tensor) -> Tensor:
        return 0.5 + self.reach * (self.stack.activations(self.whitened(y))[-1] - 0.5)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.parameters(), "pace": 0.1 if self.reach > 1 else 1.0}]


@dataclass(kw_only=True)
class SDA(Network):
    """A sigmoid network M-N-M-N that decodes a given matrix's measurements.

    Mousavi, Patel and Baraniuk, "A deep learning approach to structured signal recovery" (2015).
    """

    minibatch: Count = 128

    def default_steps(self, problem: Problem) -> int:
        return 4000

    def default_rate(self) -> float:
        return 0.01

    def build(self, problem: Problem) -> Layers:
        return Layers(problem)
