"""A measurement matrix by name or from a file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from csbench import registry
from csbench.arrays import Array, real_array
from csbench.data.files import read_array
from csbench.data.loading import is_path
from csbench.errors import InputError
from csbench.hashing import rng_from


def matrix(source: str | Path, m: int, shape: int | tuple[int, ...], *, seed: int = 0, trial: int = 0) -> Array:
    """The M x N matrix that a run with this seed uses in this trial, for signals of this length or shape."""
    return find_matrix(source, m, (shape,) if isinstance(shape, int) else shape, seed, trial, matrix_file)


def find_matrix(
    source: str | Path, m: int, shape: tuple[int, ...], seed: int, trial: int, read: Callable[[Path, int], Array]
) -> Array:
    n = int(np.prod(shape))
    if not 1 <= m <= n:
        raise InputError(f"M must be between 1 and the signal's length N = {n}, but is {m}.")
    if is_path("matrix", str(source), Path()):
        whole = read(Path(source), n)
        if m > len(whole):
            raise InputError(f"M is {m}, but {source} has only {len(whole)} rows.")
        found = whole[:m]
    else:
        draw = registry.load("matrix", str(source))
        found = real_array(draw(m, shape, rng_from("matrix", seed, trial, m, n)), f"The matrix {source}")
        if found.shape != (m, n):
            raise InputError(f"The matrix {source} has shape {found.shape}, not ({m}, {n}).")
    if not found.any():
        raise InputError(f"The first {m} rows of {source} are all zero.")
    return np.ascontiguousarray(found, np.float64)


def matrix_file(path: Path, n: int) -> Array:
    values = real_array(read_array(path.expanduser())[0], str(path))
    if values.ndim != 2 or values.shape[1] != n:
        hint = " It may need transposing." if values.shape[:1] == (n,) else ""
        raise InputError(f"{path} has shape {values.shape}, but signals of length {n} need {n} columns.{hint}")
    return values
