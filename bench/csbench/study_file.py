"""A study from a file, a name or options: inheritance, overrides and paths."""

import os
import tomllib
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from csbench import registry
from csbench.data.loading import is_path
from csbench.errors import InputError, unknown
from csbench.solvers import is_solver_file
from csbench.study import Part, Protocol, Report, Study

type Raw = dict[str, Any]

OPTIONS = {*Study.model_fields, *Part.model_fields, *Protocol.model_fields, *Report.model_fields, "only"}


def read_study(source: str | Path | Raw | None, options: Raw) -> Study:
    """Options override the study. `solver` adds to its solvers; `only` and `part` narrow it."""
    options = {key: _plain(value) for key, value in options.items() if value is not None}
    for key in options.keys() - OPTIONS:
        raise unknown("option", key, OPTIONS)
    raw, folder = _read(source)
    where = "The options" if source is None else "The study" if isinstance(source, dict) else str(source)
    for key in raw.keys() - {*Study.model_fields, *Part.model_fields}:
        if key in Protocol.model_fields:
            raise InputError(f"{where}: the key {key!r} belongs under [protocol].")
        raise InputError(f"{where}: {unknown('key', key, {*Study.model_fields, *Part.model_fields})}")
    top = {key: raw.pop(key) for key in Study.model_fields if key in raw}
    try:
        parts = [_located(_inherit(raw, part), folder) for part in top.get("part", [{}])]
        added = _located({key: options[key] for key in Part.model_fields if key in options}, Path())
        added["protocol"] = added.get("protocol", {}) | _among(options, Protocol)
        top["report"] = top.get("report", {}) | _among(options, Report)
        top |= {key: value for key, value in _among(options, Study).items() if key != "part"}
        study = Study.model_validate(top | {"part": [_overridden(part, added) for part in parts]})
    except ValidationError as error:
        raise InputError(f"{where}: {_explain(error, len(parts))}") from None
    except (TypeError, AttributeError, KeyError) as error:
        raise InputError(
            f"{where}: [protocol] and [report] are tables; [[solver]] and [[part]] take double brackets, "
            "and each solver needs a name."
        ) from error
    return _narrowed(study, _listed(options.get("part")), _listed(options.get("only")))


def _read(source: str | Path | Raw | None) -> tuple[Raw, Path]:
    if source is None or isinstance(source, dict):
        return _plain(deepcopy(source or {})), Path()
    path = Path(source).expanduser()
    if not path.is_file():
        if path.suffix or os.sep in str(source):
            raise InputError(f"The study file {source} does not exist.")
        if str(source) not in (shipped := registry.study_files()):
            raise unknown("study", str(source), shipped)
        path = shipped[str(source)]
    try:
        return {"name": path.stem} | tomllib.loads(path.read_text("utf-8-sig")), path.parent
    except UnicodeDecodeError:
        raise InputError(f"{source} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}") from None


def _plain(value: Any) -> Any:
    """Python callers pass paths, tuples and NumPy values."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(each) for each in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value.absolute()) if isinstance(value, Path) else value


def _listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _among(options: Raw, table: type[Protocol | Report | Study]) -> Raw:
    return {key: value for key, value in options.items() if key in table.model_fields}


def _inherit(top: Raw, part: Raw) -> Raw:
    return (top | part) | {
        "protocol": top.get("protocol", {}) | part.get("protocol", {}),
        "solver": _listed(top.get("solver")) + _listed(part.get("solver")),
    }


def _located(part: Raw, folder: Path) -> Raw:
    """Paths made absolute, from the folder of whatever named them."""

    def locate(kind: registry.Kind, spec: Any) -> Any:
        if isinstance(spec, str) and (is_solver_file(spec) if kind == "solver" else is_path(kind, spec, folder)):
            return str((folder / Path(spec).expanduser()).resolve())
        return spec

    entries = [{"name": each} if isinstance(each, str) else each for each in _listed(part.get("solver"))]
    part["solver"] = [entry | {"name": locate("solver", entry["name"])} for entry in entries]
    if "dataset" in part:
        part["dataset"] = [locate("data set", each) for each in _listed(part["dataset"])]
    if "train" in part:
        part["train"] = locate("data set", part["train"])
    if "matrix" in part.get("protocol", {}):
        part["protocol"]["matrix"] = [locate("matrix", each) for each in _listed(part["protocol"]["matrix"])]
    return part


def _overridden(part: Raw, options: Raw) -> Raw:
    merged = _inherit(part, options)
    if "dataset" not in merged:
        raise InputError("No data set was given. Name a study (`csbench list` shows them), or pass --dataset.")
    if "matrix" in options["protocol"]:
        merged = _located(merged, Path())
    return merged


def _narrowed(study: Study, parts: list[str], only: list[str]) -> Study:
    names = [part.name for part in study.part]
    if len(set(names)) < len(names):
        raise InputError("Each [[part]] needs a name of its own.")
    for name in set(parts) - set(names):
        raise unknown("part", name, filter(None, names))
    study.part = [part for part in study.part if not parts or part.name in parts]
    present = {_bare(entry.name) for part in study.part for entry in part.solver}
    if not present:
        raise InputError("No solver was given. Pass --solver, or add a [[solver]] table to the study.")
    for name in set(map(_bare, only)) - present:
        raise unknown("solver for --only", name, present)
    for part in study.part:
        part.solver = [entry for entry in part.solver if not only or _bare(entry.name) in map(_bare, only)]
    study.part = [part for part in study.part if part.solver]
    return study


def _bare(spec: str) -> str:
    return Path(spec).stem if is_solver_file(spec) else spec


def _explain(error: ValidationError, parts: int) -> str:
    first = error.errors()[0]
    place = first["loc"][2:] if first["loc"][:1] == ("part",) and parts == 1 else first["loc"]
    key = ".".join(str(each + 1 if isinstance(each, int) else each) for each in place if "[" not in str(each))
    if first["type"] == "value_error":
        return f"{f'in {key}: ' if key else ''}{first['ctx']['error']}"
    name = key.rstrip(".0123456789")
    return f"{name} = {first['input']!r} is not valid. {first['msg']}."
