"""The parts of the paper study's report that no general view gives: the verdicts, and Tables 1 and 2."""

import numpy as np

import csbench
from csbench import Section, Table
from csbench_studies.claims import CLAIMS, STILL_IMPROVING, Finding, findings

BINS = (0, 50, 100, 150, 200, 250, 300)
METHOD = (
    "A claim holds if the whole 95% interval meets its rule, fails if none of it does, and is otherwise unclear. "
    "It is also unclear if a model whose further training could overturn the verdict is still improving: it "
    f"gained over {STILL_IMPROVING} dB on validation signals in the last tenth of its training."
)


def sections(results: csbench.Results) -> list[Section]:
    found = findings(results)
    rows = [
        [claim, found[claim].verdict, _as_trained(found[claim]), found[claim].figure, rule] for claim, rule, _ in CLAIMS
    ]
    verdicts = Table("Verdicts", ["Claim", "Verdict", "As trained", "Our figure", "Rule"], rows, METHOD)
    tables = [_sparsity(results), _times(results)]
    return [
        Section("The paper's claims", [verdicts]),
        Section("Tables 1 and 2", [each for each in tables if each.rows]),
    ]


def _as_trained(finding: Finding) -> str:
    overruled = finding.verdict != finding.as_trained
    return finding.as_trained + f" (still gaining {finding.still_gaining:.2f} dB)" * overruled


def _sparsity(results: csbench.Results) -> Table:
    facts = next(iter(results.manifest["data"].values()))
    k, counts = np.array([pair.split(":") for pair in facts["nonzeros"].split()], int).T
    totals = np.bincount(np.searchsorted(BINS, k, "right") - 1, counts, len(BINS))
    names = [f"{low} to {low + 49}" for low in BINS[:-1]] + [f"{BINS[-1]} or more"]
    rows = [[name, f"{total:,.0f}", f"{total / counts.sum():.1%}"] for name, total in zip(names, totals, strict=True)]
    note = f"Over all {counts.sum():,} signals of {facts['name']}. The mean K is {np.average(k, weights=counts):.1f}."
    return Table("Table 1: the distribution of K, the non-zero pixels", ["K", "Signals", "Share"], rows, note)


def _times(results: csbench.Results) -> Table:
    by_solver: dict[str, dict[int, tuple[float, int]]] = {}
    scored = results.select(part="solvers", status="ok")
    for row in scored:
        name = row["label"] + " [L]" * (row["league"] == "learned")
        by_solver.setdefault(name, {})[row["m"]] = (
            1e3 * row["batch_seconds"] / row["timed_batch_size"],
            row["parameters"],
        )
    ms = sorted({row["m"] for row in scored})
    rows = [
        [
            name,
            *(f"{by_m[m][0]:.3g}" if m in by_m else "" for m in ms),
            " to ".join(dict.fromkeys(f"{pick(count for _, count in by_m.values()):,}" for pick in (min, max))),
        ]
        for name, by_m in by_solver.items()
    ]
    setups = sorted(
        {
            f"batches of {row['timed_batch_size']} on {row['threads']} thread(s) of machine {row['machine']}"
            for row in scored
        }
    )
    title = "Table 2: reconstruction time (ms a signal) and parameters"
    return Table(title, ["Solver", *(f"M={m}" for m in ms), "Parameters"], rows, f"Timed in {'; '.join(setups)}.")
