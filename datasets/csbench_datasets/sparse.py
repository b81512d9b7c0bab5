"""Synthetic, exactly sparse signals."""

import numpy as np

import csbench


def load(length: int = 256, sparsity: int = 10, signed: bool = True, count: int = 1000) -> csbench.Dataset:
    """Vectors with `sparsity` Gaussian entries at random places: 2,000 / 200 / `count`."""
    if not 1 <= sparsity <= length <= 16_384 or not 1 <= count * length <= 10**9:
        raise csbench.InputError("sparse needs 1 <= sparsity <= length <= 16,384, and 1 to 1e9 test samples.")

    def draw(split: int, rows: int) -> csbench.Array:
        rng = np.random.default_rng([split, length, sparsity])
        values = rng.standard_normal((rows, sparsity))
        return rng.permuted(np.pad(values if signed else np.abs(values), ((0, 0), (0, length - sparsity))), axis=1)

    return csbench.Dataset(train=draw(0, 2000), validation=draw(1, 200), test=draw(2, count))
