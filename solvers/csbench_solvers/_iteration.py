"""Iterating on a whole batch, dropping each signal as it finishes."""

from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from csbench import Array, Solution
from csbench_solvers._device import Batch, on_device, on_host


class Rows(SimpleNamespace):
    """The iterates: arrays with one row for each unfinished signal. `x` is the estimate."""


def rows_on(device: str, start: dict[str, Array]) -> Rows:
    return Rows(**{name: on_device(values, device, np.float32) for name, values in start.items()})


def iterate(rows: Rows, advance: Callable[[Rows, int], Batch], stride: int, limit: int) -> Solution:
    """`advance(rows, count)` makes `count` iterations and says which signals have converged."""
    x = np.empty(tuple(rows.x.shape))
    iterations, converged = np.zeros(len(x), int), np.zeros(len(x), bool)
    active, made = np.arange(len(x)), 0
    while len(active):
        count = min(stride, limit - made)
        done = advance(rows, count)
        made += count
        finished = on_host(done)
        converged[active], iterations[active] = finished, made
        if made >= limit:
            x[active] = on_host(rows.x)
            break
        if finished.any():
            x[active[finished]], active = on_host(rows.x[done]), active[~finished]
            vars(rows).update({name: values[~done] for name, values in vars(rows).items()})
    return Solution(x, iterations, converged)


def dots(a: Batch, b: Batch) -> Batch:
    """The inner product of each pair of rows, as a column."""
    return (np.vecdot(a, b) if isinstance(a, np.ndarray) else (a * b).sum(-1))[:, None]


def row_norms(y: Array) -> Array:
    """A column of lengths to divide by, so that tolerances are relative and float32 never overflows."""
    norms = np.sqrt(np.einsum("ij,ij->i", y, y))
    if np.count_nonzero((norms > 1e-150) & (norms < 1e150)) < len(y):  # zero, or squares that leave float64's range
        norms = np.hypot.reduce(y, 1, initial=0)
        norms[norms == 0] = 1
    return np.asarray(norms[:, None])


def clamp(values: Batch, low: Batch, high: Batch) -> Batch:
    """Several times faster than NumPy's `clip` when the limits are arrays."""
    if not isinstance(values, np.ndarray):
        return values.clip(low, high)
    clamped = np.maximum(values, low)
    return np.minimum(clamped, high, out=clamped)
