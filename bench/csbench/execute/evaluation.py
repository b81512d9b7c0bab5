"""Reconstructing signals and scoring each one."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from csbench import scoring
from csbench.arrays import Array
from csbench.contract import Solution, Solver
from csbench.data import blocks
from csbench.data.prepared import Split
from csbench.execute import calls
from csbench.execute.outcome import Outcome, TaskError
from csbench.execute.setting import Setting
from csbench.sensing import CHUNK

SHOWN, WORST = 6, 2
"""The gallery keeps the first signals, which every solver shares, and each solver's worst."""
THUMBNAIL = 256


def evaluate(
    solver: Solver, y: Array, split: Split, count: int, setting: Setting, peak: float, purpose: str
) -> Outcome:
    bounds = setting.training.bounds
    columns: dict[str, list[Array]] = defaultdict(list)
    kept: dict[int, Array] = {}
    worst: list[tuple[float, int, Array]] = []
    done = 0
    for truth, found in _reconstructions(solver, y, split, count, setting.training.shape):
        estimate = found.x.clip(*bounds) if bounds else found.x
        scores = scoring.errors(truth, estimate, peak)
        if not np.isfinite(scores["mse"]).all():
            raise TaskError("non_finite", "reconstruct returned values so large that their error overflows.")
        for name, values in (scores | {"iterations": found.iterations, "converged": found.converged}).items():
            columns[name].append(np.full(len(truth), np.nan) if values is None else values)
        kept |= {done + row: estimate[row] for row in range(min(SHOWN - done, len(truth)))}
        worst += [(-scores["mse"][row], done + row, estimate[row].copy()) for row in np.argsort(-scores["mse"])[:WORST]]
        worst = sorted(worst, key=lambda each: each[:2])[:WORST]
        done += len(truth)
    outcome = Outcome(arrays={name: np.concatenate(parts) for name, parts in columns.items()})
    if purpose == "test" and setting.noise.trial == 0:
        shown = [(index, False, x) for index, x in kept.items()] + [(index, True, x) for _, index, x in worst]
        _add_pictures(outcome, shown, split, setting)
    return outcome


def _reconstructions(
    solver: Solver, y: Array, split: Split, count: int, shape: tuple[int, ...]
) -> Iterator[tuple[Array, Solution]]:
    """Runs of whole signals, (count, ...), each with its solution in the same shape."""
    rows, n = split.head(count), int(np.prod(shape))
    if split.block is None:
        for start in range(0, count, CHUNK):
            found = calls.solved(solver, y[start : start + CHUNK], n)
            truth = rows[start : start + CHUNK].astype(np.float64).reshape(-1, *shape)
            yield truth, Solution(found.x.reshape(truth.shape), found.iterations, found.converged)
        return
    for size, (start, stop) in zip(split.sizes, pairwise(split.starts(count)), strict=False):
        whole = calls.decodes_images(solver, split)
        found = calls.solved(solver, calls.as_grid(y[start:stop], size, split.block) if whole else y[start:stop], n)
        yield (
            blocks.join(rows[start:stop], size, split.block)[None].astype(np.float64),
            Solution(
                blocks.join(found.x, size, split.block)[None],
                None if found.iterations is None else found.iterations.mean(keepdims=True),
                None if found.converged is None else found.converged.min(keepdims=True),
            ),
        )


def _add_pictures(outcome: Outcome, shown: list[tuple[int, bool, Array]], split: Split, setting: Setting) -> None:
    """Each picture is the original, the estimate and, under signal noise, what the sensor saw, in 256 levels."""
    last = max(index for index, _, _ in shown)
    starts, rows = split.starts(last + 1), split.head(last + 1)
    sources = [rows]
    if setting.noise.signal_noise:
        sources.append(np.concatenate(list(setting.noise.corrupted(rows, "test"))))
    pictures, outcome.values["pictures"] = [], []
    for index, is_worst, estimate in shown:
        original, *noisy = (
            blocks.join(each[starts[index] : starts[index + 1]], estimate.shape, split.block)
            if split.block
            else each[index].reshape(estimate.shape)
            for each in sources
        )
        margin = float(np.ptp(original)) * (0.25 if original.ndim == 1 else 0) or 1e-300
        low, high = setting.training.bounds or (original.min() - margin, original.max() + margin)
        stack = np.stack([original, estimate, *noisy]).astype(np.float64)
        if original.ndim == 2:
            stride = -(-max(original.shape) // THUMBNAIL)
            stack = stack[:, ::stride, ::stride]
        pictures.append(np.rint(255 * ((stack.clip(low, high) - low) / (high - low or 1))).astype(np.uint8).ravel())
        outcome.values["pictures"].append({"index": int(index), "worst": is_worst, "shape": stack.shape})
    outcome.arrays["pictures"] = np.concatenate(pictures)
