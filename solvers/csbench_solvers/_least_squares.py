"""Least squares on a support."""

import numpy as np
from scipy.linalg import get_lapack_funcs

from csbench import Array
from csbench_solvers._compiled import compiled


@compiled("f4[:,::1](f4[:,::1], i8[::1])", "f8[:,::1](f8[:,::1], i8[::1])")
def _gather_block(gram: Array, support: Array) -> Array:
    """The upper triangle of gram[support][:, support]."""
    block = np.empty((len(support), len(support)), gram.dtype)
    for i in range(len(support)):
        source, rest, row = gram[support[i]], support[i:], block[i, i:]
        for j in range(len(rest)):
            row[j] = source[np.uint64(rest[j])]
    return block


class SupportFitter:
    """Fits by the Gram matrix, whose blocks are cheaper to gather than to compute."""

    def __init__(self, matrix: Array, dtype: type[np.floating] = np.float64, gram: Array | None = None) -> None:
        self.atoms = np.ascontiguousarray(matrix.T, dtype)
        self.gram = matrix.T @ matrix if gram is None else gram.astype(dtype)
        # A slight ridge, so that dependent atoms share their value.
        self.gram.flat[:: len(self.gram) + 1] += 4 * np.finfo(dtype).eps * self.gram.diagonal().max()

    def solve(self, support: Array, correlations: Array) -> Array:
        """The values on `support`, from those atoms' correlations with y."""
        cholesky_solve = get_lapack_funcs("posv", (self.gram,))
        _, values, singular = cholesky_solve(
            _gather_block(self.gram, support).T, correlations, overwrite_a=True, lower=True
        )
        if singular:
            values = np.linalg.lstsq(self.gram[np.ix_(support, support)], correlations)[0]
        return np.asarray(values)

    def fit(self, y: Array, support: Array) -> tuple[Array, Array]:
        """The values on `support` that best explain y, and the residual."""
        atoms = self.atoms[support]
        values = self.solve(np.ascontiguousarray(support), atoms @ y) if len(support) else np.zeros(0)
        return values, y - values @ atoms
