from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import csbench
from csbench.analysis import bootstrap
from csbench.analysis.boards import leagues, pareto_front
from support import run, solver_file


@pytest.mark.parametrize(("trials", "signals", "trial_spread"), [(1, 200, 0), (1, 6, 0), (3, 200, 1), (1, 5000, 0)])
def test_intervals_cover_the_true_mean(trials, signals, trial_spread):
    rng = np.random.default_rng(0)
    tables = rng.standard_normal((400, 1, signals)) + trial_spread * rng.standard_normal((400, trials, 1))
    covered = [low <= 0 <= high for low, high in (bootstrap.interval(bootstrap.draws(table)) for table in tables)]
    assert 0.92 <= np.mean(covered) <= 0.985


def test_ranks_are_paired_show_ties_and_never_reward_a_failure():
    solvers = [
        solver_file("best"),
        solver_file("twin"),
        solver_file("close", "x *= 0.8"),
        solver_file("quitter", "assert y.shape[1] > 8"),
        {"name": "omp", "signals": 5},
        "pca",
    ]
    results = run(solvers, m=[8, 24, 32], trials=3)
    fixed, learned = leagues(results, results.rows)
    ranks = {each.first["solver"]: (standing.rank, standing.tied) for each, standing in fixed.overall().items()}
    assert ranks == {"best": (1, True), "twin": (1, True), "close": (3, False)}
    at = {each.first["solver"]: standing for each, standing in fixed.at(24).items()}
    # Their own intervals overlap: only pairing tells them apart.
    assert (at["close"].high > at["best"].low, at["close"].rank) == (True, 4)
    assert [each.first["solver"] for each in learned.overall()] == ["pca"]
    assert [each.smallest_m("recovered", 0.5) for each in fixed.contenders] == [32, 32, None, 32, None]
    assert "| quitter | incomplete |" in (results.folder / "report.md").read_text()


def test_the_pareto_front_by_brute_force():
    points = dict(enumerate(map(tuple, np.random.default_rng(0).integers(8, size=(60, 2)))))
    beaten = {key for key, p in points.items() for q in points.values() if q != p and q[0] <= p[0] and q[1] >= p[1]}
    assert set(pareto_front(points)) == points.keys() - beaten


def test_a_merge_is_the_joint_run_and_keeps_machines_apart():
    solvers = [solver_file(name, f"x *= {gain}") for name, gain in zip("abcd", (1, 0.9, 0.8, 0.7), strict=True)]
    first, second, joint = (run(each, m=[8, 16], trials=2) for each in (solvers[:2], solvers[2:], solvers))
    second = csbench.Results(replace(second.stored, cells=second.cells.assign(machine="elsewhere")), second.folder)
    csbench.merge([first, second, first], "merged")
    merged = csbench.load("merged")
    pd.testing.assert_frame_equal(merged.signals, joint.signals)
    fronts = [line for line in (merged.folder / "report.md").read_text().splitlines() if "geometric mean" in line]
    assert [line.rpartition("front: ")[2][0] in names for line, names in zip(fronts, ("ab", "cd"), strict=True)] == [
        True
    ] * 2


@pytest.mark.parametrize(
    "difference", [{"seed": 1}, {"snr": 20}, {"signals": 9}, {"m": [9]}, {"trials": 2}, {"matrix": "bernoulli"}]
)
def test_a_merge_refuses_another_protocol(difference):
    with pytest.raises(csbench.InputError, match=f"differ in {next(iter(difference))}"):
        csbench.merge([run(solver_file("a")), run(solver_file("b"), **difference)], "merged")


def test_a_merge_drops_no_result_unasked():
    runs = [run(solver_file("a", f"x *= {gain}")) for gain in (1, 0.5)]
    with pytest.raises(csbench.InputError, match="--replace"):
        csbench.merge(runs, "merged")
    assert csbench.merge(runs, "merged", replace=True).summary.psnr[0] == runs[1].summary.psnr[0]
