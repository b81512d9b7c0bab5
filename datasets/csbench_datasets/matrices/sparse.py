"""Matrices that are mostly zero."""

import math

import numpy as np
from numpy.random import Generator

from csbench import Array, InputError

ONES_PER_COLUMN = 8


def sparse_binary(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Eight equal entries at random in each unit column, or M/4 if that is fewer."""
    ones = max(1, min(ONES_PER_COLUMN, m // 4))
    column = (np.arange(m) < ones) / math.sqrt(ones)
    return rng.permuted(np.repeat(column[:, None], math.prod(shape), axis=1), axis=0)


def polynomial(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """DeVore's deterministic matrix: a column is the graph of a polynomial over a prime field.

    It is his (2007) when M is the square of a prime p. For other M, it takes the next such p and the first M
    rows, so its coherence is higher. Columns are the N polynomials of least degree.
    """
    if m < 3:
        raise InputError(f"The polynomial matrix needs M of 3 or more, but M is {m}.")
    prime = math.isqrt(m - 1) + 1
    while any(prime % factor == 0 for factor in range(2, prime)):
        prime += 1
    points, codes = np.arange(prime)[:, None], np.arange(math.prod(shape))
    values, power = np.zeros((prime, len(codes)), int), np.ones_like(points)
    while codes.any():
        codes, coefficients = np.divmod(codes, prime)
        values, power = (values + coefficients * power) % prime, power * points % prime
    point, value = np.divmod(np.arange(m), prime)
    return np.asarray((values[point] == value[:, None]) / math.sqrt(m / prime))


def local_structural(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Each row is a random, positive average of neighbouring samples.

    After Gao et al. (2015), whose idea it keeps but not their exact windows: ours are Gaussian, cut off at
    two deviations or so, and spread evenly over the signal.
    """
    places = np.indices(shape).reshape(len(shape), -1).T
    # Farthest-point sampling spreads any number of centres over any shape.
    centres, nearest = [], rng.random(len(places)) + 1e9
    for _ in range(m):
        centres.append(np.square(places - places[nearest.argmax()]).sum(1))
        nearest = np.minimum(nearest, centres[-1] + rng.random(len(places)) / 2)
    distances, reach = np.array(centres), max(nearest.max(), 1.0)
    rows = np.exp(-distances / reach) * (distances <= 1.5 * reach) * rng.uniform(0.5, 1.5, distances.shape)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))
