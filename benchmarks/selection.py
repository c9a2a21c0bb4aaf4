"""What forward selection costs in joint solves, and what a second worker brings."""

import lpgame as lg
from measure import header, row, timed
from support import reference_games

if __name__ == "__main__":
    games = {name: game for name, (game, _) in reference_games("joint").items() if len(game.names) == 15}
    lg.evaluate(games["lending-500"])
    header("Game", "Joint solve", "Forward selection of 5", "Ratio")
    for name, game in games.items():
        whole, selection = timed(lg.solve, game)[0], timed(lg.select, game, size=5)[0]
        row(name, f"{whole:.1f} s", f"{selection:.1f} s", f"{selection / whole:.1f}")

    header("Workers", "All 455 triples of lending-2000", "Speed-up")
    runs = [timed(lg.select, games["lending-2000"], size=3, search="exhaustive", n_jobs=workers) for workers in (1, 2)]
    assert runs[0][1].equals(runs[1][1])
    for workers, (seconds, _) in enumerate(runs, start=1):
        row(workers, f"{seconds:.1f} s", f"{runs[0][0] / seconds:.2f}")
