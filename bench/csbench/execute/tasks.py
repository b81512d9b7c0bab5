"""The units of work. Each is a self-contained value: its compared fields are its key in the cache."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from csbench import solvers
from csbench.arrays import Array
from csbench.contract import Solver, defines
from csbench.data.prepared import Split
from csbench.errors import InputError
from csbench.execute import calls
from csbench.execute.evaluation import evaluate
from csbench.execute.freezing import freeze, thaw
from csbench.execute.outcome import BAD_INPUT, Outcome, TaskError
from csbench.execute.pace import Pace
from csbench.execute.provenance import machine_id
from csbench.execute.setting import Configured, Setting, WatchedProblem
from csbench.execute.timing import time_batches
from csbench.hashing import digest, file_digest

type Begin = Callable[[str], None]
"""Starts a stage: its own time limit, with generators and thread counts reset."""


@dataclass(frozen=True)
class Task(ABC):
    solver: Configured

    @property
    def lane(self) -> str:
        """Tasks share a worker only if their lanes are equal."""
        return self.solver.ref.target

    @abstractmethod
    def run(self, begin: Begin) -> Outcome: ...

    def build(self) -> Solver:
        return solvers.build(self.solver.ref, self.solver.params)

    def declared_files(self, solver: Solver) -> dict[str, str]:
        """A relative name may mean the working folder or the solver's own, so both count."""
        folders = [Path(), *([self.solver.ref.path.parent] if self.solver.ref.path else [])]
        return {str(folder / name): file_digest(folder / name) for name in solver.files() for folder in folders}


@dataclass(frozen=True)
class Describe(Task):
    """Imports the solver and checks its parameters, away from the process that runs the study."""

    def run(self, begin: Begin) -> Outcome:
        try:
            solver = self.build()
        except InputError as error:
            return Outcome(BAD_INPUT, str(error))
        values = {
            "identity": digest(solvers.parameters_of(solver) or self.solver.params),
            "learns_sensing": bool(solver.learns_sensing),
            "prepares": defines(solver, "prepare"),
            "decodes_images": defines(solver, "reconstruct_image"),
            "requires": asdict(solver.requires),
        }
        files = self.declared_files(solver)
        return Outcome(values=values | {"files": list(files)}, sources=files)


@dataclass(frozen=True)
class Fit(Task):
    """`prepare` when the setting has no M, and else `fit`."""

    setting: Setting
    prepared: Array | None = field(default=None, compare=False)

    def fitted(self, begin: Begin) -> tuple[Solver, WatchedProblem, Outcome]:
        solver = self.build() if self.prepared is None else thaw(self.prepared, self.setting)
        sources, problem = self.declared_files(solver), self.setting.problem()
        begin("fit" if self.setting.m else "prepare")
        start = time.perf_counter()
        (solver.fit if self.setting.m else solver.prepare)(problem)
        calls.wait_for(self.setting.device)
        values = {"fit_seconds": time.perf_counter() - start, "uses_training": WatchedProblem.signals_read}
        return solver, problem, Outcome(values=values, sources=sources)

    def run(self, begin: Begin) -> Outcome:
        solver, problem, outcome = self.fitted(begin)
        if self.setting.m:
            outcome.values["parameters"] = int(solver.parameters)
            outcome.values["diagnostics"] = {name: float(value) for name, value in solver.diagnostics().items()}
        try:
            outcome.arrays["frozen"] = freeze(solver, problem, self.setting)
        except Exception as error:
            # With a given matrix, later tasks can fit again instead.
            if self.setting.matrix is None:
                raise TaskError(
                    "error",
                    f"This solver must be copied, but it holds something that cannot be pickled: {error}",
                ) from error
        return outcome


@dataclass(frozen=True)
class Use(Task):
    """A task on the measurements of some signals, by a copy of the fitted solver."""

    setting: Setting
    bits: int | None
    purpose: str
    signals: tuple[tuple[Split, int], ...]
    """Splits, each with the length of the prefix to take."""
    frozen: Array | None = field(default=None, compare=False, kw_only=True)
    prepared: Array | None = field(default=None, compare=False, kw_only=True)
    y: Array | None = field(default=None, compare=False, kw_only=True)

    def copy_of_solver(self, begin: Begin) -> Solver:
        if self.frozen is None:
            return Fit(self.solver, self.setting, self.prepared).fitted(begin)[0]
        return thaw(self.frozen, self.setting)

    def sense(self, sensor: Callable[[Array], Array]) -> Array:
        rows = np.concatenate([split.head(count) for split, count in self.signals])
        train = self.setting.training.train.rows.view()
        return self.setting.noise.measure(sensor, rows, self.purpose, train, self.bits)

    def measurements(self) -> Array:
        if self.y is not None:
            return self.y
        assert self.setting.matrix
        matrix = self.setting.matrix.view()
        return self.sense(lambda x: x @ matrix.T)


@dataclass(frozen=True)
class Measure(Use):
    """A learned encoder's measurements, in a process that never reconstructs: only M numbers get across."""

    @property
    def lane(self) -> str:
        return f"{super().lane} encoder"

    def run(self, begin: Begin) -> Outcome:
        encoder = self.copy_of_solver(begin)
        begin("measure")
        return Outcome(arrays={"y": self.sense(partial(calls.measured, encoder, m=self.setting.m))})


@dataclass(frozen=True)
class Score(Use):
    peak: float

    def run(self, begin: Begin) -> Outcome:
        y, solver = self.measurements(), self.copy_of_solver(begin)
        ((split, count),) = self.signals
        begin("reconstruct")
        outcome = evaluate(solver, y, split, count, self.setting, self.peak, self.purpose)
        outcome.values["uses_training"] = WatchedProblem.signals_read
        return outcome


@dataclass(frozen=True)
class Time(Use):
    batch_size: int
    machine: str
    pace: Pace = field(compare=False)

    def run(self, begin: Begin) -> Outcome:
        y, solver = self.measurements(), self.copy_of_solver(begin)
        # A cluster's worker may be another machine, whose best pace the run has not seen.
        pace = self.pace if machine_id() == self.machine else Pace(patience=self.pace.patience)
        return time_batches(solver, y, self.signals, self.batch_size, self.setting, pace, begin)
