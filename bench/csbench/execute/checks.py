"""The conformance checks, on a small problem of sparse 8 x 8 images."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csbench.arrays import Array
from csbench.contract import Solver
from csbench.errors import InputError
from csbench.execute import calls
from csbench.execute.outcome import BAD_INPUT, Outcome, TaskError
from csbench.execute.tasks import Begin, Task
from csbench.problem import Problem

SHAPE, N, M, BATCH = (8, 8), 64, 32, 12


class Bench:
    """One fitted solver and its measurements."""

    def __init__(self, make: Callable[[], Solver]) -> None:
        rng = np.random.default_rng(0)
        signals = rng.permuted(np.pad(rng.uniform(0.3, 1, (200, 4)), ((0, 0), (0, N - 4))), axis=1)
        self.make, self.solver, self.x = make, make(), signals[-2 * BATCH :]
        self.matrix = rng.standard_normal((M, N)) / np.sqrt(M)
        if self.solver.requires.sparse_matrix:
            self.matrix *= 2 * rng.permuted(np.tile(np.arange(M)[:, None] < M // 4, N), axis=0)
        train = np.resize(signals[:128], (max(128, self.solver.requires.training_signals), N))
        given = {"train": train, "validation": signals[128:160]}

        def problem(matrix: Array, m: int) -> Problem:
            train, validation = (each.copy() for each in given.values())
            return Problem(matrix, m=m, train=train, validation=validation, shape=SHAPE, bounds=(0.0, 1.0), seed=1)

        data, self.problem = (
            problem(self.matrix[:0], 0),
            problem(self.matrix[: 0 if self.solver.learns_sensing else M], M),
        )
        self.solver.prepare(data)
        self.solver.fit(self.problem)
        self.originals = [
            (getattr(each, name), values) for each in (data, self.problem) for name, values in given.items()
        ]
        self.originals += [(self.problem.matrix, self.matrix)] * (not self.solver.learns_sensing)

    def measure(self, x: Array) -> Array:
        return calls.measured(self.solver, x.copy(), M) if self.solver.learns_sensing else x @ self.matrix.T

    def decode(self, y: Array) -> Array:
        return calls.checked_output(self.solver.reconstruct(y.copy()), (len(y), N), "reconstruct")


def _differing(a: Array, b: Array, tolerance: float) -> int:
    return int((np.abs(a - b).max(1) > tolerance * max(np.abs(a).max(), 1e-9)).sum())


def _shapes(bench: Bench) -> str:
    try:
        bench.decode(bench.measure(bench.x[:BATCH]))
    except TaskError as error:
        return str(error) if error.status == "wrong_shape" else ""
    return ""


def _finite(bench: Bench) -> str:
    bench.decode(bench.measure(bench.x[:BATCH]))
    return ""


def _repeatable(bench: Bench) -> str:
    twin = Bench(bench.make)
    first, second = (each.decode(each.measure(each.x[:BATCH])) for each in (bench, twin))
    return "Two fits with one seed gave different results." * bool(_differing(first, second, 1e-6))


def _independent(bench: Bench) -> str:
    x, half = bench.x, BATCH // 2
    others = np.concatenate([np.tile(x[BATCH:].max(0), (half, 1)), x[:half]])
    y, beside = bench.measure(x[:BATCH]), bench.measure(others)
    if _differing(y[:half], beside[half:], 1e-5):
        return "A signal's measurements changed with the other signals in its batch."
    beside[half:] = y[:half]
    count = _differing(bench.decode(y)[:half], bench.decode(beside)[half:], 2e-3)
    return f"{count} of {half} results changed with the other signals in the batch, or with the calls before." * bool(
        count
    )


def _untouched(bench: Bench) -> str:
    x, y = bench.x[:BATCH].copy(), bench.measure(bench.x[:BATCH])
    given = y.copy()
    bench.solver.reconstruct(given)
    if bench.solver.learns_sensing:
        bench.solver.measure(x)
    pairs = {
        "The measurements y": [(given, y)],
        "The signals x": [(x, bench.x[:BATCH])],
        "The Problem's arrays": bench.originals,
    }
    changed = [name for name, each in pairs.items() if not all(np.array_equal(a, b) for a, b in each)]
    return " ".join(f"{name} were changed." for name in changed)


def _single(bench: Bench) -> str:
    bench.measure(bench.x[:1])
    y = bench.measure(bench.x[:BATCH])
    alone = np.concatenate([bench.decode(y[row : row + 1]) for row in range(4)])
    return "Signals alone gave other results than in a batch." * (_differing(bench.decode(y)[:4], alone, 2e-3) > 1)


def _zeros(bench: Bench) -> str:
    bench.decode(np.zeros((3, M)))
    bench.decode(np.concatenate([np.zeros((1, M)), bench.measure(np.concatenate([np.zeros((1, N)), bench.x[:1]]))]))
    return ""


@dataclass(frozen=True)
class Check:
    run: Callable[[Bench], str]
    fix: str


CHECKS = {
    "fit": Check(lambda bench: "", f"Make fit work on a small problem: N = {N}, M = {M}, 128 training signals."),
    "shapes": Check(_shapes, "Return one row a signal: (batch, N) from reconstruct, (batch, M) from measure."),
    "finite output": Check(_finite, "Guard divisions and logarithms, and stop iterations that diverge."),
    "same result for the same seed": Check(_repeatable, "Seed every generator from problem.seed, in fit."),
    "independent of the batch": Check(
        _independent,
        "Keep norms and stopping rules per row, call eval() on torch models, and keep no state between calls.",
    ),
    "inputs untouched": Check(_untouched, "Copy an array before changing it in place: y = y.copy()."),
    "a batch of one": Check(
        _single, "Do not squeeze() the batch axis or take statistics over it: (1, M) must give (1, N)."
    ),
    "all-zero measurements": Check(_zeros, "Do not divide by a norm that can be zero."),
}


def run_checks(make: Callable[[], Solver], begin: Callable[[str], None]) -> dict[str, str]:
    """What went wrong in each check, or nothing. They stop at a failure that all the rest would repeat."""
    problems: dict[str, str] = {}
    for name, check in CHECKS.items():
        begin(f"the check '{name}'")
        try:
            if name == "fit":
                bench = Bench(make)
            problems[name] = check.run(bench)
        except TaskError as error:
            problems[name] = str(error)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            problems[name] = f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
        if problems[name] and name in ("fit", "shapes", "finite output"):
            break
    return problems


@dataclass(frozen=True)
class Conform(Task):
    def run(self, begin: Begin) -> Outcome:
        try:
            self.build()
        except InputError as error:
            return Outcome(BAD_INPUT, str(error))
        return Outcome(values=run_checks(self.build, begin))
