"""The CPU time of forward selection, and the expected cost of its choice."""

import argparse

import joblib

import lpgame as lg
from measure import cpu_timed, header, row, timed
from support import reference_games


def forward_selection(games):
    header("Game", "Joint solve", "Forward selection of 5", "Its choice")
    for name, game in games.items():
        (solving, _), (selecting, subsets) = cpu_timed(lg.solve, game), cpu_timed(lg.select, game, size=5)
        row(name, f"{solving:.1f} s", f"{selecting:.1f} s", f"{subsets['expected_cost'].iloc[0]:.4f}")


def two_workers(game):
    """The plain loop shows what the machine's second core can give at best."""
    header("Work", "One worker", "Two workers", "Speed-up")
    runs = [timed(lg.select, game, size=4, search="exhaustive", n_jobs=workers) for workers in (1, 2)]
    assert runs[0][1].equals(runs[1][1])
    loops = [timed(joblib.Parallel(workers), [joblib.delayed(sum)(range(10**8))] * 20) for workers in (1, 2)]
    for name, ((one, _), (two, _)) in {"All 1,365 sets of four in lending-2000": runs, "A plain loop": loops}.items():
        row(name, f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--two-workers", action="store_true", help="also measure what a second worker brings (slow)")
    options = parser.parse_args()

    games = {name: game for name, (game, _) in reference_games("joint").items() if len(game.names) == 15}
    lg.solve(games["lending-2000"])  # loads what is imported or compiled on first use
    forward_selection(games)
    if options.two_workers:
        two_workers(games["lending-2000"])
