"""A fitted solver as bytes, from which each later task gets a copy of its own."""

import io
import pickle

import cloudpickle
import numpy as np

from csbench.arrays import Array
from csbench.contract import Solver
from csbench.execute.setting import Setting
from csbench.problem import Problem


def freeze(solver: Solver, problem: Problem, setting: Setting) -> Array:
    """Training signals that the solver has kept, unchanged, are stored by name."""
    names = {id(vars(problem)[name]): name for name in ("train", "validation")}

    def name_of(value: object) -> str | None:
        name = names.get(id(value))
        return name if name and np.array_equal(vars(problem)[name], setting.signals(name)) else None

    buffer = io.BytesIO()
    pickler = cloudpickle.Pickler(buffer)
    pickler.persistent_id = name_of
    pickler.dump(solver)
    return np.frombuffer(buffer.getbuffer(), np.uint8)


def thaw(frozen: Array, setting: Setting) -> Solver:
    unpickler = pickle.Unpickler(io.BytesIO(frozen.data))
    unpickler.persistent_load = setting.signals  # type: ignore[method-assign]
    solver: Solver = unpickler.load()
    return solver
