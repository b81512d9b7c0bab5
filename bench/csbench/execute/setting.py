"""The values that tasks are made of."""

from dataclasses import dataclass, field, replace
from typing import Any

from csbench.arrays import Array
from csbench.data.prepared import Training
from csbench.data.shared import Shared
from csbench.hashing import seed_from
from csbench.problem import Problem
from csbench.sensing import Noise
from csbench.solvers import Params, SolverRef

TRAINING_FIELDS = ("train", "validation", "images", "validation_images")


@dataclass(frozen=True)
class Configured:
    ref: SolverRef
    params: Params = field(compare=False)
    identity: str = ""
    """A digest of all parameters, defaults too, so that spelling out a default changes no key."""
    files: tuple[str, ...] = field(default=(), compare=False)
    """The files that the solver declares."""


@dataclass(frozen=True)
class Setting:
    """All that a fit depends on, but for the solver. It holds neither test signals nor `bits`."""

    training: Training
    matrix: Shared | None
    m: int
    noise: Noise
    basis: str
    threads: int
    device: str

    @property
    def seed(self) -> int:
        return seed_from("training", self.noise.seed, self.noise.trial)

    def shared(self) -> Setting:
        """What `prepare` gets: the part that every M, matrix, noise and trial has in common."""
        return replace(self, matrix=None, m=0, noise=Noise(self.noise.seed, 0, 0.0, None))

    def signals(self, name: str) -> Array:
        """A private copy of the "train" or "validation" signals."""
        return (self.training.train.rows if name == "train" else self.training.validation).copy()

    def problem(self) -> WatchedProblem:
        training = self.training
        problem = WatchedProblem(
            self.matrix.view() if self.matrix else None,  # type: ignore[arg-type]
            m=self.m,
            shape=training.shape,
            bounds=training.bounds,
            basis=self.basis,
            signal_noise=self.noise.signal_noise,
            snr=self.noise.snr,
            seed=self.seed,
            threads=self.threads,
            device=self.device,
        )
        # Set past the constructor, whose checks would read every signal again for each cell.
        vars(problem).update(train=self.signals("train"), validation=self.signals("validation"))
        if training.images and training.validation_images:
            vars(problem).update(
                images=list(training.images.images()),
                validation_images=list(training.validation_images.images()),
            )
        WatchedProblem.signals_read = False
        return problem


class WatchedProblem(Problem):
    """Notes whether a solver reads the signals, so that the mark in the tables is a fact, not a claim."""

    signals_read = False

    def __getattribute__(self, name: str) -> Any:
        if name in TRAINING_FIELDS:
            WatchedProblem.signals_read = True
        return super().__getattribute__(name)
