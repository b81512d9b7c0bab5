"""ReconNet."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from csbench import Problem
from csbench_solvers._fields import Count
from csbench_solvers.neural._decoders import Decoder, ImageNetwork, convolutions
from csbench_solvers.neural._training import mean_log_error


class Units(Decoder):
    clip_gradients = True

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.dense = nn.Linear(problem.m, problem.n)
        self.units = nn.ModuleList(convolutions((11, 64), (1, 32), (7, 1)) for _ in range(2))

    def start_from(self, mean: Tensor, gain: Tensor) -> None:
        self.dense.weight.copy_(gain)
        self.dense.bias.copy_(mean)

    def decode(self, y: Tensor) -> Tensor:
        with torch.autocast(y.device.type, enabled=False):
            x: Tensor = self.dense(self.whitened(y)).view(-1, 1, *self.shape)
        for unit in self.units:
            x = x + 0.25 * unit(4 * (x - x.mean((2, 3), keepdim=True)))
        return x.flatten(1)

    def loss(self, x: Tensor, problem: Problem) -> Tensor:
        return mean_log_error(self.round_trip(x, problem), x, 3e-3)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.dense.parameters(), "pace": 0.01}, {"params": self.units.parameters()}]


@dataclass(kw_only=True)
class ReconNet(ImageNetwork):
    """A dense layer, then two units of 11x11x64, 1x1x32 and 7x7x1 convolutions.

    After Kulkarni et al., "ReconNet" (2016), with the same layers. So that it trains in minutes, the dense
    layer starts as the best linear decoder and each unit adds to its input.
    """

    minibatch: Count = 16

    chunk = 32

    def default_steps(self, problem: Problem) -> int:
        return 3000

    def build(self, problem: Problem) -> Units:
        return Units(problem)
