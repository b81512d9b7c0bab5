"""The cache is used whenever it can be, and is never stale."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import csbench
from support import COMMAND, SMALL_TOML, cli, logged, logging, run, solver_file


def counted(name="counted", **more):
    return solver_file(name, fit=logging("problem.m"), **more)


def rewrite(path, old, new):
    """An edit that keeps the size and the time of the file."""
    stat = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def test_reordering_or_extending_reuses_cells_and_marks_their_times():
    first = run([counted("a"), counted("b")], m=[8, 16])
    second = run([counted("b"), {"name": counted("a"), "params": {"gain": 1}}], m=[24, 16, 8])
    assert sorted(logged()) == [8, 8, 16, 16, 24, 24]
    assert not first.summary.time_reused.any()
    assert second.summary.time_reused.tolist() == [False, True, True] * 2


@pytest.mark.parametrize("edited", ["solver.py", "eager.py", "lazy.py", "elsewhere/editable.py", "weights.txt"])
def test_an_edit_to_anything_that_the_solver_rests_on_is_seen(edited, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path("elsewhere").absolute()))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    Path("elsewhere").mkdir()
    for name in ("eager.py", "lazy.py", "elsewhere/editable.py"):
        Path(name).write_text("GAIN = 1.00")
    Path("weights.txt").write_text("1.00")
    solver = solver_file(
        "solver",
        "x *= 1.00 * self.factor",
        "self.factor = eager.GAIN * editable.GAIN * __import__('lazy').GAIN * float(open('weights.txt').read())",
        "import eager, editable",
        "def files(self): return ['weights.txt']",
    )
    assert run(solver, "out", m=[32]).summary.recovered[0] == 1
    rewrite(Path(edited), "1.00", "0.50")
    assert run(solver, "out", m=[32]).summary.recovered[0] == 0


def test_data_content_protocol_and_seed_are_in_the_key():
    solver, rng = counted(), np.random.default_rng(0)
    for options in ({}, {}, {"seed": 1}, {"snr": 9}, {"matrix": "bernoulli"}):
        if not options:
            np.save("data.npy", rng.random((50, 32)))
        run(solver, dataset="data.npy", **options)
    assert len(logged()) == 5


def test_a_library_version_is_in_the_key_but_only_if_it_is_used(monkeypatch):
    site = Path("site-packages").absolute()
    for name in ("used", "unused"):
        (site / f"{name}-1.0.dist-info").mkdir(parents=True)
        (site / f"{name}-1.0.dist-info/RECORD").write_text(f"{name}.py,,\n")
        (site / f"{name}.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.syspath_prepend(site)
    solver = counted(top="import used")
    run(solver)
    for name, fits in (("unused", 1), ("used", 2)):
        (site / f"{name}-1.0.dist-info").rename(site / f"{name}-2.0.dist-info")
        run(solver)
        assert len(logged()) == fits


def test_the_engines_code_is_in_the_key(monkeypatch):
    shutil.copytree(Path(csbench.__file__).parent, "engine/csbench")
    monkeypatch.setenv("PYTHONPATH", str(Path("engine").absolute()))
    Path("study.toml").write_text(SMALL_TOML)
    for addition, fits in (("", 1), ("", 1), ("# edited\n", 2)):
        with Path("engine/csbench/scoring.py").open("a") as file:
            file.write(addition)
        assert cli("run", "study.toml", "--solver", counted()).returncode == 0
        assert len(logged()) == fits


def test_a_time_from_another_machine_is_measured_again(monkeypatch):
    Path("study.toml").write_text(SMALL_TOML)
    for out, kernel in (("first", "Haswell"), ("second", "Sandybridge")):
        cli("run", "study.toml", "--solver", counted(), "--out", out, env=os.environ | {"OPENBLAS_CORETYPE": kernel})
    row = csbench.load("second").summary.iloc[0]
    assert (len(logged()), row.time_reused, np.isnan(row.fit_seconds)) == (1, False, True)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:], lambda b: b""],
    ids=["cut", "flipped", "empty"],
)
def test_a_damaged_entry_is_recomputed(damage):
    first = run(counted())
    for entry in Path("cache").glob("*.entry"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert run(counted()).summary.psnr[0] == first.summary.psnr[0]
    assert len(logged()) == 2


def test_two_runs_share_a_cache_at_once():
    Path("study.toml").write_text(SMALL_TOML)
    arguments = [*COMMAND, "run", "study.toml", "--solver", counted(), "-m", ",".join(map(str, range(1, 33)))]
    processes = [subprocess.Popen([*arguments, "--out", out], stdout=subprocess.DEVNULL) for out in "ab"]
    assert [process.wait(120) for process in processes] == [0, 0]
    assert csbench.load("a").summary.psnr.tolist() == csbench.load("b").summary.psnr.tolist()


def test_prepare_is_shared_by_every_m_matrix_noise_and_trial():
    body = f"def prepare(self, data):\n    self.mean = data.train.mean(); {logging('data.m')}"
    results = run(
        solver_file("prior", "x += self.mean", body=body),
        m=[8, 16],
        trials=2,
        matrix=["gaussian", "bernoulli"],
        snr=[9, 20],
    )
    assert logged() == [0]
    assert results.summary.uses_training.all()


def test_no_cache_dry_run_and_pruning():
    Path("study.toml").write_text(SMALL_TOML)
    arguments = ["run", "study.toml", "--solver", counted()]
    cli(*arguments)
    assert "2 cells: 1 cached, 1 to run" in cli(*arguments, "-m", "8,16", "--dry-run").stdout
    assert os.listdir("results") == ["study"]
    cli(*arguments, "--no-cache")
    assert logged() == [16, 16]
    Path("cache/mine.txt").touch()
    assert "Deleted 0 entries" in cli("cache", "--prune").stdout
    assert ": 0 entries" not in cli("cache").stdout
    assert ": 0 entries" in cli("cache", "--max-size", 0).stdout
    assert Path("cache/mine.txt").exists()


def test_the_ci_study_reads_nothing_from_the_cache():
    for out in "ab":
        csbench.run("ci", out, solver=counted(), only="counted", m=8)
    assert logged() == [8, 8]
