"""A league's tables and charts: ranks, targets and Pareto fronts."""

from collections.abc import Callable, Iterator, Sequence

from csbench.analysis.boards import Contender, League, Standing, pareto_front
from csbench.report import text
from csbench.report.content import Chart, Item, Series, Table

TITLES = {"fixed": "Fixed matrix", "learned": "Learned sensing"}
USUAL_TARGETS = (("psnr", 25.0), ("psnr", 30.0), ("psnr", 40.0), ("recovered", 0.5))


def league_items(league: League, keys: Sequence[str], targets: Sequence[tuple[str, float]]) -> Iterator[Item]:
    overall = league.overall()
    order = [*overall, *(each for each in league.contenders if each not in overall)]
    names = {each: text.series_name(each.first, keys) for each in order}
    yield _ranks(league, overall, names)
    wanted = list(dict.fromkeys([*targets, *USUAL_TARGETS]))
    yield Table(
        f"{TITLES[league.name]}: the smallest M that meets a target",
        ["Solver", *(_target_name(*each) for each in wanted)],
        [
            [
                name,
                *(
                    str(each.smallest_m(*target) or "not reached") if each.first["ranked"] else "not ranked"
                    for target in wanted
                ),
            ]
            for each, name in names.items()
        ],
        "Among the values of M that were run, by the mean over signals.",
        list(names.values()),
    )
    for timing in dict.fromkeys(each.timing for each in overall if len(each.timing) == 1):
        timed = {each: standing for each, standing in overall.items() if each.timing == timing}
        ((machine, _, threads, size),) = timing
        note = f"The geometric mean over M, in batches of {size} on {threads} thread(s) of machine {machine}."
        yield from _front(league, timed, names, "time", "Time per batch (ms)", lambda each: 1e3 * each.seconds, note)
    if any(each.parameters for each in overall):
        note = "The mean over M. A solver with no parameters is drawn at 1."
        yield from _front(
            league, overall, names, "parameters", "Parameters", lambda each: max(each.parameters, 1), note
        )


def _rank(standing: Standing) -> str:
    return f"{standing.rank}{'=' * standing.tied}"


def _ranks(league: League, overall: dict[Contender, Standing], names: dict[Contender, str]) -> Table:
    by_m = {m: league.at(m) for m in league.ms}

    def at(each: Contender, m: int) -> str:
        row = each.by_m.get(m)
        if row is None or row["status"] != "ok":
            return row["status"] if row else "missing"
        return f"{row['psnr']:.2f} ({_rank(by_m[m][each]) if each in by_m[m] else f'n={row["n"]}'})"

    rows = []
    for each, name in names.items():
        standing, trials = overall.get(each), str(min(row["trials"] for row in each.by_m.values()))
        rank = _rank(standing) if standing else "incomplete" if each.first["ranked"] else "not ranked"
        mean = text.with_interval(standing.psnr, standing.low, standing.high) if standing else ""
        rows.append([name, rank, mean, trials, *(at(each, m) for m in league.ms)])
    return Table(
        f"{TITLES[league.name]}: ranks",
        ["Solver", "Rank", "Mean PSNR over M", "Trials", *(f"M={m}" for m in league.ms)],
        rows,
        "PSNR in dB (rank). A rank is one more than the number of solvers that are better by a paired 95% interval; "
        "= marks a tie with another. With one trial, an interval leaves out the luck of the matrix and of training.",
        list(names.values()),
    )


def _target_name(metric: str, value: float) -> str:
    if metric == "recovered":
        return f"{value:.0%} recovered"
    return {"psnr": "{:g} dB", "prd": "PRD {:g}%", "nmse": "NMSE {:g}", "ssim": "SSIM {:g}"}[metric].format(value)


def _front(
    league: League, standings: dict[Contender, Standing], names: dict[Contender, str], what: str, label: str,
    cost: Callable[[Contender], float], note: str,
) -> Iterator[Chart]:  # fmt: skip
    points = {each: (cost(each), standing.psnr) for each, standing in standings.items()}
    if len(points) < 2:
        return
    front = pareto_front(points)
    costs, scores = zip(*(points[each] for each in front), strict=True)
    series = [Series("Pareto front", costs, scores, markers=False)]
    series += [Series(names[each], [x], [y], line=False) for each, (x, y) in points.items()]
    note += " On the Pareto front: " + "; ".join(names[each] for each in front) + "."
    yield Chart(
        f"{TITLES[league.name]}: quality against {what}",
        label,
        "Mean PSNR over M (dB)",
        series,
        log_x=True,
        note=note,
    )
