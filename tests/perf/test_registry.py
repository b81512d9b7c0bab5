"""A pytest-benchmark case for every registered solver, plugins too."""

import numpy as np
import pytest

import csbench
from csbench import registry
from support import fitted


@pytest.mark.parametrize("name", registry.names("solver"))
def test_reconstruct(name, benchmark, digits, x):
    plain = csbench.solver(name)
    matrix = csbench.matrix("sparse_binary" if plain.requires.sparse_matrix else "gaussian", 128, 784)
    # The time of a reconstruction hardly depends on how well the model was trained.
    data = digits | {"train": digits["train"][:256], "validation": digits["validation"][:32]}
    solver = fitted(name, matrix, data, **{"epochs": 1} if hasattr(plain, "epochs") else {})
    y = solver.measure(x[:16]) if solver.learns_sensing else x[:16] @ matrix.T
    found = benchmark.pedantic(solver.reconstruct, (y,), rounds=1 if name == "bpdn_cvxpy" else 5)
    assert found.shape == (16, 784)
    assert np.isfinite(found).all()
