"""What many tests share."""

import os
import shutil
import subprocess
import sys
import textwrap
import time
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import csbench

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-Pm", "csbench"]
SMALL = {"dataset": {"name": "sparse", "length": 32, "sparsity": 3, "count": 40}, "m": [16], "batch_size": 4}
SMALL_TOML = 'dataset = { name = "sparse", length = 32, sparsity = 3, count = 40 }\n[protocol]\nm = [16]\n'
_folders = count()


def cli(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)


def program(name):
    """CI installs these programs, so there a missing one is a failure."""
    if not (path := shutil.which(name)) and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    assert path
    return path


def run(solver, out=None, **options):
    return csbench.run(None, out or f"run{next(_folders)}", **SMALL | {"solver": solver} | options)


def solver_file(name, reconstruct="", fit="", top="", body=""):
    """The least-norm solver, with extra lines. `reconstruct` may change `x` or return."""

    def indented(lines, depth):
        return textwrap.indent(textwrap.dedent(lines), "    " * depth)

    path = Path(f"{name}.py").absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f"""import os, time
from dataclasses import dataclass
import numpy as np
import csbench
{indented(top, 0)}
@dataclass
class Tested(csbench.Solver):
    gain: float = 1.0
{indented(body, 1)}
    def fit(self, problem):
        self.inverse = np.linalg.pinv(np.eye(problem.m, problem.n) if problem.matrix is None else problem.matrix)
{indented(fit, 2)}
    def reconstruct(self, y):
        x = self.gain * y @ self.inverse.T
{indented(reconstruct, 2)}
        return x
"""
    )
    return str(path)


def logging(value, file="log"):
    """A line of solver code that appends a value to a file."""
    return f"print(repr({value}), file=open({str(Path(file).absolute())!r}, 'a'), flush=True)"


def logged(file="log"):
    return [eval(line) for line in Path(file).read_text().splitlines()] if Path(file).exists() else []


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def gaussian(m, n, seed=0):
    return np.random.default_rng(seed).standard_normal((m, n)) / np.sqrt(m)


def sparse_signals(count, n, k, seed=0, signed=True):
    rng = np.random.default_rng([seed, k])
    values = rng.uniform(0.3, 1, (count, k)) * (rng.choice([-1, 1], (count, k)) if signed else 1)
    return rng.permuted(np.pad(values, ((0, 0), (0, n - k))), axis=1)


def fitted(name, matrix, problem=None, **params):
    solver = csbench.solver(name, **params)
    given = {"m": len(matrix)} if solver.learns_sensing else {"matrix": matrix}
    solver.fit(csbench.Problem(**given, **(problem or {})))
    return solver


def relative_errors(estimate, truth):
    return np.linalg.norm(estimate - truth, axis=1) / np.linalg.norm(truth, axis=1)


def brief(name):
    """Parameters that make a built-in solver's training short."""
    return {"epochs": 2} if hasattr(csbench.solver(name), "epochs") else {}
