"""DeepInverse."""

from dataclasses import dataclass

import torch
from torch import Tensor

from csbench import Problem
from csbench_solvers._fields import Count
from csbench_solvers.neural._decoders import Decoder, ImageNetwork, convolutions
from csbench_solvers.neural._network import tensor


class Convolutions(Decoder):
    clip_gradients = True
    mean: Tensor

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.layers = convolutions((11, 64), (11, 32), (11, 1))
        self.register_buffer("mean", torch.zeros(problem.n))
        self.register_buffer("adjoint", torch.linalg.pinv(tensor(problem.matrix)).T, persistent=False)

    def start_from(self, mean: Tensor, gain: Tensor) -> None:
        self.mean.copy_(mean)

    def decode(self, y: Tensor) -> Tensor:
        with torch.autocast(y.device.type, enabled=False):
            proxy = (y - self.centre) @ self.get_buffer("adjoint")
        x: Tensor = self.mean + proxy + self.layers(4 * proxy.view(-1, 1, *self.shape)).flatten(1)
        return x


@dataclass(kw_only=True)
class DeepInverse(ImageNetwork):
    """The adjoint of the matrix, then 11x11 convolutions with 64, 32 and 1 channels.

    After Mousavi and Baraniuk, "Learning to invert" (2017). The adjoint is that of the matrix with its rows
    orthonormalised, and the convolutions add to it and to the mean image.
    """

    minibatch: Count = 8

    chunk = 32

    def default_rate(self) -> float:
        return 1e-3

    def default_steps(self, problem: Problem) -> int:
        return 1000

    def build(self, problem: Problem) -> Convolutions:
        return Convolutions(problem)
