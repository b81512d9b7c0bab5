"""How often the gate, with its default tolerances, raises a false alarm or misses a regression.

Run it on an idle machine: python tests/perf/calibrate_gate.py
Each comparison is of fresh runs of three solvers, with one trial and 200 signals. Every other one has the second
core kept busy during the head's run.
"""

import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import brentq

import csbench
from csbench.data.prepared import order

COMPARISONS = 20
WRAPPER = """
import time
import numpy as np
from csbench_solvers.{module} import {base}

class Candidate({base}):
    def reconstruct(self, y):
        start = time.perf_counter()
        x = super().reconstruct(y{loss})
        deadline = start + {slowdown} * (time.perf_counter() - start)
        while time.perf_counter() < deadline:
            pass
        return x
"""
SOLVERS = {"omp": ("greedy.omp", "OMP"), "iht": ("greedy.iht", "IHT"), "lmmse": ("linear.lmmse", "LMMSE")}


def run(out, seed, slowdown=1.0, gain=None):
    """With `gain`, lmmse's measurements are scaled, which costs each digit a different amount."""
    for name, (module, base) in SOLVERS.items():
        loss = f" * {gain}" if gain and name == "lmmse" else " * 1.0"
        Path(f"my_{name}.py").write_text(WRAPPER.format(module=module, base=base, slowdown=slowdown, loss=loss))
    solvers = [f"my_{name}.py" for name in SOLVERS]
    return csbench.run(
        None,
        out,
        dataset="mnist_sample",
        train_signals=2000,
        solver=solvers,
        m=128,
        signals=200,
        seed=seed,
        batch_size=16,
        cache=False,
    )


def gain_that_loses(decibels, seed):
    """The scale of lmmse's measurements at which these 200 digits lose that much."""
    model = csbench.fit("lmmse", 128, "mnist_sample", train_signals=2000, seed=seed)
    x = csbench.dataset("mnist_sample").test[order("test", 1000)[:200]].reshape(200, -1)

    def psnr(gain):
        return -10 * np.log10(np.square(model.decode(gain * model.encode(x)) - x).mean(1)).mean()

    return brentq(lambda gain: psnr(1) - psnr(gain) - decibels, 0.8, 1)


@contextmanager
def other_core(busy):
    load = "import numpy as np\na = np.ones((900, 900))\nwhile True: a @ a"
    process = subprocess.Popen(["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", load if busy else ""])
    try:
        yield
    finally:
        process.kill()
        process.wait()


def main():
    alarms = losses = failed = 0
    slowdowns = dict.fromkeys(SOLVERS, 0)
    for seed in range(COMPARISONS):
        base = run(f"base{seed}", seed)
        with other_core(busy=seed % 2):
            same = csbench.compare(base, run(f"same{seed}", seed))
        worse = csbench.compare(base, run(f"worse{seed}", seed, 1.3, gain_that_loses(0.1, seed))).changes
        alarms += same.regressed
        losses += "quality" in worse[-1].regressions
        failed += any("time" in change.regressions for change in worse)
        for name, change in zip(SOLVERS, worse, strict=True):
            slowdowns[name] += "time" in change.regressions
        ratios = [" ".join(f"{change.time[0]:.2f}" for change in each) for each in (same.changes, worse)]
        print(
            f"{seed + 1:2}: unchanged {ratios[0]}; slowed {ratios[1]}; loss {worse[-1].quality[0]:.3f} dB", flush=True
        )
    print(f"Of {COMPARISONS}: {alarms} false alarms, {losses} losses of 0.1 dB caught,")
    print(f"{failed} slowdowns of 30% caught; for each solver alone: {slowdowns}")
    return int(alarms > 0 or min(losses, *slowdowns.values()) < COMPARISONS - 1)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        sys.exit(main())
