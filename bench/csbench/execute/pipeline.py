"""The tasks of a cell, in order: prepare, tune, fit, measure, score and time. Each is done once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import replace

from csbench import scoring
from csbench.data.prepared import Split
from csbench.execute.cache import Cache, as_entry
from csbench.execute.executor import Executor
from csbench.execute.outcome import Outcome
from csbench.execute.pace import Pace
from csbench.execute.provenance import engine_digest, machine_id
from csbench.execute.setting import Configured
from csbench.execute.tasks import Describe, Fit, Measure, Score, Task, Time, Use
from csbench.execute.timing import MAX_CALLS
from csbench.execute.turns import Turns
from csbench.hashing import digest
from csbench.plan import Cell

CHEAP_FIT_BYTES_PER_SECOND = 50e6
SMALL_FIT_BYTES = 2e6
"""A fit is cached unless it is large and about as quick to repeat as to read."""


class Pipeline:
    """Its methods block, and are called from many threads, each holding one of `slots`."""

    def __init__(self, executor: Executor, describer: Executor, cache: Cache, turns: Turns) -> None:
        self.executor, self.describer, self.cache, self.turns = executor, describer, cache, turns
        self.journal: Cache | None = None
        """Finished cells in the run's own folder, so that a stopped run continues whatever the cache holds."""
        self.slots = threading.Semaphore(executor.slots)
        self.pace = Pace()
        self.stop_listening = self.pace.listen()
        self._engine = engine_digest()
        self._known: dict[str, Outcome] = {}
        self._claims: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def describe(self, solver: Configured) -> Outcome:
        task = Describe(solver)
        # A solver that hangs or crashes on import does so for all its parameters.
        with self._claim(task.lane):
            if (broken := self._known.get(task.lane)) is not None:
                return broken
            outcome = self._once(task, lambda: self.describer.run(task))
            if outcome.status in ("timeout", "crashed", "unavailable"):
                self._known[task.lane] = outcome
            return outcome

    def prepare(self, cell: Cell, solver: Configured) -> Outcome | None:
        if not cell.prepares:
            return None
        task = Fit(solver, cell.setting.shared())
        return self._once(task, lambda: self._run(task))

    def validate(self, cell: Cell, solver: Configured) -> Outcome:
        return self._finish(cell, self._validation_task(cell, solver))

    def choose(self, cell: Cell, validate: Callable[[Cell, Configured], Outcome | None]) -> tuple[int, Outcome | None]:
        """The index of the best candidate, and a failure if no choice can be made."""
        if len(cell.candidates) == 1:
            return 0, None
        scores = []
        for index, candidate in enumerate(cell.candidates):
            outcome = validate(cell, candidate) or Outcome("missing")
            if not outcome.ok:
                # Choosing among the rest would hide the failure, and make a time limit change a score.
                return index, replace(outcome, error=f"While tuning, with {cell.tuning[index]}: {outcome.error}")
            scores.append(scoring.psnr(outcome.arrays["mse"], cell.data.peak, scoring.DEFAULT_CAP).mean())
        # Rounded, so that the earlier of two equal candidates wins on every machine.
        return max(range(len(scores)), key=lambda index: round(scores[index], 3)), None

    def score(self, cell: Cell) -> tuple[int, Outcome]:
        if cell.verdict:
            return 0, cell.verdict
        index, failure = self.choose(cell, self.validate)
        return index, failure or self._finish(cell, self._test_task(cell, cell.candidates[index]))

    def is_scored(self, cell: Cell) -> bool:
        index, failure = self.choose(cell, lambda _, each: self._stored(self._key(self._validation_task(cell, each))))
        return not failure and self._stored(self._key(self._test_task(cell, cell.candidates[index]))) is not None

    def time(self, cell: Cell, index: int) -> Outcome:
        """On test signals and then others, enough for every call to get a batch of its own."""
        data = cell.data
        splits = [data.test, data.validation, *([] if data.test.block else [data.training.train])]
        size = max(1, min(cell.labels["batch_size"], cell.labels["signals"], sum(each.count for each in splits) // 4))
        signals: list[tuple[Split, int]] = []
        for split in splits:
            if wanted := min(split.count, size * (MAX_CALLS + 1) - sum(count for _, count in signals)):
                signals.append((split, wanted))
        solver, bits = cell.candidates[index], cell.labels["bits"]
        task = Time(solver, cell.setting, bits, "timing", tuple(signals), size, machine_id(), self.pace)
        outcome = self._finish(cell, task)
        if outcome.ok and not outcome.reused:
            # A long run earns more patience, but never much beside its own time.
            self.pace.patience = outcome.values["patience"] + sum(outcome.values["call_seconds"]) / 10
        return replace(outcome, values=outcome.values | {"timed_batch_size": size})

    def _validation_task(self, cell: Cell, solver: Configured) -> Score:
        signals = ((cell.data.validation, cell.tune_signals),)
        return Score(solver, cell.tuned_in, cell.labels["bits"], "validation", signals, cell.data.peak)

    def _test_task(self, cell: Cell, solver: Configured) -> Score:
        signals = ((cell.data.test, cell.labels["signals"]),)
        return Score(solver, cell.setting, cell.labels["bits"], "test", signals, cell.data.peak)

    def _finish(self, cell: Cell, task: Use) -> Outcome:
        return self._once(task, lambda: self._fit_and_run(cell, task))

    def _fit_and_run(self, cell: Cell, task: Use) -> Outcome:
        prepared = self.prepare(cell, task.solver)
        if prepared and not prepared.ok:
            return prepared
        fit = Fit(task.solver, task.setting, prepared.arrays["frozen"] if prepared else None)
        fitted = self._once(fit, lambda: _after(prepared, self._run(fit)))
        if not fitted.ok:
            return fitted
        frozen, measured = fitted.arrays.get("frozen"), None
        if task.setting.matrix is None:
            measured = self._run(
                Measure(task.solver, task.setting, task.bits, task.purpose, task.signals, frozen=frozen)
            )
            if not measured.ok:
                return measured
        y = measured.arrays["y"] if measured else None
        outcome = self._run(replace(task, frozen=frozen, y=y, prepared=fit.prepared if frozen is None else None))
        if isinstance(task, Score):
            read = fitted.values["uses_training"] or outcome.values.get("uses_training", False)
            outcome.values |= fitted.values | {"uses_training": read, "fit_machine": fitted.machine}
        return outcome.resting_on(fitted, measured)

    def _run(self, task: Task) -> Outcome:
        with self.turns.take(alone=isinstance(task, Time)):
            return self.executor.run(task)

    def _key(self, task: Task) -> str:
        return digest(self._engine, task)

    def _stored(self, key: str) -> Outcome | None:
        return self._known.get(key) or (self.journal and self.journal.get(key)) or self.cache.get(key)

    def _once(self, task: Task, compute: Callable[[], Outcome]) -> Outcome:
        key = self._key(task)
        with self._claim(key):
            outcome = self._stored(key)
            if outcome is None:
                outcome = compute()
                if outcome.ok and _worth_keeping(task, outcome):
                    entry = as_entry(key, outcome)
                    if self.journal and isinstance(task, Use):
                        self.journal.put(key, entry)
                    self.cache.put(key, entry)
            if "frozen" not in outcome.arrays:
                self._known[key] = outcome
            return outcome

    @contextmanager
    def _claim(self, key: str) -> Generator[None]:
        """Wait for whoever is computing the same thing, without keeping a core idle."""
        lock = self._claims[key]
        while not lock.acquire(blocking=False):
            self.slots.release()
            # Not kept while waiting for a slot, or every cell that shares this result would wait too.
            with lock:
                pass
            self.slots.acquire()
        try:
            yield
        finally:
            lock.release()


def _after(prepared: Outcome | None, fitted: Outcome) -> Outcome:
    if prepared and fitted.ok:
        fitted.values["prepare_seconds"] = prepared.values["fit_seconds"]
        fitted.values["uses_training"] |= prepared.values["uses_training"]
    return fitted.resting_on(prepared)


def _worth_keeping(task: Task, outcome: Outcome) -> bool:
    if isinstance(task, Time):
        return outcome.machine == task.machine  # a cluster's time says nothing of this machine
    if isinstance(task, Fit) and task.setting.matrix and "frozen" in outcome.arrays:
        limit = max(SMALL_FIT_BYTES, CHEAP_FIT_BYTES_PER_SECOND * outcome.values["fit_seconds"])
        return bool(outcome.arrays["frozen"].nbytes <= limit)
    return True
