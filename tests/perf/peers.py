"""Public peers, and timing side by side."""

import time
import warnings

import numpy as np
import spams
from sklearn.linear_model import orthogonal_mp

import csbench
from csbench.execute.pace import Pace

SIZES = ((128, 64), (300, 150), (500, 200))
REPORT = []
PACE = Pace()


def unit_matrix(m, n=784):
    matrix = csbench.matrix("gaussian", m, n)
    return matrix / np.linalg.norm(matrix, axis=0)


def spams_omp(matrix, k, dtype, threads=1):
    # Without eps=0.0, its float32 version returns zeros.
    atoms = np.asfortranarray(matrix, dtype)
    return lambda y: spams.omp(np.asfortranarray(y.T, dtype), atoms, L=k, eps=0.0, numThreads=threads).toarray().T


def spams_lasso(matrix, epsilon, threads=1):
    atoms = np.asfortranarray(matrix)
    return lambda y: (
        spams.lasso(np.asfortranarray(y.T, float), D=atoms, lambda1=epsilon**2, mode=1, numThreads=threads).toarray().T
    )


def sklearn_omp(matrix, k):
    def solve(y):
        with warnings.catch_warnings(action="ignore"):  # that it stopped early, at a zero residual
            return orthogonal_mp(matrix, y.T, n_nonzero_coefs=k, precompute=True).T.reshape(len(y), -1)

    return solve


def side_by_side(calls, rounds=7, budget=8.0):
    """The least seconds a signal for each (function, batch), called in turn. Slow ones get fewer rounds."""
    times, answers = [[] for _ in calls], [None] * len(calls)
    for _ in range(rounds):
        for index, (function, batch) in enumerate(calls):
            if sum(times[index]) < budget:
                PACE.patience = 3.0
                PACE.wait_for_calm()
                start = time.perf_counter()
                answers[index] = function(batch)
                times[index].append(time.perf_counter() - start)
    return [min(each) / len(batch) for each, (_, batch) in zip(times, calls, strict=True)], answers


def report(what, value, goal, at_most=False, detail=""):
    met = value <= goal if at_most else value >= goal
    side = "most" if at_most else "least"
    REPORT.append(f"{'met   ' if met else 'MISSED'} {what}: {value:.4g} (goal: at {side} {goal:g}) {detail}")


def report_speed(what, ours, theirs, goal):
    ratio = np.exp(np.mean(np.log(np.divide(theirs, ours))))
    shown = (", ".join(f"{1e3 * each:.3g}" for each in times) for times in (ours, theirs))
    report(what, ratio, goal, detail="ms a signal: {} against {}".format(*shown))
