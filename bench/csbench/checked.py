"""A validated front for solvers that also serve as a library."""

from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

import numpy as np

from csbench.arrays import Array, State, real_batch
from csbench.contract import Solution, Solver
from csbench.errors import InputError
from csbench.problem import Problem
from csbench.threads import limit_threads

SHARED_SAMPLES = 12_000
"""A smaller batch is not worth starting threads for."""


class CheckedSolver(Solver):
    """Checks its input, splits large batches, and can be saved and restored with no more code.

    A subclass defines `setup` and `decode`, and `learn` if it reads training signals. Fitting is `learn`
    then `setup`; restoring is `setup` alone, so the two cannot disagree.
    """

    chunk = 256
    """The most signals that `decode` gets at once. Those of under 1,024 samples come in multiples of it."""
    threaded: ClassVar[bool] = True
    """Whether chunks may be decoded side by side."""

    def learn(self, problem: Problem) -> State:
        """All that comes from the training signals, as named arrays."""
        return {}

    @abstractmethod
    def setup(self, problem: Problem, state: State) -> None:
        """Get ready to decode, from the matrix and the learned arrays alone."""

    @abstractmethod
    def decode(self, y: Array) -> Solution:
        """Reconstruct checked, float64 measurements."""

    def fit(self, problem: Problem) -> None:
        name, needs = type(self).__name__, self.requires
        if not (problem.m if self.learns_sensing else problem.matrix is not None):
            raise InputError(f"{name} needs a Problem with {'m' if self.learns_sensing else 'a matrix'}.")
        if needs.training_signals and len(problem.train) < needs.training_signals:
            raise InputError(
                f"{name} needs at least {needs.training_signals} training signals, but got {len(problem.train)}."
            )
        if needs.bounds and problem.bounds is None:
            raise InputError(f"{name} was asked to keep to the data's bounds, but the Problem has none.")
        if needs.identity_basis and (basis := getattr(self, "basis", None) or problem.basis) != "identity":
            raise InputError(f"{name} needs the identity basis here, not {basis}.")
        if needs.image and len(problem.shape) != 2:
            raise InputError(f"{name} needs images, but the signals have shape {problem.shape}.")
        state = self.learn(problem)
        if problem.snr is not None and not self.learns_sensing:
            state["noise_sigma"] = np.array(problem.noise_sigma())
        self.restore(problem, state)

    def restore(self, problem: Problem, state: State) -> None:
        self.m, self.n, self.threads, self._state = problem.m, problem.n, problem.threads, state
        if not self.learns_sensing:
            self.sigma = float(state["noise_sigma"]) if "noise_sigma" in state else problem.noise_sigma()
        self.setup(problem, state)

    def state(self) -> State:
        return self._state

    def reconstruct(self, y: Array) -> Array:
        return self.solve(y).x

    def solve(self, y: Array) -> Solution:
        y = np.ascontiguousarray(self.checked(y, "measurements"), np.float64)
        if not len(y):
            return Solution(np.empty((0, self.n)))
        threads = self.threads if self.threaded else 1
        if len(y) < 2 or len(y) * self.n < SHARED_SAMPLES:
            threads = 1
        size = self.chunk * max(1, 1024 // self.n)
        if threads == 1 and len(y) <= size:
            return self.decode(y)
        return self._in_chunks(y, min(len(y), threads * -(-len(y) // (size * threads))), threads)

    def _in_chunks(self, y: Array, count: int, threads: int) -> Solution:
        x = np.empty((len(y), self.n))

        def fill(part: Array, place: Array) -> tuple[Array | None, Array | None]:
            found = self.decode(part)
            if np.shape(found.x) != place.shape:
                raise ValueError(f"decode must return shape {place.shape}, but returned {np.shape(found.x)}.")
            # Copied at once, so that the next chunk reuses the memory: fresh pages can cost more than a quick solver.
            place[:] = found.x
            return found.iterations, found.converged

        parts = np.array_split(y, count), np.array_split(x, count)
        if threads == 1:
            facts = list(map(fill, *parts, strict=True))
        else:
            with limit_threads(1, "blas"), ThreadPoolExecutor(threads) as pool:
                facts = list(pool.map(fill, *parts))
        return Solution(x, *(None if each[0] is None else np.concatenate(each) for each in zip(*facts, strict=True)))

    def checked(self, batch: Array, what: str) -> Array:
        """A batch of "measurements" or "signals", refused unless it is finite, real and the right width."""
        if not hasattr(self, "_state"):
            raise InputError(f"Call fit(csbench.Problem(...)) before giving {type(self).__name__} {what}.")
        return real_batch(batch, self.m if what == "measurements" else self.n, what)
