"""The autoencoder behind `ssdae` and `bae`."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

import csbench
from csbench import Array, Problem, State
from csbench_solvers._fields import NonNegative
from csbench_solvers.neural._network import Codec, Network, tensor
from csbench_solvers.neural._sigmoid import SigmoidStack

HIDDEN_WIDTHS = {3: [], 5: [512], 7: [512, 256], 9: [512, 512, 256]}


class Stacks(Codec):
    def __init__(self, problem: Problem, solver: Autoencoder) -> None:
        super().__init__(problem)
        widths = [problem.n, *HIDDEN_WIDTHS[solver.layers], problem.m]
        self.encoder, self.decoder = SigmoidStack(widths), SigmoidStack(widths[::-1])
        self.alpha, self.noise = solver.alpha, solver.noise
        self.beta, self.rho = solver.sparsity_penalty()

    def initialise(self, problem: Problem) -> None:
        mean = tensor(problem.train.mean(0))
        self.encoder.centre.copy_(mean)
        self.decoder.start_at(mean)

    def encode(self, x: Tensor) -> Tensor:
        return self.encoder.activations(x)[-1]

    def decode(self, y: Tensor) -> Tensor:
        return self.decoder.activations(y)[-1]

    def loss(self, x: Tensor, problem: Problem) -> Tensor:
        """Eq. 7 but for the weight decay, whose gradient Adam adds."""
        corrupted = problem.add_signal_noise(x) if self.noise is None else x + self.noise * torch.randn_like(x)
        hidden = self.encoder.activations(corrupted)
        *decoding, estimate = self.decoder.activations(problem.add_measurement_noise(hidden[-1]))
        loss = torch.nn.functional.mse_loss(estimate, x, reduction="sum") / (2 * len(x))
        if not self.beta:
            return loss
        active = torch.cat([a.mean(0, dtype=torch.float32) for a in hidden + decoding]).clamp(1e-6, 1 - 1e-6)
        divergence = self.rho * (self.rho / active).log() + (1 - self.rho) * ((1 - self.rho) / (1 - active)).log()
        return loss + self.beta * divergence.sum()

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [
            {"params": [*self.encoder.weights, *self.decoder.weights], "weight_decay": self.alpha},
            {"params": [*self.encoder.biases, *self.decoder.biases]},
        ]


@dataclass(kw_only=True)
class Autoencoder(Network):
    layers: Literal[3, 5, 7, 9] = 5
    alpha: NonNegative = 1e-6
    """The weight decay."""
    noise: NonNegative | None = None
    """The input noise in training, as a share of the signals' range. By default, the protocol's."""

    def default_rate(self) -> float:
        return {3: 0.03, 5: 0.015}.get(self.layers, 0.01)

    def sparsity_penalty(self) -> tuple[float, float]:
        """beta and rho."""
        return 0.0, 0.5

    def default_steps(self, problem: Problem) -> int:
        return 5000

    def build(self, problem: Problem) -> Stacks:
        return Stacks(problem, self)

    def measure(self, x: Array) -> Array:
        return self.encode(x)

    def setup(self, problem: Problem, state: State) -> None:
        super().setup(problem, state)
        assert isinstance(self.codec, Stacks)
        self.decoder_layers = [(w.T.contiguous(), b) for w, b in self.codec.decoder.plain_layers()]

    def decode(self, y: Array) -> csbench.Solution:
        a = self.on_device(y)
        for weights, bias in self.decoder_layers:
            a = torch.addmm(bias, a, weights).sigmoid_()
        return csbench.Solution(self.unscaled(a))
