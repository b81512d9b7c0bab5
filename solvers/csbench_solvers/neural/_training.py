"""The one training loop of the torch solvers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from csbench import Problem

CHECKPOINTS = 10
VALIDATION_SIGNALS = 1000


class Trainable(nn.Module, ABC):
    """An encoder and a decoder, with the choices that training leaves to them."""

    clip_gradients = False

    @abstractmethod
    def encode(self, x: Tensor) -> Tensor: ...

    @abstractmethod
    def decode(self, y: Tensor) -> Tensor: ...

    def round_trip(self, x: Tensor, problem: Problem) -> Tensor:
        """Measure and reconstruct, with the protocol's noise."""
        y = self.encode(problem.add_signal_noise(x)).float()
        return self.decode(problem.add_measurement_noise(y)).float()

    def loss(self, x: Tensor, problem: Problem) -> Tensor:
        return nn.functional.mse_loss(self.round_trip(x, problem), x, reduction="sum") / (2 * len(x))

    def batches(self, problem: Problem, size: int) -> Iterator[Tensor]:
        """Training batches without end."""
        signals = torch.from_numpy(problem.train).to(problem.device)
        while True:
            # Even batches: the measurement noise takes its level from a batch's variance.
            for rows in torch.randperm(len(signals)).tensor_split(-(-len(signals) // size)):
                yield signals[rows]

    def held_out(self, problem: Problem) -> Tensor:
        """The batch that checkpoints are judged on."""
        signals = problem.validation if len(problem.validation) else problem.train
        return torch.from_numpy(signals[:: -(-len(signals) // VALIDATION_SIGNALS)])

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Adam's groups. A group's "pace" multiplies the learning rate."""
        return [{"params": list(self.parameters())}]


def train(model: Trainable, problem: Problem, steps: int, minibatch: int, rate: float) -> dict[str, float]:
    """Adam on a one-cycle schedule. Keeps the checkpoint with the best validation PSNR."""
    groups = model.parameter_groups()
    peaks = [rate * group.pop("pace", 1.0) for group in groups]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
    device = torch.device(problem.device).type
    validation = model.held_out(problem).to(problem.device)
    best, curve = deepcopy(model.state_dict()), [_validation_psnr(model, validation, problem)]
    checkpoints = {round(steps * (i + 1) / CHECKPOINTS) for i in range(CHECKPOINTS)}
    half_precision = _has_bfloat16(device)
    torch.set_flush_denormal(True)
    try:
        for step, batch in zip(range(1, steps + 1), model.batches(problem, minibatch), strict=False):
            cycle = np.interp(step - 0.5, [0, 0.15 * steps, steps], [0.02, 1, 0])
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = float(peak * cycle)
            optimiser.zero_grad()
            with torch.autocast(device, torch.bfloat16, enabled=half_precision):
                loss = model.loss(batch, problem)
            loss.backward()
            if model.clip_gradients:
                nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimiser.step()
            if step in checkpoints:
                curve.append(_validation_psnr(model, validation, problem))
                if curve[-1] >= max(curve):
                    best = deepcopy(model.state_dict())
    finally:
        torch.set_flush_denormal(False)
    model.load_state_dict(best)
    return {
        "steps": steps,
        "validation_psnr": max(curve),
        "last_tenth_gain": max(curve) - max(curve[:-1]),
        "bfloat16": float(half_precision),
    }


def mean_log_error(estimate: Tensor, x: Tensor, floor: float) -> Tensor:
    """The score itself as a loss. The floor stops easy signals from taking over."""
    return ((estimate - x).square().flatten(1).mean(1) + floor).log().mean()


@torch.no_grad()
def _validation_psnr(model: Trainable, signals: Tensor, problem: Problem) -> float:
    # The same noise at each checkpoint, so that the best one is not merely the luckiest.
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        estimate = model.eval().round_trip(signals, problem)
    model.train()
    if problem.bounds:
        estimate = estimate.clamp(*problem.bounds)
    errors = (estimate - signals).square().flatten(1).mean(1)
    # Blocks are scored as whole images, where one smooth block's PSNR counts for little.
    psnr = -10 * (errors.mean() if problem.images else errors).clamp(min=1e-7).log10().mean()
    return float(psnr.nan_to_num(-1e3))


def _has_bfloat16(device: str) -> bool:
    """Products in bfloat16 train two to three times faster, but only on hardware that has them."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16", False))
