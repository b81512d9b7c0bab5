"""The schema of a study file."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from csbench.errors import unknown


def _listed(value: object) -> object:
    values = list(value) if isinstance(value, list | tuple | range) else [value]
    return [None if each == "none" else each for each in values]


def _axis(value: object) -> object:
    named = {"row": 0, "rows": 0, "column": 1, "columns": 1}
    if isinstance(value, str):
        return named.get(value, int(value) if value.lstrip("-").isdigit() else value)
    return value


type Count = Annotated[int, Field(ge=1)]
type Positive = Annotated[float, Field(gt=0)]
type Sweep[T] = Annotated[list[T], BeforeValidator(_listed), Field(min_length=1)]
type Metric = Literal["psnr", "psnr_median", "recovered", "nmse", "prd", "ssim", "batch_seconds"]


class Table(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return given


class Protocol(Table):
    """Each key but `trials` is a list to sweep."""

    matrix: Sweep[str] = ["gaussian"]
    m: Sweep[Count] | None = None
    trials: Annotated[int, Field(ge=1, le=10_000)] = 1
    seed: Sweep[Annotated[int, Field(ge=0, lt=2**63)]] = [0]
    signal_noise: Sweep[Annotated[float, Field(ge=0)]] = [0.0]
    snr: Sweep[Annotated[float, Field(ge=-100, le=400)] | None] = [None]
    bits: Sweep[Annotated[int, Field(ge=1, le=32)] | None] = [None]
    basis: Sweep[str] = ["identity"]
    block: Sweep[Annotated[int, Field(ge=2)] | None] = [None]
    batch_size: Sweep[Count] = [64]


class SolverEntry(Table):
    name: str
    params: dict[str, Any] = {}
    tune: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    signals: Count | None = None
    trials: Count | None = None
    """Fewer trials than the protocol's, for a solver that is costly to train."""


class View(Table):
    """A chart of one metric by M, a protocol key or a parameter."""

    x: str = "m"
    y: Metric = "psnr"


class Part(Table):
    """One experiment, with all that it inherits from the top of the file."""

    name: str = ""
    title: str = ""
    dataset: Sweep[str | dict[str, Any]]
    train: str | None = None
    groups: str | None = None
    variable: str | None = None
    signal_axis: Annotated[int, BeforeValidator(_axis)] = 0
    bounds: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    peak: Positive | None = None
    signals: Count | None = None
    train_signals: Count | None = None
    tune_signals: Count = 200
    league: Literal["fixed", "learned"] | None = None
    """Keeps only the solvers of one league."""
    protocol: Protocol = Field(default_factory=Protocol)
    solver: list[SolverEntry] = []
    view: list[View] | None = None

    @model_validator(mode="after")
    def _ordered_bounds(self) -> Self:
        if self.bounds and self.bounds[0] >= self.bounds[1]:
            raise ValueError(f"bounds must be [low, high], but are {self.bounds}")
        return self


class Report(Table):
    cap: Positive = 60.0
    target: dict[Literal["psnr", "recovered", "nmse", "prd", "ssim"], Sweep[float]] = {}
    sections: list[str] = []


class Study(Table):
    name: str = "run"
    description: str = ""
    threads: Count = 1
    device: Literal["cpu", "cuda"] = "cpu"
    timeout: Positive = 3600.0
    memory: Positive | None = None
    """GB a worker."""
    cache: bool = True
    report: Report = Field(default_factory=Report)
    part: list[Part]

    def table(self) -> dict[str, Any]:
        """The study as TOML can hold it."""
        table = self.model_dump(exclude_none=True)
        for part in table["part"]:
            for values in part["protocol"].values():
                if isinstance(values, list):
                    values[:] = ["none" if each is None else each for each in values]
        return table
