import os

import pytest

# One thread, as in a worker: the tests run side by side.
for setting in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[setting] = "1"


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("CSBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
