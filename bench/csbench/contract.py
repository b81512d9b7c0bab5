"""The contract between a solver and the harness."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from csbench.arrays import Array, State
from csbench.problem import Problem


@dataclass(frozen=True)
class Requires:
    """What a solver needs. Too few training signals is an error; the rest make a cell not applicable."""

    training_signals: int = 0
    sparse_matrix: bool = False
    identity_basis: bool = False
    image: bool = False
    bounds: bool = False


@dataclass(frozen=True, eq=False)
class Solution:
    """Reconstructions, with what an iterative solver knows about each."""

    x: Array
    iterations: Array | None = None
    converged: Array | None = None


if TYPE_CHECKING:
    _default = property
else:

    class _default:
        """A property that a solver may also simply assign, as in `self.parameters = 100`."""

        def __init__(self, compute):
            self.compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance, owner):
            return self if instance is None else self.compute(instance)


class Solver(ABC):
    """Subclass this as a dataclass, whose fields are the parameters, and define `reconstruct`."""

    def prepare(self, data: Problem) -> None:  # noqa: B027
        """Do the work that every M, matrix and trial shares. `data` has signals but no matrix."""

    def fit(self, problem: Problem) -> None:  # noqa: B027
        """Get ready for one matrix, or learn one. Keep what is learned on `self`."""

    @abstractmethod
    def reconstruct(self, y: Array) -> Array:
        """(batch, M) -> (batch, N), keeping no state between calls."""

    def measure(self, x: Array) -> Array:
        """(batch, N) -> (batch, M). Defining this puts a solver in the learned-sensing league."""
        raise NotImplementedError(f"{type(self).__name__} is measured by the protocol's matrix")

    def solve(self, y: Array) -> Solution:
        """`reconstruct`, with iterations and convergence where the solver has them."""
        return Solution(self.reconstruct(y))

    def reconstruct_image(self, y: Array) -> Array:
        """(rows, columns, M) -> (rows, columns, N). Defining this declares that whole images are decoded."""
        return self.reconstruct(y.reshape(-1, y.shape[-1])).reshape(*y.shape[:2], -1)

    @_default
    def learns_sensing(self) -> bool:
        """Whether this instance measures for itself."""
        return defines(self, "measure")

    @_default
    def requires(self) -> Requires:
        return Requires()

    @_default
    def parameters(self) -> int:
        """The number of learned weights and biases. By default, those of the torch modules on `self`."""
        torch = sys.modules.get("torch")
        if torch is None:
            return 0
        sizes: dict[int, int] = {}
        pending = list(vars(self).values())
        while pending:
            value = pending.pop()
            if isinstance(value, torch.nn.Module):
                sizes |= {id(weights): weights.numel() for weights in value.parameters()}
            elif isinstance(value, torch.nn.Parameter):
                sizes[id(value)] = value.numel()
            elif isinstance(value, list | tuple | dict):
                pending.extend(value.values() if isinstance(value, dict) else value)
        return sum(sizes.values())

    def files(self) -> Iterable[str | Path]:
        """Files or folders that the solver reads, such as weights. Their content is part of the cache key."""
        return ()

    def diagnostics(self) -> dict[str, float]:
        """Figures about the fit to store with the cell, such as a validation score."""
        return {}

    def state(self) -> State:
        """The named arrays that a saved model needs besides its matrix."""
        return {}

    def restore(self, problem: Problem, state: State) -> None:
        """Become the solver that gave `state`. `problem` holds no signals."""
        self.fit(problem)


def defines(solver: Solver, method: str) -> bool:
    """Whether the solver's class replaces the contract's default for `method`."""
    return getattr(type(solver), method) is not getattr(Solver, method)


def solution_of(solver: Solver, y: Array) -> Solution:
    """What `reconstruct` returns, through `solve` unless a subclass has since replaced `reconstruct`."""
    for cls in type(solver).__mro__:
        if "solve" in vars(cls):
            return solver.solve(y)
        if "reconstruct" in vars(cls):
            break
    return Solution(solver.reconstruct(y))
