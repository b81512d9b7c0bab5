"""What holds for every built-in solver."""

import numpy as np
import pytest

import csbench
from csbench import registry
from csbench_solvers import _device
from support import brief, fitted, gaussian, relative_errors, sparse_signals

NAMES = registry.names("solver")
SPARSE = ["omp", "cosamp", "iht", "bpdn", "bpdn_cvxpy", "fista", "amp", "bcs_lp"]


def matrix_for(name, m=24, n=64):
    return csbench.matrix("sparse_binary", m, n) if name == "bcs_bp" else gaussian(m, n)


def training(scale=1.0):
    signals = sparse_signals(120, 64, 3) * scale
    return {"train": signals[:100], "validation": signals[100:], "shape": (8, 8)}


def measure(solver, matrix, x):
    return solver.measure(x) if solver.learns_sensing else x @ matrix.T


@pytest.mark.parametrize("name", NAMES)
def test_conforms(name):
    csbench.check(type(csbench.solver(name)), **brief(name))


@pytest.mark.parametrize("name", NAMES)
def test_the_scale_of_the_data_does_not_matter(name):
    matrix, x = matrix_for(name), sparse_signals(6, 64, 3, seed=1)
    results = []
    for scale in (1.0, 1024.0, 2.0**-30):
        solver = fitted(name, matrix, training(scale), **brief(name))
        results.append(solver.reconstruct(measure(solver, matrix, x * scale)) / scale)
    np.testing.assert_allclose(results[1:], [results[0]] * 2, atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_bad_measurements_are_refused(name):
    with pytest.raises(csbench.InputError, match="fit"):
        csbench.solver(name).reconstruct(np.zeros((1, 24)))
    solver = fitted(name, matrix_for(name), training(), **brief(name))
    for y, cause in (
        (np.full((2, 24), np.nan), "NaN"),
        (np.ones((2, 24), complex), "complex"),
        (np.ones((2, 5)), "shape"),
    ):
        with pytest.raises(csbench.InputError, match=cause):
            solver.reconstruct(y)
    assert solver.reconstruct(np.empty((0, 24))).shape == (0, 64)


@pytest.mark.parametrize("m", [1, 64])
@pytest.mark.parametrize("name", NAMES)
def test_the_ends_of_m(name, m):
    matrix = matrix_for(name, m)
    solver = fitted(name, matrix, training(), **brief(name))
    assert np.isfinite(solver.reconstruct(measure(solver, matrix, sparse_signals(3, 64, 3, seed=1)))).all()


@pytest.mark.parametrize(("matrix", "cause"), [([[np.nan, 1]], "NaN"), ([[1j, 1]], "complex"), ([1.0, 2.0], "shape")])
def test_a_bad_matrix_is_refused(matrix, cause):
    with pytest.raises(csbench.InputError, match=cause):
        csbench.Problem(matrix=np.array(matrix))


@pytest.mark.parametrize("kind", ["plain", "mask", "repeated rows", "zero column"])
@pytest.mark.parametrize("name", SPARSE)
def test_defaults_recover_sparse_signals_under_awkward_matrices(name, kind):
    matrix, x = gaussian(70, 128), sparse_signals(6, 128, 5)
    if kind == "mask":
        matrix = matrix > 0
    elif kind == "repeated rows":
        matrix[-5:] = matrix[:5]
    elif kind == "zero column":
        matrix[:, 7] = x[:, 7] = 0
    assert np.median(relative_errors(fitted(name, matrix).reconstruct(x @ matrix.T), x)) < 1e-3


@pytest.mark.parametrize("basis", ["dct", "db2"])
@pytest.mark.parametrize("name", SPARSE)
def test_a_basis_serves_every_sparse_solver(name, basis):
    from csbench.basis import basis_atoms

    matrix, x = gaussian(60, 99), sparse_signals(4, 99, 4) @ basis_atoms(basis, (9, 11))
    solver = fitted(name, matrix, {"shape": (9, 11), "basis": basis})
    assert relative_errors(solver.reconstruct(x @ matrix.T), x).max() < 1e-3


@pytest.mark.parametrize("name", ["omp", "bpdn", "iht"])
def test_threads_and_chunks_change_no_answer(name):
    matrix, x = gaussian(40, 64), sparse_signals(600, 64, 4)
    errors = relative_errors(fitted(name, matrix, {"threads": 2}).reconstruct(x @ matrix.T), x)
    assert (errors < 1e-5).mean() > 0.99


@pytest.mark.parametrize(
    ("name", "params"),
    [
        *((name, {}) for name in ("bpdn", "iht", "fista", "amp", "tv", "lmmse", "pca")),
        ("bpdn", {"epsilon": 0.1, "bounded": True}),
        ("bpdn", {"epsilon": 0.1, "bounded": True, "basis": "dct"}),
        ("iht", {"bounded": True}),
        ("tv", {"epsilon": 0.1, "bounded": True}),
    ],
)
def test_the_gpu_code_path_agrees_on_torch_tensors(name, params):
    """torch's device "cpu:0" takes the path of "cuda" in the matrix solvers."""
    assert not isinstance(_device.on_device(np.ones(1), "cpu:0"), np.ndarray)
    matrix, x = gaussian(32, 64), sparse_signals(5, 64, 3)
    solvers = [
        fitted(name, matrix, training() | {"device": each, "bounds": (-1, 1)}, **params) for each in ("cpu", "cpu:0")
    ]
    first, second = (solver.reconstruct(measure(solver, matrix, x)) for solver in solvers)
    assert isinstance(second, np.ndarray)
    np.testing.assert_allclose(first, second, atol=5e-3)
