"""Plain versions of the greedy solvers, one signal at a time, to check answers and speed against."""

import numpy as np


def _whitened(matrix):
    """The same preconditioning as csbench's: unit columns, orthogonal rows, unit columns again."""
    first = np.linalg.norm(matrix, axis=0)
    left, singular, right = np.linalg.svd(matrix / first, full_matrices=False)
    second = np.linalg.norm(right, axis=0)
    return right / second, left / singular, first * second


def per_signal(method, matrix, k):
    unit, mixer, lengths = _whitened(matrix)
    return lambda y: np.array([method(unit, row @ mixer, k) for row in y]) / lengths


def cosamp(matrix, y, k, iterations=50):
    m, n = matrix.shape
    merged = min(3 * k, max(int(np.ceil(0.7 * m)), k + 1))
    x, best, least, stalled = np.zeros(n), np.zeros(n), np.inf, 0
    for step in range(iterations):
        merit = np.abs(matrix.T @ (y - matrix @ x))
        merit[x != 0] = np.inf
        support = np.argsort(merit)[-(merged if step else min(2 * k, merged)) :]
        values = np.linalg.lstsq(matrix[:, support], y)[0]
        kept = np.argsort(np.abs(values))[-k:]
        x = np.zeros(n)
        x[support[kept]] = values[kept]
        energy = np.sum((y - matrix @ x) ** 2)
        stalled = 0 if energy < 0.99 * least else stalled + 1
        if energy < least:
            best, least = x, energy
        if energy < 1e-10 * (y @ y) or stalled == 3:
            break
    support = np.flatnonzero(best)
    best[support] = np.linalg.lstsq(matrix[:, support], y)[0]
    return best


def iht(matrix, y, k, iterations=500):
    x, residual, pace, earlier = np.zeros(matrix.shape[1]), y, 1.0, y @ y
    for step in range(1, iterations + 1):
        gradient = matrix.T @ residual
        along = gradient * (x != 0) if x.any() else gradient
        proposal = x + pace * (along @ along) / (np.sum((matrix @ along) ** 2) + 1e-300) * gradient
        proposal[np.argsort(np.abs(proposal))[:-k]] = 0
        left = y - matrix @ proposal
        x, residual, pace = (proposal, left, 1.0) if left @ left <= residual @ residual else (x, residual, pace / 2)
        if step % 10 == 0:
            if residual @ residual < 1e-12 * (y @ y) or residual @ residual > 0.999 * earlier:
                break
            earlier = residual @ residual
    return x
