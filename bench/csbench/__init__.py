"""csbench: a benchmark harness for compressed sensing.

Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csbench.analysis.gate import Comparison as Comparison
    from csbench.analysis.gate import Tolerances as Tolerances
    from csbench.analysis.gate import compare as compare
    from csbench.analysis.merging import merge as merge
    from csbench.analysis.results import Results as Results
    from csbench.analysis.results import load as load
    from csbench.analysis.trend import history as history
    from csbench.arrays import Array as Array
    from csbench.arrays import State as State
    from csbench.basis import SparseSolver as SparseSolver
    from csbench.checked import CheckedSolver as CheckedSolver
    from csbench.conformance import check as check
    from csbench.contract import Requires as Requires
    from csbench.contract import Solution as Solution
    from csbench.contract import Solver as Solver
    from csbench.data.dataset import Dataset as Dataset
    from csbench.data.download import fetch as fetch
    from csbench.data.images import read_image as read_image
    from csbench.data.loading import dataset as dataset
    from csbench.data.matrices import matrix as matrix
    from csbench.errors import InputError as InputError
    from csbench.model import Model as Model
    from csbench.model import fit as fit
    from csbench.model import load_model as load_model
    from csbench.problem import Problem as Problem
    from csbench.report.content import Chart as Chart
    from csbench.report.content import Section as Section
    from csbench.report.content import Series as Series
    from csbench.report.content import Table as Table
    from csbench.runner import run as run
    from csbench.solvers import solver as solver

_EXPORTS = {
    "analysis.gate": ("Comparison", "Tolerances", "compare"),
    "analysis.merging": ("merge",),
    "analysis.results": ("Results", "load"),
    "analysis.trend": ("history",),
    "arrays": ("Array", "State"),
    "basis": ("SparseSolver",),
    "checked": ("CheckedSolver",),
    "conformance": ("check",),
    "contract": ("Requires", "Solution", "Solver"),
    "data.dataset": ("Dataset",),
    "data.download": ("fetch",),
    "data.images": ("read_image",),
    "data.loading": ("dataset",),
    "data.matrices": ("matrix",),
    "errors": ("InputError",),
    "model": ("Model", "fit", "load_model"),
    "problem": ("Problem",),
    "report.content": ("Chart", "Section", "Series", "Table"),
    "runner": ("run",),
    "solvers": ("solver",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


def __dir__() -> list[str]:
    return sorted(_HOMES)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'csbench' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"csbench.{_HOMES[name]}"), name)
        return value
