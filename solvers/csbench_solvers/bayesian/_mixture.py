"""A mixture of Gaussians over whole signals, and its posterior mean given linear measurements."""

import numpy as np
from scipy.linalg import lapack
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from csbench import Array, State

SHRINKAGE = 0.05
"""The share of the pooled variance added to each component, for what its own signals never showed."""


def learn_mixture(signals: Array, components: int, rank: int, seed: int) -> State:
    """k-means clusters, each with a covariance of low rank plus a diagonal."""
    centred = signals - signals.mean(0)
    axes = randomized_svd(centred[:10_000], min(40, *centred.shape), n_iter=2, random_state=seed)[2]
    distinct = len(np.unique(centred @ axes[0]))
    labels = KMeans(min(components, distinct), n_init=1, max_iter=50, random_state=seed).fit_predict(centred @ axes.T)
    clusters = [signals[labels == label] for label in np.unique(labels)]
    factors = np.zeros((len(clusters), min(rank, signals.shape[1]), signals.shape[1]), np.float32)
    for cluster, factor in zip(clusters, factors, strict=True):
        kept = min(len(factor), -(-len(cluster) // 2))
        _, singular, axes = randomized_svd(cluster - cluster.mean(0), kept, n_iter=2, random_state=seed)
        factor[:kept] = axes * singular[:, None] / np.sqrt(len(cluster))
    rest = (np.array([cluster.var(0) for cluster in clusters]) - np.square(factors).sum(1)).clip(0)
    return {
        "shares": np.array([len(cluster) / len(signals) for cluster in clusters], np.float32),
        "means": np.array([cluster.mean(0) for cluster in clusters]),
        "factors": factors,
        "diagonals": 2 * rest + SHRINKAGE * rest.mean(0) + 1e-3 * rest.mean() + 1e-7,
    }


class MixturePosterior:
    def __init__(self, state: State, matrix: Array, noise: Array) -> None:
        """`noise` is the variance of each measurement."""
        self.matrix = matrix.astype(np.float32)
        self.means, self.factors, self.diagonals = state["means"], state["factors"], state["diagonals"]
        self.centres = self.means @ self.matrix.T
        self.whiteners = np.empty((len(self.means), len(matrix), len(matrix)), np.float32)
        for whitener, factor, diagonal in zip(self.whiteners, self.factors, self.diagonals, strict=True):
            root = np.concatenate([factor @ matrix.T, (matrix * np.sqrt(diagonal)).T])
            whitener[:] = lapack.dtrtri(np.linalg.cholesky(root.T @ root + np.diag(noise)), lower=True)[0].T
        self.log_weights = np.log(state["shares"]) + np.log(self.whiteners.diagonal(0, 1, 2)).sum(1)

    def mean(self, y: Array) -> Array:
        white = (y - self.centres[:, None]) @ self.whiteners
        scores = self.log_weights[:, None] - np.vecdot(white, white) / 2
        weights = np.exp(scores - scores.max(0))
        weights *= weights > 1e-4
        weights /= weights.sum(0)
        x = np.zeros((len(y), self.matrix.shape[1]), np.float32)
        for k in np.flatnonzero(weights.any(1)):
            rows = np.flatnonzero(weights[k])
            pull = white[k, rows] @ self.whiteners[k].T @ self.matrix
            change = pull @ self.factors[k].T @ self.factors[k] + pull * self.diagonals[k]
            x[rows] += weights[k, rows, None] * (self.means[k] + change)
        return x
