"""Sparsifying bases, and the wrapper that gives one to any sparse solver."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from csbench.arrays import Array, State
from csbench.checked import CheckedSolver
from csbench.contract import Solution
from csbench.errors import unknown
from csbench.problem import Problem


@dataclass(kw_only=True)
class SparseSolver(CheckedSolver):
    """A solver of sparse coefficients. It gets the matrix times the basis, and its answer is synthesised."""

    basis: str | None = None
    """"identity", "dct" or an orthogonal wavelet. By default, the protocol's."""

    def __post_init__(self) -> None:
        if self.basis is not None:
            check_basis(self.basis)

    @abstractmethod
    def setup_sparse(self, matrix: Array, problem: Problem) -> None:
        """Get ready to recover c from y = `matrix` c."""

    @abstractmethod
    def recover(self, y: Array) -> Solution:
        """The coefficients behind each row of `y`."""

    def setup(self, problem: Problem, state: State) -> None:
        name = self.basis or problem.basis
        self.atoms = None if name == "identity" else basis_atoms(name, problem.shape)
        self.setup_sparse(problem.matrix if self.atoms is None else problem.matrix @ self.atoms.T, problem)

    def coefficients(self, signals: Array, problem: Problem) -> Array:
        """Signals in this solver's basis, for one that learns from them."""
        name = self.basis or problem.basis
        return signals if name == "identity" else signals @ basis_atoms(name, problem.shape).T

    def clipped(self, coefficients: Array, bounds: tuple[float, float]) -> Array:
        """The coefficients of the nearest signals within `bounds`."""
        if self.atoms is None:
            return coefficients.clip(*bounds)
        return np.asarray((coefficients @ self.atoms).clip(*bounds) @ self.atoms.T)

    def decode(self, y: Array) -> Solution:
        found = self.recover(y)
        return found if self.atoms is None else replace(found, x=found.x @ self.atoms)


def check_basis(name: str) -> None:
    if name in ("identity", "dct"):
        return
    import pywt

    wavelets = [each for family in ("haar", "db", "sym", "coif") for each in pywt.wavelist(family)]
    if name not in ("wavelet", *wavelets):
        listed = ["identity", "dct", "wavelet", "haar", "db2", "db4", "db8", "sym4", "sym8", "coif1", "coif2"]
        raise unknown("basis", name, listed)


def basis_atoms(name: str, shape: tuple[int, ...]) -> Array:
    """An orthonormal (N, N) matrix whose rows are the atoms, for signals of this shape."""
    check_basis(name)
    if name == "dct":
        from scipy.fft import dct

        first, *second = (dct(np.eye(size), axis=0, norm="ortho") for size in shape)
        return np.kron(first, second[0]) if second else first
    return _wavelet_atoms("db4" if name == "wavelet" else name, shape)


def _wavelet_atoms(wavelet: str, shape: tuple[int, ...]) -> Array:
    import pywt

    n = int(np.prod(shape))
    analysed = np.eye(n).reshape(n, *shape)
    coarse = analysed
    while max(coarse.shape[1:]) >= 4:
        for axis in range(1, coarse.ndim):
            lines = np.moveaxis(coarse, axis, -1)
            if lines.shape[-1] < 4:
                continue
            # PyWavelets pads an odd length, which is no longer a basis. The odd sample joins the coarse band.
            even = lines.shape[-1] // 2 * 2
            low, high = pywt.dwt(lines[..., :even], wavelet, "periodization")
            lines[...] = np.concatenate([low, lines[..., even:], high], -1)
        coarse = coarse[:, *(slice((size + 1) // 2 if size >= 4 else size) for size in coarse.shape[1:])]
    return np.ascontiguousarray(analysed.reshape(n, n).T)
