"""What the defaults reach on full MNIST. It trains for many minutes, unless the cache has the cells."""

import os

import pytest

import csbench
from csbench.folders import cache_folder, data_folder
from perf.peers import report

CACHE = cache_folder()
pytestmark = pytest.mark.skipif(not (data_folder() / "mnist").is_dir(), reason="needs mnist in CSBENCH_DATA")


def summary(solver, m, **options):
    os.environ["CSBENCH_CACHE"] = str(CACHE)
    return csbench.run(dataset="mnist", solver=solver, m=m, signals=1000, **options).summary.set_index(["solver", "m"])


def at_least(what, value, goal):
    report(what, value, goal)
    assert value >= goal


def test_ssdae():
    ms = [8, 32, 64, 128, 200, 256]
    psnr = summary(["ssdae", "pca"], ms).psnr
    at_least("ssdae at M = 64, dB", psnr["ssdae", 64], 26.5)
    at_least("ssdae's least lead over pca up to M = 256, dB", (psnr["ssdae"] - psnr["pca"]).min(), 0)


def test_the_pursuits():
    recovered = summary(["rbm_omp", "dbn_omp", "prior_omp"], [200, 250], trials=3).recovered
    for name in ("rbm_omp", "dbn_omp"):
        at_least(f"{name}'s share recovered at M = 250", recovered[name, 250], 0.9)
        at_least(f"{name}'s share over prior_omp's at M = 200", recovered[name, 200] / recovered["prior_omp", 200], 1.5)


def test_gmm():
    at_least("gmm's share recovered at M = 200", summary("gmm", 200, trials=3).recovered.item(), 0.9)


@pytest.mark.parametrize(("m", "goal"), [(64, 31), (128, 39)])
def test_unrolled(m, goal):
    row, rival = summary("unrolled", m).iloc[0], summary({"name": "ssdae", "tune": {"layers": [3, 5, 7, 9]}}, 2 * m)
    at_least(f"unrolled at M = {m}, dB", row.psnr, goal)
    at_least(f"its lead over the best ssdae at M = {2 * m}, dB", row.psnr - rival.psnr.item(), 0)
    report("its training, s", row.fit_seconds, 300, at_most=True)
