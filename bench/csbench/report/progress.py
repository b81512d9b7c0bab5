"""Progress with the time left: a bar on a terminal, and occasional lines in a log."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

LOG_EVERY = 10.0


class TerminalProgress:
    def __init__(self, shown: bool) -> None:
        self.console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False)
        columns = (
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.fields[left]}"),
        )
        self.bar = Progress(
            *columns, console=self.console, transient=True, disable=not self.console.is_terminal or not shown
        )
        self.task = TaskID(0)

    def say(self, message: str) -> None:
        self.console.print(message, soft_wrap=True)

    def start(self, phase: str, groups: Sequence[str]) -> None:
        self.phase, self.total, self.waiting = phase, len(groups), Counter(groups)
        self.spent: dict[str, list[float]] = defaultdict(list)
        self.started, self.logged = time.monotonic(), 0.0
        self.task = self.bar.add_task(phase, total=self.total, left="")
        self.bar.start()

    def step(self, group: str, seconds: float) -> None:
        self.waiting[group] -= 1
        self.spent[group].append(seconds)
        left, now = f"about {timedelta(seconds=round(self._seconds_left()))} left", time.monotonic()
        self.bar.update(self.task, advance=1, left=left)
        if self.bar.disable and (now - self.logged > LOG_EVERY or not self.waiting.total()):
            self.logged = now
            self.say(f"{self.phase} {self.total - self.waiting.total()}/{self.total}, {left}")

    def _seconds_left(self) -> float:
        """Solvers differ a thousandfold in cost, so each one's own steps predict the rest of its work."""
        means = {group: sum(each) / len(each) for group, each in list(self.spent.items())}
        typical = sum(means.values()) / len(means)
        work = sum(count * means.get(group, typical) for group, count in self.waiting.items())
        return work * (time.monotonic() - self.started) / max(sum(map(sum, list(self.spent.values()))), 1e-9)

    def close(self) -> None:
        if not self.bar.disable:
            self.bar.stop()
