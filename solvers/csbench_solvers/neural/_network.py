"""What the torch solvers share: scaling, sensing, saving and fine-tuning."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

import csbench
from csbench import Array, Problem, State
from csbench_solvers._fields import Count, Positive
from csbench_solvers.neural._training import Trainable, train


class Codec(Trainable):
    """A network on signals scaled to [0, 1]. Unless it replaces `encode`, the matrix measures."""

    matrix: Tensor

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        if problem.matrix is not None:
            self.register_buffer("matrix", tensor(problem.matrix), persistent=False)

    def initialise(self, problem: Problem) -> None:
        """Set starting weights from the training signals."""

    def encode(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return x @ self.matrix.T


def tensor(values: Array) -> Tensor:
    return torch.tensor(np.ascontiguousarray(values), dtype=torch.float32)


@dataclass(kw_only=True)
class Network(csbench.CheckedSolver):
    """A solver that trains a `Codec`."""

    epochs: Count | None = None
    """Passes over the training signals. By default, as many as make `default_steps` steps."""
    learning_rate: Positive | None = None
    """The peak of the schedule. By default, `default_rate()`."""
    minibatch: Count = 256
    init: str | None = None
    """A saved model's folder, to fine-tune."""

    chunk = 1024
    threaded: ClassVar[bool] = False

    @abstractmethod
    def build(self, problem: Problem) -> Codec: ...

    @abstractmethod
    def default_steps(self, problem: Problem) -> int: ...

    def default_rate(self) -> float:
        return 3e-3

    @property
    def requires(self) -> csbench.Requires:
        return csbench.Requires(training_signals=32)

    def files(self) -> list[str]:
        return [self.init] if self.init else []

    def diagnostics(self) -> dict[str, float]:
        return self._training_figures

    def learn(self, problem: Problem) -> State:
        low, high = problem.bounds or _padded_range(problem.train)

        def scaled(signals: Array) -> Array:
            return ((signals - low) / (high - low)).astype(np.float32, copy=False)

        unit = replace(
            problem,
            train=scaled(problem.train),
            validation=scaled(problem.validation),
            images=[scaled(image) for image in problem.images],
            validation_images=[scaled(image) for image in problem.validation_images],
            signal_noise=problem.signal_noise / (high - low),
            bounds=problem.bounds and (0.0, 1.0),
        )
        # Capped, so that a small training set is not overfitted for minutes.
        batches = -(-len(unit.train) // self.minibatch)
        steps = self.epochs * batches if self.epochs else min(self.default_steps(problem), 400 * batches)
        with torch.random.fork_rng([]):
            torch.manual_seed(problem.seed)
            codec = self.build(unit)
            if self.init:
                self._start_from(self.init, codec, problem)
            else:
                with torch.no_grad():
                    codec.initialise(unit)
            self._training_figures = train(
                codec.to(problem.device),
                unit,
                steps,
                self.minibatch,
                self.learning_rate or self.default_rate(),
            )
        weights = {name: values.cpu().numpy() for name, values in codec.state_dict().items()}
        return weights | {"range": np.array([low, high], dtype=np.float64)}

    def _start_from(self, folder: str, codec: Codec, problem: Problem) -> None:
        saved = csbench.load_model(folder)
        shapes = {name: values.shape for name, values in codec.state_dict().items()}
        weights = {name: values for name, values in saved.solver.state().items() if name in shapes}
        if {name: values.shape for name, values in weights.items()} != shapes:
            raise csbench.InputError(
                f"init: {folder} holds {saved.name} with M = {saved.problem.m} and N = {saved.problem.n}, "
                f"whose layers differ from this network's (M = {problem.m}, N = {problem.n})."
            )
        codec.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})

    def setup(self, problem: Problem, state: State) -> None:
        self.device = problem.device
        self.low, self.span = float(state["range"][0]), float(np.ptp(state["range"]))
        self.dark = 0.0 if self.learns_sensing else self.low * problem.matrix.sum(1)
        with torch.random.fork_rng([]):
            self.codec = self.build(problem)
        self.codec.load_state_dict({name: torch.tensor(state[name]) for name in self.codec.state_dict()})
        self.codec.to(self.device).eval()

    @torch.inference_mode()
    def decode(self, y: Array) -> csbench.Solution:
        if not self.learns_sensing:
            y = (y - self.dark) / self.span
        return csbench.Solution(self.unscaled(self.codec.decode(self.on_device(y))))

    @torch.inference_mode()
    def encode(self, x: Array) -> Array:
        """The `measure` of a network that learns its sensing."""
        unit = (self.checked(x, "signals") - self.low) / self.span
        return self.codec.encode(self.on_device(unit)).cpu().numpy()

    def on_device(self, values: Array) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)).to(self.device)

    def unscaled(self, unit: Tensor) -> Array:
        x = unit.cpu().numpy()
        return x if (self.low, self.span) == (0.0, 1.0) else x.astype(np.float64) * self.span + self.low


def _padded_range(signals: Array) -> tuple[float, float]:
    """The training range with room to spare, since a sigmoid never reaches its ends."""
    low, high = float(signals.min()), float(signals.max())
    margin = (high - low) / 4 or 1.0
    return low - margin, high + margin
