"""Adding solvers: by file, and from real installed packages."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

import csbench
from support import SMALL_TOML, cli, solver_file


def install(package, entries, monkeypatch):
    """Build the folder `package` as a wheel and install it where this test's processes look."""
    modules = [path.name for path in Path(package).glob("*.py")]
    tables = "".join(f'[project.entry-points."csbench.{group}"]\n{lines}\n' for group, lines in entries.items())
    Path(package, "pyproject.toml").write_text(
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        f'[project]\nname = "{package}"\nversion = "1.0"\n{tables}[tool.hatch.build]\ninclude = {modules}\n'
    )
    command = [find_uv_bin(), "pip", "install", "-q", "--offline", "--no-build-isolation", "--python", sys.executable]
    subprocess.run([*command, "--target", "site-packages", f"./{package}"], check=True)
    monkeypatch.setenv("PYTHONPATH", str(Path("site-packages").absolute()))


def test_a_new_solver_runs_by_path_and_then_by_name_beside_broken_plugins(monkeypatch):
    Path("study.toml").write_text(SMALL_TOML)
    assert cli("new-solver", "first/my_way").returncode == 0
    assert cli("new-solver", "first/my_way").returncode == 2
    assert cli("check", "first/my_way.py").returncode == 0
    assert cli("run", "study.toml", "--solver", "first/my_way.py", "--out", "by_path").returncode == 0
    Path("first/lacking.py").write_text("import no_such_library")
    Path("first/fatal.py").write_text("import os; os._exit(0)")
    Path("first/extras.py").write_text(
        "import csbench, numpy\n"
        "def ramp(): return csbench.Dataset(test=numpy.arange(64.0).reshape(4, 16), bounds=(0, 64))\n"
        "def first_rows(m, shape, rng): return numpy.eye(m, shape[0])\n"
    )
    solvers = 'my_way = "my_way:MyWay"\nlacking = "lacking:X"\nfatal = "fatal:X"'
    install(
        "first",
        {"solvers": solvers, "datasets": 'ramp = "extras:ramp"', "matrices": 'rows = "extras:first_rows"'},
        monkeypatch,
    )
    assert "The least-norm signal" in cli("list").stdout
    unavailable = [line for line in cli("list", "--check").stdout.splitlines() if "unavailable" in line]
    assert [line.split()[0] for line in unavailable] == ["fatal", "lacking"]
    assert "no_such_library" in unavailable[1]
    assert cli("run", "study.toml", "--solver", "my_way", "--out", "by_name").returncode == 0
    assert csbench.load("by_name").summary.psnr[0] == csbench.load("by_path").summary.psnr[0]
    cli("run", "--dataset", "ramp", "--matrix", "rows", "--solver", "my_way", "-m", 16, "--out", "plugged")
    assert csbench.load("plugged").summary.recovered[0] == 1


def test_two_plugins_with_one_name_are_an_error_that_names_both(monkeypatch):
    solver_file("rival/rival")
    install("rival", {"solvers": 'omp = "rival:Tested"'}, monkeypatch)
    for done in (cli("list"), cli("run", "--dataset", "sparse", "--solver", "omp")):
        assert (done.returncode, "rival (" in done.stderr, "csbench (" in done.stderr) == (2, True, True)


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("x = x.T", "shapes"),
        ("x[:, 0] = np.inf", "finite output"),
        ("x += np.random.default_rng().random()", "same result for the same seed"),
        ("x /= np.abs(y).max() + 1", "independent of the batch"),
        ("y *= 2", "inputs untouched"),
        ("x = x.squeeze()", "a batch of one"),
        ("x /= np.linalg.norm(y, axis=1, keepdims=True)", "all-zero measurements"),
        ("os.abort()", "runs"),
    ],
)
def test_each_check_catches_its_fault_and_says_how_to_fix_it(fault, check):
    with pytest.raises(AssertionError, match=f"(?s)FAIL  {check}: .*Fix: "):
        csbench.check(solver_file("faulty", fault))


def test_a_solver_can_assign_its_parameter_count():
    solver = solver_file("counted", fit="self.parameters = 7")
    assert csbench.run(dataset="sparse", solver=solver, m=9, signals=5).summary.parameters[0] == 7


def test_a_subclass_that_replaces_reconstruct_is_scored_by_it():
    Path("damped.py").write_text(
        "from csbench_solvers.greedy.omp import OMP\n"
        "class Damped(OMP):\n    def reconstruct(self, y):\n        return 0 * super().reconstruct(y)\n"
    )
    assert csbench.run(dataset="sparse", solver="damped.py", m=99, signals=5).summary.nmse[0] == 1


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_help_and_list_import_no_heavy_library(argument):
    done = cli(argument, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in imported) == (0, True)
    assert not imported & {"torch", "cvxpy", "numba", "numpy", "pandas"}
