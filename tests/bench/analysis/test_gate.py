import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import csbench
from support import cli, run, solver_file

UNTIMED = csbench.Tolerances(time=float("inf"))


def edited(results, mse=1.0, seconds=1.0, **columns):
    """The same run with its stored figures changed."""
    cells = results.cells.assign(call_seconds=results.cells.call_seconds * seconds, **columns)
    signals = results.stored.signals.assign(mse=results.stored.signals.mse * mse)
    return csbench.Results(replace(results.stored, cells=cells, signals=signals), results.folder)


def regressions(base, head, tolerances=None):
    return sorted({each for change in csbench.compare(base, head, tolerances).changes for each in change.regressions})


@pytest.fixture
def base():
    return run(solver_file("mine", "time.sleep(1e-3)"), "base", m=[8, 16])


def test_quality_time_and_parameters_against_their_tolerances(base):
    assert regressions(base, base) == []
    assert regressions(base, edited(base, mse=10**0.01)) == ["quality"]
    assert regressions(base, edited(base, mse=10**0.004, seconds=1.1)) == []
    assert regressions(base, edited(base, mse=0.5, seconds=0.5)) == []
    assert regressions(base, edited(base, seconds=1.3)) == ["time"]
    assert regressions(base, edited(base, parameters=10)) == ["parameters"]
    assert regressions(base, edited(base, mse=10**0.01, seconds=1.3), csbench.Tolerances(quality=0.2, time=0.5)) == []


@pytest.mark.parametrize(
    ("columns", "basis"),
    [
        ({"time_reused": True}, "reused"),
        ({"machine": "other"}, "different machine"),
        ({"threads": 2}, "different threads"),
        ({"reference_seconds": 1.0}, "reference workload"),
    ],
)
def test_time_is_judged_only_where_that_is_sound(base, columns, basis):
    comparison = csbench.compare(base, edited(base, seconds=3, **columns))
    assert not comparison.regressed
    assert basis in comparison.to_markdown()


def test_a_slowdown_that_spares_the_quickest_call_must_be_large(base):
    def with_calls(first, rest):
        calls = [np.array([first] + [rest] * 30)] * len(base.cells)
        return csbench.Results(replace(base.stored, cells=base.cells.assign(call_seconds=calls)), base.folder)

    before = with_calls(1e-3, 1e-3)
    assert regressions(before, with_calls(1e-3, 1.3e-3)) == []
    assert regressions(before, with_calls(1e-3, 1.6e-3)) == ["time"]


def test_calls_of_microseconds_are_not_judged_unless_they_grow_past_that(base):
    instant = edited(base, seconds=1e-4)
    assert "raise batch_size" in csbench.compare(instant, edited(base, seconds=3e-4)).to_markdown()
    assert regressions(instant, base) == ["time"]


@pytest.mark.parametrize(
    ("flips", "machine", "found"),
    [(7, "other", []), (12, "other", ["quality"]), (40, "other", ["quality"]), (7, None, ["quality"])],
)
def test_a_few_signals_that_lose_exact_recovery_are_luck_only_on_another_machine(flips, machine, found):
    base = run(solver_file("mine"), m=[32])
    lost = np.where(np.arange(40) < flips, 1e-2 / base.stored.signals.mse, 1)
    assert regressions(base, edited(base, mse=lost, machine=machine or base.cells.machine), UNTIMED) == found


def test_a_fall_above_the_cap_is_seen_but_rounding_is_not():
    runs = [run(solver_file("mine", f"x += {error}"), m=[32]) for error in (1e-9, 8e-6, 4e-3)]
    assert [each.summary.psnr[0] for each in runs] == [60] * 3
    assert regressions(runs[0], runs[1], UNTIMED) == []
    assert regressions(runs[1], runs[2], UNTIMED) == ["quality"]


def test_exit_status_and_the_three_formats(base):
    run(solver_file("mine"), "missing", m=[8])
    run(solver_file("mine"), "seed", m=[8, 16], seed=1)
    run(solver_file("other"), "apart", m=[8, 16])
    run(solver_file("mine", "1 / 0"), "failing", m=[8, 16])
    statuses = {
        head: cli("compare", "base", head).returncode
        for head in ("base", "missing", "failing", "seed", "apart", "absent")
    }
    assert statuses == {"base": 0, "missing": 1, "failing": 1, "seed": 2, "apart": 2, "absent": 2}
    assert cli("compare", "failing", "failing").returncode == 2
    done = cli("compare", "base", "failing", "--json", "out.json", "--markdown", "out.md")
    assert "newly error" in done.stdout
    assert "| REGRESSION: newly error |" in Path("out.md").read_text()
    assert json.loads(Path("out.json").read_text())["regressed"]


def test_other_data_or_another_matrix_under_the_same_name_is_another_protocol():
    rng, runs = np.random.default_rng(0), []
    for changed in (["data", "matrix"], ["matrix"], ["data"]):
        for name in changed:
            np.save(name, rng.random((40, 32)))
        runs.append(run(solver_file("mine"), dataset="data.npy", matrix="matrix.npy"))
    for first, second, cause in ((*runs[:2], "content of the matrix"), (*runs[1:], "the data")):
        with pytest.raises(csbench.InputError, match=cause):
            csbench.compare(first, second)


def test_cells_pair_by_the_parameters_asked_for_and_on_shared_signals():
    solver = solver_file("mine")
    base, head = (
        run({"name": solver, "tune": {"gain": gains}, "signals": n})
        for gains, n in (([1.0, 9.0], 40), ([0.1, 9.0], 25))
    )
    (change,) = csbench.compare(base, head, UNTIMED).changes
    assert (change.n, change.regressions) == (25, ["quality"])


def test_another_blas_kernel_raises_no_alarm():
    arguments = ["run", "ci", "--only", "omp", "--only", "iht", "--only", "rbm_omp", "--only", "ssdae", "-m", 250]
    assert cli(*arguments, "--out", "here").returncode == 0
    other = {"OPENBLAS_CORETYPE": "Sandybridge", "ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX512_CORE"}
    assert cli(*arguments, "--out", "there", env=os.environ | other).returncode == 0
    assert regressions("here", "there") == regressions("there", "here") == []


def test_history_orders_runs_and_marks_steps():
    for index, gain in enumerate((1, 1, 0.3, 0.3, 1)):
        run(solver_file("mine", f"x *= {gain}"), f"r{9 - index}")
    folders = sorted(Path().glob("r?"))
    table = csbench.history(folders, UNTIMED)
    assert table.folder.tolist() == ["r9", "r8", "r7", "r6", "r5"]
    assert table.regressions.tolist() == ["", "", "quality", "", ""]
    assert table.improvements.tolist() == ["", "", "", "", "quality"]
    assert cli("history", *folders).returncode == 0
    assert Path("history.html").read_text().count('class="step"') >= 2
