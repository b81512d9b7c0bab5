"""What the networks that decode a given matrix's measurements share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

import csbench
from csbench import Problem
from csbench_solvers._moments import moments, noise_covariance
from csbench_solvers.neural._network import Codec, Network, tensor


class Decoder(Codec):
    """Whitens the measurements, which a first dense layer could absorb, so that any matrix trains alike."""

    centre: Tensor
    whitener: Tensor

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.shape = problem.shape
        self.register_buffer("centre", torch.zeros(problem.m))
        self.register_buffer("whitener", torch.eye(problem.m))

    def initialise(self, problem: Problem) -> None:
        mean, covariance = moments(problem.train)
        matrix = problem.matrix
        variances, axes = np.linalg.eigh(matrix @ covariance @ matrix.T + noise_covariance(problem, matrix, covariance))
        whitener = axes / np.sqrt(variances.clip(0) + 1e-7 * variances.max() + 1e-300) @ axes.T
        self.centre.copy_(tensor(matrix @ mean))
        self.whitener.copy_(tensor(whitener))
        self.start_from(tensor(mean), tensor(covariance @ matrix.T @ whitener))

    def start_from(self, mean: Tensor, gain: Tensor) -> None:
        """Use the best linear decoder, mean + gain @ whitened y, to choose starting weights."""

    def whitened(self, y: Tensor) -> Tensor:
        with torch.autocast(y.device.type, enabled=False):
            return (y - self.centre) @ self.whitener

    def held_out(self, problem: Problem) -> Tensor:
        signals = super().held_out(problem)
        return self._as_cut(signals) if problem.images else signals

    def _as_cut(self, blocks: Tensor) -> Tensor:
        return cut_short(turned(blocks.view(-1, *self.shape)), self.shape[0], 0.12).flatten(1)

    def batches(self, problem: Problem, size: int) -> Iterator[Tensor]:
        for batch in super().batches(problem, size):
            yield self._as_cut(batch) if problem.images else batch


def turned(images: Tensor) -> Tensor:
    """Square images under a random flip or rotation: a block of a picture has no upright."""
    flip, turns = divmod(int(torch.randint(8, ())), 4)
    return (images.flip(-1) if flip else images).rot90(turns, (-2, -1))


def cut_short(images: Tensor, block: int, share: float) -> Tensor:
    """An image's last blocks end in zero padding, so a share of the training ones must too, on each side."""
    count, side, device = len(images), images.shape[-1], images.device
    ends = side - torch.randint(block, (2, count, 1)) * (torch.rand(2, count, 1) < share)
    rows, columns = (torch.arange(side) < ends).to(device)
    return torch.mul(images, rows[:, :, None] & columns[:, None, :])


def convolutions(*layers: tuple[int, int]) -> nn.Sequential:
    """(kernel size, channels) for each layer, from one channel, with ReLUs between. It starts as zero."""
    stack, before = nn.Sequential(), 1
    for size, channels in layers:
        last = nn.Conv2d(before, channels, size, padding=size // 2)
        stack.extend([last, nn.ReLU()])
        before = channels
    for weights in last.parameters():
        nn.init.zeros_(weights)
    return stack[:-1].to(memory_format=torch.channels_last)


@dataclass(kw_only=True)
class ImageNetwork(Network):
    @property
    def requires(self) -> csbench.Requires:
        return csbench.Requires(training_signals=super().requires.training_signals, image=True)
