"""Matrices with fast transforms."""

import math

import numpy as np
from numpy.random import Generator

from csbench import Array


def toeplitz(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Constant diagonals, each N(0, 1/M)."""
    n = math.prod(shape)
    return np.asarray(rng.standard_normal(m + n - 1)[np.arange(n) - np.arange(m)[:, None]] / math.sqrt(m))


def circulant(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """M random rows of a circulant matrix with N(0, 1/M) entries."""
    n = math.prod(shape)
    return np.asarray(rng.standard_normal(n)[np.arange(n) - rng.permutation(n)[:m, None]] / math.sqrt(m))


def hadamard(m: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Random rows and N shuffled columns of a Hadamard matrix, with its constant row first."""
    n = math.prod(shape)
    order = 1 << (n - 1).bit_length()
    # Every other row is blind to the mean, which is most of an image.
    rows = np.append(0, 1 + rng.permutation(order - 1)[: m - 1])
    odd = np.bitwise_count(rows[:, None] & rng.permutation(order)[:n]) % 2
    return np.where(odd, -1, 1) / math.sqrt(m)
