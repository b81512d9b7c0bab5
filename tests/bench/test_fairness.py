"""The eight rules of a fair comparison."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import csbench
from csbench.data.prepared import order
from support import logged, logging, run, solver_file

SIGNALS = np.random.default_rng(0).standard_normal((500, 32)) + 3
TRAIN, VALIDATION, TEST = np.split(SIGNALS, [350, 400])
ORDERED = TEST[order("test", 100)]
ENCODER = "def measure(self, x):\n    return {}"


@pytest.fixture(autouse=True)
def _signals(_own_folders):
    np.save("signals.npy", SIGNALS)


def spy(name, **more):
    return solver_file(
        name, logging("y.tolist()", f"{name}.y"), logging("np.asarray(problem.matrix).tolist()", f"{name}.a"), **more
    )


def seen(name):
    """The matrix, and the test measurements."""
    return np.array(logged(f"{name}.a")[0]), np.array(logged(f"{name}.y")[0])


def test_1_signals_matrix_and_noise_depend_on_no_name_order_or_worker():
    noise = {"snr": 10, "signal_noise": 0.1}
    np.save("renamed.npy", SIGNALS)
    run([spy("a"), spy("b")], dataset="signals.npy", jobs=2, **noise)
    run(spy("c"), dataset="renamed.npy", jobs=1, **noise)
    for other in "bc":
        np.testing.assert_equal(seen(other), seen("a"))
    np.save("other.npy", SIGNALS[::-1])
    run(spy("d"), dataset="other.npy")
    np.testing.assert_equal(seen("d")[0], seen("a")[0])


def test_1_trials_and_seeds_draw_anew():
    run(spy("a"), trials=2, seed=[0, 1])
    assert len({str(matrix) for matrix in logged("a.a")}) == 4


def test_1_scores_are_equal_with_one_job_and_two():
    lucky = solver_file("lucky", "x += np.random.random(x.shape) + self.offset", "self.offset = np.random.random()")
    first, second = (run([lucky, "omp"], m=[8, 16, 24], trials=2, jobs=jobs, cache=False).signals for jobs in (1, 2))
    pd.testing.assert_frame_equal(first, second)


def test_2_no_solver_sees_test_signals():
    fit = logging("{k: v.tolist() for k, v in vars(problem).items() if isinstance(v, np.ndarray)}")
    run(solver_file("curious", fit=fit), dataset="signals.npy")
    (arrays,) = logged()
    assert arrays.keys() == {"matrix", "train", "validation"}
    np.testing.assert_equal(arrays["train"], TRAIN)
    np.testing.assert_equal(np.sort(arrays["validation"], 0), np.sort(VALIDATION, 0))


def test_2_tuning_follows_the_validation_signals_for_each_m():
    # An offset of 3 suits the validation signals, and 0 the test signals.
    np.save("shifted.npy", np.concatenate([TRAIN, VALIDATION, TEST - 3]))
    solver = solver_file("offset", "x = np.full_like(x, self.gain if y.shape[1] == 8 else 3 - self.gain)")
    summary = run({"name": solver, "tune": {"gain": [0.0, 3.0]}}, dataset="shifted.npy", m=[8, 16], trials=2).summary
    assert summary.tuned.tolist() == ['{"gain": 3.0}', '{"gain": 0.0}']
    assert summary.params.tolist() == ["{}", "{}"]


@pytest.mark.parametrize("stash", ["self.kept", "type(self).kept", "np.kept"])
def test_3_only_the_measurements_pass_from_encoder_to_decoder(stash):
    owner = stash.removesuffix(".kept")
    smuggler = solver_file(
        "smuggler",
        f"x = getattr({owner}, 'kept', x)[: len(y)]",
        body=f"def measure(self, x):\n    {stash} = x\n    return x[:, :16]",
    )
    results = run([smuggler, "omp"], dataset="signals.npy", jobs=1)
    np.testing.assert_allclose(results.signals.mse[:100], np.square(ORDERED[:, 16:]).sum(1) / 32)
    assert results.summary.league.tolist() == ["learned", "fixed"]
    assert "smuggler [L]" in (results.folder / "report.md").read_text()


def test_3_bits_quantise_over_the_training_range_and_share_the_fit():
    run(spy("a", body=ENCODER.format("x[:, :16]")), dataset="signals.npy", bits=[2, "none"], jobs=1)
    assert logged("a.a") == [None]
    low, high = TRAIN[:, 0].min(), TRAIN[:, 0].max()
    centres = low + (high - low) * np.array([1, 3, 5, 7]) / 8
    np.testing.assert_allclose(seen("a")[1][:, 0], centres[np.abs(ORDERED[:, :1] - centres).argmin(1)])


def test_4_a_subset_is_a_prefix_of_one_permutation_and_a_shorter_one_is_not_ranked():
    results = run(
        [solver_file("all"), {"name": solver_file("few"), "signals": 7}], dataset="signals.npy", snr=20, signals=50
    )
    whole, prefix = (results.signals.query("solver == @name") for name in ("all", "few"))
    assert whole.signal.tolist() != sorted(whole.signal)
    np.testing.assert_allclose(whole.energy, np.square(TEST[whole.signal]).mean(1))
    np.testing.assert_allclose(prefix[["signal", "mse"]], whole[["signal", "mse"]][:7])
    assert results.summary[["n", "ranked"]].to_numpy().tolist() == [[50, True], [7, False]]


def test_5_unbounded_data_are_not_clipped_and_their_peak_is_the_training_range():
    row = run(solver_file("far", "x = np.full(x.shape, 100, np.float32)"), dataset="signals.npy").summary.iloc[0]
    mse = np.square(TEST - 100).mean(1)
    psnr = 10 * np.log10(np.ptp(TRAIN) ** 2 / mse)
    nmse = mse / np.square(TEST).mean(1)
    assert [row.psnr, row.psnr_median, row.nmse, row.prd] == pytest.approx(
        [psnr.mean(), np.median(psnr), nmse.mean(), 100 * np.sqrt(nmse).mean()], rel=1e-12
    )
    half = 1.96 * psnr.std() / 10
    assert [row.psnr - row.psnr_low, row.psnr_high - row.psnr] == pytest.approx([half, half], rel=0.12)


def test_5_bounded_data_are_clipped_and_psnr_is_capped():
    np.save("images.npy", np.random.default_rng(0).choice([0, 255], (50, 4, 4)).astype(np.uint8))
    solvers = [{"name": solver_file("loud"), "params": {"gain": [9.0, 0.999, 0.99]}}]
    results = run(solvers, dataset="images.npy", m=[16])
    assert results.summary.psnr.tolist()[:2] == [60, 60]
    assert results.summary.recovered.tolist() == [1, 1, 0]
    assert csbench.load(results.folder, cap=80).summary.psnr[0] == 80


def test_5_recovery_of_unbounded_data_is_a_relative_error_under_a_thousandth():
    summary = run({"name": solver_file("near"), "params": {"gain": [1.0009, 1.0011]}}, m=[32]).summary
    assert summary.recovered.tolist() == [1, 0]


def test_6_signal_noise_is_scored_against_the_clean_signal():
    mse = run(solver_file("exact"), dataset="signals.npy", m=[32], signal_noise=0.5).signals.mse
    assert mse.mean() == pytest.approx(0.25, rel=0.1)


def test_6_an_encoder_cannot_escape_noise_by_scaling_or_shifting():
    run(
        [spy("a", body=ENCODER.format("x[:, :16]")), spy("b", body=ENCODER.format("1e3 * x[:, :16] + 1e6"))],
        dataset="signals.npy",
        snr=10,
    )
    np.testing.assert_allclose((seen("b")[1] - 1e6) / 1e3, seen("a")[1], atol=1e-9)
    assert np.var(seen("a")[1] - ORDERED[:, :16]) == pytest.approx(TRAIN[:, :16].var(0).mean() / 10, rel=0.1)


def test_7_timed_calls_are_alone_on_one_thread_and_each_gets_other_measurements():
    record = (
        "(time.monotonic(), len(y), hash(y.tobytes()), max(each['num_threads'] for each in threadpool_info()), self.m)"
    )
    lines = f"start = time.monotonic()\ntime.sleep(0.005)\n{logging(f'(start, *{record}, __name__)')}"
    solvers = [
        solver_file(name, lines, "self.m = problem.m; threadpool_limits(2)", "from threadpoolctl import *")
        for name in "ab"
    ]
    results = run(solvers, dataset="signals.npy", m=[8, 16], jobs=2, batch_size=5)
    calls = sorted(logged())
    timed = [call for call in calls if call[2] == 5]
    assert timed == calls[4:]
    assert all(before[1] <= after[0] for before, after in zip(calls[3:], timed, strict=False))
    assert len({call[3:] for call in timed}) == len(timed)
    assert {call[4] for call in calls} == {1}
    # Each cell's first call warms up, and does not count.
    assert sum(map(len, results.cells.call_seconds)) == len(timed) - 4
    assert results.summary.batch_seconds.tolist() == [np.median(each) for each in results.cells.call_seconds]
    assert results.summary[["batch_size", "threads"]].drop_duplicates().to_numpy().tolist() == [[5, 1]]


def test_8_a_failed_trial_is_a_row_with_no_score_and_is_tried_again():
    first_trial = float(csbench.matrix("gaussian", 16, 32)[0, 0])
    flaky = solver_file(
        "flaky", fit=f"assert problem.matrix[0, 0] == {first_trial} or os.path.exists('mended'), 'broken'"
    )
    row = run(flaky, "out", trials=2).summary.iloc[0]
    assert (row.status, row.n, np.isnan(row.psnr), "broken" in row.error) == ("error", 0, True, True)
    Path("mended").touch()
    assert run(flaky, "out", trials=2).summary.status.tolist() == ["ok"]
    assert not any(name.endswith((".pkl", ".progress")) for name in os.listdir("out"))
