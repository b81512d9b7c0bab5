"""The executor that uses a Dask cluster. Each Dask worker supervises processes just as a local run does."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from csbench.data.shared import Shared
from csbench.devices import require_device
from csbench.errors import InputError
from csbench.execute.executor import LocalExecutor, Stopped
from csbench.execute.outcome import Outcome
from csbench.execute.provenance import engine_digest
from csbench.execute.supervisor import Limits
from csbench.execute.tasks import Task
from csbench.execute.transport import pack
from csbench.folders import write
from csbench.hashing import digest

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 600
MAX_SOURCE_BYTES = 200e6


@dataclass(eq=False)
class Session(WorkerPlugin):
    """A run's executor on one Dask worker. As a plugin, it also reaches workers that join later."""

    name: str
    limits: Limits
    engine: str

    def setup(self, worker: Any) -> None:
        self.executor = LocalExecutor(self.limits)

    def teardown(self, worker: Any) -> None:
        self.executor.close()


@dataclass(eq=False)
class Delivery(WorkerPlugin):
    """An array, or a solver's files, for each worker's own folder: no folder is shared."""

    session: str
    content: Shared | dict[str, bytes]

    def setup(self, worker: Any) -> None:
        executor: LocalExecutor = worker.plugins[self.session].executor
        if isinstance(self.content, Shared):
            executor.provide(self.content)
            return
        for name, source in self.content.items():
            write(executor.folder / name, source)


def _run_on_worker(session: str, lane: str, message: bytes) -> Outcome:
    worker = get_worker()
    plugin: Any = worker.plugins[session]
    if plugin.engine != engine_digest():
        return Outcome("error", f"The Dask worker {worker.address} has another version of csbench or of Python.")
    finished, key = threading.Event(), worker.get_current_task()

    def stop_if_abandoned() -> None:
        # Dask cancels the task when its client dies, but never stops running code.
        while not finished.wait(0.5):
            if getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled":
                plugin.executor.interrupt()

    threading.Thread(target=stop_if_abandoned, daemon=True).start()
    try:
        outcome: Outcome = plugin.executor.run_packed(lane, message)
    finally:
        finished.set()
    prefix = f"{plugin.executor.folder}/"
    outcome.sources = {path.removeprefix(prefix): content for path, content in outcome.sources.items()}
    return outcome


class ClusterExecutor:
    def __init__(self, address: str, limits: Limits, jobs: int | None, device: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        self._session, self._lock, self._closed = f"csbench-{uuid4().hex}", threading.Lock(), False
        self._plugins: list[str] = []
        self._origins: dict[str, Path] = {}
        try:
            self.client.wait_for_workers(1, WORKER_WAIT_SECONDS)
            self.client.run(require_device, device)
            self._register(Session(self._session, limits, engine_digest()), self._session)
        except BaseException as error:
            self.close()
            if isinstance(error, TimeoutError):
                raise InputError(f"The Dask scheduler at {address} has no workers.") from error
            raise
        self.slots: int = jobs or sum(self.client.nthreads().values())

    def run(self, task: Task) -> Outcome:
        ref = task.solver.ref
        if ref.path:
            # A relative path is resolved in the worker's own folder.
            path = Path(self._deliver_files(ref.path, task.solver.files), ref.path.name)
            task = replace(task, solver=replace(task.solver, ref=replace(ref, path=path)))
        message = pack(
            task,
            lambda shared: self._register(Delivery(self._session, shared), f"{self._session}-{shared.digest}"),
        )
        try:
            outcome: Outcome = self.client.submit(
                _run_on_worker, self._session, task.lane, message, pure=False, retries=3
            ).result()
        except KilledWorker as error:
            return Outcome("crashed", f"Each Dask worker that took this task died: {error}")
        except Exception as error:
            if self._closed:
                raise Stopped from error
            raise ConnectionError(f"The Dask cluster failed: {type(error).__name__}: {error}") from error
        outcome.sources = {self._origin(path): content for path, content in outcome.sources.items()}
        return outcome

    def _origin(self, path: str) -> str:
        folder, _, rest = path.partition("/")
        return str(self._origins[folder] / rest) if folder in self._origins else path

    def _deliver_files(self, solver: Path, declared: tuple[str, ...]) -> str:
        """The Python files beside the solver and below it, and the declared files in its folder."""
        home = solver.parent
        folder = f"solver-{digest(home)[:12]}"
        self._origins[folder] = home
        name = f"{self._session}-{digest(home, declared)}"
        if name not in self._plugins:
            files = []
            for parent, folders, names in home.walk():
                folders[:] = [
                    each for each in folders if each.isidentifier() and not (parent / each / "pyvenv.cfg").exists()
                ]
                files += [parent / each for each in names if each.endswith(".py")]
            for path in (Path(each).resolve() for each in declared):
                files += [each for each in [path, *path.rglob("*")] if each.is_file() and each.is_relative_to(home)]
            if sum(each.stat().st_size for each in files) > MAX_SOURCE_BYTES:
                raise InputError(
                    f"The solver files in {home} are over 200 MB. Put large ones on the workers' own disks."
                )
            self._register(
                Delivery(self._session, {f"{folder}/{each.relative_to(home)}": each.read_bytes() for each in files}),
                name,
            )
        return folder

    def _register(self, plugin: WorkerPlugin, name: str) -> None:
        with self._lock:
            if name not in self._plugins:
                self.client.register_plugin(plugin, name=name)
                self._plugins.append(name)

    def close(self) -> None:
        self._closed = True
        for name in reversed(self._plugins):
            with suppress(Exception):  # the cluster may be gone already
                self.client.unregister_worker_plugin(name)
        self.client.close()
