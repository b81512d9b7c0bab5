"""The decoder that `lmmse` and `pca` share."""

from dataclasses import dataclass

import csbench
from csbench import Array, Problem, State
from csbench_solvers._device import on_device, on_host


@dataclass
class AffineDecoder(csbench.CheckedSolver):
    """x = offset + y gain."""

    @property
    def requires(self) -> csbench.Requires:
        return csbench.Requires(training_signals=2)

    def use(self, problem: Problem, gain: Array, offset: Array) -> None:
        self.device = problem.device
        self.gain, self.offset = on_device(gain, self.device), on_device(offset, self.device)

    def decode(self, y: Array) -> csbench.Solution:
        x = on_device(y, self.device) @ self.gain
        x += self.offset
        return csbench.Solution(on_host(x))

    @property
    def parameters(self) -> int:
        state: State = self.state()
        return state["mean"].size + state["axes" if self.learns_sensing else "gain"].size
