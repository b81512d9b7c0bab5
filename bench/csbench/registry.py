"""Plugins by name, from entry points. Nothing here imports one unless asked to."""

import ast
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from csbench.errors import InputError, unknown

type Kind = Literal["solver", "data set", "matrix", "study", "report section"]

GROUPS: dict[Kind, str] = {
    "solver": "csbench.solvers",
    "data set": "csbench.datasets",
    "matrix": "csbench.matrices",
    "study": "csbench.studies",
    "report section": "csbench.sections",
}


@cache
def _installed() -> tuple[EntryPoint, ...]:
    return tuple(entry for entry in entry_points() if entry.group in GROUPS.values())


def names(kind: Kind) -> list[str]:
    return sorted({entry.name for entry in _installed() if entry.group == GROUPS[kind]})


def entry(kind: Kind, name: str) -> EntryPoint:
    """The one plugin of this kind and name."""
    found = [each for each in _installed() if (each.group, each.name) == (GROUPS[kind], name)]
    if not found:
        raise unknown(kind, name, names(kind))
    if len(found) > 1:
        owners = " and ".join(f"{each.dist.name if each.dist else '?'} ({each.value})" for each in found)
        raise InputError(f"The {kind} name {name!r} is taken by both {owners}. Rename or uninstall one.")
    return found[0]


def load(kind: Kind, name: str) -> Any:
    """Import a plugin into this process."""
    found = entry(kind, name)
    try:
        return found.load()
    except Exception as error:
        raise InputError(f"The {kind} {name!r} is unavailable: {type(error).__name__}: {error}") from error


def study_files() -> dict[str, Path]:
    """The TOML files in each package that is registered as holding studies, by name."""
    files: dict[str, Path] = {}
    for package in names("study"):
        source = _source(entry("study", package).module)
        for path in sorted(source.parent.glob("*.toml")) if source else ():
            if files.setdefault(path.stem, path) != path:
                raise InputError(f"The study name {path.stem!r} is taken by both {files[path.stem]} and {path}.")
    return files


def description(plugin: EntryPoint) -> str:
    """The first line of a plugin's docstring, read from its source."""
    source = _source(plugin.module)
    try:
        body = ast.parse(source.read_bytes()).body if source else []
    except OSError, SyntaxError, ValueError:
        return ""
    for node in body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == plugin.attr:
            return (ast.get_docstring(node) or "").partition("\n")[0]
    return ""


def _source(module: str) -> Path | None:
    # `find_spec` on a dotted name would import the parent packages.
    top, *parts = module.split(".")
    spec = find_spec(top)
    for part in parts:
        spec = PathFinder.find_spec(part, list(spec.submodule_search_locations or ())) if spec else None
    return Path(spec.origin) if spec and spec.origin else None
