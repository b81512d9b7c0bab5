"""The SSDAE_CS paper's claims, each with the rule that judges it."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import csbench
from csbench import Array

type Row = dict[str, Any]

HOLDS, FAILS, UNCLEAR = "holds", "fails", "unclear"
STILL_IMPROVING = 0.1
"""dB gained on validation signals in the last tenth of training."""
EFFECTIVE_GAIN = 0.5
FAR_ABOVE = 3.0
CAPS = (40, 60, 80)
CROSSOVER_RANGE = (300, 400)


class NotRunError(LookupError):
    """The run lacks a cell that a claim needs."""


@dataclass(frozen=True)
class Finding:
    figure: str
    as_trained: str
    still_gaining: float = 0.0
    """The most that a model which could overturn the verdict gained in the last tenth of its training."""

    @property
    def verdict(self) -> str:
        return UNCLEAR if self.still_gaining > STILL_IMPROVING else self.as_trained


@dataclass(frozen=True)
class Estimate:
    """A mean with its bootstrap draws, which stay paired under arithmetic."""

    mean: float
    draws: Array

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.mean - other.mean, self.draws - other.draws)

    @property
    def interval(self) -> tuple[float, float]:
        return csbench.Results.interval(self.draws)

    def shown(self, form: str = "+.2f", unit: str = " dB") -> str:
        low, high = self.interval
        return f"{self.mean:{form}} [{low:{form}}, {high:{form}}]{unit}"

    def within(self, least: float = -math.inf, most: float = math.inf) -> str:
        low, high = self.interval
        return HOLDS if least <= low and high <= most else FAILS if high < least or low > most else UNCLEAR


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    if not estimates:
        raise NotRunError
    return Estimate(float(np.mean([each.mean for each in estimates])), np.mean([each.draws for each in estimates], 0))


def all_of(verdicts: Sequence[str]) -> str:
    return FAILS if FAILS in verdicts else UNCLEAR if UNCLEAR in verdicts else HOLDS


def allowing_for_training(figure: str, verdict: str, favoured: Sequence[Row], others: Sequence[Row]) -> Finding:
    """More training could rescue a claim's favourite that loses, or lift a rival that loses."""
    gains = [
        np.mean([json.loads(cell["diagnostics"]).get("last_tenth_gain", 0.0) for cell in row["cells"]])
        for row in (favoured if verdict == FAILS else others)
    ]
    return Finding(figure, verdict, 0.0 if verdict == UNCLEAR else float(max(gains, default=0)))


class Evidence:
    def __init__(self, results: csbench.Results) -> None:
        self.results = results

    def rows(self, part: str, solver: str, **wanted: Any) -> list[Row]:
        rows = self.results.select(part=part, solver=solver, **wanted)
        if not rows or any(row["status"] != "ok" for row in rows):
            raise NotRunError
        return sorted(rows, key=lambda row: row["m"])

    def psnr(self, row: Row) -> Estimate:
        return Estimate(row["psnr"], self.results.draws(row))

    def seeded(self, part: str, solver: str, **wanted: Any) -> Row:
        (row, *_) = self.rows(part, solver, **wanted)
        if row["trials"] < 2:
            raise NotRunError
        return row

    def over_m(self, layers: int) -> tuple[Estimate, list[Row]]:
        """A depth's mean over M up to 256. Where one seed was run, it borrows the spread of the seeds at M = 64."""
        seeded = self.seeded("seeds", "ssdae", layers=layers)
        rows = [
            row for row in self.rows("depth", "ssdae", layers=layers) if row["m"] <= 256 and row["m"] != seeded["m"]
        ]
        by_seed = self.results.values(seeded).mean(1)
        rng = np.random.default_rng(layers)
        estimates = [self.psnr(row) for row in rows]
        luck = [by_seed.std(ddof=1) * rng.standard_t(len(by_seed) - 1, len(each.draws)) for each in estimates]
        widened = [Estimate(each.mean, each.draws + shift) for each, shift in zip(estimates, luck, strict=True)]
        return mean_of([self.psnr(seeded), *widened]), [seeded, *rows]

    def no_gain_past_five_layers(self) -> Finding:
        five, five_rows = self.over_m(5)
        deeper = {layers: self.over_m(layers) for layers in (7, 9)}
        gains = {layers: estimate - five for layers, (estimate, _) in deeper.items()}
        figure = "; ".join(f"{layers} layers: {gain.shown()}" for layers, gain in gains.items())
        verdict = all_of([gain.within(most=EFFECTIVE_GAIN) for gain in gains.values()])
        return allowing_for_training(figure, verdict, five_rows, [row for _, rows in deeper.values() for row in rows])

    def sparsity_helps(self) -> Finding:
        sparse, plain = (self.seeded("seeds", solver, layers=5) for solver in ("ssdae", "bae"))
        gain = self.psnr(sparse) - self.psnr(plain)
        return allowing_for_training(gain.shown(), gain.within(least=0), [sparse], [plain])

    def rho_is_best(self) -> Finding:
        best = self.seeded("rho_seeds", "ssdae", rho=0.005)
        others = [row for row in self.rows("rho_seeds", "ssdae") if row is not best]
        if not others:
            raise NotRunError
        leads = {self.results.value(row, "rho"): self.psnr(best) - self.psnr(row) for row in others}
        figure = "; ".join(f"over {rho:g}: {lead.shown()}" for rho, lead in leads.items())
        return allowing_for_training(figure, all_of([lead.within(least=0) for lead in leads.values()]), [best], others)

    def crossing(self, solver: str) -> Estimate:
        """The M from which the pursuit stays above SSDAE_CS, by linear interpolation."""
        pairs = self._paired("ssdae", solver)
        ms, leads = np.array([ours["m"] for ours, _ in pairs]), [self.psnr(a) - self.psnr(b) for a, b in pairs]

        def last_zero(lead: Array) -> float:
            ahead = np.flatnonzero(lead > 0)
            if not len(ahead) or ahead[-1] == len(ms) - 1:
                return math.inf if len(ahead) else float(ms[0])
            i = ahead[-1]
            return float(ms[i] + (ms[i + 1] - ms[i]) * lead[i] / (lead[i] - lead[i + 1]))

        drawn = np.array([last_zero(each) for each in np.transpose([lead.draws for lead in leads])])
        return Estimate(last_zero(np.array([lead.mean for lead in leads])), drawn)

    def crossover(self) -> Finding:
        found = {
            solver: [Evidence(self.results.capped(cap)).crossing(solver) for cap in CAPS]
            for solver in ("rbm_omp", "dbn_omp")
        }
        figure = "; ".join(
            f"{solver}: "
            + ", ".join(f"M = {each.shown('.0f', '')} at {cap} dB" for cap, each in zip(CAPS, row, strict=True))
            for solver, row in found.items()
        )
        verdicts = {each.within(*CROSSOVER_RANGE) for row in found.values() for each in row}
        return allowing_for_training(
            figure, verdicts.pop() if len(verdicts) == 1 else UNCLEAR, self.rows("solvers", "ssdae"), []
        )

    def _paired(self, first: str, second: str, **wanted: Any) -> list[tuple[Row, Row]]:
        theirs = {row["m"]: row for row in self.rows("solvers", second, **wanted)}
        if pairs := [(row, theirs[row["m"]]) for row in self.rows("solvers", first) if row["m"] in theirs]:
            return pairs
        raise NotRunError

    def _against_baselines(self, solver: str) -> dict[str, list[tuple[Row, Row]]]:
        return {
            "OMP": self._paired(solver, "omp"),
            "BPDN": self._paired(solver, "bpdn", bounded=False),
            "bounded BPDN": self._paired(solver, "bpdn", bounded=True),
        }

    def priors_far_above(self) -> Finding:
        leads = {
            f"{solver} over {name}": mean_of([self.psnr(a) - self.psnr(b) for a, b in pairs])
            for solver in ("rbm_omp", "dbn_omp")
            for name, pairs in self._against_baselines(solver).items()
        }
        figure = "; ".join(f"{name}: {lead.shown('+.1f')}" for name, lead in leads.items())
        return Finding(figure, all_of([lead.within(least=FAR_ABOVE) for lead in leads.values()]))

    def above_at_every_m(self) -> Finding:
        leads = [
            (self.psnr(ours) - self.psnr(theirs), name, ours)
            for name, pairs in self._against_baselines("ssdae").items()
            for ours, theirs in pairs
        ]
        least, name, row = min(leads, key=lambda each: each[0].mean)
        figure = f"Least lead: {least.shown('+.1f')}, over {name} at M = {row['m']}"
        return allowing_for_training(figure, all_of([lead.within(least=0) for lead, _, _ in leads]), [row], [])

    def ten_times_faster(self) -> Finding:
        rng = np.random.default_rng(0)

        def log_time(row: Row) -> Estimate:
            logs = np.log(np.concatenate([cell["call_seconds"] for cell in row["cells"]]))
            return Estimate(float(np.median(logs)), np.median(rng.choice(logs, (2000, len(logs))), axis=1))

        ratios = {}
        for name, pairs in self._against_baselines("ssdae").items():
            if any(a[key] != b[key] for a, b in pairs for key in ("machine", "timed_batch_size", "threads", "device")):
                raise NotRunError
            logs = mean_of([log_time(theirs) - log_time(ours) for ours, theirs in pairs])
            ratios[name] = Estimate(math.exp(logs.mean), np.exp(logs.draws))
        figure = "; ".join(f"{name}: {ratio.shown('.1f', ' times')}" for name, ratio in ratios.items())
        return Finding(figure, all_of([ratio.within(least=10) for ratio in ratios.values()]))

    def cost_of_noise(self) -> Finding:
        noisy = self.rows("noise", "ssdae")
        clean = [self.rows("depth", "ssdae", m=row["m"], layers=self.results.value(row, "layers"))[0] for row in noisy]
        cost = mean_of([self.psnr(a) - self.psnr(b) for a, b in zip(clean, noisy, strict=True)])
        # Further training of the clean models raises the cost, and of the noisy ones lowers it.
        rescuers = clean if cost.mean < 3 else noisy
        return allowing_for_training(cost.shown(".2f"), cost.within(3, 5), rescuers, clean + noisy)


CLAIMS: list[tuple[str, str, Callable[[Evidence], Finding]]] = [
    (
        "No gain past five layers",
        f"Seven and nine layers each gain at most {EFFECTIVE_GAIN} dB over five, averaged over M up to 256.",
        Evidence.no_gain_past_five_layers,
    ),
    (
        "The sparsity penalty helps",
        "ssdae is above bae, with five layers, over several seeds.",
        Evidence.sparsity_helps,
    ),
    (
        "rho = 0.005 is best",
        "It is above each other rho tried, with five layers, over several seeds.",
        Evidence.rho_is_best,
    ),
    (
        "SSDAE_CS leads RBM and DBN until M is about 350",
        "The curves cross between M = 300 and 400. Unclear unless all caps on PSNR agree.",
        Evidence.crossover,
    ),
    (
        "RBM and DBN are far above OMP and BPDN",
        f"Each leads each by {FAR_ABOVE:g} dB or more, averaged over M.",
        Evidence.priors_far_above,
    ),
    ("SSDAE_CS is above OMP and BPDN at every M", "It leads each at each M.", Evidence.above_at_every_m),
    (
        "SSDAE_CS decodes ten times faster than OMP and BPDN",
        "The ratio of batch times is 10 or more against each, as a geometric mean over M.",
        Evidence.ten_times_faster,
    ),
    (
        "Noise of 0.1 costs 3 to 5 dB",
        "The loss against the same model without noise, averaged over depth and M, is 3 to 5 dB.",
        Evidence.cost_of_noise,
    ),
]


def findings(results: csbench.Results) -> dict[str, Finding]:
    found = {}
    for claim, _, judge in CLAIMS:
        try:
            found[claim] = judge(Evidence(results))
        except NotRunError:
            found[claim] = Finding("The cells that it needs are missing or failed", UNCLEAR)
    return found
