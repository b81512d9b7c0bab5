"""Studies, options, and the refusal of bad input before any work."""

import os
from pathlib import Path

import numpy as np
import pytest

import csbench
from csbench import registry
from csbench.study_file import read_study
from support import SMALL_TOML, cli, logged, logging, run, solver_file


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solver": "opm"}, "Did you mean 'omp'"),
        ({"solver": "./absent.py"}, "does not exist"),
        ({"dataset": "mnist_smaple"}, "Did you mean 'mnist_sample'"),
        ({"dataset": {"name": "sparse", "lenght": 9}}, "Did you mean 'length'"),
        ({"matrix": "gausian"}, "Did you mean 'gaussian'"),
        ({"basis": "dtc"}, "Did you mean 'dct'"),
        ({"trails": 2}, "Did you mean 'trials'"),
        ({"only": "opm"}, "Unknown solver for --only"),
        ({"m": [0]}, "m = 0 is not valid"),
        ({"m": [16, 33]}, "between 1 and N = 32"),
        ({"m": [1.5]}, "integer"),
        ({"snr": float("nan")}, "finite"),
        ({"signals": 41}, "has 40 test signals"),
        ({"trials": 10_000, "seed": list(range(99))}, "limit"),
        ({"jobs": 0}, "jobs"),
        ({"block": 4}, "one-dimensional"),
        ({"solver": {"name": "omp", "params": {"sparsty": 3}}}, "Did you mean 'sparsity'"),
        ({"solver": {"name": "omp", "params": {"sparsity": [3, 0]}}}, "greater than 0"),
        ({"solver": {"name": "omp", "tune": {"sparsity": [2.5]}}}, "integer"),
        ({"solver": {"name": "omp", "params": {"sparsity": 3}, "tune": {"sparsity": [3]}}}, "both"),
        ({"solver": [{"name": "omp", "tune": {"sparsity": each}} for each in ([1, 2], [3, 4])]}, "both be the row"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message):
    witness, added = solver_file("witness", fit=logging("1")), options.get("solver", [])
    with pytest.raises(csbench.InputError, match=message):
        run(**options | {"solver": [witness, *(added if isinstance(added, list) else [added])], "out": "out"})
    assert not logged()
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALL_TOML + "trails = 2\n", "Did you mean 'trials'"),
        ("m = 4\n" + SMALL_TOML, "belongs under [protocol]"),
        (SMALL_TOML + "[[solver]]\nnmae = 'omp'\n", "name"),
        ("dataset = ", "not valid TOML"),
    ],
)
def test_the_command_line_gives_one_message_and_exit_2(text, message):
    Path("study.toml").write_text(text)
    done = cli("run", "study.toml", "--solver", "omp")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_folder_with_anything_else_is_refused_and_unchanged():
    solver = solver_file("plain")
    run(solver, "run")
    Path("notes").mkdir()
    Path("notes/manifest.json").write_text("[]")
    for folder in ("run", "notes", "plain.py"):
        before = {path: path.read_bytes() for path in Path(folder).rglob("*.*")}
        with pytest.raises(csbench.InputError, match="already holds"):
            run(solver, folder, m=[8])
        assert before == {path: path.read_bytes() for path in Path(folder).rglob("*.*")}


def test_options_override_add_and_narrow_and_paths_follow_the_study_file():
    solver_file("studies/mine")
    study = SMALL_TOML + '[[solver]]\nname = "./mine.py"\nparams = { gain = [1.0, 0.5] }\n[[solver]]\nname = "omp"\n'
    Path("studies/s.toml").write_bytes(b"\xef\xbb\xbf" + study.replace("\n", "\r\n").encode())
    done = cli(
        "run", "studies/s.toml", "-m", "8, 12", "--solver", "pca", "--only", "mine", "--only", "pca", "--snr", "20,30"
    )
    assert done.returncode == 0, done.stderr
    assert "left" in done.stderr
    assert "mine gain=0.5, snr=30.0" in done.stdout
    summary = csbench.load("results/s").summary
    assert summary.groupby("solver").size().to_dict() == {"mine": 8, "pca": 4}
    assert {"summary.csv", "report.html", "report.md", "manifest.json", "signals.parquet"} <= set(
        os.listdir("results/s")
    )
    again = csbench.run("results/s/study.toml", "again", cache=False)
    np.testing.assert_array_equal(again.summary.psnr, summary.psnr)


def test_unmet_requirements_are_not_applicable_and_no_failure():
    results = run(["bcs_bp", {"name": "bpdn", "params": {"bounded": True}}], matrix=["gaussian", "sparse_binary"])
    assert results.summary.status.tolist() == ["not_applicable", "ok", "not_applicable", "not_applicable"]
    assert not results.failed


def test_too_few_signals_to_train_on():
    np.save("few.npy", np.random.default_rng(0).random((12, 32)))
    with pytest.raises(csbench.InputError, match="too few signals to train gmm"):
        run("gmm", dataset="few.npy")


def test_cuda_without_a_gpu_is_refused(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(csbench.InputError, match="needs a GPU"):
        run("omp", device="cuda")


@pytest.mark.parametrize("name", registry.study_files())
def test_each_shipped_study_is_valid(name):
    study = read_study(name, {})
    assert study.description
    for entry in (entry for part in study.part for entry in part.solver):
        first = {
            key: value[0] if isinstance(value, list) else value for key, value in (entry.params | entry.tune).items()
        }
        assert isinstance(csbench.solver(entry.name, **first), csbench.Solver)
