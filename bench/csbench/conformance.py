"""The checks that every solver must pass."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csbench import solvers
from csbench.contract import Solver
from csbench.errors import InputError
from csbench.execute.checks import CHECKS, Conform, run_checks
from csbench.execute.executor import LocalExecutor
from csbench.execute.outcome import BAD_INPUT
from csbench.execute.setting import Configured
from csbench.execute.supervisor import Limits


@dataclass(frozen=True)
class Finding:
    check: str
    problem: str = ""
    fix: str = ""

    @property
    def passed(self) -> bool:
        return not self.problem

    def __str__(self) -> str:
        return f"ok    {self.check}" if self.passed else f"FAIL  {self.check}: {self.problem}\n      Fix: {self.fix}"


def findings(solver: str | Path | type[Solver], params: dict[str, Any], timeout: float = 300) -> list[Finding]:
    """A name or a file is checked in a worker, which may crash or hang. A class is checked in this process."""
    if isinstance(solver, type):
        make: Callable[[], Solver] = lambda: solver(**params)  # noqa: E731
        problems = run_checks(make, lambda stage: None)
    else:
        with closing(LocalExecutor(Limits(timeout))) as executor:
            outcome = executor.run(Conform(Configured(solvers.find(solver), params)))
        if outcome.status == BAD_INPUT:
            raise InputError(outcome.error)
        if not outcome.ok:
            return [
                Finding(
                    "runs",
                    f"{outcome.status}: {outcome.error}",
                    "Make the solver import, and return from each call.",
                )
            ]
        problems = outcome.values
    return [Finding(name, problem, CHECKS[name].fix) for name, problem in problems.items()]


def check(solver: str | Path | type[Solver], /, **params: Any) -> None:
    """Raise AssertionError, saying what to fix, unless the solver keeps the contract. For a plugin's own tests."""
    if failures := [each for each in findings(solver, params) if not each.passed]:
        raise AssertionError("\n".join(map(str, failures)))
