"""One worker process, with its time and memory limits enforced from outside."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Pipe
from pathlib import Path

import psutil

from csbench.execute.outcome import SET_UP, WAITING, Outcome

POLL_SECONDS = 0.05
START_SECONDS = 60.0
"""The least time that starting a worker and importing a solver may take."""
LOG_BYTES = 6000
THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


@dataclass(frozen=True)
class Limits:
    seconds: float = 3600.0
    """For each stage of a task."""
    gigabytes: float | None = None
    threads: int = 1


class Supervisor:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.limits = limits
        self.memory = limits.gigabytes * 1e9 if limits.gigabytes else 0.8 * psutil.virtual_memory().total
        self.log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        # The keeper leads the process group and kills it once its pipe closes, even if we die by SIGKILL.
        # A thread in the worker could not: a solver stuck in C holds the interpreter's lock.
        self.keeper = subprocess.Popen(
            ["/bin/sh", "-c", "read line; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        environment = os.environ | dict.fromkeys(THREAD_SETTINGS, str(limits.threads))
        environment |= {"PYTHONHASHSEED": "0", "CSBENCH_PARENT_PATH": os.pathsep.join(sys.path)}
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-Pum",
                    "csbench.execute.worker",
                    *map(str, (theirs.fileno(), folder, limits.threads)),
                ],
                stdin=subprocess.DEVNULL,
                stdout=self.log,
                stderr=self.log,
                pass_fds=[theirs.fileno()],
                process_group=self.keeper.pid,
                env=environment,
            )

    def run(self, message: bytes) -> Outcome:
        """After any outcome but success, the worker is not to be used again."""
        self.log.truncate(0)
        try:
            self.connection.send_bytes(message)
            outcome = self._await_outcome()
        except EOFError, OSError:
            outcome = self._death()
        if not outcome.ok and outcome.status != "bad_input":
            self.log.seek(max(0, os.fstat(self.log.fileno()).st_size - LOG_BYTES))
            if log := self.log.read().decode(errors="replace").strip():
                outcome.error += f"\n\nLog:\n{log}"
        return outcome

    def _await_outcome(self) -> Outcome:
        stage, allowed, since = "starting", max(self.limits.seconds, START_SECONDS), time.monotonic()
        polls = 0
        while True:
            if self.connection.poll(POLL_SECONDS):
                message = self.connection.recv()
                if isinstance(message, Outcome):
                    return message
                stage, since = message, time.monotonic()
                allowed = max(self.limits.seconds, START_SECONDS * (stage in (SET_UP, WAITING)))
                continue
            polls += 1
            if self.process.poll() is not None:
                return self._death()
            if (used := self._memory_used(with_children=polls % 10 == 0)) > self.memory:
                limit = f"{used / 1e9:.2f} GB, over its limit of {self.memory / 1e9:.2f} GB"
                return Outcome("out_of_memory", f"During {stage}, the solver used {limit}.")
            if time.monotonic() - since > allowed:
                self.process.send_signal(signal.SIGUSR1)  # it logs where it is stuck
                time.sleep(0.1)
                return Outcome("timeout", f"Stopped during {stage}, at its time limit of {allowed:g} s.")

    def _memory_used(self, with_children: bool) -> int:
        used = 0
        with suppress(psutil.Error):
            worker = psutil.Process(self.process.pid)
            for process in [worker, *(worker.children(recursive=True) if with_children else ())]:
                info = process.memory_info()
                used += info.rss - getattr(info, "shared", 0)
        return used

    def _death(self) -> Outcome:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        code = self.process.returncode or 0
        if code >= 0:
            return Outcome("exited", f"The solver ended its process, with exit status {code}.")
        return Outcome("crashed", f"The solver's process was killed by signal {-code} ({signal.strsignal(-code)}).")

    def kill(self) -> None:
        """Safe from any thread."""
        if self.keeper.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.keeper.pid, signal.SIGKILL)
        self.process.kill()

    def close(self) -> None:
        self.kill()
        self.process.wait()
        self.keeper.communicate()
        self.connection.close()
        self.log.close()
