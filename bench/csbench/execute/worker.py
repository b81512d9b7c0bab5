"""The process that runs tasks: python -m csbench.execute.worker SOCKET FOLDER THREADS."""

import faulthandler
import os
import random
import signal
import sys
import traceback
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from csbench import solvers
from csbench.errors import InputError
from csbench.execute.outcome import BAD_INPUT, SET_UP, WAITING, Outcome, TaskError
from csbench.execute.provenance import Imports, machine_id
from csbench.execute.setting import WatchedProblem
from csbench.execute.tasks import Task
from csbench.execute.transport import unpack
from csbench.threads import limit_threads


class Worker:
    def __init__(self, connection: Connection, scratch: Path, threads: int) -> None:
        self.connection, self.scratch, self.threads = connection, scratch, threads
        self.imports = Imports()
        self.machine, self.folder, self.float_errors = machine_id(), Path.cwd(), np.geterr()
        self.seed, self.stage = 0, ""

    def begin(self, stage: str) -> None:
        if stage not in (self.stage, WAITING):
            self.reset()
            self.stage = stage
        self.connection.send(stage)

    def reset(self) -> None:
        """Undo what a solver may have done to the process, so that the order of work changes no score."""
        random.seed(self.seed)
        np.random.seed(self.seed)  # noqa: NPY002
        np.seterr(**self.float_errors)
        limit_threads(self.threads)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(self.seed)
            torch.set_num_threads(self.threads)
            torch.set_flush_denormal(False)

    def perform(self, task: Task) -> Outcome:
        ref = task.solver.ref
        if ref.path and not ref.path.is_absolute():  # delivered to a cluster's worker
            ref = replace(ref, path=self.scratch / ref.path)
            task = replace(task, solver=replace(task.solver, ref=ref))
        self.imports.own_package = ref.target.partition(":")[0].partition(".")[0]
        self.seed = task.setting.seed if hasattr(task, "setting") else 0
        self.stage, WatchedProblem.signals_read = "", False
        os.chdir(self.folder)
        try:
            solvers.solver_class(ref)
        except Exception as error:
            if isinstance(error, InputError):
                return Outcome(BAD_INPUT, str(error))
            return Outcome("unavailable", _traceback(error))
        try:
            self.begin(SET_UP)
            outcome = task.run(self.begin)
        except TaskError as error:
            return Outcome(error.status, str(error))
        except Exception as error:
            starved = isinstance(error, MemoryError) or any(
                words in str(error) for words in ("can't allocate memory", "CUDA out of memory")
            )
            return Outcome("out_of_memory" if starved else "error", _traceback(error))
        sources, outcome.libraries = self.imports.so_far()
        outcome.sources |= sources
        outcome.machine = self.machine
        return outcome


def _traceback(error: BaseException) -> str:
    """The cause first, since tables show one line, then where it was raised."""
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return f"{cause}\n\n{''.join(traceback.format_exception(error))}"


def main(socket: str, folder: str, threads: str) -> None:
    # What a script or notebook added to its own path, a solver may import too.
    sys.path += [each for each in os.environ["CSBENCH_PARENT_PATH"].split(os.pathsep) if each and each not in sys.path]
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    os.set_inheritable(int(socket), False)
    worker = Worker(Connection(int(socket)), Path(folder), int(threads))
    while True:
        task = unpack(worker.connection.recv_bytes(), worker.scratch)
        try:
            worker.connection.send(worker.perform(task))
        except SystemExit as error:
            worker.connection.send(Outcome("exited", _traceback(error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
