"""fit, encode and decode."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import csbench
from csbench.cli import options
from csbench.errors import InputError

if TYPE_CHECKING:
    from csbench.arrays import Array

ModelFolder = Annotated[Path, Argument(help="A model's folder.")]
Input = Annotated[Path, Argument(help="A .npy, .npz, .mat or .csv file, one signal a row.")]
Output = Annotated[Path, Option(metavar="FILE", help="The .npy file to write.")]
SolverFile = Annotated[Path | None, Option(metavar="FILE", help="The solver's file, if it is not installed.")]
Force = Annotated[bool, Option("--force", help="Replace the output file if it exists.")]


def fit(
    solver: Annotated[str, Argument(metavar="NAME|FILE")],
    m: Annotated[int, Option("-m", help="The number of measurements.")],
    dataset: Annotated[str, Option(metavar="NAME|PATH", help="A data set, a file or a folder of images.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the model.")],
    param: options.Params = None,
    matrix: Annotated[str | None, Option(metavar="NAME|FILE")] = None,
    basis: Annotated[str | None, Option(metavar="NAME")] = None,
    snr: Annotated[float | None, Option(metavar="DB", help="The noise to expect on measurements.")] = None,
    signal_noise: Annotated[float | None, Option(metavar="LAMBDA", help="The noise to expect on signals.")] = None,
    block: options.Block = None,
    seed: options.Seed = None,
    train: options.Train = None,
    variable: options.Variable = None,
    signal_axis: options.SignalAxis = None,
    groups: options.Groups = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Fit a solver and save it as an encoder and a decoder."""
    from csbench.folders import require_vacant

    require_vacant(out)
    model = csbench.fit(
        solver, m, dataset, params=options.pairs(param, "--param"), announce=print, matrix=matrix, basis=basis,
        snr=snr, signal_noise=signal_noise, block=block, seed=seed, train=train, variable=variable,
        signal_axis=signal_axis, groups=groups, threads=threads, device=device,
    )  # fmt: skip
    model.save(out)
    print(f"Saved {model.name} with M = {m} and {model.solver.parameters:,} parameters in {out}.")


def encode(
    model: ModelFolder, signals: Input, out: Output, solver: SolverFile = None, variable: options.Variable = None,
    device: options.Device = None, force: Force = False,
) -> None:  # fmt: skip
    """Measure signals with a saved model."""
    _convert(csbench.load_model(model, solver, device or "cpu").encode, signals, variable, out, force)


def decode(
    model: ModelFolder, measurements: Input, out: Output, solver: SolverFile = None, variable: options.Variable = None,
    device: options.Device = None, threads: options.Threads = None, force: Force = False,
) -> None:  # fmt: skip
    """Reconstruct signals with a saved model."""
    _convert(
        csbench.load_model(model, solver, device or "cpu", threads or 1).decode,
        measurements,
        variable,
        out,
        force,
    )


def _convert(function: Callable[[Array], Array], source: Path, variable: str | None, out: Path, force: bool) -> None:
    import numpy as np

    from csbench.data.files import read_array
    from csbench.folders import replacing

    if out.suffix != ".npy":
        raise InputError(f"--out must name a .npy file, not {out}.")
    if out.exists() and not force:
        raise InputError(f"{out} already exists. Nothing was changed: choose another --out, or pass --force.")
    values = np.atleast_2d(read_array(source, variable)[0])
    result = function(values)
    with replacing(out) as partial, partial.open("wb") as file:
        np.save(file, result)
    print(f"Read {source}, of shape {values.shape}. Wrote {out}, of shape {result.shape}.")
