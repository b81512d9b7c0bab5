"""Runs survive their solvers, and being stopped."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest

import csbench
from support import COMMAND, SMALL_TOML, cli, eventually, logged, logging, run, solver_file

FAILURES = {
    "raises": ("raise KeyError('lost')", "error", "KeyError: 'lost'"),
    "hangs": ("time.sleep(600)", "timeout", "hangs.py"),
    "exits": ("print('last words'); os._exit(0)", "exited", "last words"),
    "quits": ("raise SystemExit(3)", "exited", "SystemExit"),
    "segfaults": ("import ctypes; ctypes.string_at(0)", "crashed", "segfaults.py"),
    "hoards": ("kept = np.ones(100_000_000); time.sleep(60)", "out_of_memory", "limit of 0.50 GB"),
    "nan": ("x[0, 0] = np.nan", "non_finite", "NaN"),
    "transposes": ("x = x.T", "wrong_shape", "(40, 32)"),
    "forgets": ("return None", "wrong_shape", "NoneType"),
    "late": ("if len(y) < 40: raise ValueError('only when timed')", "error", "only when timed"),
}


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_failure_is_a_row_with_its_status_and_the_rest_finish():
    Path("study.toml").write_text(SMALL_TOML + "batch_size = 4\n")
    files = [solver_file(name, lines) for name, (lines, _, _) in FAILURES.items()]
    files += [solver_file("broken", top="import no_such_library"), solver_file("sound")]
    done = cli("run", "study.toml", "--timeout", 4, "--memory", 0.5, *(f"--solver={file}" for file in files))
    assert done.returncode == 1
    rows = csbench.load("results/study").summary.set_index("solver")
    for name, (_, status, words) in (FAILURES | {"broken": ("", "unavailable", "no_such_library")}).items():
        assert (rows.status[name], words in rows.error[name], np.isnan(rows.psnr[name])) == (status, True, True), name
    assert rows.status["sound"] == "ok"
    assert "KeyError: 'lost'" in done.stdout


def test_the_time_limit_is_for_each_stage_and_not_for_the_start():
    slow = solver_file("slow", "time.sleep(2 * (len(y) == 40))", "time.sleep(2)", top="time.sleep(4)")
    assert run(slow, timeout=3.5).summary.status.tolist() == ["ok"]


def test_a_vandal_affects_no_other_solver_nor_its_own_next_cell():
    vandalism = "problem.matrix[:] = 0; problem.train[:] = 0; np.random.seed(1); np.linalg.pinv.__dict__.clear()"
    vandal = solver_file("vandal", "y[:] = 0", logging("bool(problem.train.any())") + "; " + vandalism)
    victim = solver_file("victim", "x += self.mean + np.random.random()", "self.mean = problem.train.mean()")
    options = {"dataset": "mnist_sample", "signals": 10, "m": [8, 200], "jobs": 1, "cache": False}
    together, alone = run([vandal, victim], **options).summary, run(victim, **options).summary
    assert together.query("solver == 'victim'").psnr.tolist() == alone.psnr.tolist()
    assert logged() == [True, True]


def test_two_solvers_each_have_their_own_helper():
    files = [solver_file(f"{name}/{name}", "x *= helper.GAIN", top="import helper") for name in ("one", "zero")]
    Path("one/helper.py").write_text("GAIN = 1")
    Path("zero/helper.py").write_text("GAIN = 0")
    assert run(files, m=[32], jobs=1).summary.recovered.tolist() == [1, 0]
    library = [csbench.solver(file) for file in files]
    for solver in library:
        solver.fit(csbench.Problem(np.eye(2)))
    assert [solver.reconstruct(np.ones((1, 2))).sum() for solver in library] == [2, 0]


def test_a_solver_that_cannot_be_pickled_still_runs():
    assert run(solver_file("locked", fit="self.lock = __import__('threading').Lock()")).summary.status[0] == "ok"


def test_training_signals_that_a_solver_changes_and_keeps_stay_changed():
    solver = solver_file("keeper", "assert (self.train == 7).all()", "self.train = problem.train; self.train[:] = 7")
    assert run(solver).summary.status[0] == "ok"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_continues(stop):
    Path("study.toml").write_text(SMALL_TOML)
    child = "__import__('subprocess').Popen(['sleep', '600']).pid"
    # A power of this size never lets go of the interpreter's lock.
    stuck = f"if problem.m == 12 and not os.path.exists('go'): {logging(f'(os.getpid(), {child})', 'pids')}; 9 ** 9**9"
    solver = solver_file("patient", fit=f"{logging('problem.m')}\n{stuck}", reconstruct=logging("(y.shape)", "calls"))
    arguments = [
        "run",
        "study.toml",
        "--solver",
        solver,
        "-m",
        "4,8,12",
        "--jobs",
        "1",
        "--no-cache",
        "--batch-size",
        "4",
    ]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: logged("pids"))
            assert "Another run is writing" in cli(*arguments).stderr
            process.send_signal(stop)
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
    eventually(lambda: all(map(is_gone, logged("pids")[0])), 10)
    with pytest.raises(csbench.InputError, match="has not finished"):
        csbench.load("results/study")
    Path("go").touch()
    assert cli(*arguments).returncode == 0
    assert [m for count, m in logged("calls") if count == 40] == [4, 8, 12]


def test_a_full_disk_loses_no_finished_cell():
    Path("study.toml").write_text(SMALL_TOML)
    arguments = ["run", "study.toml", "--solver", solver_file("plain", logging("len(y)")), "--batch-size", "4"]
    # Writes past this size fail, as they do on a full disk: cells fit, and the tables do not.
    full = cli(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (14_000, 14_000)))
    assert (full.returncode, "Traceback" in full.stderr, "Finished cells are kept" in full.stderr) == (2, False, True)
    assert cli(*arguments).returncode == 0
    assert logged().count(40) == 1
    assert not [name for name in os.listdir("results/study") if name.startswith(".")]
