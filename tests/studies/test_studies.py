import json
from dataclasses import replace

import numpy as np
import pytest

import csbench
from csbench.study_file import read_study
from csbench_studies.claims import CLAIMS, findings
from csbench_studies.phase_transition import donoho_tanner, measured_lines
from support import sparse_signals


def test_the_donoho_tanner_curve_has_its_published_values():
    curve = [donoho_tanner(delta) for delta in (0.1, 0.2, 0.3, 0.5, 0.7, 0.9)]
    assert curve == pytest.approx([0.1894, 0.2433, 0.2908, 0.3857, 0.4988, 0.6782], abs=1e-4)


def test_bpdn_meets_the_curve():
    results = csbench.run("phase-transition", part="M=250", trials=2)
    assert measured_lines(results)["bpdn, gaussian"][0.5] == pytest.approx(donoho_tanner(0.5), abs=0.03)
    assert "![The 50 recovery line]" in (results.folder / "report.md").read_text()


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """The paper study on 6 x 6 images, with one epoch of training."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("paper"))
        patch.setenv("CSBENCH_CACHE", "cache")
        np.save("tiny.npy", (255 * sparse_signals(100, 36, 4, signed=False)).astype(np.uint8).reshape(-1, 6, 6))
        study = read_study("paper", {}).table()
        for part in study["part"]:
            ms = part["protocol"]["m"]
            part["protocol"] |= {"m": [16] if len(ms) == 1 else [4, 16], "trials": min(part["protocol"]["trials"], 2)}
            part |= {"dataset": "tiny.npy", "signals": 20}
            for entry in part["solver"]:
                entry["params"] |= {"epochs": 1} if entry["name"] in ("ssdae", "bae", "rbm_omp", "dbn_omp") else {}
                entry["tune"] = {key: values[:2] for key, values in entry["tune"].items()}
        results = csbench.run(study, "out")
        results.folder = results.folder.absolute()
        return results


def test_the_paper_study_gives_every_table_figure_and_verdict(paper):
    assert not paper.failed
    report = (paper.folder / "report.md").read_text()
    for words in ("Table 1", "Table 2", "Fig. 3", "Fig. 4", "Fig. 5", "Fig. 6 and 7", "Fig. 8", "![PSNR by rho]"):
        assert words in report
    assert "With signal noise" in (paper.folder / "report.html").read_text()
    assert not [claim for claim, finding in findings(paper).items() if "missing" in finding.figure]
    assert len(findings(paper)) == len(CLAIMS) >= 7


@pytest.mark.parametrize(
    ("lead", "late_gain", "verdict"),
    [(1.0, 0.0, "holds"), (-1.0, 0.0, "fails"), (0.01, 0.0, "unclear"), (-1.0, 0.5, "unclear"), (1.0, 0.5, "unclear")],
)
def test_a_verdict_follows_the_results(paper, lead, late_gain, verdict):
    cells = paper.cells.assign(diagnostics=json.dumps({"last_tenth_gain": late_gain}))
    psnr = 20 + (cells.solver == "ssdae") * (lead + 0.01 * cells.trial)
    signals = paper.stored.signals.assign(mse=10 ** (-psnr.to_numpy()[paper.stored.signals.cell] / 10))
    results = csbench.Results(replace(paper.stored, cells=cells, signals=signals), paper.folder)
    assert findings(results)["The sparsity penalty helps"].verdict == verdict
