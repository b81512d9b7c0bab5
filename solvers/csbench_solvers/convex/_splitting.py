"""The two parts of a splitting step that NumPy is slow at: a product with sparse rows, and the update."""

import numpy as np

from csbench import Array
from csbench_solvers._compiled import LANES, aligned, compiled, load, spread, store, tiled
from csbench_solvers._device import Batch

PIECE = 128
"""The rows of a tile that fit in the first-level cache."""
DENSE = 0.45
"""Past this share of non-zeros, a plain product is faster."""


class SparseProduct:
    """z @ matrix.T, for rows z that are mostly zero."""

    def __init__(self, matrix: Batch) -> None:
        self.matrix = matrix
        if isinstance(matrix, np.ndarray):
            by_tile = tiled(matrix.T, np.float32).swapaxes(0, 1)
            self.tiles = aligned(by_tile.shape, np.float32)
            self.tiles[:] = by_tile

    def __reduce__(self) -> tuple[type, tuple[Batch]]:
        return SparseProduct, (self.matrix,)  # a pickled array would lose its alignment

    def __call__(self, z: Batch) -> Batch:
        if isinstance(z, np.ndarray):
            product = aligned((len(z), len(self.tiles), LANES), np.float32)
            if _sparse_product(z, self.tiles, product):
                return np.ascontiguousarray(product.reshape(len(z), -1)[:, : len(self.matrix)])
        return z @ self.matrix.T


@compiled("b1(f4[:,::1], f4[:,:,::1], f4[:,:,::1])")
def _sparse_product(z: Array, tiles: Array, product: Array) -> bool:
    """Goes through the matrix in pieces that stay in the nearest cache for the whole batch. Gives up on dense `z`."""
    places, values, count = np.empty(z.size, np.uint32), np.empty(z.size, np.float32), np.uint64(0)
    pieces = -(-z.shape[1] // PIECE)
    ends = np.zeros(pieces * len(z) + 1, np.uint64)
    for piece in range(pieces):
        for s in range(len(z)):
            for c in range(np.uint64(piece * PIECE), np.uint64(min((piece + 1) * PIECE, z.shape[1]))):
                places[count], values[count] = c, z[s, c]
                count += np.uint64(z[s, c] != 0)
            ends[piece * len(z) + s + 1] = count
    if count > DENSE * z.size:
        return False
    for piece in range(pieces):
        for t in range(len(tiles)):
            for s in range(len(z)):
                total = load(product, (s, t)) if piece else spread(np.float32(0))
                for i in range(ends[piece * len(z) + s], ends[piece * len(z) + s + 1]):
                    total += spread(values[i]) * load(tiles, (t, places[i]))
                store(product, (s, t), total)
    return True


def relax(v: Batch, z: Batch, move: Batch, anchor: Batch, plain: Batch, weight: Batch) -> None:
    """Take each row of `v` from its anchor, or from itself where `plain`, towards its reflection in `z - move`."""
    if isinstance(v, np.ndarray):
        _relax_rows(v, z, move, anchor, plain, weight)
    else:
        v[:] = _relaxed(v, z, move, v.where(plain[:, None], anchor), weight)


def _relaxed(v: Batch, z: Batch, move: Batch, base: Batch, weight: Batch) -> Batch:
    return base + weight * ((z - move) + (z - move) - v - base)


_relaxed_number = compiled()(_relaxed)


@compiled("void(f4[:,::1], f4[:,::1], f4[:,::1], f4[:,::1], b1[::1], f4[:,::1])")
def _relax_rows(v: Array, z: Array, move: Array, anchor: Array, plain: Array, weight: Array) -> None:
    for s in range(len(v)):
        own, w = plain[s], weight[s, 0]
        for c in range(v.shape[1]):
            now = v[s, c]
            v[s, c] = _relaxed_number(now, z[s, c], move[s, c], now if own else anchor[s, c], w)
