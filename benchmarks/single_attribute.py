"""One attribute: `solve` against the textbook model, and our LP file against its file in cbc."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import lpgame as lg
from measure import geometric_mean, header, row, timed
from support import reference_games
from textbook import pulp_problem, solve_with_pulp, solve_with_pyomo

LIMIT = 10
GAMES = reference_games("single_large")
BASELINES = [
    partial(solver, bounded=bounded) for bounded in (False, True) for solver in (solve_with_pyomo, solve_with_pulp)
]


def games_of(levels):
    return [(name, gain) for name, (game, gain) in GAMES.items() if game.attributes[0].size == levels]


def fresh(name):
    """A new copy, so that a repeat finds nothing cached."""
    game = GAMES[name][0]
    return game.with_attributes([game.attributes[0].scaled(1)])


def cbc(path):
    log = subprocess.check_output(["cbc", path, "sec", str(LIMIT), "solve"], text=True)
    return "Optimal solution found" in log


for baseline in BASELINES:  # imports and first calls are not timed
    baseline(lg.Attribute("x", [1, 2], [2, 1]), 1, 1, LIMIT)

header(
    "Levels",
    "lpgame",
    "Slowest",
    "Textbook, Pyomo + HiGHS",
    "Textbook, PuLP + CBC",
    "Ratio",
    "With bounds, the faster",
    "Ratio",
)
for levels in (10, 20, 50, 200):
    ours, theirs = [], []
    for name, gain in games_of(levels):
        copies = [fresh(name) for _ in range(7 if levels <= 20 else 1)]
        seconds, result = timed(lambda copies=copies: lg.solve(copies.pop()), repeats=len(copies))
        assert result.status == "optimal" and abs(result.gain - gain) < 1e-5 * result.game.profit, name
        ours.append(seconds)
        game = result.game
        if levels <= 20:
            theirs.append(
                [timed(baseline, game.attributes[0], game.profit, game.threshold, LIMIT)[0] for baseline in BASELINES]
            )
    if not theirs:
        row(levels, *(f"{1000 * each:,.1f} ms" for each in (geometric_mean(ours), max(ours))), *[""] * 5)
        continue
    mean, (pyomo, cbc_time, *bounded) = geometric_mean(ours), map(geometric_mean, zip(*theirs, strict=True))
    times = (f"{1000 * each:,.1f} ms" for each in (mean, max(ours), pyomo, cbc_time))
    row(
        levels,
        *times,
        f"{min(pyomo, cbc_time) / mean:.0f}",
        f"{1000 * min(bounded):,.1f} ms",
        f"{min(bounded) / mean:.0f}",
    )

header("20 levels, in cbc", "Time", "Ratio to the textbook file", "Proven")
with tempfile.TemporaryDirectory() as folder:
    path, runs = Path(folder, "game.lp"), {}
    for name, _ in games_of(20):
        game = fresh(name)
        writers = {
            "Textbook": pulp_problem(game.attributes[0], game.profit, game.threshold).writeLP,
            "Textbook with bounds": pulp_problem(game.attributes[0], game.profit, game.threshold, bounded=True).writeLP,
            "lpgame, flow form": lg.formulate(game, "x").write,
            "lpgame, ladder form": lg.formulate(game, "x", form="ladder").write,
        }
        for kind, write in writers.items():
            write(str(path))
            runs.setdefault(kind, []).append(timed(cbc, path, repeats=3))
    means = {kind: geometric_mean(seconds for seconds, _ in each) for kind, each in runs.items()}
    for kind, mean in means.items():
        row(
            kind,
            f"{1000 * mean:,.0f} ms",
            f"{means['Textbook'] / mean:.1f}",
            f"{sum(proven for _, proven in runs[kind])} of 6",
        )
