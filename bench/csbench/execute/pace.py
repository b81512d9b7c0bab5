"""How fast the machine is just now.

A shared core loses a third of its speed or more, for seconds at a time, whenever its sibling thread has work. That is
more than the regressions that the gate must catch, so timing waits such spells out and records what is left of them.
"""

import math
import os
import random
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from csbench.arrays import Array

SHORTEST_JUDGED = 6e-5
"""The seconds under which a call is mostly the interpreter's overhead: too unsteady to judge, or to wait for."""
DISTURBED = 1.35
"""A probe this many times the fastest one means that the core is shared. Clock speeds alone vary less."""
PROBES = 12
"""A core that has just woken up is slow for the first few."""
SETTLING_SECONDS = 0.03
"""A lull in a busy spell is usually shorter than this."""


@dataclass
class Pace:
    fastest: float = math.inf
    """The quickest probe of this run."""
    patience: float = 20.0
    """The seconds that the run may still spend waiting."""

    def is_calm(self) -> bool:
        # The interpreter suffers most from a shared core, and its speed is the same in every process.
        for attempt in range(PROBES):
            start = time.perf_counter()
            sum(range(4000))
            seconds = time.perf_counter() - start
            self.fastest = min(self.fastest, seconds)
            if attempt and seconds < DISTURBED * self.fastest:
                return True
        return False

    def wait_for_calm(self) -> None:
        if self.is_calm():
            return
        start = disturbed = now = time.perf_counter()
        while now - disturbed < SETTLING_SECONDS and now - start < self.patience:
            if not self.is_calm():
                _move_to_any_core()
                disturbed = time.perf_counter()
            now = time.perf_counter()
        self.patience -= now - start

    def listen(self) -> Callable[[], None]:
        """Probe now and then while other work goes on, to learn the best pace. Returns the function that ends it."""
        stop = threading.Event()

        def probe() -> None:
            while not stop.wait(0.02):
                _move_to_any_core()
                self.is_calm()

        threading.Thread(target=probe, daemon=True).start()
        return stop.set


def _move_to_any_core() -> None:
    """Cores have their spells at different times, and the scheduler cannot see them. The thread stays free to move."""
    if sys.platform == "linux":
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {random.SystemRandom().choice(list(allowed))})
        os.sched_setaffinity(0, allowed)


@cache
def _reference_input() -> Array:
    return np.random.default_rng(0).random((96, 96))


def reference_seconds() -> float:
    """Matrix products, element-wise passes and the interpreter, as in a solver. The first round warms up.

    Stored runs are compared by this figure, so the workload must never change.
    """
    square, rounds = _reference_input(), []
    for _ in range(3):
        start = time.perf_counter()
        np.tanh(square @ square @ square * 1e-3)
        sum(range(4000))
        rounds.append(time.perf_counter() - start)
    return min(rounds[1:])
