"""Measuring signals as the protocol says: noise on the signal, the sensor, noise on its output, quantisation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from csbench.arrays import Array
from csbench.hashing import rng_from
from csbench.problem import sigma_for

CHUNK = 1000


@dataclass(frozen=True)
class Noise:
    """The noise of one trial. Its draws depend on no solver, and a prefix of the signals gets a prefix of them."""

    seed: int
    trial: int
    signal_noise: float
    snr: float | None

    def corrupted(self, rows: Array, purpose: str) -> Iterator[Array]:
        """Fresh float64 chunks of the signals as the sensor sees them."""
        rng = rng_from("signal noise", purpose, self.seed, self.trial)
        for chunk in _chunks(rows):
            yield chunk + self.signal_noise * rng.standard_normal(chunk.shape) if self.signal_noise else chunk

    def measure(
        self, sensor: Callable[[Array], Array], rows: Array, purpose: str, train: Array, bits: int | None
    ) -> Array:
        y = np.concatenate([sensor(chunk) for chunk in self.corrupted(rows, purpose)])
        if self.snr is None and bits is None:
            return y
        calibration = np.concatenate([sensor(chunk) for chunk in _chunks(train)])
        if self.snr is not None:
            rng = rng_from("measurement noise", purpose, self.seed, self.trial, y.shape[1])
            y += sigma_for(self.snr, calibration) * rng.standard_normal(y.shape)
        return y if bits is None else quantise(y, calibration.min(0), calibration.max(0), bits)


def quantise(y: Array, low: Array, high: Array, bits: int) -> Array:
    """The centre of each value's bin, of 2 ** bits equal bins between `low` and `high`."""
    step = (high - low) / 2**bits
    bins = np.floor((y - low) / np.where(step > 0, step, 1)).clip(0, 2**bits - 1)
    centres: Array = low + (bins + 0.5) * step
    return centres


def _chunks(rows: Array) -> Iterator[Array]:
    for start in range(0, len(rows), CHUNK):
        yield rows[start : start + CHUNK].astype(np.float64)
