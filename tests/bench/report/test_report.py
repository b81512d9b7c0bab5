"""The report of twenty solvers, in a real browser and in the other formats."""

import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from support import cli, program, run, solver_file

HOSTILE = r"<script>alert(1)</script> *a* _b_ | `c` [d](e) $x^2$ 50% & \input{f} # 测试"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("report"))
        patch.setenv("CSBENCH_CACHE", "cache")
        solvers = [
            {"name": solver_file("many"), "params": {"gain": [round(0.1 * i, 1) for i in range(1, 19)]}},
            {"name": solver_file("=1+1", body="note: str = ''"), "params": {"note": HOSTILE}},
            solver_file("fails", f"raise ValueError({HOSTILE!r})"),
            "pca",
        ]
        run(solvers, "out", dataset="mnist_sample", signals=20, m=[50, 200, 400])
        assert cli("report", "out").returncode == 0
        return Path("out").absolute()


@pytest.fixture
def page(folder):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        page, events = browser.new_page(offline=True), []
        for event in ("dialog", "pageerror", "requestfailed"):
            page.on(event, lambda each: events.append(each))
        shutil.copy(folder / "report.html", "alone.html")
        page.goto(Path("alone.html").absolute().as_uri())
        yield page
        assert not events


def test_tables_sort_with_failures_last(page):
    table = page.locator("figure:has(h3:text('All results'))")
    for descending in (False, True):
        table.get_by_role("button", name="PSNR (dB)").click()
        cells = table.locator("td:nth-child(4)").all_inner_texts()
        values = [float(cell.split()[0]) for cell in cells[:-3]]
        assert (values, cells[-3:]) == (sorted(values, reverse=descending), ["error"] * 3)


def test_curves_have_bands_values_on_hover_and_switches(page, folder):
    chart = page.locator(".chart").first
    pca = chart.locator(".series").last
    assert chart.locator(".band").count() == 20
    pca.locator(".point").last.hover()
    expected = pd.read_csv(folder / "summary.csv").query("solver == 'pca' and m == 400").psnr.item()
    assert f"pca [LT]\nMeasurements M: 400\nPSNR (dB): {expected:.4g} [" in page.locator("#tip").inner_text()
    chart.get_by_label("pca [LT]").uncheck()
    assert not pca.is_visible()
    assert page.locator("td:text('pca [LT]'):visible").count() == 0


def test_it_is_legible_on_a_phone_and_without_colour(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator(".chart > svg text").first.bounding_box()["height"] >= 10
    looks = (
        page.locator(".chart")
        .first.locator(".series")
        .evaluate_all(
            "all => all.map(s => s.querySelector('.point path'))"
            ".map(p => p.getAttribute('d') + (p.getAttribute('fill') == '#fff'))"
        )
    )
    assert len(set(looks)) == 20


def test_the_page_has_failures_a_gallery_and_the_command_as_text(page):
    assert f"ValueError: {HOSTILE}" in page.locator("figure:has(h3:text('Cells that failed'))").inner_text()
    assert page.locator(".gallery[open] image").count() == 1 + 2 * 20
    assert page.locator("pre:text('csbench run')").is_visible()


def test_markdown_csv_and_svg_keep_text_as_text(folder):
    tokens = MarkdownIt().enable("table").parse((folder / "report.md").read_text())
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text", "image", "strong_open", "strong_close"}
    assert f"ValueError: {HOSTILE}" in ["".join(child.content for child in children) for children in inline]
    assert all(
        (folder / child.attrs["src"]).exists() for children in inline for child in children if child.type == "image"
    )
    assert "'=1+1" in pd.read_csv(folder / "summary.csv").solver.tolist()
    assert HOSTILE in "".join(ElementTree.parse(min(folder.glob("figures/*.svg"))).getroot().itertext())


def test_the_latex_tables_and_pdf_figures_compile(folder):
    tables, figures = sorted(folder.glob("tables/*.tex")), sorted(folder.glob("figures/*.pdf"))
    assert min(len(tables), len(figures)) > 4
    body = [rf"\input{{{path}}}" for path in tables] + [rf"\includegraphics{{{path}}}" for path in figures]
    Path("paper.tex").write_text(
        "\n\n".join(
            [r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}", *body, r"\end{document}"]
        )
    )
    done = subprocess.run(
        [program("pdflatex"), "-halt-on-error", "paper.tex"], capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout[-1500:]


def test_any_swept_parameter_or_protocol_key_gets_a_chart_and_matrices_are_ranked():
    entry = {"name": solver_file("mine"), "params": {"gain": [0.5, 1.0]}}
    results = run(entry, snr=[10, 20], matrix=["gaussian", "hadamard"], target={"prd": 95})
    report = (results.folder / "report.md").read_text()
    for words in ("![PSNR by gain]", "![PSNR by snr]", "| mine gain=1.0, hadamard |", "| PRD 95% |"):
        assert words in report
