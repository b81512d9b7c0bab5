"""The stacked denoising autoencoder on linear measurements."""

from dataclasses import dataclass

from torch import Tensor

from csbench import Problem
from csbench_solvers._fields import Count
from csbench_solvers.neural._decoders import Decoder
from csbench_solvers.neural._network import Network
from csbench_solvers.neural._sigmoid import SigmoidStack


class Layers(Decoder):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.stack = SigmoidStack([problem.m, problem.n, problem.m, problem.n], gain=1.0)
        self.stack.centre.zero_()

    def start_from(self, mean: Tensor, gain: Tensor) -> None:
        self.stack.start_at(mean)

    def decode(self, y: Tensor) -> Tensor:
        return self.stack.activations(self.whitened(y))[-1]


@dataclass(kw_only=True)
class SDA(Network):
    """A sigmoid network M-N-M-N that decodes a given matrix's measurements.

    Mousavi, Patel and Baraniuk, "A deep learning approach to structured signal recovery" (2015).
    """

    minibatch: Count = 128

    def default_steps(self, problem: Problem) -> int:
        return 8000

    def build(self, problem: Problem) -> Layers:
        return Layers(problem)
