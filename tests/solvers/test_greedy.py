import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp

import oracles
from support import fitted, gaussian, relative_errors, sparse_signals


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("k", [1, 17, 48])
def test_omp_gives_scikit_learns_answers(seed, k):
    matrix = gaussian(50, 121, seed)
    matrix /= np.linalg.norm(matrix, axis=0)
    y = np.random.default_rng(seed + 9).standard_normal((10, 50))
    expected = orthogonal_mp(matrix, y.T, n_nonzero_coefs=k).T
    np.testing.assert_allclose(fitted("omp", matrix, sparsity=k).reconstruct(y), expected, atol=1e-8)


def test_omp_stops_when_the_residual_is_zero():
    matrix, x = gaussian(60, 100), sparse_signals(8, 100, 4)
    assert fitted("omp", matrix, sparsity=500).solve(x @ matrix.T).iterations.tolist() == [4] * 8


@pytest.mark.parametrize("name", ["omp", "cosamp", "iht"])
@pytest.mark.parametrize("seed", range(4))
def test_exact_recovery_with_any_column_norms(name, seed):
    lengths = 10 ** np.random.default_rng(seed).uniform(-2, 2, 200)
    matrix, x = gaussian(100, 200, seed) * lengths, sparse_signals(20, 200, 10, seed) / lengths
    assert (
        relative_errors(fitted(name, matrix, sparsity=10 + 10 * (name == "omp")).reconstruct(x @ matrix.T), x).max()
        < 1e-8
    )


@pytest.mark.parametrize("name", ["cosamp", "iht"])
def test_noisy_answers_are_those_of_the_plain_version(name):
    matrix, x = gaussian(80, 160), sparse_signals(12, 160, 8)
    y = x @ matrix.T + 0.005 * np.random.default_rng(1).standard_normal((12, 80))
    expected = oracles.per_signal(getattr(oracles, name), matrix, 8)(y)
    np.testing.assert_allclose(fitted(name, matrix, sparsity=8).reconstruct(y), expected, atol=1e-4)


def test_bounded_iht_keeps_to_the_bounds_and_gains_by_them():
    matrix, x = gaussian(60, 200), sparse_signals(40, 200, 20, signed=False)
    free, bounded = (
        fitted("iht", matrix, {"bounds": (0, 1)}, bounded=each).reconstruct(x @ matrix.T) for each in (False, True)
    )
    assert 0 <= bounded.min() <= bounded.max() <= 1
    assert relative_errors(bounded, x).mean() < relative_errors(free, x).mean() / 2


def test_iht_grows_its_support_no_further_than_a_signal_needs():
    matrix, x = gaussian(150, 500), sparse_signals(20, 500, 12)
    found = fitted("iht", matrix).solve(x @ matrix.T)
    assert relative_errors(found.x, x).max() < 1e-8
    assert np.median(found.iterations) <= 70
