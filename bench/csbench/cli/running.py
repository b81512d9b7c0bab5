"""run and cache."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from csbench.cli import options
from csbench.cli.options import numbers

Many = list[str] | None


def run(
    study: Annotated[str | None, Argument(help="A built-in study's name, or a TOML file.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder (results/STUDY).")] = None,
    dataset: options.Dataset = None,
    solver: Annotated[Many, Option(metavar="NAME|FILE", help="Add a solver. Repeatable.")] = None,
    only: Annotated[Many, Option(metavar="NAME", help="Keep only this solver. Repeatable.")] = None,
    part: Annotated[Many, Option(metavar="NAME", help="Keep only this part. Repeatable.")] = None,
    m: Annotated[str | None, Option("-m", metavar="64,128", help="Numbers of measurements.")] = None,
    matrix: Annotated[Many, Option(metavar="NAME|FILE", help="The matrix. Repeat it to sweep.")] = None,
    signals: Annotated[int | None, Option(help="Test signals (all).")] = None,
    trials: Annotated[int | None, Option(help="Draws of matrix, noise and training seed (1).")] = None,
    seed: options.Seed = None,
    snr: Annotated[str | None, Option(metavar="DB", help="Noise on the measurements.")] = None,
    signal_noise: Annotated[str | None, Option(metavar="LAMBDA", help="Noise on the signals.")] = None,
    bits: Annotated[str | None, Option(metavar="N", help="Bits for each measurement.")] = None,
    basis: Annotated[Many, Option(metavar="NAME", help="identity, dct or a wavelet, such as db4.")] = None,
    block: options.Block = None,
    batch_size: Annotated[str | None, Option(metavar="N", help="Signals in a timed batch (64).")] = None,
    train: options.Train = None,
    variable: options.Variable = None,
    signal_axis: options.SignalAxis = None,
    groups: options.Groups = None,
    peak: Annotated[float | None, Option(help="PSNR's peak (the bounds' width, or the training range).")] = None,
    target: Annotated[Many, Option(metavar="METRIC=VALUE", help="Report the least M that meets it: prd=9.")] = None,
    jobs: Annotated[int | None, Option(help="Cells at once (all cores).")] = None,
    threads: options.Threads = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="For each fit and reconstruction (3600).")] = None,
    memory: Annotated[float | None, Option(metavar="GB", help="For each solver (80% of the machine's).")] = None,
    device: options.Device = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the cells, and which are cached.")] = False,
) -> None:
    """Run a study, or the one that the options make. Exits 1 if a cell fails."""
    given: dict[str, Any] = {
        "dataset": dataset, "solver": solver, "only": only, "part": part, "m": numbers(m, int, "-m"),
        "matrix": matrix, "signals": signals, "trials": trials, "seed": seed, "snr": numbers(snr, float, "--snr"),
        "signal_noise": numbers(signal_noise, float, "--signal-noise"), "bits": numbers(bits, int, "--bits"),
        "basis": basis, "block": block, "batch_size": numbers(batch_size, int, "--batch-size"), "train": train,
        "variable": variable, "signal_axis": signal_axis, "groups": groups, "peak": peak,
        "target": options.pairs(target, "--target") or None, "threads": threads, "timeout": timeout,
        "memory": memory, "device": device, "cache": False if no_cache else None,
    }  # fmt: skip
    if dry_run:
        _list_cells(study, out, given)
        return
    from csbench import runner

    command = shlex.join(["csbench", *sys.argv[1:]])
    try:
        results = runner.run(study, out, jobs=jobs, scheduler=scheduler, progress=True, command=command, **given)
    except KeyboardInterrupt:
        print("Stopped. Finished cells are kept: repeat the command to continue.", file=sys.stderr)
        raise Exit(130) from None
    except OSError as error:
        raise OSError(f"{error}. Finished cells are kept: mend that, and repeat the command to continue.") from error
    from csbench.cli.results import show_results

    show_results(results)
    raise Exit(int(results.failed))


def _list_cells(study: str | None, out: Path | None, given: dict[str, Any]) -> None:
    from csbench import runner
    from csbench.analysis.boards import varying
    from csbench.analysis.results import POINT, label_of
    from csbench.report.content import printable
    from csbench.report.text import settings

    cells = runner.dry_run(study, out, **given)
    keys = [*varying(cells, ["part", *POINT, "matrix"]), "m", "trial"]
    for cell in cells:
        print(printable(f"{cell['state']:<15}{label_of(cell)}: {settings(cell, keys)}"))
    states = [cell["state"] for cell in cells]
    print(f"{len(cells)} cells: {states.count('cached')} cached, {states.count('to run')} to run.")


def cache(
    prune: Annotated[bool, Option("--prune", help="Delete entries unused for 30 days.")] = False,
    older_than: Annotated[float | None, Option(metavar="DAYS", min=0, help="Delete entries unused this long.")] = None,
    max_size: Annotated[
        float | None, Option(metavar="GB", min=0, help="Delete the least recently used past this.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Delete every entry.")] = False,
) -> None:
    """Show the cache's size, or prune it."""
    from csbench.execute import cache as entries
    from csbench.folders import cache_folder

    days = 0 if clear else 30 if prune and older_than is None and max_size is None else older_than
    before = entries.prune(cache_folder())
    after = entries.prune(cache_folder(), days, None if max_size is None else max_size * 1e9)
    if days is not None or max_size is not None:
        print(f"Deleted {before.entries - after.entries} entries, {(before.size - after.size) / 1e6:,.1f} MB.")
    print(f"{cache_folder()}: {after.entries} entries, {after.size / 1e6:,.1f} MB.")
