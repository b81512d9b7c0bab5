"""Running a task somewhere, and the executor that uses this machine."""

import os
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from csbench.data.shared import Shared
from csbench.execute.outcome import Outcome
from csbench.execute.supervisor import Limits, Supervisor
from csbench.execute.tasks import Task
from csbench.execute.transport import deposit, pack

IDLE_WORKERS = 10
"""Kept beyond the running ones: starting a worker that imports torch takes seconds."""


class Stopped(Exception):
    """The executor was closed while a task ran."""


class Executor(Protocol):
    slots: int
    """How many tasks should run at once."""

    def run(self, task: Task) -> Outcome:
        """Blocks until the task has ended, in any way. Several threads may call it."""

    def close(self) -> None:
        """Stops all work."""


class LocalExecutor:
    def __init__(self, limits: Limits, jobs: int | None = None) -> None:
        self.limits = limits
        self.slots = jobs or max(1, (os.process_cpu_count() or 1) // limits.threads)
        self._scratch = TemporaryDirectory(prefix="csbench-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        self._lock, self._depositing = threading.Lock(), threading.Lock()
        self._idle: list[tuple[str, Supervisor]] = []
        self._busy: set[Supervisor] = set()
        self._closed = False

    def run(self, task: Task) -> Outcome:
        return self.run_packed(task.lane, pack(task, self.provide))

    def provide(self, shared: Shared) -> None:
        with self._depositing:
            deposit(shared, self.folder)

    def run_packed(self, lane: str, message: bytes) -> Outcome:
        supervisor = self._take(lane)
        outcome = Outcome("error")
        try:
            outcome = supervisor.run(message)
        finally:
            with self._lock:
                self._busy.remove(supervisor)
                retired = [supervisor]
                if outcome.ok and not self._closed:
                    self._idle.append((lane, supervisor))
                    retired = [self._idle.pop(0)[1]] if len(self._idle) > self.slots + IDLE_WORKERS else []
            for each in retired:
                each.close()
        if self._closed:
            raise Stopped
        return outcome

    def _take(self, lane: str) -> Supervisor:
        with self._lock:
            if self._closed:
                raise Stopped
            matching = [each for each in self._idle if each[0] == lane and each[1].process.poll() is None]
            if matching:
                self._idle.remove(matching[-1])
            supervisor = matching[-1][1] if matching else Supervisor(self.folder, self.limits)
            self._busy.add(supervisor)
            return supervisor

    def interrupt(self) -> None:
        """Kill the workers that are running tasks."""
        with self._lock:
            for supervisor in self._busy:
                supervisor.kill()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = [supervisor for _, supervisor in self._idle], []
            for supervisor in [*self._busy, *idle]:
                supervisor.kill()
        for supervisor in idle:
            supervisor.close()
        self._scratch.cleanup()
