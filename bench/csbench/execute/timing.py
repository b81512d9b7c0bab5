"""Timing `reconstruct`, beside a reference workload that shows how fast the machine was just then."""

import gc
import time
from collections.abc import Callable, Iterator
from itertools import batched, pairwise

import numpy as np

from csbench.arrays import Array
from csbench.contract import Solver
from csbench.data.prepared import Split
from csbench.execute import calls
from csbench.execute.outcome import WAITING, Outcome
from csbench.execute.pace import SHORTEST_JUDGED, Pace, reference_seconds
from csbench.execute.setting import Setting

MAX_CALLS = 31
BUDGETS = ((7, 0.25), (3, 1.0), (1, 3.0))
"""(calls, seconds): timing stops once it has made that many calls and spent that long."""
PROBE_EVERY, REFERENCE_EVERY = 2e-4, 1e-3
"""The seconds of calls between checks that the machine is calm, and between runs of the reference workload."""


def time_batches(
    solver: Solver,
    y: Array,
    signals: tuple[tuple[Split, int], ...],
    batch_size: int,
    setting: Setting,
    pace: Pace,
    begin: Callable[[str], None],
) -> Outcome:
    """The first batch warms up. No batch is given twice."""
    seconds: list[float] = []
    reference: list[float] = []
    since_probe = since_reference = 0.0
    begin("reconstruct")
    for inputs in _batches(solver, y, signals, batch_size):
        if since_probe >= PROBE_EVERY and min(seconds) >= SHORTEST_JUDGED / 2:
            begin(WAITING)
            pace.wait_for_calm()
            begin("reconstruct")
            since_probe = 0.0
        call = solver.reconstruct_image if inputs[0].ndim == 3 else solver.reconstruct
        gc.disable()
        try:
            start = time.perf_counter()
            outputs = [call(each) for each in inputs]
            calls.wait_for(setting.device)
            seconds.append(time.perf_counter() - start)
        finally:
            gc.enable()
        for given, output in zip(inputs, outputs, strict=True):
            calls.checked_output(output, (*given.shape[:-1], setting.training.n), "reconstruct")
        since_probe, since_reference = since_probe + seconds[-1], since_reference + seconds[-1]
        if since_reference >= REFERENCE_EVERY and len(seconds) > 1:
            reference.append(reference_seconds())
            since_reference = 0.0
        if any(len(seconds) > count and sum(seconds[1:]) > budget for count, budget in BUDGETS):
            break
    # A brief disturbance of the reference would excuse a real slowdown, so this is its lower quartile.
    quartile = sorted(reference)[len(reference) // 4] if reference else reference_seconds()
    values = {"call_seconds": seconds[1:] or seconds, "reference_seconds": quartile, "patience": pace.patience}
    return Outcome(values=values)


def _batches(solver: Solver, y: Array, signals: tuple[tuple[Split, int], ...], size: int) -> Iterator[list[Array]]:
    """The arguments of the calls that reconstruct each full batch of signals."""
    first = signals[0][0]
    starts = np.cumsum([0, *np.concatenate([np.diff(split.starts(count)) for split, count in signals])])
    if not calls.decodes_images(solver, first):
        return ([y[start:stop].copy()] for start, stop in pairwise(starts[::size]))
    sizes = [each for split, count in signals for each in split.sizes[:count]]
    grids = (
        calls.as_grid(y[a:b].copy(), each, first.block) for (a, b), each in zip(pairwise(starts), sizes, strict=True)
    )
    return (list(batch) for batch in batched(grids, size, strict=False) if len(batch) == size)
