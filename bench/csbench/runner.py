"""`csbench.run`: plan, execute, store, report."""

import shlex
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import tomli_w

from csbench import store
from csbench.devices import require_device
from csbench.errors import InputError
from csbench.execute.cache import Cache
from csbench.execute.executor import Executor, LocalExecutor
from csbench.execute.phases import Progress, execute, in_parallel
from csbench.execute.pipeline import Pipeline
from csbench.execute.supervisor import Limits
from csbench.execute.turns import Turns
from csbench.folders import cache_folder, write
from csbench.hashing import digest
from csbench.plan import Cell, plan
from csbench.report.progress import TerminalProgress
from csbench.study import Study
from csbench.study_file import read_study

if TYPE_CHECKING:
    from csbench.analysis.results import Results

type Source = str | Path | dict[str, Any] | None


@dataclass
class Planned:
    study: Study
    cells: list[Cell]
    pipeline: Pipeline
    folder: Path
    identity: str


def run(
    study: Source = None,
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    command: str | None = None,
    **options: Any,
) -> Results:
    """Run a study (a name, a TOML file or a dict) and write its folder.

    Any key of a study or its protocol overrides it as a keyword, and with no study the keywords make one:

        csbench.run(dataset="mnist_sample", solver=["omp", "lmmse"], m=[64, 256], signals=100)

    `solver` adds to the study's solvers; `only` and `part` narrow it.
    """
    with (
        ThreadPoolExecutor(1) as background,
        closing(TerminalProgress(progress)) as shown,
        ExitStack() as stack,
    ):
        # The report's libraries load while the workers start.
        loading = background.submit(import_module, "csbench.report.writer")
        ready = stack.enter_context(planned(study, out, jobs, scheduler, shown, options))
        folder = ready.folder
        with store.claimed(folder, ready.identity):
            finished = execute(ready.pipeline, ready.cells, shown, before_timing=loading.result)
            from csbench.analysis.results import Results
            from csbench.record import record

            command = command or shlex.join(["csbench", "run", str(folder / "study.toml")])
            stored = record(ready.study, finished, ready.identity, command)
            write(folder / "study.toml", tomli_w.dumps(ready.study.table()))
            store.save(folder, stored)
            results = Results(stored, folder)
            results.write_report()
            if not results.failed:
                store.drop_journal(folder)
    return results


def dry_run(study: Source = None, out: str | Path | None = None, **options: Any) -> list[dict[str, Any]]:
    """The labels of each cell that `run` would run, with its state: "cached", "to run" or a known status."""
    with planned(study, out, None, None, TerminalProgress(True), options) as ready:
        return [
            cell.labels
            | {
                "state": cell.verdict.status
                if cell.verdict
                else "cached"
                if ready.pipeline.is_scored(cell)
                else "to run"
            }
            for cell in ready.cells
        ]


@contextmanager
def planned(
    source: Source,
    out: str | Path | None,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
    options: dict[str, Any],
) -> Generator[Planned]:
    """The study's cells and the means to run them. Nothing is written to its folder yet."""
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, but is {jobs}.")
    study = read_study(source, options)
    identity = digest(study.model_dump(include={"threads", "device", "part"}))
    folder = Path(out).expanduser() if out else Path("results", Path(study.name).name)
    if not out and not store.accepts(folder, identity):
        folder = folder.with_name(f"{folder.name}-{identity[:6]}")
    store.require_accepts(folder, identity)
    limits = Limits(study.timeout, study.memory, study.threads)
    with ExitStack() as stack:
        cache = (
            cache_folder()
            if study.cache
            else Path(stack.enter_context(TemporaryDirectory(prefix="csbench-", ignore_cleanup_errors=True)))
        )
        local = stack.enter_context(closing(LocalExecutor(limits, jobs)))
        executor: Executor = local
        if scheduler:
            executor = stack.enter_context(closing(_cluster(scheduler, limits, jobs, study.device)))
        else:
            require_device(study.device)
        pipeline = Pipeline(executor, local, Cache(cache), Turns(progress.say))
        stack.callback(pipeline.stop_listening)
        pipeline.journal = Cache(folder / store.JOURNAL)
        cells = plan(
            study,
            lambda each: in_parallel(pipeline, [partial(pipeline.describe, one) for one in each]),
            progress.say,
        )
        yield Planned(study, cells, pipeline, folder, identity)


def _cluster(address: str, limits: Limits, jobs: int | None, device: str) -> Executor:
    try:
        from csbench.execute.cluster import ClusterExecutor
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install csbench with its extra, as csbench[dask].") from error
    return ClusterExecutor(address, limits, jobs, device)
