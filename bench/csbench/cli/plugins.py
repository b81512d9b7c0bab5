"""list, new-solver and check."""

import keyword
import shlex
import tomllib
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from csbench.cli import options
from csbench.errors import InputError


def list_plugins(
    check: Annotated[bool, Option("--check", help="Import each plugin, and say which are unavailable.")] = False,
) -> None:
    """List the solvers, data sets, matrices and studies."""
    from csbench import registry
    from csbench.imports import import_faults

    headings: dict[registry.Kind, str] = {"solver": "Solvers", "data set": "Data sets", "matrix": "Matrices"}
    clashes = []
    for kind, heading in headings.items():
        print(heading)
        entries = {}
        for name in registry.names(kind):
            try:
                entries[name] = registry.entry(kind, name)
            except InputError as error:
                clashes.append(str(error))
        faults = import_faults({name: entry.value for name, entry in entries.items()}) if check else {}
        for name, entry in entries.items():
            print(f"  {name:<18}{f'unavailable: {faults[name]}' if name in faults else registry.description(entry)}")
    print("Studies")
    for name, path in registry.study_files().items():
        print(f"  {name:<18}{tomllib.loads(path.read_text('utf-8')).get('description', '')}")
    if clashes:
        raise InputError(" ".join(clashes))


def new_solver(name: Annotated[str, Argument(help="Such as my_solver.")]) -> None:
    """Write NAME.py, a working solver to start from."""
    from csbench import registry

    path = Path(name.removesuffix(".py") + ".py")
    if not path.stem.isidentifier() or keyword.iskeyword(path.stem):
        raise InputError(f"{path.stem!r} cannot name a Python module. Use letters, digits and underscores.")
    if path.exists():
        raise InputError(f"{path} already exists. Nothing was changed: choose another name.")
    if path.stem in registry.names("solver") or find_spec(path.stem):
        raise InputError(f"{path.stem!r} is already the name of a solver or a Python module. Choose another.")
    class_name = "".join(word[:1].upper() + word[1:] for word in path.stem.split("_"))
    if not class_name.isidentifier() or keyword.iskeyword(class_name):
        class_name = f"Solver{class_name}"
    template = files("csbench.cli").joinpath("new_solver.py.txt").read_text("utf-8")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(template.replace("NewSolver", class_name), "utf-8")
    quoted = shlex.quote(str(path))
    print(f"Wrote {path}. Next:\n  csbench check {quoted}\n  csbench run --dataset mnist_sample --solver {quoted}")


def check(
    solver: Annotated[str, Argument(metavar="NAME|FILE")],
    param: options.Params = None,
    timeout: Annotated[float, Option(metavar="SECONDS", min=0, help="For each check.")] = 300,
) -> None:
    """Check that a solver keeps the contract. Exits 1 if it does not."""
    from csbench.conformance import findings

    found = findings(solver, options.pairs(param, "--param"), timeout)
    print(*found, sep="\n")
    raise Exit(int(not all(each.passed for each in found)))
