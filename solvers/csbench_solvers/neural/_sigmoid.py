"""Stacks of sigmoid layers that train well."""

from itertools import pairwise

import torch
from torch import Tensor, nn


class SigmoidStack(nn.Module):
    """a = f(W a + b), layer after layer.

    Each layer's input is centred, as a = f(W (a - c) + b'). That is the same model with b = b' - W c,
    but a plain sigmoid network stalls at the level of PCA.
    """

    centre: Tensor

    def __init__(self, widths: list[int], gain: float = 4.0) -> None:
        super().__init__()
        self.weights = nn.ParameterList(
            nn.init.xavier_uniform_(torch.empty(after, before), gain) for before, after in pairwise(widths)
        )
        self.biases = nn.ParameterList(torch.zeros(width) for width in widths[1:])
        self.register_buffer("centre", torch.full((widths[0],), 0.5))

    def start_at(self, mean: Tensor) -> None:
        """Make the untrained output near `mean`."""
        self.biases[-1].copy_(mean.logit(1e-3))

    def activations(self, a: Tensor) -> list[Tensor]:
        outputs = []
        for index, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            z = nn.functional.linear(a - (0.5 if index else self.centre), weights, bias)
            a = (z.float() if index == len(self.weights) - 1 else z).sigmoid()
            outputs.append(a)
        return outputs

    @torch.no_grad()
    def plain_layers(self) -> list[tuple[Tensor, Tensor]]:
        """Each layer's W and b with the centring folded in."""
        return [
            (weights.detach(), bias - (weights * (0.5 if index else self.centre)).sum(1))
            for index, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True))
        ]
