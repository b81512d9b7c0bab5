"""Every solver's speed on sizes that it was not tuned for, as a Markdown table.

    python tests/perf/sweep.py [SOLVER ...]

M is 0.3 N, and signals have N / 25 non-zeros. A point that would take over LIMIT seconds is skipped, and shown as "-".
"""

import math
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import peers
from threadpoolctl import threadpool_limits

import csbench
from csbench import registry

LENGTHS, BATCHES, LIMIT = (100, 1024, 4096), (1, 32, 10_000), 15
COLUMNS = [(batch, np.float64, 1) for batch in BATCHES] + [(BATCHES[-1], np.float32, 1), (BATCHES[-1], np.float64, 2)]
SKIPPED = {("bpdn_cvxpy", 4096), ("deepinverse", 4096), ("gmm", 4096)}


def milliseconds(make, y):
    """Each column's time a signal. `make(threads)` gives the function to time."""
    cells, last = [], 0.0
    for batch, dtype, threads in COLUMNS:
        if last * batch > LIMIT:
            cells.append("-")
            continue
        with threadpool_limits(threads):
            function = make(threads)
            function(y[:1])
            (last,), _ = peers.side_by_side([(function, y[:batch].astype(dtype))], 5, 0.5)
        cells.append(f"{1e3 * last:.3g}")
    return cells


def by_command(folder, y):
    """The seconds of a whole `csbench decode` of 32 signals."""
    np.save(folder / "y.npy", y[:32])
    command = [sys.executable, "-m", "csbench", "decode", folder / "model", folder / "y.npy", "--out", folder / "x.npy"]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return f"{time.perf_counter() - start:.1f}"


def rows(name, n, folder):
    plain, m, k, side = csbench.solver(name), round(0.3 * n), n // 25, math.isqrt(n)
    data = csbench.dataset("sparse", length=n, sparsity=k, count=BATCHES[-1])
    np.save(folder / "train.npy", data.train[:400].reshape(-1, side, side))
    params = {"epochs": 1} if hasattr(plain, "epochs") else {"omp": {"sparsity": k}}.get(name, {})
    kind = "sparse_binary" if plain.requires.sparse_matrix else "gaussian"
    model = csbench.fit(name, m, folder / "train.npy", params=params, matrix=kind)
    model.save(folder / "model")
    y, matrix = model.encode(data.test), model.problem.matrix

    def ours(threads):
        return csbench.load_model(folder / "model", threads=threads).solver.reconstruct

    yield [name, n, *milliseconds(ours, y), by_command(folder, y)]
    if name == "omp":
        unit = matrix / np.linalg.norm(matrix, axis=0)
        yield ["SPAMS omp float64", n, *milliseconds(lambda threads: peers.spams_omp(unit, k, "f8", threads), y), ""]
        yield ["scikit-learn omp", n, *milliseconds(lambda threads: peers.sklearn_omp(unit, k), y), ""]


def main(names):
    heads = [f"{batch:,}, {dtype.__name__}{', 2 threads' * (threads - 1)}" for batch, dtype, threads in COLUMNS]
    print("| Solver | N |", " | ".join(heads), "| `decode` of 32 (s) |\n|---" + "|--:" * (len(COLUMNS) + 2) + "|")
    for name in names or registry.names("solver"):
        for n in LENGTHS:
            with TemporaryDirectory() as folder:
                skipped = [[name, n, *"-" * (len(COLUMNS) + 1)]]
                for row in skipped if (name, n) in SKIPPED else rows(name, n, Path(folder)):
                    print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
