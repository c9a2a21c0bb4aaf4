"""One attribute: `solve` against the textbook model, and our LP file against its file in cbc."""

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import lpgame as lg
from measure import geometric_mean, header, row, timed
from support import reference_games
from textbook import pulp_problem, solve_with_pulp, solve_with_pyomo

SECONDS = 10  # for each solve of a baseline
SMALL = 20  # with more levels the baselines are not run, and our own solves are not repeated
OUR_REPEATS = 7  # a small game takes milliseconds, so one timing would be mostly noise
CBC_REPEATS = 3
REFERENCE_ACCURACY_IN_PROFITS = 1e-5  # as in the tests of these games
GAMES = reference_games("single_large")
BASELINES = (solve_with_pyomo, solve_with_pulp)


def games_of(levels):
    """The games of so many levels, each with its reference gain."""
    return [(game, gain) for game, gain in GAMES.values() if game.attributes[0].size == levels]


def fresh(game):
    """A new copy, so that a repeat finds nothing cached."""
    return game.with_attributes([game.attributes[0].scaled(1)])


def milliseconds(seconds):
    return f"{1000 * seconds:,.1f} ms"


def our_time(game, gain, repeats):
    copies = [fresh(game) for _ in range(repeats)]
    seconds, result = timed(lambda: lg.solve(copies.pop()), repeats=repeats)
    assert result.status == "optimal", result
    assert abs(result.gain - gain) < REFERENCE_ACCURACY_IN_PROFITS * game.profit, result
    return seconds


def baseline_time(solve, levels, bounded):
    """The geometric mean over the games of so many levels."""
    times = []
    for game, _ in games_of(levels):
        seconds, _ = timed(solve, game.attributes[0], game.profit, game.threshold, limit=SECONDS, bounded=bounded)
        times.append(seconds)
    return geometric_mean(times)


def baseline_cells(levels, our_mean):
    """The baselines' times, and how many times longer than ours the faster one takes, without and with bounds."""
    plain = [baseline_time(solve, levels, bounded=False) for solve in BASELINES]
    bounded = min(baseline_time(solve, levels, bounded=True) for solve in BASELINES)
    return [
        *map(milliseconds, plain),
        f"{min(plain) / our_mean:.0f}",
        milliseconds(bounded),
        f"{bounded / our_mean:.0f}",
    ]


def compare_solves():
    for solve in BASELINES:  # imports and first calls are not timed
        for bounded in (False, True):
            solve(lg.Attribute("x", [1, 2], [2, 1]), profit=1, threshold=1, limit=SECONDS, bounded=bounded)

    columns = ["Textbook, Pyomo + HiGHS", "Textbook, PuLP + CBC", "Ratio", "With bounds, the faster", "Ratio"]
    header("Levels", "lpgame", "Slowest", *columns)
    for levels in (10, 20, 50, 200):
        repeats = OUR_REPEATS if levels <= SMALL else 1
        ours = [our_time(game, gain, repeats) for game, gain in games_of(levels)]
        mean = geometric_mean(ours)
        cells = baseline_cells(levels, mean) if levels <= SMALL else [""] * len(columns)
        row(levels, milliseconds(mean), milliseconds(max(ours)), *cells)


def cbc_proves(path):
    log = subprocess.check_output(["cbc", path, "sec", str(SECONDS), "solve"], text=True)
    return "Optimal solution found" in log


def file_writers(game):
    """For each kind of file, the function that writes the game to a path."""
    attribute = game.attributes[0]
    return {
        "Textbook": pulp_problem(attribute, game.profit, game.threshold).writeLP,
        "Textbook with bounds": pulp_problem(attribute, game.profit, game.threshold, bounded=True).writeLP,
        "lpgame, flow form": lg.formulate(game, "x").write,
        "lpgame, ladder form": lg.formulate(game, "x", form="ladder").write,
    }


def compare_files():
    header(f"{SMALL} levels, in cbc", "Time", "Ratio to the textbook file", "Proven")
    times, proofs = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "game.lp"))
        for game, _ in games_of(SMALL):
            for kind, write in file_writers(game).items():
                write(path)
                seconds, proven = timed(cbc_proves, path, repeats=CBC_REPEATS)
                times[kind].append(seconds)
                proofs[kind].append(proven)
    textbook_mean = geometric_mean(times["Textbook"])
    for kind in times:
        mean = geometric_mean(times[kind])
        proven = f"{sum(proofs[kind])} of {len(proofs[kind])}"
        row(kind, f"{1000 * mean:,.0f} ms", f"{textbook_mean / mean:.1f}", proven)


if __name__ == "__main__":
    compare_solves()
    compare_files()
