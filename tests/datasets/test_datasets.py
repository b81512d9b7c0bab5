import numpy as np
import pytest

import csbench
from csbench import registry
from csbench.folders import data_folder
from support import fitted, relative_errors, sparse_signals

DRAWN = [name for name in registry.names("matrix") if name != "set11_phi"]


def coherence(matrix):
    unit = matrix / np.linalg.norm(matrix, axis=0)
    return np.abs(np.triu(unit.T @ unit, 1)).max()


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("mnist_sample", (10_000, 1000, 1000)),
        ("mnist", (55_000, 5000, 10_000)),
        ("fashion_mnist", (55_000, 5000, 10_000)),
        ("t91", (80, 7, 4)),
        ("set11", (0, 0, 11)),
    ],
)
def test_splits_are_apart_and_in_their_bounds(name, counts):
    if name != "mnist_sample" and not (data_folder() / name).is_dir():
        pytest.skip(f"{name} is not in CSBENCH_DATA")
    found = csbench.dataset(name)
    assert (len(found.train), len(found.validation), len(found.test)) == counts
    assert 0 <= min(each.min() for each in found.test) < 0.9 < max(each.max() for each in found.test) <= 1
    assert not {each.tobytes() for each in found.train} & {each.tobytes() for each in found.test}


def test_sparse_signals_have_their_sparsity():
    assert set(np.count_nonzero(csbench.dataset("sparse", length=50, sparsity=7).test, axis=1)) == {7}


@pytest.mark.parametrize("name", DRAWN)
def test_every_matrix_repeats_and_has_its_shape_at_any_m(name):
    for m, shape in ((3, (7,)), (20, (5, 9)), (45, (5, 9))):
        matrix = csbench.matrix(name, m, shape)
        assert matrix.shape == (m, np.prod(shape))
        np.testing.assert_array_equal(matrix, csbench.matrix(name, m, shape))


@pytest.mark.parametrize("name", DRAWN)
def test_every_matrix_lets_basis_pursuit_recover_sparse_signals(name):
    from csbench.basis import basis_atoms

    # Local averages are coherent with spikes by design: they are for smooth signals.
    basis = "dct" if name == "local_structural" else "identity"
    matrix, x = csbench.matrix(name, 121, (16, 16)), sparse_signals(9, 256, 4)
    x = x @ basis_atoms("dct", (16, 16)) if basis == "dct" else x
    solver = fitted("bpdn", matrix, {"shape": (16, 16), "basis": basis})
    assert np.median(relative_errors(solver.reconstruct(x @ matrix.T), x)) < 1e-3


def test_each_matrix_has_the_property_that_names_it():
    def draw(name, m=49, n=128):
        return csbench.matrix(name, m, n)

    assert draw("gaussian", 400, 800).var() == pytest.approx(1 / 400, rel=0.01)
    assert set(np.unique(draw("bernoulli") * 7).round(9)) == {-1, 1}
    np.testing.assert_array_equal(draw("toeplitz")[1:, 1:], draw("toeplitz")[:-1, :-1])
    shifts = {tuple(np.roll(draw("circulant")[0], shift)) for shift in range(128)}
    assert len(shifts & set(map(tuple, draw("circulant")))) == 49
    np.testing.assert_allclose(draw("orthonormal") @ draw("orthonormal").T, np.eye(49), atol=1e-12)
    np.testing.assert_allclose(draw("hadamard") @ draw("hadamard").T, np.eye(49) * 128 / 49, atol=1e-12)
    assert set(np.count_nonzero(draw("sparse_binary"), axis=0)) == {8}
    # DeVore: polynomials of degree 2 over the field of 7 agree at 2 points at most.
    assert coherence(draw("polynomial")) == pytest.approx(2 / 7)
    assert coherence(draw("low_coherence")) < 0.6 * coherence(draw("gaussian"))
    local = draw("local_structural")
    assert max(np.ptp(np.flatnonzero(row)) for row in local) < 10
    assert local.any(0).all()
