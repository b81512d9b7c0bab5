"""Keeping the machine quiet while a cell is timed, across all runs that share a cache folder."""

import fcntl
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from csbench.execute.provenance import machine_id


@contextmanager
def turn(folder: Path, alone: bool) -> Generator[None]:
    """Any number of tasks hold a turn together, unless one needs it alone."""
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
    with (folder / f".{machine_id()}.lock").open("a") as lock:
        # Whoever waits holds the queue, or a steady flow of tasks would starve the one that times.
        with (folder / f".{machine_id()}.queue").open("a") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield
