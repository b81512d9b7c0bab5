"""The pages of the manual run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, program

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def follow(page):
    """Write each block that names a file, and run each shell and Python block."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    names = {}
    for kind, code in re.findall(
        r"^```([^\n]*)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE
    ):
        if "file=" in kind:
            Path(kind.partition("file=")[2]).write_text(code)
        elif kind == "sh":
            done = subprocess.run(["bash", "-ec", code], env=environment, capture_output=True, text=True)
            assert done.returncode == 0, code + done.stdout + done.stderr
        elif kind == "python":
            exec(code, names)


@pytest.mark.parametrize(
    ("page", "file", "words"),
    [
        ("adding-a-solver.md", "results/first/report.md", "| least_norm |"),
        ("data.md", "results/beats/report.md", "| PRD 5% |"),
        ("solvers.md", "pca_model/model.json", '"pca"'),
        ("studies.md", "results/api/summary.csv", "lmmse"),
    ],
)
def test_a_page_runs(page, file, words):
    follow(page)
    assert words in Path(file).read_text()


def test_the_gates_page_runs_and_its_workflow_is_valid():
    follow("gate.md")
    assert "No regression" in Path("changes.md").read_text()
    assert subprocess.run([program("actionlint"), "gate.yml"]).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
