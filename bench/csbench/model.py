"""A fitted solver on its own: an encoder and a decoder, saved as plain arrays."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from csbench import solvers, store
from csbench.arrays import Array, real_array, require_width
from csbench.checked import CheckedSolver
from csbench.contract import Solver, defines
from csbench.data import blocks
from csbench.devices import require_device
from csbench.errors import InputError
from csbench.execute.calls import checked_output, measured, solved
from csbench.execute.setting import Setting
from csbench.folders import require_vacant, write
from csbench.hashing import digest
from csbench.problem import Problem
from csbench.sensing import CHUNK, Noise
from csbench.sources import Sources
from csbench.study_file import read_study
from csbench.suitability import unmet
from csbench.threads import limit_threads

FORMAT, VERSION, DESCRIPTION = "csbench-model", 1, "model.json"
PROBLEM_FIELDS = ("m", "shape", "bounds", "basis", "signal_noise", "snr", "seed")


@dataclass(eq=False)
class Model:
    name: str
    solver: Solver
    problem: Problem
    """The matrix and the protocol, with no signals."""
    block: int | None = None
    source: Path | None = None
    """The solver's file, if it is not an installed plugin."""

    def encode(self, signals: ArrayLike) -> Array:
        """(count, N) or (count, *shape) -> (count, M). With blocks, images -> (count, rows, columns, M)."""
        x, problem = real_array(signals, "signals"), self.problem
        if self.block and x.ndim == 3:
            y = [self.encode(blocks.cut(image, self.block)) for image in x]
            return np.reshape(y, (len(x), *blocks.grid(x.shape[1:], self.block), problem.m))
        x = require_width(x.reshape(len(x), problem.n) if x.shape[1:] == problem.shape else x, problem.n, "signals")
        if problem.bounds and x.size:
            margin = 2 * (problem.bounds[1] - problem.bounds[0])
            if x.min() < problem.bounds[0] - margin or x.max() > problem.bounds[1] + margin:
                raise InputError(
                    f"The signals span {x.min():g} to {x.max():g}, but the model was fitted on "
                    f"{problem.bounds[0]:g} to {problem.bounds[1]:g}. Scale them alike: divide 8-bit images by 255."
                )
        if not self.solver.learns_sensing:
            return np.asarray(x @ problem.matrix.T)
        return measured(self.solver, x.astype(np.float64), problem.m)

    def decode(self, measurements: ArrayLike) -> Array:
        """(count, M) -> (count, N), clipped to the data's bounds. A grid of blocks gives images, with their padding."""
        y, m, n = real_array(measurements, "measurements").astype(np.float64), self.problem.m, self.problem.n
        if self.block and y.ndim == 4:
            require_width(y[:, 0, 0], m, "measurements")
            size = y.shape[1] * self.block, y.shape[2] * self.block
            x = np.array([blocks.join(solved(self.solver, grid, n).x, size, self.block) for grid in y])
        else:
            x = self._decode_rows(require_width(y, m, "measurements"))
        return x.clip(*self.problem.bounds, out=x) if self.problem.bounds else x

    def _decode_rows(self, y: Array) -> Array:
        large, shape = len(y) > CHUNK, (len(y), self.problem.n)
        if large and not isinstance(self.solver, CheckedSolver):  # which joins its own chunks in a new array
            return np.concatenate([self._decode_rows(y[start : start + CHUNK]) for start in range(0, len(y), CHUNK)])
        if not len(y):
            return np.empty(shape)
        return checked_output(self.solver.reconstruct(y), shape, "reconstruct", copy=not large)

    def save(self, folder: str | Path) -> None:
        folder = Path(folder).expanduser()
        require_vacant(folder)
        state = {name: np.asarray(values) for name, values in self.solver.state().items()}
        for name in (name for name, values in state.items() if values.dtype.hasobject):
            raise InputError(f"{self.name}: state() must give plain arrays, but {name!r} holds Python objects.")
        with limit_threads(self.problem.threads):  # as in the fit: other rounding can lead an iteration elsewhere
            self._require_restorable(state)
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(folder / "state.npz", allow_pickle=False, **state)
        if not self.solver.learns_sensing:
            np.save(folder / "matrix.npy", self.problem.matrix)
        description = {"format": FORMAT, "format_version": VERSION, "csbench": version("csbench")} | {
            "solver": self.name,
            "from_file": self.source is not None,
            "params": solvers.parameters_of(self.solver),
            "problem": {name: getattr(self.problem, name) for name in PROBLEM_FIELDS},
            "block": self.block,
            "digest": digest(state, self.problem.matrix),
        }
        write(folder / DESCRIPTION, json.dumps(description, indent=1, default=str) + "\n")

    def _require_restorable(self, state: dict[str, Array]) -> None:
        """A solver that learns but has no `state` would be saved as an untrained one."""
        low, high = self.problem.bounds or (0, 1)
        x = np.random.default_rng(0).uniform(low, high, (1, self.problem.n))
        advice = f"{self.name} cannot be saved: define state() and restore(problem, state) to carry what it learns."
        try:
            twin = replace(self, solver=type(self.solver)(**solvers.parameters_of(self.solver)))
            twin.solver.restore(self.problem, state)
            y = self.encode(x)
            same = np.allclose(twin.encode(x), y, atol=1e-5) and np.allclose(twin.decode(y), self.decode(y), atol=1e-5)
        except Exception as error:
            raise InputError(f"{advice} ({type(error).__name__}: {error})") from error
        if not same:
            raise InputError(advice)


def fit(
    solver: str | Path,
    /,
    m: int,
    dataset: str | Path,
    *,
    params: dict[str, Any] | None = None,
    announce: Callable[[str], None] = lambda message: None,
    **options: Any,
) -> Model:
    """Fit a solver as the first trial of a run would. The options are a study's, such as `matrix` or `snr`."""
    study = read_study(None, options | {"m": m, "dataset": dataset, "solver": solver})
    (part,), ref = study.part, solvers.find(solver)
    require_device(study.device)
    instance, sources = solvers.build(ref, params or {}), Sources(announce)
    sources.check(part, 1)
    label, data, point, _ = sources.points(part)[0]
    matrix = (
        None
        if instance.learns_sensing
        else sources.matrix(point["matrix"], m, data.training.shape, point["seed"], 0)[0]
    )
    noise = Noise(point["seed"], 0, point["signal_noise"], point["snr"])
    setting = Setting(data.training, matrix, m, noise, point["basis"], study.threads, study.device)
    if reason := unmet(ref.name, instance.requires, label, setting):
        raise InputError(reason)
    problem = setting.problem()
    # More threads would sum in another order, and train another model than the run's.
    with limit_threads(study.threads):
        if defines(instance, "prepare"):
            instance.prepare(setting.shared().problem())
        instance.fit(problem)
    bare = Problem(problem.matrix, **{name: getattr(problem, name) for name in (*PROBLEM_FIELDS, "threads", "device")})
    return Model(ref.name, instance, bare, point["block"], ref.path)


def load_model(folder: str | Path, solver: str | Path | None = None, device: str = "cpu", threads: int = 1) -> Model:
    """Open a saved model. A model never names code to run: for a solver in a file, pass that file as `solver`."""
    folder = Path(folder).expanduser()
    description = store.read_manifest(folder, DESCRIPTION, FORMAT, VERSION)
    require_device(device)
    try:
        name, fields = str(description["solver"]), description["problem"]
        if not solver and (description["from_file"] or solvers.is_solver_file(name)):
            raise InputError(f"{folder} was fitted by a solver in a file, {name}.py. Name that file with --solver.")
        with np.load(folder / "state.npz", allow_pickle=False) as arrays:
            state = dict(arrays)
        matrix: Any = np.load(folder / "matrix.npy", allow_pickle=False) if (folder / "matrix.npy").exists() else None
        problem = Problem(
            matrix,
            **fields | {"bounds": fields["bounds"] and tuple(fields["bounds"])},
            device=device,
            threads=threads,
        )
        if digest(state, problem.matrix) != description["digest"]:
            raise ValueError(f"its arrays are not those that {DESCRIPTION} describes")
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The model in {folder} is damaged: {error}") from error
    ref = solvers.find(solver or name)
    instance = solvers.build(ref, description["params"])
    instance.restore(problem, state)
    return Model(name, instance, problem, description["block"], ref.path)
