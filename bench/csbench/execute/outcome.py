"""What a task gives back."""

from dataclasses import dataclass, field
from typing import Any

from csbench.arrays import Array

OK = "ok"
NOT_APPLICABLE = "not_applicable"
BAD_INPUT = "bad_input"
SET_UP, WAITING = "set-up", "waiting"
"""The stages in which a worker does the harness's own work, so that the solver's time limit does not apply."""


@dataclass
class Outcome:
    status: str = OK
    error: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    """JSON values."""
    arrays: dict[str, Array] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    """The digest of each file that the result rests on."""
    libraries: list[str] = field(default_factory=list)
    """name-version of each installed library that was imported."""
    machine: str = ""
    reused: bool = False

    @property
    def ok(self) -> bool:
        return self.status == OK

    def resting_on(self, *earlier: Outcome | None) -> Outcome:
        """Add what the outcomes that led to this one rest on."""
        for other in filter(None, earlier):
            self.sources = self.sources | other.sources
            self.libraries = sorted({*self.libraries, *other.libraries})
        return self


class TaskError(Exception):
    """A failure that the harness has a status for."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status
