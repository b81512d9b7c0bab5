"""A convolutional, residual autoencoder for images of any size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from csbench import Array, Problem
from csbench_solvers._fields import Count
from csbench_solvers._moments import moments, principal_axes
from csbench_solvers.neural._decoders import ImageNetwork, cut_short, turned
from csbench_solvers.neural._network import Codec, tensor
from csbench_solvers.neural._training import mean_log_error

FOLD = 3
"""The convolutions see FOLD x FOLD pixels as channels: a ninth of the work, three times the reach."""
CROP_BLOCKS = 3


class Refiner(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.entry = nn.Conv2d(FOLD**2, channels, 3, padding=1)
        self.body = nn.Sequential(
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
        )
        self.exit = nn.Conv2d(channels, FOLD**2, 3, padding=1, bias=False)
        nn.init.zeros_(self.exit.weight)

    def forward(self, folded: Tensor, features: Tensor | float) -> tuple[Tensor, Tensor]:
        carried = features + self.entry(4 * (folded - 0.5))
        carried = carried + self.body(carried.relu())
        return 0.1 * self.exit(carried), carried


class BlockCodec(Codec):
    """Works on (count, rows, columns, N) grids of blocks, or on lone blocks."""

    clip_gradients = True

    def __init__(self, problem: Problem, solver: ConvSSDAE) -> None:
        super().__init__(problem)
        self.shape = problem.shape
        self.analysis = nn.Parameter(torch.zeros(problem.m, problem.n))
        self.synthesis = nn.Parameter(torch.zeros(problem.m, problem.n))
        self.mean = nn.Parameter(torch.zeros(problem.n))
        self.refiners = nn.ModuleList(Refiner(solver.channels) for _ in range(solver.stages))
        self.refiners.to(memory_format=torch.channels_last)

    def initialise(self, problem: Problem) -> None:
        mean, covariance = moments(problem.train)
        self.mean.copy_(tensor(mean))
        self.analysis.copy_(tensor(principal_axes(covariance, problem.m)))
        self.synthesis.copy_(self.analysis)

    def encode(self, x: Tensor) -> Tensor:
        """A convolution whose kernel and stride are one block."""
        with torch.autocast(x.device.type, enabled=False):
            return x @ self.analysis.T

    def consistent(self, x: Tensor, y: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return x + (y - x @ self.analysis.T) @ self.synthesis

    def decode(self, y: Tensor) -> Tensor:
        grid = y if y.ndim == 4 else y[:, None, None]
        (count, rows, columns), (high, wide) = grid.shape[:3], self.shape
        x, features = self.consistent(self.mean, grid), 0.0
        for refiner in self.refiners:
            image = x.view(count, rows, columns, high, wide).transpose(2, 3).reshape(count, 1, rows * high, -1)
            padded = functional.pad(image, (0, -image.shape[3] % FOLD, 0, -image.shape[2] % FOLD))
            folded = functional.pixel_unshuffle(padded, FOLD).contiguous(memory_format=torch.channels_last)
            change, features = refiner(folded, features)
            change = functional.pixel_shuffle(change, FOLD)[:, 0, : rows * high, : columns * wide]
            x = self.consistent(x + _as_blocks(change, high, wide), grid)
        return x.view(*y.shape[:-1], -1)

    def round_trip(self, x: Tensor, problem: Problem) -> Tensor:
        y = self.encode(problem.add_signal_noise(x))
        return self.decode(problem.add_measurement_noise(y.flatten(0, -2)).view(y.shape))

    def loss(self, x: Tensor, problem: Problem) -> Tensor:
        return mean_log_error(self.round_trip(x, problem), x, 1e-3)

    def batches(self, problem: Problem, size: int) -> Iterator[Tensor]:
        if not problem.images:
            return super().batches(problem, size)
        return (batch.to(problem.device) for batch in self._crops(problem.images, size))

    def held_out(self, problem: Problem) -> Tensor:
        if not problem.images:
            return super().held_out(problem)
        return torch.cat(list(islice(self._crops(problem.validation_images or problem.images, 8), 12)))

    def _crops(self, images: Sequence[Array], size: int) -> Iterator[Tensor]:
        block = self.shape[0]
        side = CROP_BLOCKS * block
        rng = np.random.default_rng(int(torch.randint(2**31, ())))
        areas = np.array([image.size for image in images])
        while True:
            batch = torch.zeros(size, side, side)
            for crop, index in zip(batch, rng.choice(len(images), size, p=areas / areas.sum()), strict=True):
                # Every other crop is taken at half size, for finer detail than the pictures have.
                picture, span = torch.from_numpy(images[index]), side * int(rng.integers(1, 3))
                if span > min(picture.shape):
                    span = side
                top, left = (rng.integers(max(length - span, 0) + 1) for length in picture.shape)
                piece = functional.avg_pool2d(picture[None, top : top + span, left : left + span], span // side)[0]
                piece = turned(piece)
                crop[: piece.shape[0], : piece.shape[1]] = piece
            yield _as_blocks(cut_short(batch, block, 0.3), block, block)

    def parameter_groups(self) -> list[dict[str, Any]]:
        linear = [self.analysis, self.synthesis, self.mean]
        return [{"params": linear, "pace": 0.03}, {"params": self.refiners.parameters()}]


def _as_blocks(images: Tensor, high: int, wide: int) -> Tensor:
    return images.reshape(len(images), -1, high, images.shape[2] // wide, wide).transpose(2, 3).flatten(3)


@dataclass(kw_only=True)
class ConvSSDAE(ImageNetwork):
    """A strided convolution that measures each block, and residual convolutions that decode whole images.

    Each stage refines the joined image, then pulls each block back to its measurements.
    """

    stages: Count = 5
    channels: Count = 48
    minibatch: Count = 4

    chunk = 64

    def default_rate(self) -> float:
        return 2e-3

    def default_steps(self, problem: Problem) -> int:
        return 4000

    def build(self, problem: Problem) -> BlockCodec:
        return BlockCodec(problem, self)

    def measure(self, x: Array) -> Array:
        return self.encode(x)

    @torch.inference_mode()
    def reconstruct_image(self, y: Array) -> Array:
        self.checked(y.reshape(-1, y.shape[-1]), "measurements")
        return self.unscaled(self.codec.decode(self.on_device(y[None]))[0])
