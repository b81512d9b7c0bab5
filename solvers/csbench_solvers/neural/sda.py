"""The stacked denoising autoencoder on linear measurements."""

from dataclasses import dataclass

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
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.stack = SigmoidStack([problem.m, problem.n, problem.m, problem.n], gain=1.0)
        self.stack.centre.zero_()

    def start_from(self, mean: Tensor, gain: Tensor) -> None:
        # Near zero a sigmoid is linear, with slope 1/4: start as the best linear decoder.
        first, second, third = self.stack.weights
        spread = torch.linalg.qr(first).Q * (first.shape[0] / first.shape[1]) ** 0.5
        first.copy_(SWING * spread)
        second.copy_(4 * spread.T * first.shape[1] / first.shape[0])
        third.copy_(gain * 16 / SWING / REACH)
        self.stack.start_at(0.5 + (mean - 0.5) / REACH)

    def decode(self, y: Tensor) -> Tensor:
        return 0.5 + REACH * (self.stack.activations(self.whitened(y))[-1] - 0.5)

    def loss(self, x: Tensor, problem: Problem) -> Tensor:
        error = self.round_trip(x, problem) - x
        if problem.bounds:  # passing a bound that the signal is on costs nothing, since outputs are clipped
            error = error * ~(((x <= 0) & (error < 0)) | ((x >= 1) & (error > 0)))
        return error.square().sum() / (2 * len(x))


@dataclass(kw_only=True)
class SDA(Network):
    """A sigmoid network M-N-M-N that decodes a given matrix's measurements.

    Mousavi, Patel and Baraniuk, "A deep learning approach to structured signal recovery" (2015).
    """

    minibatch: Count = 128

    def default_steps(self, problem: Problem) -> int:
        return 4000

    def default_rate(self) -> float:
        return 2e-3

    def build(self, problem: Problem) -> Layers:
        return Layers(problem)
