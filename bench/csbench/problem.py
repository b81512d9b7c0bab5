"""What a solver is told before it reconstructs."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from csbench.arrays import Array, real_array, real_batch
from csbench.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """A sensing problem. It never holds test signals.

    `Problem(matrix=A)` is enough for a solver that needs no training, and
    `Problem(m=64, train=signals)` for one that learns its own sensing.
    """

    matrix: Array = None  # type: ignore[assignment]
    """M x N. It is None for a solver that learns its sensing, and in `prepare`: all others can rely on it."""
    _: KW_ONLY
    m: int = 0
    train: Array = field(default_factory=lambda: np.empty((0, 0)))
    """(count, N)"""
    validation: Array = field(default_factory=lambda: np.empty((0, 0)))
    images: Sequence[Array] = ()
    """When signals are blocks, the whole training images that they were cut from."""
    validation_images: Sequence[Array] = ()
    shape: tuple[int, ...] = ()
    bounds: tuple[float, float] | None = None
    basis: str = "identity"
    signal_noise: float = 0.0
    """The deviation of the noise added to signals before they are measured."""
    snr: float | None = None
    """The noise added to measurements, in dB."""
    seed: int = 0
    threads: int = 1
    device: str = "cpu"

    def __post_init__(self) -> None:
        given = vars(self)
        matrix = real_array(np.empty((0, 0)) if given["matrix"] is None else given["matrix"], "matrix")
        if matrix.ndim != 2:
            raise InputError(f"matrix: expected shape (M, N), but got shape {matrix.shape}.")
        splits = {name: real_array(given[name], name) for name in ("train", "validation")}
        shape = tuple(self.shape) or (splits["train"].shape[1:] if len(splits["train"]) else matrix.shape[1:])
        n = math.prod(shape)
        if not shape or not n:
            raise InputError("A Problem needs a matrix, or training signals of shape (count, N).")
        if len(matrix) and (matrix.shape[1] != n or self.m not in (0, len(matrix))):
            raise InputError(f"matrix: expected shape ({self.m or 'M'}, {n}), but got shape {matrix.shape}.")
        m = self.m or len(matrix)
        if not 0 <= m <= n:
            raise InputError(f"M must be between 1 and the signal's length N = {n}, but is {m}.")
        if self.bounds is not None and not self.bounds[0] < self.bounds[1]:
            raise InputError(f"bounds must be (low, high) with low < high, but are {self.bounds}.")
        given.update(matrix=matrix.astype(np.float64) if len(matrix) else None, m=m, shape=shape)
        for name, rows in splits.items():
            given[name] = rows.reshape(len(rows), -1) if len(rows) else np.empty((0, n))
            real_batch(given[name][:1], n, name)

    def __repr__(self) -> str:
        return f"Problem(m={self.m}, shape={self.shape}, bounds={self.bounds})"

    @property
    def n(self) -> int:
        """The length of a signal."""
        return math.prod(self.shape)

    @cached_property
    def measurement_sigma(self) -> float:
        """The deviation of the noise that `snr` adds to each measurement by the matrix."""
        if self.snr is None:
            return 0.0
        # Like the harness, this learns a noise level from the signals, not a prior: it does not count as use.
        train = vars(self)["train"]
        if not len(train):
            raise InputError("snr is relative to the training signals' measurements: give `train` too.")
        return float(sigma_for(self.snr, train @ self.matrix.T))

    def noise_sigma(self) -> float:
        """The RMS deviation that both kinds of noise together give a measurement by the matrix."""
        gain = math.sqrt(np.square(self.matrix).sum() / self.m)
        return math.hypot(self.measurement_sigma, self.signal_noise * gain)

    def add_signal_noise(self, x: Any, rng: np.random.Generator | None = None) -> Any:
        """A training batch (NumPy or torch) with the protocol's signal noise."""
        return x + self.signal_noise * _normal_like(x, rng) if self.signal_noise else x

    def add_measurement_noise(self, y: Any, rng: np.random.Generator | None = None) -> Any:
        """A training batch of measurements with noise at the protocol's SNR. Gradients pass through sigma."""
        return y if self.snr is None else y + sigma_for(self.snr, y) * _normal_like(y, rng)


def sigma_for(snr: float, y: Any) -> Any:
    """One sigma for all measurements, from the mean of their variances over the rows of `y`."""
    return (((y - y.mean(0)) ** 2).mean() * 10 ** (-snr / 10)) ** 0.5


def _normal_like(values: Any, rng: np.random.Generator | None) -> Any:
    if isinstance(values, np.ndarray):
        # The harness seeds the global generator, so a solver that passes none still repeats.
        return (rng or np.random).standard_normal(values.shape)
    return values.new_empty(values.shape).normal_()
