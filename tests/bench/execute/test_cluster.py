"""A real Dask scheduler and two workers, on loopback, that share no cache or solver folder with the client."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest

import csbench
from support import COMMAND, SMALL_TOML, eventually, logged, logging, run, solver_file


@pytest.fixture
def cluster(tmp_path):
    processes, file = [], tmp_path / "scheduler.json"

    def start(name, *arguments):
        (tmp_path / name).mkdir()
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
        environment = os.environ | {"CSBENCH_CACHE": str(tmp_path / name / "cache")}
        processes.append(subprocess.Popen(command, cwd=tmp_path / name, env=environment, stderr=subprocess.DEVNULL))

    start("scheduler", "scheduler", "--port", "0")
    try:
        eventually(lambda: file.exists() and file.read_text().strip().endswith("}"))
        for name in ("first", "second"):
            start(name, "worker", "--nthreads", "1", "--no-nanny")
        from distributed import Client

        with Client(address := json.loads(file.read_text())["address"]) as client:
            client.wait_for_workers(2, 60)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_scores_equal_the_local_runs_and_files_reach_the_workers(cluster):
    fit = "self.gain = helper.GAIN * float(Path(__file__).with_name('weights.txt').read_text()); " + logging("__file__")
    mine = solver_file(
        "code/mine",
        fit=fit,
        top="import helper\nfrom pathlib import Path",
        body="def files(self): return ['weights.txt']",
    )
    Path("code/helper.py").write_text("GAIN = 0.5")
    Path("code/weights.txt").write_text("1.5")
    options = {"solver": [mine, "omp", "pca"], "dataset": "mnist_sample", "signals": 20, "m": [16, 200], "snr": 30}
    remote = run(**options, scheduler=cluster)
    assert mine not in logged()
    pd.testing.assert_frame_equal(remote.signals, run(**options, cache=False).signals)
    Path("code/helper.py").write_text("GAIN = 0.0")
    assert run(**options, scheduler=cluster).summary.psnr[0] != remote.summary.psnr[0]


def test_time_limits_and_crashes_are_rows(cluster):
    solvers = [solver_file("hangs", "time.sleep(600)"), solver_file("crashes", "os.abort()"), solver_file("sound")]
    assert run(solvers, scheduler=cluster, timeout=3).summary.status.tolist() == ["timeout", "crashed", "ok"]


def stuck_once():
    first = f"problem.m == 12 and not os.path.exists({str(Path('log').absolute())!r})"
    return solver_file(
        "stuck",
        fit=f"if {first}: {logging('(os.getppid(), os.getpid())')}; time.sleep(600)",
    )


def test_a_killed_worker_loses_nothing(cluster):
    solver = stuck_once()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, solver, m=[4, 8, 12, 16], scheduler=cluster)
        eventually(logged)
        psutil.Process(logged()[0][0]).kill()
        remote = running.result(120)
    pd.testing.assert_frame_equal(remote.signals, run(solver, m=[4, 8, 12, 16], cache=False).signals)


def test_a_killed_client_leaves_no_solver_running(cluster):
    Path("study.toml").write_text(SMALL_TOML)
    with subprocess.Popen(
        [*COMMAND, "run", "study.toml", "-m", "12", "--solver", stuck_once(), "--scheduler", cluster]
    ) as client:
        eventually(logged)
        client.kill()
    eventually(lambda: not psutil.pid_exists(logged()[0][1]), 30)


def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(csbench.InputError, match="No Dask scheduler answers"):
            run("omp", scheduler=f"tcp://127.0.0.1:{unheard.getsockname()[1]}")
