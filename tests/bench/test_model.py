import json
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import csbench
from csbench import registry
from support import brief, cli, run, solver_file, sparse_signals

IMAGES = sparse_signals(100, 64, 3).reshape(-1, 8, 8)


@pytest.fixture(autouse=True)
def _images(_own_folders):
    np.save("x.npy", IMAGES)


@pytest.mark.parametrize("name", registry.names("solver"))
def test_every_solver_saves_as_plain_arrays_and_opens_the_same(name):
    model = csbench.fit(name, 24, "x.npy", params=brief(name), snr=30, matrix="sparse_binary", basis="identity")
    model.save("model")
    opened, y = csbench.load_model("model"), model.encode(IMAGES[:3])
    np.testing.assert_array_equal(opened.encode(IMAGES[:3]), y)
    np.testing.assert_allclose(opened.decode(y), model.decode(y), atol=1e-6)
    assert opened.solver.parameters == model.solver.parameters
    assert {path.name for path in Path("model").iterdir()} - {"matrix.npy"} == {"model.json", "state.npz"}


def test_the_commands_give_a_runs_answers_and_overwrite_nothing():
    assert cli("fit", "omp", "-m", 20, "--dataset", "x.npy", "-p", "sparsity=2", "--out", "model").returncode == 0
    assert cli("encode", "model", "x.npy", "--out", "y.npy").returncode == 0
    assert cli("decode", "model", "y.npy", "--out", "back.npy").returncode == 0
    scored = run({"name": "omp", "params": {"sparsity": 2}}, dataset="x.npy", m=[20]).signals
    np.testing.assert_allclose(
        np.square(np.load("back.npy") - IMAGES.reshape(100, -1)).mean(1)[80 + scored.signal], scored.mse
    )
    for arguments, cause in (
        (["decode", "model", "y.npy", "--out", "x.npy"], "already exists"),
        (["decode", "model", "back.npy", "--out", "z.npy"], "(batch, 20)"),
        (["fit", "omp", "-m", 9, "--dataset", "x.npy", "--out", "model"], "already holds"),
    ):
        done = cli(*arguments)
        assert (done.returncode, cause in done.stderr) == (2, True)
    np.testing.assert_array_equal(np.load("x.npy"), IMAGES)


def test_a_model_in_blocks_takes_whole_images():
    model = csbench.fit(solver_file("exact"), 9, "x.npy", block=3)
    y = model.encode(IMAGES[:2])
    assert y.shape == (2, 3, 3, 9)
    np.testing.assert_allclose(model.decode(y)[:, :8, :8], IMAGES[:2], atol=1e-9)


def test_a_model_names_no_code_to_run_and_none_is_saved_without_what_it_learned():
    csbench.fit(solver_file("mine"), 9, "x.npy").save("model")
    with pytest.raises(csbench.InputError, match="--solver"):
        csbench.load_model("model")
    assert csbench.load_model("model", "mine.py").decode(np.ones((1, 9))).shape == (1, 64)
    learner = solver_file("learner", "x += self.mean", "self.mean = problem.train.sum()")
    with pytest.raises(csbench.InputError, match=r"define state\(\)"):
        csbench.fit(learner, 9, "x.npy").save("other")
    assert not Path("other").exists()


def test_a_damaged_or_newer_model_is_refused():
    csbench.fit("lmmse", 9, "x.npy").save("model")
    np.save("model/matrix.npy", np.ones((9, 64)))
    with pytest.raises(csbench.InputError, match="damaged"):
        csbench.load_model("model")
    description = json.loads(Path("model/model.json").read_text())
    Path("model/model.json").write_text(json.dumps(description | {"format_version": 99}))
    with pytest.raises(csbench.InputError, match="Upgrade csbench"):
        csbench.load_model("model")


def test_a_model_is_checked_for_saving_under_the_threads_of_its_fit():
    threads = "self.inverse *= max(each['num_threads'] for each in threadpool_info())"
    model = csbench.fit(solver_file("touchy", fit=threads, top="from threadpoolctl import *"), 8, "sparse")
    with threadpool_limits(2):
        model.save("model")
    assert Path("model/model.json").exists()
