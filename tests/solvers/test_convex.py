import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import Lasso

from csbench.basis import basis_atoms
from support import fitted, gaussian, relative_errors, sparse_signals


def test_the_reference_solves_the_linear_program():
    matrix, y = gaussian(15, 40), np.random.default_rng(1).standard_normal((1, 15))
    expected = linprog(np.ones(80), A_eq=np.hstack([matrix, -matrix]), b_eq=y[0]).fun
    assert np.abs(fitted("bpdn_cvxpy", matrix).reconstruct(y)).sum() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("epsilon", [0.0, 0.01, 0.7])
@pytest.mark.parametrize(("bounded", "basis"), [(False, "identity"), (True, "identity"), (True, "dct")])
@pytest.mark.parametrize("uneven", [False, True])
def test_bpdn_matches_cvxpy(epsilon, bounded, basis, uneven):
    matrix = gaussian(30, 64) * (np.random.default_rng(2).uniform(0.2, 5, 64) if uneven else 1)
    y = np.concatenate([sparse_signals(3, 64, k, signed=False) for k in (4, 25)]) @ matrix.T
    fast, slow = (
        fitted(name, matrix, {"bounds": (0, 1), "basis": basis}, epsilon=epsilon, bounded=bounded).solve(y)
        for name in ("bpdn", "bpdn_cvxpy")
    )
    atoms = np.eye(64) if basis == "identity" else basis_atoms(basis, (64,))
    assert fast.converged.all()
    np.testing.assert_allclose(np.abs(fast.x @ atoms.T).sum(1), np.abs(slow.x @ atoms.T).sum(1), rtol=1e-3)
    assert (np.linalg.norm(fast.x @ matrix.T - y, axis=1) <= (1.01 * epsilon or 2e-5 * np.linalg.norm(y, axis=1))).all()
    if bounded:
        assert -1e-9 <= min(fast.x.min(), slow.x.min() + 1e-6) <= max(fast.x.max(), slow.x.max() - 1e-6) <= 1 + 1e-9


@pytest.mark.parametrize("name", ["bpdn", "bpdn_cvxpy"])
def test_an_impossible_constraint_is_never_called_converged(name):
    matrix = gaussian(20, 30)
    outside = fitted(name, matrix, {"bounds": (0, 1)}, bounded=True, epsilon=0.01).solve(
        np.full((2, 30), 50.0) @ matrix.T
    )
    matrix[1] = matrix[0]
    inconsistent = fitted(name, matrix, epsilon=0.01).solve(np.arange(40.0).reshape(2, 20))
    for found in (outside, inconsistent):
        assert np.isfinite(found.x).all()
        assert not found.converged.any()


def test_bpdn_that_runs_out_of_iterations_says_so():
    found = fitted("bpdn", gaussian(30, 90), iterations=5).solve(np.random.default_rng(1).standard_normal((4, 30)))
    assert found.iterations.tolist() == [5] * 4
    assert not found.converged.any()


def test_the_default_epsilon_follows_the_noise():
    matrix, x = gaussian(40, 80), sparse_signals(200, 80, 4)
    y = x @ matrix.T
    residual = fitted("bpdn", matrix, {"train": x, "snr": 20}).reconstruct(y[:5]) @ matrix.T - y[:5]
    np.testing.assert_allclose(np.linalg.norm(residual, axis=1), np.sqrt(40 * y.var(0).mean() / 100), rtol=1e-3)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_fista_matches_scikit_learns_lasso(nonnegative):
    matrix = gaussian(40, 100)
    matrix /= np.linalg.norm(matrix, axis=0)
    y = sparse_signals(1, 100, 8) @ matrix.T
    lasso = Lasso(
        0.05 * np.abs(y @ matrix).max() / 40, fit_intercept=False, positive=nonnegative, tol=1e-12, max_iter=10**6
    )
    found = fitted("fista", matrix, penalty=0.05, nonnegative=nonnegative).reconstruct(y)
    np.testing.assert_allclose(found[0], lasso.fit(matrix, y[0]).coef_, atol=1e-2)


@pytest.mark.parametrize(("shape", "epsilon", "bounded"), [((48,), 0, False), ((6, 8), 0, False), ((6, 8), 0.2, True)])
def test_tv_agrees_with_cvxpy(shape, epsilon, bounded):
    matrix = gaussian(20, 48)
    y = matrix @ np.random.default_rng(1).random(48).round()
    x = cp.Variable(48)
    grid = np.arange(48).reshape(shape)
    steps = [
        x[np.concatenate([np.delete(grid, 0, axis), grid.take([-1], axis)], axis).ravel()] - x
        for axis in range(len(shape))
    ]
    variation = cp.sum(cp.norm(cp.vstack(steps), axis=0))
    limits = [cp.norm(matrix @ x - y) <= epsilon, *([x >= 0, x <= 1] if bounded else [])]
    least = cp.Problem(cp.Minimize(variation), limits).solve(cp.CLARABEL)
    expected = x.value
    x.value = fitted("tv", matrix, {"shape": shape, "bounds": (0, 1)}, epsilon=epsilon, bounded=bounded).reconstruct(
        y[None]
    )[0]
    assert variation.value == pytest.approx(least, rel=2e-3)
    assert relative_errors(x.value[None], expected[None]) < 0.03
    assert np.linalg.norm(matrix @ x.value - y) <= 1.01 * epsilon + 1e-6
