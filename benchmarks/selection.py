"""The CPU time of forward selection, and the expected cost of its choice, optionally beside another checkout's."""

import argparse
from pathlib import Path

import joblib

import lpgame as lg
from measure import geometric_mean, header, row, timed
from other_checkout import in_checkout, selected, solved
from support import reference_games

JUDGING_EFFORT = 3  # both choices are solved alike, and with more care than either selection took


def expected_cost(game, selection):
    return lg.solve(game.subset(selection["attributes"]), effort=JUDGING_EFFORT).expected_cost


def forward_selection(games, checkout):
    beside = ("Other's time", "Other's choice", "Speed-up") if checkout else ()
    header("Game", "Joint solve", "Forward selection of 5", "Its choice", *beside)
    speed_ups = []
    for name, game in games.items():
        whole, ours = solved(game), selected(game)
        cells = [f"{whole['seconds']:.1f} s", f"{ours['seconds']:.1f} s", f"{expected_cost(game, ours):.4f}"]
        if checkout:
            theirs = in_checkout(checkout, selected, game)
            speed_ups.append(theirs["seconds"] / ours["seconds"])
            cells += [f"{theirs['seconds']:.1f} s", f"{expected_cost(game, theirs):.4f}", f"{speed_ups[-1]:.1f}"]
        row(name, *cells)
    if checkout:
        print(f"\nSpeed-up: {geometric_mean(speed_ups):.1f} in the geometric mean, and at least {min(speed_ups):.1f}")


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
    parser.add_argument("checkout", nargs="?", type=Path, help="a folder with another lpgame, to time in the same run")
    parser.add_argument("--two-workers", action="store_true", help="also measure what a second worker brings (slow)")
    options = parser.parse_args()

    games = {name: game for name, (game, _) in reference_games("joint").items() if len(game.names) == 15}
    lg.solve(games["lending-2000"])  # loads what is imported or compiled on first use
    forward_selection(games, options.checkout)
    if options.two_workers:
        two_workers(games["lending-2000"])
