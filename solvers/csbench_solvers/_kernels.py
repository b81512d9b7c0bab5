"""The compiled loops of the pursuits. They share one file, as numba's cache misses edits to others.

All work on unit columns and their Gram matrix G. With L the Cholesky factor of the chosen atoms' Gram matrix,
row i of `basis` is row i of L^-1 G[chosen]: the correlation of every atom with the i-th orthonormalised one.
Rows are cut into tiles, as gram[atom, tile, lane] and basis[tile, i, lane].
"""

from typing import Any

import numpy as np

from csbench import Array
from csbench_solvers._compiled import LANES, compiled, load, prefetch, spread, store

EXACT = 1e-6
"""A residual under this share of ||y|| is zero, to float32."""
DEPENDENT = 1e-6
"""An atom with less than this share of its energy outside the chosen ones adds nothing."""
WAITING, LOOK_AHEAD_FROM = 32, 40
"""OMP starts the rows of this many likely atoms early, once it has chosen that many."""


@compiled()
def _fetch(row: Array) -> None:
    """Ask for a whole row of G at once. It is in a far cache, and each tile would wait for its part in turn."""
    for t in range(len(row)):
        prefetch(row, (t,))


@compiled()
def _add_atom(
    gram: Array, basis: Array, factor: Array, correlation: Array, start: Array, done: int, k: int, atom: int
) -> Any:
    """Make `atom` the k-th. Returns the residual's component along it, or 0 if it adds nothing.

    `start` is the atom's row of G, less its part along the first `done` rows of the basis.
    """
    _fetch(start)
    tile, lane = divmod(np.uint64(atom), np.uint64(LANES))
    outside, component = gram[atom, tile, lane], correlation[tile, lane]
    for i in range(k):
        factor[k, i] = basis[tile, i, lane]
        outside -= basis[tile, i, lane] * basis[tile, i, lane]
    if outside < (DEPENDENT if gram.itemsize == 4 else DEPENDENT**2):
        correlation[tile, lane] = 0
        return correlation[tile, lane]
    factor[k, k] = np.sqrt(outside)
    scale = np.reciprocal(factor[k, k])
    component *= scale
    for turn in range(len(basis)):
        t = turn if k % 2 else len(basis) - 1 - turn  # to and fro, so that the last tiles are still in the cache
        along = spread(gram.dtype.type(0))
        for i in range(done, k):
            along += spread(factor[k, i]) * load(basis, (t, i))
        row = (load(start, (t,)) - along) * spread(scale)
        store(basis, (t, k), row)
        store(correlation, (t,), load(correlation, (t,)) - spread(component) * row)
    correlation[tile, lane] = 0
    return component


@compiled()
def _copy(target: Array, source: Array) -> None:
    for c in range(len(source)):
        target[c] = source[c]


@compiled()
def _forward(factor: Array, values: Array, k: int) -> None:
    for i in range(k):
        total = 0.0
        for j in range(i):
            total += factor[i, j] * values[j]
        values[i] = (values[i] - total) / factor[i, i]


@compiled()
def _backward(factor: Array, values: Array, k: int) -> None:
    for i in range(k - 1, -1, -1):
        solved = values[i] / factor[i, i]
        values[i] = solved
        for j in range(i):
            values[j] -= solved * factor[i, j]


@compiled()
def _residual(atoms: Array, y: Array, chosen: Array, values: Array, k: int) -> Array:
    residual = y.copy()
    for i in range(k):
        atom, value = chosen[i], values[i]
        for c in range(len(y)):
            residual[c] -= value * atoms[atom, c]
    return residual


@compiled()
def _refine(atoms: Array, y: Array, factor: Array, chosen: Array, values: Array, k: int) -> None:
    """One step of iterative refinement, which takes a float32 solution to near float64's accuracy."""
    residual, change = _residual(atoms, y, chosen, values, k), np.empty(k)
    for i in range(k):
        total, atom = 0.0, chosen[i]
        for c in range(len(y)):
            total += atoms[atom, c] * residual[c]
        change[i] = total
    _forward(factor, change, k)
    _backward(factor, change, k)
    for i in range(k):
        values[i] += change[i]


@compiled()
def _largest(values: Array, bits: Array) -> int:
    """The argmax of magnitudes. Floats order as their bits do, and integer reductions vectorise."""
    if values.itemsize == 8:
        return int(np.argmax(np.abs(values)))
    top = np.int32(0)
    for c in range(len(bits)):
        top = max(top, np.int32(bits[c] & 0x7FFFFFFF))
    where = np.int32(0)
    for c in range(len(bits)):
        where = max(where, np.int32(len(bits) - c) if np.int32(bits[c] & 0x7FFFFFFF) == top else np.int32(0))
    return len(bits) - int(where)


@compiled()
def _look_ahead(gram: Array, basis: Array, correlation: Array, rows: Array, waiting: Array, block: int, k: int) -> None:
    """Start the rows of the four best atoms that are not yet waiting, in one pass over the basis.

    Most will be chosen soon, and that pass is what a step waits for.
    """
    spare, atoms = rows[-1].reshape(-1), waiting[block : block + 4]
    _copy(spare, correlation)
    atoms[:], weights = -1, np.empty((k, 4), gram.dtype)
    for atom in waiting:
        if atom >= 0:
            spare[atom] = 0
    for slot in range(4):
        atoms[slot] = _largest(spare, spare.view(np.int32))
        spare[atoms[slot]] = 0
        _fetch(gram[atoms[slot]])
        tile, lane = divmod(np.uint64(atoms[slot]), np.uint64(LANES))
        for i in range(k):
            weights[i, slot] = basis[tile, i, lane]
    for t in range(len(basis)):
        a, b = load(gram, (atoms[0], t)), load(gram, (atoms[1], t))
        c, d = load(gram, (atoms[2], t)), load(gram, (atoms[3], t))
        for i in range(k):
            row = load(basis, (t, i))
            a, b = a - spread(weights[i, 0]) * row, b - spread(weights[i, 1]) * row
            c, d = c - spread(weights[i, 2]) * row, d - spread(weights[i, 3]) * row
        for slot, started in enumerate((a, b, c, d)):
            store(rows, (block + slot, t), started)


@compiled(
    "void(f4[:,:,::1], f8[:,::1], f8[::1], f8[:,::1], f8[::1], f4[:,::1], f8, f4[:,:,::1], f8[:,::1], i8[::1])",
    "void(f8[:,:,::1], f8[:,::1], f8[::1], f8[:,::1], f8[::1], f8[:,::1], f8, f8[:,:,::1], f8[:,::1], i8[::1])",
)
def omp(
    gram: Array, atoms: Array, lengths: Array, y: Array, norms: Array, start: Array, noise: float, work: Array,
    x: Array, steps: Array,
) -> None:  # fmt: skip
    """For unit `y` with correlations `start`, until `work` is full or the residual is no longer than `noise`."""
    limit, n = len(work) - WAITING - 2, len(gram)
    tiles, rows, basis = work[0], work[1 : WAITING + 2], work[WAITING + 2 :].reshape(-1, limit, LANES)
    waiting, done = np.empty(WAITING, np.int64), np.empty(WAITING, np.int64)
    correlation = tiles.reshape(-1)
    bits = correlation.view(np.int32)
    factor, chosen, values = np.empty((limit, limit), gram.dtype), np.empty(limit, np.int64), np.empty(limit)
    for s in range(len(y)):
        correlation[n:] = 0
        _copy(correlation, start[s])
        k, energy, block, waiting[:] = 0, 1.0, 0, -1
        while k < limit and (noise == 0 or energy > (noise / norms[s]) ** 2):
            atom = _largest(correlation, bits)
            if abs(correlation[atom]) < (EXACT / 3 if gram.itemsize == 4 else EXACT**2):
                break
            slot = -1
            for i in range(WAITING):
                slot = i if waiting[i] == atom else slot
            if slot < 0 and LOOK_AHEAD_FROM <= k < limit - 4:
                slot, block = block, (block + 4) % WAITING
                done[slot : slot + 4] = k
                _look_ahead(gram, basis, correlation, rows, waiting, slot, k)
            if slot < 0:
                values[k] = _add_atom(gram, basis, factor, tiles, gram[atom], 0, k, atom)
            else:
                values[k] = _add_atom(gram, basis, factor, tiles, rows[slot], done[slot], k, atom)
            if values[k]:
                chosen[k], energy, k = atom, energy - values[k] ** 2, k + 1
        _backward(factor, values, k)
        _refine(atoms, y[s], factor, chosen, values, k)
        for i in range(k):
            x[s, chosen[i]] = values[i] * norms[s] / lengths[chosen[i]]
        steps[s] = k


@compiled()
def _highest(values: Array) -> int:
    top = values[0]
    for c in range(len(values)):
        top = max(top, values[c])
    for c in range(len(values)):
        if values[c] == top:
            return c
    return 0


@compiled()
def _log(value: Any) -> Any:
    """For float32, to about 1e-4. LLVM cannot vectorise the library's."""
    bits = np.float32(value).view(np.int32)
    mantissa = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32)
    t = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    series = t * (np.float32(2) + t * t * (np.float32(0.66666) + t * t * np.float32(0.433)))
    return np.float32(np.int32((bits >> 23) - 127)) * np.float32(0.6931472) + series


@compiled(
    "void(f4[:,:,::1], f4[:,:,:,::1], f4[:,:,::1], i8[:,::1], f8[:,::1], i8[::1], f8[::1], f8[::1], i8[::1], "
    "f4[:,::1], f4[:,::1], f4[:,::1], f4[:,::1], f4[:,::1], i8, i8)"
)
def map_steps(
    gram: Array, work: Array, factor: Array, chosen: Array, values: Array, size: Array, energy: Array,
    noise: Array, active: Array, mean: Array, variance: Array, odds: Array, score: Array, outside: Array,
    m: int, count: int,
) -> None:  # fmt: skip
    """Add `count` atoms to each active signal, each with the largest gain in log posterior.

    Row j of `odds` and `score` belongs to signal active[j]. A signal that is done gets an energy of 0.
    """
    one, half, n = np.float32(1), np.float32(0.5), len(gram)
    for j, s in enumerate(active):
        limit, tiles, gains = work.shape[1] - 1, work[s, 0], score[j]
        correlation, basis = tiles.reshape(-1), work[s, 1:].reshape(-1, limit, LANES)
        unexplained = outside[s].reshape(-1, LANES)
        for _ in range(count):
            k = size[s]
            # The pixels not yet chosen are noise too, so the residual gives the noise level.
            precision = np.float32((m - k) / max(energy[s], 1e-7))
            for c in range(n):
                u, v, free = mean[s, c], variance[s, c], outside[s, c]
                q, t = correlation[c] * precision, max(free, np.float32(0)) * precision
                width = one + v * t
                gain = half * ((v * q * q + (q + q - u * t) * u) / width - _log(width)) + odds[j, c]
                gains[c] = gain if free > np.float32(1e-4) else np.float32(-1e30)
            atom = _highest(gains)
            if gains[atom] < -1e29:
                energy[s] = 0
                break
            values[s, k] = _add_atom(gram, basis, factor[s], tiles, gram[atom], 0, k, atom)
            if not values[s, k]:
                outside[s, atom] = 0
                continue
            chosen[s, k], size[s] = atom, k + 1
            energy[s] = max(energy[s] - values[s, k] ** 2, 1e-30)
            for tile in range(len(basis)):
                row = load(basis, (tile, k))
                store(unexplained, (tile,), load(unexplained, (tile,)) - row * row)
            outside[s, atom] = -1
            if energy[s] < 1e-4:  # subtraction has lost its digits: estimate it from the correlations
                energy[s] = max(np.sum(correlation * correlation) * m / n, 1e-30)
            if k + 1 == limit or energy[s] <= max(noise[s] * (m - k - 1), (3 * EXACT) ** 2):
                energy[s] = 0
                break


@compiled("void(f8[:,::1], f8[:,::1], f4[:,:,::1], i8[:,::1], f8[:,::1], i8[::1], f8[:,::1])")
def map_solution(atoms: Array, y: Array, factor: Array, chosen: Array, values: Array, size: Array, x: Array) -> None:
    for s in range(len(y)):
        _backward(factor[s], values[s], size[s])
        _refine(atoms, y[s], factor[s], chosen[s], values[s], size[s])
        for i in range(size[s]):
            x[s, chosen[s, i]] = values[s, i]
