"""Speed against peers: one thread, 256 digits, M/K = 128/64, 300/150 and 500/200."""

import numpy as np
import pytest
import torch

import oracles
from perf.peers import SIZES, report, report_speed, side_by_side, sklearn_omp, spams_lasso, spams_omp, unit_matrix
from support import fitted, relative_errors, sparse_signals


def test_omp(x):
    times = []
    for m, k in SIZES:
        matrix = unit_matrix(m)
        y = x @ matrix.T
        functions = (
            fitted("omp", matrix, sparsity=k).reconstruct,
            spams_omp(matrix, k, "f8"),
            spams_omp(matrix, k, "f4"),
            sklearn_omp(matrix, k),
        )
        seconds, answers = side_by_side([(function, y) for function in functions])
        times.append(seconds)
        assert (relative_errors(answers[0], answers[3]) < 1e-6).mean() >= 0.98  # near ties aside
        assert max(np.median(relative_errors(each @ matrix.T, y)) for each in answers) < 0.2
    ours, double, single, scikit = np.transpose(times)
    report_speed("omp over SPAMS float64", ours, double, 4)
    report_speed("omp over SPAMS float32", ours, single, 2)
    report_speed("omp over scikit-learn", ours, scikit, 1)


def test_bpdn(x):
    times = []
    for m, _ in SIZES:
        matrix = unit_matrix(m)
        y = x @ matrix.T
        fast, reference = (fitted(name, matrix, epsilon=0.01).reconstruct for name in ("bpdn", "bpdn_cvxpy"))
        reference(y[:1])  # cvxpy compiles the problem at its first solve
        seconds, (ours, lasso, cvxpy) = side_by_side([(fast, y), (spams_lasso(matrix, 0.01), y), (reference, y[:16])])
        times.append(seconds)
        assert max(np.linalg.norm(each @ matrix.T - y, axis=1).max() for each in (ours, lasso)) <= 0.0101
        np.testing.assert_allclose(np.abs(ours[:16]).sum(1), np.abs(cvxpy).sum(1), rtol=1e-3)
        np.testing.assert_allclose(np.abs(ours).sum(1), np.abs(lasso).sum(1), rtol=1e-3)
    ours, lasso, cvxpy = np.transpose(times)
    report_speed("bpdn over SPAMS lasso float64", ours, lasso, 4)
    report_speed("bpdn over bpdn_cvxpy", ours, cvxpy, 200)


@pytest.mark.parametrize(("name", "params"), [("omp", {"sparsity": 150}), ("bpdn", {"epsilon": 0.01})])
def test_two_threads(name, params, x):
    matrix = unit_matrix(300)
    y = np.tile(x @ matrix.T, (16, 1))
    calls = [(fitted(name, matrix, {"threads": threads}, **params).reconstruct, y) for threads in (1, 2)]
    (one, two), answers = side_by_side(calls, 20, 30)
    assert np.median(relative_errors(*answers)) < 1e-6
    report(f"{name} on two threads over one, on {len(y):,} digits", one / two, 1.7)


@pytest.mark.parametrize("name", ["cosamp", "iht"])
def test_against_the_plain_version(name, x):
    times = []
    for m, k in SIZES:
        matrix, easy = unit_matrix(m), sparse_signals(64, 784, m // 12)
        assert relative_errors(fitted(name, matrix, sparsity=m // 12).reconstruct(easy @ matrix.T), easy).max() < 1e-8
        functions = fitted(name, matrix, sparsity=k).reconstruct, oracles.per_signal(getattr(oracles, name), matrix, k)
        seconds, answers = side_by_side([(function, x @ matrix.T) for function in functions], 3)
        times.append(seconds)
        ours, plain = (relative_errors(each, x).mean() for each in answers)
        assert ours <= 1.03 * plain + 0.003
    report_speed(f"{name} over plain NumPy", *np.transpose(times), 5)


@pytest.mark.parametrize("name", ["rbm_omp", "dbn_omp"])
def test_a_pursuit_with_a_prior_against_omp(name, x, digits):
    matrix = unit_matrix(250)
    calls = [(fitted(each, matrix, digits).reconstruct, x @ matrix.T) for each in (name, "omp")]
    (ours, omp), answers = side_by_side(calls)
    assert relative_errors(answers[0], x).mean() < relative_errors(answers[1], x).mean() / 4
    report(f"{name} as a multiple of omp's time at M = 250", ours / omp, 10, at_most=True)


def test_gmm_against_scikit_learns_omp(x, digits):
    small, large = unit_matrix(200), unit_matrix(500)
    calls = (fitted("gmm", small, digits).reconstruct, x @ small.T), (sklearn_omp(large, 200), x @ large.T)
    (ours, scikit), answers = side_by_side(calls)
    assert max(np.median(relative_errors(each, x)) for each in answers) < 0.01
    report("gmm at M = 200 as a multiple of scikit-learn's OMP at 500/200", ours / scikit, 1.5, at_most=True)


def test_ssdae_against_its_bare_products(x, digits):
    solver = fitted("ssdae", np.empty((64, 784)), digits, epochs=1)
    y, (first, _), (second, _) = solver.measure(x), *solver.decoder_layers
    (ours, bare), answers = side_by_side(
        [(solver.reconstruct, y), (lambda y: y @ first @ second, torch.tensor(y))], 200
    )
    assert answers[0].shape == answers[1].shape
    report("ssdae as a multiple of its bare matrix products", ours / bare, 1.3, at_most=True)
