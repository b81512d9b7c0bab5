"""BPDN's objective in its three forms, as splitting needs it: a proximal step and a dual bound."""

import numpy as np

from csbench import Array
from csbench_solvers._device import Batch, namespace, on_device
from csbench_solvers._iteration import clamp, dots


class L1:
    """The weighted 1-norm. `scale` is the factor by which each signal has been multiplied."""

    def __init__(self, weights: Array, device: str) -> None:
        self.weights = on_device(weights, device, np.float32)
        self.uniform = bool((weights == 1).all())

    def excess(self, v: Batch, scale: Batch) -> Batch:
        """v - prox(v), a subgradient."""
        return v.clip(-1, 1) if self.uniform else clamp(v, -self.weights, self.weights)

    def spread(self, x: Batch) -> Batch:
        """A point as the variable that splitting iterates on."""
        return x

    def gather(self, v: Batch) -> Batch:
        return v

    def feasible(self, x: Batch, scale: Batch) -> Batch:
        return x

    def value(self, x: Batch) -> Batch:
        return (abs(x) @ self.weights)[:, None]

    def lower_bound(self, linear: Batch, u: Batch, v: Batch, scale: Batch) -> Batch:
        """The dual objective, given a vector u in the row space and the least of u.x over the ball."""
        return linear / _row_max(abs(u) / self.weights)


class BoxedL1(L1):
    def __init__(self, weights: Array, low: Array, high: Array, device: str) -> None:
        super().__init__(weights, device)
        self.low, self.high = (on_device(each, device, np.float32) for each in (low, high))

    def excess(self, v: Batch, scale: Batch) -> Batch:
        return v - self.feasible(v - super().excess(v, scale), scale)

    def feasible(self, x: Batch, scale: Batch) -> Batch:
        return clamp(x, self.low * scale, self.high * scale)

    def lower_bound(self, linear: Batch, u: Batch, v: Batch, scale: Batch) -> Batch:
        xp, low, high = namespace(u), self.low * scale, self.high * scale
        x = self.feasible(v - super().excess(v, scale), scale)
        room = xp.where(u > 0, x < high, x > low)

        def bound(t: Batch) -> Batch:
            # The best x in the box against t u is at a corner, or as near zero as the box allows.
            pull = t * u - super(BoxedL1, self).excess(t * u, scale)
            best = xp.where(pull > 0, high, xp.where(pull < 0, low, clamp(0 * u, low, high)))
            return t * linear - dots(t * u, best) + self.value(best)

        return xp.maximum(bound(1.0), bound(1 / _row_max(abs(u) * room / self.weights)))


class L1InBox(L1):
    """The 1-norm of coefficients whose signal keeps to a box. The variable has a copy for each."""

    def __init__(self, atoms: Array, low: float, high: float, device: str) -> None:
        super().__init__(np.ones(len(atoms)), device)
        self.atoms, self.low, self.high = on_device(atoms, device, np.float32), low, high

    def _outside(self, c: Batch, scale: Batch) -> Batch:
        signal = c @ self.atoms
        return signal - clamp(signal, self.low * scale, self.high * scale)

    def excess(self, v: Batch, scale: Batch) -> Batch:
        n = len(self.atoms)
        return namespace(v).concat([v[:, :n].clip(-1, 1), self._outside(v[:, n:], scale) @ self.atoms.T], axis=1)

    def spread(self, x: Batch) -> Batch:
        return namespace(x).concat([x, x], axis=1)

    def gather(self, v: Batch) -> Batch:
        return (v[:, : len(self.atoms)] + v[:, len(self.atoms) :]) / 2

    def feasible(self, x: Batch, scale: Batch) -> Batch:
        return x - self._outside(x, scale) @ self.atoms.T

    def lower_bound(self, linear: Batch, u: Batch, v: Batch, scale: Batch) -> Batch:
        push = self._outside(v[:, len(self.atoms) :], scale)
        support = scale * namespace(u).maximum(push * self.low, push * self.high).sum(1)[:, None]
        return (2 * linear - support) / _row_max(abs(2 * u - push @ self.atoms.T))


def _row_max(values: Batch) -> Batch:
    return namespace(values).amax(values, 1)[:, None] + 1e-20
