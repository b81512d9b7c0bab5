"""The two phases of a run: fit and score on all cores, then time each cell alone."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from time import perf_counter
from typing import Protocol

from csbench.execute.outcome import Outcome
from csbench.execute.pipeline import Pipeline
from csbench.plan import Cell

SPARE_THREADS = 32
"""Threads beyond the slots, to carry on with other cells while some wait for a shared result."""


class Progress(Protocol):
    def say(self, message: str) -> None: ...

    def start(self, phase: str, groups: Sequence[str]) -> None:
        """One step for each item. The steps of a group take about as long as each other."""

    def step(self, group: str, seconds: float) -> None: ...


@dataclass
class Finished:
    cell: Cell
    choice: int
    scores: Outcome
    times: Outcome | None = None


def in_parallel[T](pipeline: Pipeline, jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Starts the jobs in order. The threads are daemons, so that Ctrl-C never waits for one."""
    pending = deque(enumerate(jobs))
    results: SimpleQueue[tuple[int, T] | BaseException] = SimpleQueue()

    def work() -> None:
        try:
            while True:
                with pipeline.slots:
                    try:
                        index, job = pending.popleft()
                    except IndexError:
                        return
                    results.put((index, job()))
        except BaseException as error:
            results.put(error)

    for _ in range(min(len(jobs), pipeline.executor.slots + SPARE_THREADS)):
        threading.Thread(target=work, daemon=True).start()
    found: dict[int, T] = {}
    try:
        while len(found) < len(jobs):
            result = results.get()
            if isinstance(result, BaseException):
                raise result
            found[result[0]] = result[1]
    finally:
        pending.clear()
    return [found[index] for index in range(len(jobs))]


def execute(
    pipeline: Pipeline, cells: list[Cell], progress: Progress, before_timing: Callable[[], object]
) -> list[Finished]:
    finished: dict[int, Finished] = {}

    def score(index: int) -> None:
        finished[index] = Finished(cells[index], *pipeline.score(cells[index]))

    def time(each: Finished) -> None:
        each.times = pipeline.time(each.cell, each.choice)

    jobs: list[tuple[Cell, Callable[[], object]]] = []
    for index, cell in enumerate(cells):
        if len(cell.candidates) > 1 and cell.labels["trial"] == 0 and not cell.verdict:
            jobs += [(cell, partial(pipeline.validate, cell, each)) for each in cell.candidates]
        jobs.append((cell, partial(score, index)))
    in_parallel(pipeline, _reporting(progress, "Scoring", jobs))
    before_timing()
    pipeline.stop_listening()
    ordered = [finished[index] for index in range(len(cells))]
    for job in _reporting(progress, "Timing", [(each.cell, partial(time, each)) for each in ordered if each.scores.ok]):
        with pipeline.slots:
            job()
    return ordered


def _reporting(
    progress: Progress, phase: str, jobs: Sequence[tuple[Cell, Callable[[], object]]]
) -> list[Callable[[], None]]:
    def reported(group: str, job: Callable[[], object]) -> None:
        start = perf_counter()
        job()
        progress.step(group, perf_counter() - start)

    progress.start(phase, [cell.labels["solver"] for cell, _ in jobs])
    return [partial(reported, cell.labels["solver"], job) for cell, job in jobs]
