"""Calling a solver: inputs that it may spoil, and outputs that are checked."""

import sys
from typing import Any

import numpy as np

from csbench.arrays import Array
from csbench.contract import Solution, Solver, defines, solution_of
from csbench.data import blocks
from csbench.data.prepared import Split
from csbench.execute.outcome import TaskError


def checked_output(output: Any, shape: tuple[int, ...], method: str, copy: bool = True) -> Array:
    """A float64 copy, so that a solver that reuses its buffer changes nothing afterwards."""
    if hasattr(output, "detach"):
        output = output.detach().cpu().double()
    try:
        array = np.asarray(output)
    except ValueError:
        array = np.empty((), object)
    if array.shape != shape or array.dtype.kind not in "biuf":
        found = f"shape {array.shape} and type {array.dtype}" if array.ndim else type(output).__name__
        raise TaskError("wrong_shape", f"{method} must return real numbers of shape {shape}, but returned {found}.")
    if not np.isfinite(array).all():
        count = (~np.isfinite(array)).any(-1).sum()
        raise TaskError("non_finite", f"{method} returned NaN or infinity in {count} of {array[..., 0].size} rows.")
    return array.astype(np.float64, copy=copy)


def measured(solver: Solver, x: Array, m: int) -> Array:
    return checked_output(solver.measure(x), (len(x), m), "measure")


def decodes_images(solver: Solver, split: Split) -> bool:
    return split.block is not None and defines(solver, "reconstruct_image")


def as_grid(y: Array, size: tuple[int, ...], block: int | None) -> Array:
    assert block
    return y.reshape(*blocks.grid(size, block), -1)


def solved(solver: Solver, y: Array, n: int) -> Solution:
    """The checked solution for rows of measurements, or for one image's grid of them."""
    if y.ndim == 3:
        whole = checked_output(solver.reconstruct_image(y.copy()), (*y.shape[:2], n), "reconstruct_image")
        return Solution(whole.reshape(-1, n))
    found = solution_of(solver, y.copy())
    iterations, converged = (
        None if each is None else checked_output(np.reshape(each, (-1, 1)), (len(y), 1), "solve")[:, 0]
        for each in (found.iterations, found.converged)
    )
    return Solution(checked_output(found.x, (len(y), n), "reconstruct"), iterations, converged)


def wait_for(device: str) -> None:
    """A GPU returns before it has finished."""
    if device != "cpu" and (torch := sys.modules.get("torch")):
        torch.cuda.synchronize()
