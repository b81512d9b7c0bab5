"""Whether two runs measured the same thing."""

from pathlib import Path
from typing import Any

from csbench.analysis.results import Results
from csbench.errors import InputError

CONTENT = "the data (content, split, bounds or peak)"


def protocols(results: Results) -> dict[str, dict[str, Any]]:
    """For each part, all that must agree. M is left out: it names a cell, as a solver does."""
    found = {}
    for part in results.manifest["study"]["part"]:
        rows = results.select(part=part["name"])
        if not rows:
            continue
        facts = {
            key: sorted(map(str, values)) if isinstance(values, list) else values
            for key, values in part["protocol"].items()
        }
        facts.pop("m", None)
        facts["matrix"] = sorted(Path(each).stem for each in part["protocol"]["matrix"])
        facts["dataset"] = sorted({row["dataset"] for row in rows})
        facts["signals"] = sorted({row["common_signals"] for row in rows})
        facts[CONTENT] = sorted({row["data_digest"] for row in rows})
        found[part["name"]] = facts
    return found


def require_same_protocols(first: Results, second: Results) -> None:
    ours, theirs = protocols(first), protocols(second)
    start = f"The protocols of {first.folder} and {second.folder} differ"
    for part in ours.keys() & theirs.keys():
        for key, value in ours[part].items():
            if value != theirs[part][key]:
                detail = "" if key == CONTENT else f": {_shown(value)} against {_shown(theirs[part][key])}"
                raise InputError(f"{start} in {key}{detail}.")
    given = {(row["matrix"], row["m"], row["length"]): row["matrix_digest"] for row in first.rows}
    for row in second.rows:
        if given.get((row["matrix"], row["m"], row["length"]), row["matrix_digest"]) != row["matrix_digest"]:
            raise InputError(f"{start} in the content of the matrix {row['matrix']}.")


def _shown(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
