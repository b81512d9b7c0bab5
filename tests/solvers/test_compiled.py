"""The compiled parts that solvers share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from csbench_solvers._iteration import row_norms
from csbench_solvers.convex._splitting import SparseProduct

KERNEL = """
from csbench_solvers._compiled import compiled

@compiled("f8(f8)")
def twice(x):
    return 2 * x
"""


@pytest.mark.parametrize(("m", "n"), [(1, 1), (64, 128), (65, 129), (150, 700)])
@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_a_sparse_product_equals_the_plain_one(m, n, share):
    rng = np.random.default_rng(0)
    matrix, z = rng.standard_normal((m, n), np.float32), rng.standard_normal((9, n), np.float32)
    z *= rng.random(z.shape) < share
    np.testing.assert_allclose(SparseProduct(matrix)(z), z.astype(float) @ matrix.T, atol=1e-4)


def test_row_norms_at_the_ends_of_the_range():
    scales = np.array([[1e-200], [1.0], [1e200]])
    np.testing.assert_allclose(row_norms(scales * [-3, 4]), 5 * scales)
    assert row_norms(np.array([[0.0], [-2.0]])).tolist() == [[1], [2]]


@pytest.mark.parametrize(("home_is_writable", "hits"), [(True, [0, 1]), (False, [0, 0])])
def test_a_kernel_in_a_read_only_install_works_and_is_cached_at_home(home_is_writable, hits):
    Path("install").mkdir()
    Path("install/kernel.py").write_text(KERNEL)
    # A file in a folder's place stops root too, which permissions do not.
    Path("install/__pycache__").touch()
    Path("home").mkdir() if home_is_writable else Path("home").touch()
    home = str(Path("home").absolute())
    environment = os.environ | {"PYTHONPATH": "install", "HOME": home, "XDG_CACHE_HOME": home}
    program = "from kernel import twice; print(twice(2), twice.stats.cache_hits.total())"
    printed = [subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) for _ in hits]
    assert printed == [f"4.0 {each}\n" for each in hits]
