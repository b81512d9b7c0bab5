"""The harness itself: the quick study, start-up, 200 trivial cells beside benchopt, and ten times the usual size."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import csbench
from perf.peers import report
from support import COMMAND, solver_file

LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def timed(*command):
    """Seconds, and the peak MB of the largest process. A child of this large process would inherit its peak."""
    return tuple(map(float, subprocess.check_output([sys.executable, "-c", LAUNCHER, *map(str, command)]).split()))


def test_quick():
    report(
        "csbench run quick on two cores, s",
        timed(*COMMAND, "run", "quick", "--jobs", 2, "--out", "two")[0],
        180,
        at_most=True,
    )
    timed(*COMMAND, "run", "quick", "--jobs", 1, "--no-cache", "--out", "one")
    pd.testing.assert_frame_equal(csbench.load("one").signals, csbench.load("two").signals, check_exact=True)


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_start(argument):
    report(f"csbench {argument}, s", min(timed(*COMMAND, argument)[0] for _ in range(5)), 0.3, at_most=True)


def trivial_study(gains, signals=20):
    solver_file("trivial")
    Path("study.toml").write_text(
        f'dataset = {{ name = "sparse", length = 64, sparsity = 4, count = {signals} }}\n'
        f"protocol = {{ m = {list(range(4, 44, 4))} }}\n"
        f'solver = [{{ name = "./trivial.py", params = {{ gain = {[1 + i / 1000 for i in range(gains)]} }} }}]\n'
    )
    return *COMMAND, "run", "study.toml", "--out"


BENCHOPT = {
    "objective.py": """
class Objective(benchopt.BaseObjective):
    name = "mse"
    def set_data(self, x, matrix): self.x, self.matrix = x, matrix
    def get_objective(self): return dict(matrix=self.matrix, y=self.x @ self.matrix.T)
    def evaluate_result(self, x): return dict(value=float(np.square(x - self.x).mean()))
    def get_one_result(self): return dict(x=0 * self.x)
""",
    "datasets/sparse.py": """
class Dataset(benchopt.BaseDataset):
    name, parameters = "sparse", {"m": list(range(4, 44, 4))}
    def get_data(self):
        rng = np.random.default_rng(0)
        x = rng.permuted(np.pad(rng.standard_normal((20, 4)), ((0, 0), (0, 60))), axis=1)
        return dict(x=x, matrix=rng.standard_normal((self.m, 64)))
""",
    "solvers/trivial.py": """
class Solver(benchopt.BaseSolver):
    name, sampling_strategy, parameters = "trivial", "run_once", {"gain": [1 + i / 1000 for i in range(20)]}
    def set_objective(self, matrix, y): self.inverse, self.y = np.linalg.pinv(matrix), y
    def run(self, _): self.x = self.gain * self.y @ self.inverse.T
    def get_result(self): return dict(x=self.x)
""",
}


def test_200_trivial_cells_beside_benchopt():
    for name, source in BENCHOPT.items():
        Path("peer", name).parent.mkdir(parents=True, exist_ok=True)
        Path("peer", name).write_text("import benchopt\nimport numpy as np\n" + source)
    ours, theirs = trivial_study(20), (Path(sys.executable).with_name("benchopt"), "run", "peer", "--no-display")
    times = {"fresh": [], "cached": []}
    for turn in range(5):
        for cache in (os.environ["CSBENCH_CACHE"], "peer/__cache__"):
            shutil.rmtree(cache, ignore_errors=True)
        for state, pairs in times.items():
            pairs.append((timed(*ours, f"{state}{turn}")[0], timed(*theirs)[0]))
    for state, pairs in times.items():
        seconds, peer = np.median(pairs, axis=0)
        detail = f"{seconds:.1f} s against {peer:.1f} s"
        report(f"200 {state} cells, as a share of benchopt's time", seconds / peer, 0.5, True, detail)
    assert (
        len(pd.read_parquet(max(Path("peer/outputs").glob("*.parquet")))) == len(csbench.load("cached0").cells) == 200
    )


@pytest.mark.parametrize(
    ("what", "usual", "tenfold"), [("cells", (20, 20), (200, 20)), ("signals", (1, 10_000), (1, 100_000))]
)
def test_ten_times_the_size(what, usual, tenfold):
    small, large = (timed(*trivial_study(*size), f"out{size}", "--no-cache") for size in (usual, tenfold))
    for name, before, after in zip(("time", "memory"), small, large, strict=True):
        report(f"growth of {name} with ten times the {what}", after / before, 10, True, f"{before:.1f} to {after:.1f}")
