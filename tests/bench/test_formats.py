"""Runs and models in each released format open, whole. The files in tests/formats are never made again."""

import shutil

import numpy as np
import pandas as pd
import pytest

import csbench
from support import ROOT

FORMATS = ROOT / "tests/formats"


@pytest.mark.parametrize("folder", sorted(FORMATS.glob("run-*")), ids=lambda path: path.name)
def test_a_stored_run_gives_its_summary_and_a_report(folder):
    shutil.copytree(folder, "run")
    results, then = csbench.load("run"), pd.read_csv(folder / "summary.csv")
    numbers = ["m", "n", "psnr", "psnr_median", "recovered", "nmse", "batch_seconds"]
    pd.testing.assert_frame_equal(results.summary[["solver", "status", *numbers]], then[["solver", "status", *numbers]])
    results.write_report()
    assert "Reconstructions" in (results.folder / "report.md").read_text()


@pytest.mark.parametrize("folder", sorted(FORMATS.glob("models-*/*")), ids=lambda path: path.name)
def test_a_stored_model_gives_the_answers_that_it_gave(folder):
    model, then = csbench.load_model(folder), np.load(folder / "answers.npz")
    np.testing.assert_allclose(model.encode(then["x"]), then["y"], atol=1e-4)
    np.testing.assert_allclose(model.decode(then["y"]), then["decoded"], atol=5e-3)
