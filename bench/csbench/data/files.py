"""One array from a user's file. Nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from csbench.arrays import Array
from csbench.data.limits import require_memory
from csbench.data.tables import read_table
from csbench.errors import InputError, unknown

TABLES = (".csv", ".tsv", ".txt")
SUFFIXES = (".npy", ".npz", ".mat", *TABLES)


@dataclass(frozen=True)
class Variable:
    shape: tuple[int, ...]
    read: Callable[[], Any]


def read_array(path: Path, variable: str | None = None, groups: str | None = None) -> tuple[Array, Array | None]:
    """The file's one array, or the one called `variable`, and the labels called `groups`."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"The file {path} does not exist.")
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: csbench reads {', '.join(SUFFIXES)} files. Save it as one of those.")
    if variable and suffix not in (".npz", ".mat"):
        raise InputError(f"--variable picks an array in a .npz or .mat file, but {path} holds only one.")
    if suffix in TABLES:
        return read_table(path, groups)
    try:
        with {".npy": _npy, ".npz": _npz, ".mat": _mat}[suffix](path) as variables:
            if groups and groups not in variables:
                raise unknown(f"array for groups in {path}:", groups, variables)
            labels = variables.pop(groups).read() if groups else None
            chosen = variables[_choose(path, variables, variable)]
            require_memory(math.prod(chosen.shape), str(path))
            values = chosen.read()
            return values.toarray() if hasattr(values, "toarray") else np.array(values), labels
    except InputError:
        raise
    except Exception as error:  # the parsers raise all kinds on a damaged file
        if "pickle" in str(error) or "Python objects" in str(error):
            raise InputError(
                f"{path} holds pickled Python objects (often ragged rows), which csbench never loads. "
                "Save a plain numeric array whose rows have one length."
            ) from error
        raise InputError(f"{path} cannot be read as a {suffix} file: {error}") from error


def _choose(path: Path, variables: dict[str, Variable], name: str | None) -> str:
    if name:
        if name not in variables:
            raise unknown(f"variable in {path}:", name, variables)
        return name
    sides = {name: sum(size > 1 for size in each.shape) for name, each in variables.items()}
    candidates = [name for name in sides if sides[name] > 1] or [name for name in sides if sides[name]]
    if len(candidates) > 1:
        listed = ", ".join(f"{name} {variables[name].shape}" for name in candidates)
        raise InputError(f"{path} holds several arrays: {listed}. Pick one with --variable, or save it alone.")
    if not candidates and len(variables) != 1:
        raise InputError(f"{path} holds no numeric array. Save the values as a plain matrix.")
    return (candidates or list(variables))[0]


@contextmanager
def _npy(path: Path) -> Generator[dict[str, Variable]]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    yield {path.stem: Variable(array.shape, lambda: array)}


@contextmanager
def _npz(path: Path) -> Generator[dict[str, Variable]]:
    with zipfile.ZipFile(path) as archive, np.load(path, allow_pickle=False) as arrays:
        if {"format", "shape", "data"} <= set(arrays):
            from scipy.sparse import load_npz

            yield {path.stem: Variable(tuple(map(int, arrays["shape"])), partial(load_npz, path))}
            return
        variables = {}
        for name in arrays:
            with archive.open(f"{name}.npy") as member:
                first = np.lib.format.read_magic(member) == (1, 0)
                read = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
                variables[name] = Variable(read(member)[0], partial(arrays.__getitem__, name))
        yield variables


@contextmanager
def _mat(path: Path) -> Generator[dict[str, Variable]]:
    import h5py
    from scipy.io import loadmat, whosmat

    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            yield {name: found for name in file if name[0] != "#" and (found := _hdf5_variable(file[name]))}
        return

    def read(name: str) -> Any:
        values = loadmat(path, variable_names=[name], spmatrix=False)[name]
        cells = values.dtype == object
        return np.array([str(each) for each in values.ravel()]) if cells and 1 in values.shape else values

    yield {name: Variable(shape, partial(read, name)) for name, shape, _ in whosmat(path)}


def _hdf5_variable(node: Any) -> Variable | None:
    """MATLAB 7.3 stores arrays transposed, and sparse ones as groups."""
    if "MATLAB_sparse" in node.attrs:
        from scipy.sparse import csc_array

        shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
        return Variable(shape, lambda: csc_array((_values(node["data"]), node["ir"][()], node["jc"][()]), shape))
    if not hasattr(node, "shape"):
        return None
    return Variable(node.shape[::-1], lambda: _values(node).T)


def _values(node: Any) -> Any:
    values = node[()]
    if values.dtype == object:  # a cell array holds references
        return np.array([str(node.file[each][()].ravel().tolist()) for each in values.ravel()])
    return values["real"] + 1j * values["imag"] if values.dtype.names == ("real", "imag") else values
