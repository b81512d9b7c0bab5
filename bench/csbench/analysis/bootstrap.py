"""One bootstrap for every interval.

Its resampling depends only on the counts of signals and trials. So the draws of two rows on the same signals
are paired, and their difference is a draw of the paired difference.
"""

from functools import lru_cache

import numpy as np

from csbench.arrays import Array
from csbench.hashing import rng_from

DRAWS = 2000
BUCKETS = 1000
"""Past this many, signals are resampled in groups. Their order is random, so the groups are alike."""


def draws(values: Array) -> Array:
    """Draws of the mean of a (trials, signals) table, with trials and signals both resampled."""
    centred = values - values.mean()
    return np.asarray(values.mean() + _shifts(centred.mean(0), "signals") + _shifts(centred.mean(1), "trials"))


def interval(drawn: Array, level: float = 0.95) -> tuple[float, float]:
    ordered, tail = np.sort(drawn), int((1 - level) / 2 * len(drawn))
    return float(ordered[tail]), float(ordered[-1 - tail])


def _shifts(deviations: Array, unit: str) -> Array:
    count = len(deviations)
    groups = min(count, BUCKETS)
    sums = np.bincount(np.arange(count) % groups, deviations / count)
    return np.asarray(_weights(groups, unit) @ sums.astype(np.float32), np.float64)


@lru_cache(16)
def _weights(count: int, unit: str) -> Array:
    if count == 1:
        return np.zeros((DRAWS, 1), np.float32)
    rng = rng_from("bootstrap", unit, count)
    picks = rng.integers(count, size=(DRAWS, count)) + count * np.arange(DRAWS)[:, None]
    resampled = np.bincount(picks.ravel(), minlength=DRAWS * count).reshape(DRAWS, count) - 1
    # A few values understate their own spread. This widens the draws as Student's t does.
    return np.asarray(resampled * np.sqrt(count / rng.chisquare(count - 1, (DRAWS, 1))), np.float32)
