"""From a solver's name or file to an instance with checked parameters."""

import dataclasses
import inspect
import os
import sys
import sysconfig
import typing
from annotationlib import Format
from functools import lru_cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import numpy as np

from csbench.contract import Solver
from csbench.errors import InputError, unknown
from csbench.hashing import digest

type Params = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class SolverRef:
    """Where a solver's class is: at an entry point's target, or in a file, loaded as the module `target`."""

    name: str
    target: str
    path: Path | None = None


def is_solver_file(spec: str) -> bool:
    return spec.endswith(".py") or os.sep in spec


def find(spec: str | Path) -> SolverRef:
    if not is_solver_file(str(spec)):
        from csbench import registry

        return SolverRef(str(spec), registry.entry("solver", str(spec)).value)
    path = Path(spec).expanduser().resolve()
    if not path.is_file() or path.suffix != ".py":
        raise InputError(f"The solver file {spec} does not exist, or is not a .py file.")
    return SolverRef(path.stem, f"csbench_file_{digest(path)[:12]}", path)


def solver(name: str | Path, /, **params: Any) -> Solver:
    """Build a solver by name or from a file, for use as a plain library."""
    ref = find(name)
    if ref.path:
        sys.modules.pop(ref.target, None)  # the file may have been edited since it was last built
    return build(ref, params)


def build(ref: SolverRef, params: Params) -> Solver:
    cls = solver_class(ref)
    values = _checked(ref.name, cls, params)
    try:
        return cls(**values)
    except ValueError as error:
        raise InputError(f"{ref.name}: {error}") from error


def parameters_of(instance: Solver) -> Params:
    fields: tuple[dataclasses.Field[Any], ...] = (
        dataclasses.fields(instance) if dataclasses.is_dataclass(instance) else ()
    )
    return {field.name: getattr(instance, field.name) for field in fields if field.init}


def solver_class(ref: SolverRef) -> type[Solver]:
    if ref.path is None:
        cls = resolve_name(ref.target)
        if not (isinstance(cls, type) and issubclass(cls, Solver)):
            raise TypeError(f"{ref.target} is not a subclass of csbench.Solver")
        return cls
    module = sys.modules.get(ref.target) or _import_file(ref.target, ref.path)
    own = {
        cls
        for cls in vars(module).values()
        if isinstance(cls, type) and issubclass(cls, Solver) and cls.__module__ == ref.target
    }
    leaves = [cls for cls in own if not any(other is not cls and issubclass(other, cls) for other in own)]
    if len(leaves) != 1:
        found = ", ".join(sorted(cls.__name__ for cls in leaves)) or "none"
        raise InputError(f"{ref.path} must define one subclass of csbench.Solver. Found: {found}.")
    if inspect.isabstract(leaves[0]):
        raise InputError(f"{ref.path} must define {', '.join(sorted(leaves[0].__abstractmethods__))}.")
    return leaves[0]


_solver_folders: set[str] = set()


def _import_file(name: str, path: Path) -> ModuleType:
    _put_on_path(path.parent)
    spec = spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    try:
        # Compiled afresh: an edit of the same size within a second would meet a stale .pyc.
        loader: Any = spec.loader
        exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _put_on_path(folder: Path) -> None:
    """Let a solver import its neighbours, and not those of a solver that was loaded before it."""
    for name, module in list(sys.modules.items()):
        top, file = name.partition(".")[0], getattr(module, "__dict__", {}).get("__file__") or ""
        homes = [Path(each, top) for each in _solver_folders - {str(folder)}]
        if any(file == f"{home}.py" or file.startswith(f"{home}{os.sep}") for home in homes) and (
            (folder / f"{top}.py").exists() or (folder / top).is_dir()
        ):
            del sys.modules[name]
    _solver_folders.add(str(folder))
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    # After the standard library, so that a neighbour called signal.py breaks nothing.
    standard = [i for i, each in enumerate(sys.path) if Path(each).name == "lib-dynload"]
    sys.path.insert((standard or [sys.path.index(sysconfig.get_path("stdlib"))])[0] + 1, str(folder))


def _checked(name: str, cls: type, params: Params) -> Params:
    signature = _signature(cls)
    for key in params:
        if key not in signature.parameters:
            raise unknown(f"parameter of {name}", key, signature.parameters)
    for key, parameter in signature.parameters.items():
        named = parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        if named and parameter.default is parameter.empty and key not in params:
            raise InputError(f"{name} needs a value for its parameter {key!r}.")
    return {key: _checked_value(name, cls, key, given) for key, given in params.items()}


def _checked_value(name: str, cls: type, key: str, given: Any) -> Any:
    from pydantic import ValidationError

    value = given.item() if isinstance(given, np.generic) else given
    try:
        # Text and lists may stand for paths and tuples, but 1.5 or true is never an integer.
        return _validator(cls, key).validate_python((value,), strict=isinstance(value, int | float))[0]
    except ValidationError as error:
        raise InputError(f"{name}: {key} = {value!r} is not valid. {error.errors()[0]['msg']}.") from None


@lru_cache
def _signature(cls: type) -> inspect.Signature:
    return inspect.signature(cls, annotation_format=Format.FORWARDREF)


@lru_cache
def _validator(cls: type, key: str) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    try:
        hint = typing.get_type_hints(cls, include_extras=True).get(key, Any)
    except NameError:  # annotated with names that only a type checker imports
        hint = Any
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    return TypeAdapter(tuple[hint], config=config)  # type: ignore[valid-type]
