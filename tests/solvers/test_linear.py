import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge

from support import fitted, gaussian

SIGNALS = np.random.default_rng(0).standard_normal((300, 20)).cumsum(1) + 5
MATRIX = gaussian(6, 20)


def test_lmmse_is_least_squares_regression():
    y = SIGNALS @ MATRIX.T
    solver = fitted("lmmse", MATRIX, {"train": SIGNALS})
    np.testing.assert_allclose(solver.reconstruct(y), LinearRegression().fit(y, SIGNALS).predict(y), atol=1e-8)
    assert solver.parameters == 6 * 20 + 20


def test_lmmse_under_noise_is_ridge_regression():
    y = SIGNALS @ MATRIX.T
    expected = Ridge(len(y) * y.var(0).mean() / 10).fit(y, SIGNALS).predict(y)
    np.testing.assert_allclose(
        fitted("lmmse", MATRIX, {"train": SIGNALS, "snr": 10}).reconstruct(y), expected, atol=1e-8
    )


def test_pca_is_scikit_learns():
    solver, oracle = fitted("pca", MATRIX, {"train": SIGNALS}), PCA(6).fit(SIGNALS)
    expected = oracle.inverse_transform(oracle.transform(SIGNALS))
    np.testing.assert_allclose(solver.reconstruct(solver.measure(SIGNALS)), expected, atol=1e-8)


def test_pca_of_fewer_signals_than_measurements_has_orthonormal_axes_led_by_scikit_learns():
    x = np.random.default_rng(0).standard_normal((10, 60))
    axes = fitted("pca", np.empty((20, 60)), {"train": x}).state()["axes"]
    np.testing.assert_allclose(axes @ axes.T, np.eye(20), atol=1e-12)
    np.testing.assert_allclose(np.abs(np.vecdot(axes[:9], PCA(9).fit(x).components_)), 1)
