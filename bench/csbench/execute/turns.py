"""Keeping the machine quiet while a cell is timed, across all runs that share a cache folder."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer

from csbench.folders import cache_folder
from csbench.hashing import digest

PATIENCE = 5.0


class Turns:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._lock = Path(tempfile.gettempdir(), f"csbench-{os.getuid()}-{digest(cache_folder().absolute())[:12]}.lock")

    @contextmanager
    def take(self, alone: bool) -> Generator[None]:
        """Any number of tasks hold a turn together, unless one needs it alone."""
        with self._lock.open("a") as lock:
            # Whoever waits holds the queue, or a steady flow of tasks would starve the one that times.
            with self._lock.with_suffix(".queue").open("a") as queue:
                self._acquire(queue.fileno(), fcntl.LOCK_EX)
                self._acquire(lock.fileno(), fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
            yield

    def _acquire(self, file: int, kind: int) -> None:
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            notice = Timer(PATIENCE, self._say, ["Waiting for another csbench run, since cells are timed alone."])
            notice.start()
            try:
                fcntl.flock(file, kind)
            finally:
                notice.cancel()
