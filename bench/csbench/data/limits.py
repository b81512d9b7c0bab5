"""Sizes past which csbench refuses to start."""

import psutil

from csbench.errors import InputError

MAX_LENGTH = 16_384
"""Matrices are dense, and most solvers hold an N x N one."""


def require_length(n: int, what: str) -> None:
    if n > MAX_LENGTH:
        raise InputError(
            f"{what}: a signal has {n:,} samples, too large for memory (the limit is {MAX_LENGTH:,}). "
            "Cut images into blocks with --block 32, and long recordings into shorter rows."
        )


def require_memory(samples: int, what: str) -> None:
    """The data must fit in a third of the memory as float64, to leave room for copies and solvers."""
    limit = psutil.virtual_memory().total // 3
    if samples * 8 > limit:
        raise InputError(
            f"{what} is too large for memory: it needs {samples * 8 / 1e9:.1f} GB or more, and the limit "
            f"here is {limit / 1e9:.1f} GB. Use fewer or shorter signals."
        )
