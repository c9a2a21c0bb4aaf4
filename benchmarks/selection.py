"""What forward selection costs in joint solves, and what a second worker brings.

The plain loop shows what the machine's second core can give at best.
"""

import joblib

import lpgame as lg
from measure import header, row, timed
from support import reference_games

if __name__ == "__main__":
    games = {name: game for name, (game, _) in reference_games("joint").items() if len(game.names) == 15}
    lg.evaluate(games["lending-500"])
    header("Game", "Joint solve", "Forward selection of 5", "Ratio")
    for name, game in games.items():
        whole, _ = timed(lg.solve, game)
        selection, _ = timed(lg.select, game, size=5)
        row(name, f"{whole:.1f} s", f"{selection:.1f} s", f"{selection / whole:.1f}")

    header("Work", "One worker", "Two workers", "Speed-up")
    search = {"size": 4, "search": "exhaustive"}
    runs = [timed(lg.select, games["lending-2000"], n_jobs=workers, **search) for workers in (1, 2)]
    assert runs[0][1].equals(runs[1][1])
    loops = [timed(joblib.Parallel(workers), [joblib.delayed(sum)(range(10**8))] * 20) for workers in (1, 2)]
    for name, ((one, _), (two, _)) in {"All 1,365 sets of four in lending-2000": runs, "A plain loop": loops}.items():
        row(name, f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}")
