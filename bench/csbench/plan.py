"""From a study to its cells. All that can be wrong with a study is found here, before any work."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from csbench import registry, solvers
from csbench.basis import check_basis
from csbench.contract import Requires
from csbench.data import loading
from csbench.data.prepared import Data
from csbench.errors import InputError
from csbench.execute.outcome import BAD_INPUT, NOT_APPLICABLE, Outcome
from csbench.execute.setting import Configured, Setting
from csbench.hashing import digest
from csbench.sensing import Noise
from csbench.solvers import Params
from csbench.sources import Sources, grid
from csbench.study import Part, SolverEntry, Study
from csbench.suitability import unmet

type Describer = Callable[[Sequence[Configured]], list[Outcome]]


@dataclass(frozen=True)
class Cell:
    """One data set, protocol point, M, trial, solver and set of parameters."""

    labels: dict[str, Any]
    """What the tables say of the cell before it is run."""
    data: Data
    setting: Setting
    candidates: tuple[Configured, ...]
    """One, unless `tune` is to choose."""
    tuning: tuple[Params, ...]
    tuned_in: Setting
    """The first trial's setting: one choice serves all trials."""
    tune_signals: int
    prepares: bool
    verdict: Outcome | None
    """The outcome, if it is known without running."""


@dataclass
class Variant:
    """A solver entry with one value for each swept parameter."""

    entry: SolverEntry
    params: Params
    tuning: list[Params]
    candidates: list[Configured]
    descriptions: list[Outcome] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.candidates[0].ref.name

    def any(self, fact: str) -> bool:
        return any(each.values.get(fact) for each in self.descriptions)


def plan(study: Study, describe: Describer, announce: Callable[[str], None]) -> list[Cell]:
    """The cells, with each solver's together."""
    _check_names(study)
    variants = {part.name: list(_variants(part)) for part in study.part}
    sources = Sources(announce)
    for part in study.part:
        sources.check(part, len(variants[part.name]))
    _describe([variant for each in variants.values() for variant in each], describe)
    cells: dict[str, Cell] = {}
    for part in study.part:
        for variant in variants[part.name]:
            for cell in _cells(study, part, variant, sources):
                identity = {key: value for key, value in cell.labels.items() if key != "signals"}
                first = cells.setdefault(json.dumps(identity), cell)
                if (first.candidates, first.labels) != (cell.candidates, cell.labels):
                    raise InputError(
                        f"Two solver entries would both be the row {variant.name} {cell.labels['params']}. "
                        "Remove one, rename its file, or give it other params."
                    )
    if not cells:
        raise InputError("The study has no cells: no solver is in the league that its parts ask for.")
    rank = {name: index for index, name in enumerate(dict.fromkeys(c.labels["solver"] for c in cells.values()))}
    return sorted(cells.values(), key=lambda cell: rank[cell.labels["solver"]])


def _check_names(study: Study) -> None:
    for name in study.report.sections:
        registry.entry("report section", name)
    for part in study.part:
        for basis in part.protocol.basis:
            check_basis(basis)
        for spec in part.protocol.matrix:
            if not loading.is_path("matrix", spec, Path()):
                registry.entry("matrix", spec)


def _variants(part: Part) -> Iterator[Variant]:
    for entry in part.solver:
        ref = solvers.find(entry.name)
        for key in entry.params.keys() & entry.tune.keys():
            raise InputError(f"{ref.name}: {key} is in both params and tune. Keep it in one.")
        tuning = grid(entry.tune)
        for params in grid(entry.params):
            given = [params | each for each in tuning]
            yield Variant(entry, params, tuning, [Configured(ref, each, digest(each)) for each in given])


def _describe(variants: list[Variant], describe: Describer) -> None:
    outcomes = iter(describe([candidate for variant in variants for candidate in variant.candidates]))
    for variant in variants:
        variant.descriptions = [next(outcomes) for _ in variant.candidates]
        for refusal in (each for each in variant.descriptions if each.status == BAD_INPUT):
            raise InputError(refusal.error)
        if len({each.values["learns_sensing"] for each in variant.descriptions if each.ok}) > 1:
            raise InputError(f"{variant.name}: tune cannot choose between the leagues. Sweep it in params.")
        variant.candidates = [
            replace(
                candidate,
                identity=description.values.get("identity", ""),
                files=tuple(description.values.get("files", ())),
            )
            for candidate, description in zip(variant.candidates, variant.descriptions, strict=True)
        ]


def _cells(study: Study, part: Part, variant: Variant, sources: Sources) -> Iterator[Cell]:
    entry, learned = variant.entry, variant.any("learns_sensing")
    league = "learned" if learned else "fixed"
    if part.league not in (None, league):
        return
    for label, data, point, m in sources.points(part):
        if entry.tune and not data.validation.count:
            raise InputError(f"Tuning {variant.name} needs validation signals, but {label} has none. Give --train.")
        common = part.signals or data.test.count
        signals = min(entry.signals or common, common)
        for trial in range(min(entry.trials or part.protocol.trials, part.protocol.trials)):
            matrix, matrix_digest = None, ""
            if not learned:
                matrix, matrix_digest = sources.matrix(point["matrix"], m, data.training.shape, point["seed"], trial)
            noise = Noise(point["seed"], trial, float(point["signal_noise"]), point["snr"])
            setting = Setting(data.training, matrix, m, noise, point["basis"], study.threads, study.device)
            if trial == 0:
                first = setting
            labels = {"part": part.name, "dataset": label, **point, "m": m, "trial": trial} | {
                "matrix": "learned" if learned else sources.label("matrix", point["matrix"]),
                "solver": variant.name,
                "params": json.dumps(variant.params, sort_keys=True, default=str, ensure_ascii=False),
                "tune": ", ".join(sorted(entry.tune)),
                "league": league,
                "decodes_images": variant.any("decodes_images") and point["block"] is not None,
                "signals": signals,
                "common_signals": common,
                "matrix_digest": matrix_digest,
            }
            yield Cell(
                labels,
                data,
                setting,
                tuple(variant.candidates),
                tuple(variant.tuning),
                first,
                min(part.tune_signals, entry.signals or part.tune_signals, data.validation.count),
                variant.any("prepares"),
                _verdict(variant, label, setting),
            )


def _verdict(variant: Variant, dataset: str, setting: Setting) -> Outcome | None:
    for description in variant.descriptions:
        if not description.ok:
            return description
        if reason := unmet(variant.name, Requires(**description.values["requires"]), dataset, setting):
            return Outcome(NOT_APPLICABLE, reason)
    return None
