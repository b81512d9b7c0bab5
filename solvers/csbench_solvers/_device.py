"""One code for NumPy on the CPU and torch on a GPU."""

from typing import Any

import numpy as np

from csbench import Array

type Batch = Any
"""A NumPy array or a torch tensor."""


def on_device(values: Array, device: str, dtype: type[np.generic] = np.float64) -> Batch:
    values = np.ascontiguousarray(values, dtype)
    if device == "cpu":
        return values
    import torch

    return torch.tensor(values, device=device)


def on_host(values: Batch) -> Array:
    """Back to NumPy, which waits for the device to finish."""
    return values if isinstance(values, np.ndarray) else np.asarray(values.cpu())


def namespace(values: Batch) -> Any:
    """The module whose functions apply to `values`."""
    if isinstance(values, np.ndarray):
        return np
    import torch

    return torch
