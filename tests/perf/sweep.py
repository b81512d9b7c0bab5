"""The speed of every solver and command on sizes that nothing was tuned for, as Markdown tables.

    python tests/perf/sweep.py [SOLVER | commands ...]

M is 0.3 N, and signals have N / 25 non-zeros. A point that would take over LIMIT seconds is skipped, and shown as "-".
"""

import math
import os
import subprocess
import sys
import time
from contextlib import chdir
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import peers
from threadpoolctl import threadpool_limits

import csbench
from csbench import registry

LENGTHS, LIMIT = (100, 1024, 4096), 10
COLUMNS = {
    "1": (1, np.float64, 1),
    "32": (32, np.float64, 1),
    "32, float32": (32, np.float32, 1),
    "10,000": (10_000, np.float64, 1),
    "10,000, float32": (10_000, np.float32, 1),
    "10,000, two threads": (10_000, np.float64, 2),
}
TOO_SLOW = {("bpdn_cvxpy", 4096), ("bcs_lp", 4096), ("deepinverse", 4096)}


def line(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*titles):
    print()
    line(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{float(f'{value:.2g}'):g}"


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return figure(time.perf_counter() - start)


def command(text):
    words = [sys.executable, "-Pm", "csbench", *text.split()]
    return seconds(subprocess.run, words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def microseconds(makers, y):
    """For each maker, each column's time a signal, side by side. `make(threads)` gives the function to time."""
    table, last, functions = {make: [] for make in makers}, dict.fromkeys(makers, 0.0), {}
    for batch, dtype, threads in COLUMNS.values():
        quick = [make for make in makers if last[make] * batch <= LIMIT]
        with threadpool_limits(threads):
            for make in (make for make in quick if (make, threads) not in functions):
                functions[make, threads] = make(threads)
                functions[make, threads](y[:1])
            calls = [(functions[make, threads], y[:batch].astype(dtype)) for make in quick]
            last |= zip(quick, peers.side_by_side(calls, 25, 1.0)[0], strict=True)
        for make, cells in table.items():
            cells.append(figure(1e6 * last[make]) if make in quick else "-")
    return list(table.values())


def solver_lines(name, n):
    plain, m, k, side = csbench.solver(name), round(0.3 * n), n // 25, math.isqrt(n)
    data = csbench.dataset("sparse", length=n, sparsity=k, count=10_000)
    np.save("train.npy", data.train[:400].reshape(-1, side, side))
    param = "-p epochs=1" if hasattr(plain, "epochs") else f"-p sparsity={k}" * (name == "omp")
    kind = "sparse_binary" if plain.requires.sparse_matrix else "gaussian"
    fit = command(f"fit {name} -m {m} --dataset train.npy --matrix {kind} --out model {param}")
    model = csbench.load_model("model")
    y = model.encode(data.test)
    np.save("y.npy", y[:32])
    makers = {name: lambda threads: csbench.load_model("model", threads=threads).decode}
    if name == "omp":
        unit = model.problem.matrix / np.linalg.norm(model.problem.matrix, axis=0)
        makers["SPAMS float64"] = lambda threads: peers.spams_omp(unit, k, "f8", threads)
        makers["scikit-learn"] = lambda threads: peers.sklearn_omp(unit, k)
    ours, *theirs = microseconds(list(makers.values()), y)
    line(f"`{name}`", f"{n:,}", *ours, fit, command("decode model y.npy --out x.npy") if ours[1] != "-" else "-")
    for peer, times in zip(list(makers)[1:], theirs, strict=True):
        line(peer, f"{n:,}", *times, "", "")


def command_times(n):
    """Each command, and its Python call where it has one, on 2,000 signals of which 400 are tested."""
    m, folders = round(0.3 * n), map(str, count())
    x = csbench.dataset("sparse", length=n, sparsity=n // 25).train
    np.save("x.npy", x)
    run, options = f"run --dataset x.npy -m {m // 2},{m} --solver lmmse --out", {"dataset": "x.npy", "m": [m // 2, m]}

    def run_lmmse(**more):
        csbench.run(out=next(folders), solver="lmmse", **options, **more)

    yield "`run`", command(f"{run} base"), seconds(run_lmmse, cache=False)
    yield "`run`, cached", command(f"{run} head"), seconds(run_lmmse)
    yield "`report`", command("report base"), seconds(lambda: csbench.load("head").write_report(for_paper=True))
    yield "`compare`", command("compare base head"), seconds(csbench.compare, "base", "head")
    yield "`history`", command("history base head"), seconds(csbench.history, ["base", "head"])
    yield "`merge`", command("merge base head --out one"), seconds(csbench.merge, ["base", "head"], "two")
    fit = command(f"fit lmmse -m {m} --dataset x.npy --out model")
    yield "`fit`", fit, seconds(lambda: csbench.fit("lmmse", m, "x.npy").save("twin"))
    yield "`encode`", command("encode model x.npy --out y.npy"), seconds(lambda: csbench.load_model("model").encode(x))
    decode = command("decode model y.npy --out z.npy")
    yield "`decode`", decode, seconds(lambda: csbench.load_model("model").decode(np.load("y.npy")))


def in_scratch(function, *arguments):
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["CSBENCH_CACHE"] = str(Path("cache").absolute())
        return function(*arguments)


def main(names):
    solvers = [name for name in names or registry.names("solver") if name != "commands"]
    if solvers:
        heading("Solver", "N", *COLUMNS, "`fit` (s)", "`decode` (s)")
    for name in solvers:
        for n in LENGTHS:
            if (name, n) in TOO_SLOW:
                line(f"`{name}`", f"{n:,}", *"-" * (len(COLUMNS) + 2))
            else:
                in_scratch(solver_lines, name, n)
    if "commands" in names or not names:
        heading("Command", *(f"N = {n:,}{door}" for n in LENGTHS for door in ("", ", Python")))
        for same in zip(*(in_scratch(list, command_times(n)) for n in LENGTHS), strict=True):
            line(same[0][0], *(cell for each in same for cell in each[1:]))
        others = ("--help", "list", "list --check", "new-solver mine", "check omp", "cache")
        heading("Command", "Seconds")
        for text in others:
            line(f"`{text}`", in_scratch(command, text))


if __name__ == "__main__":
    main(sys.argv[1:])
