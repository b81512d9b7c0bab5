"""Benchmarks check answers and report ratios. No time fails a test."""

import pytest

import csbench
from perf.peers import REPORT


@pytest.fixture(scope="session")
def digits():
    found = csbench.dataset("mnist_sample")
    return {"train": found.train, "validation": found.validation, "shape": (28, 28), "bounds": (0, 1)}


@pytest.fixture(scope="session")
def x():
    return csbench.dataset("mnist_sample").test[:256].reshape(256, -1).astype(float)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("Against the goals")
    for line in REPORT:
        terminalreporter.line(line)
