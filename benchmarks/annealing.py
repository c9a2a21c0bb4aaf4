"""How far annealing on its own ends short of the best known gain, or of `solve`'s, as a share of the profit."""

import numpy as np

import lpgame as lg
from measure import cpu_timed, header, row
from support import random_game, reference_games

SEEDS = range(3)
REFERENCE = list(reference_games("joint").values())


def subsets():
    """Two to six attributes of each reference game."""
    random = np.random.default_rng(0)
    for game, _ in REFERENCE:
        names = random.permutation(game.names)[: random.integers(2, 7)]
        yield game.subset(names.tolist())


def random_games():
    """One to five attributes, of any kind of cost and stakes. Annealing was not tuned on these seeds."""
    for seed in range(100, 120):
        yield random_game(seed, np.random.default_rng(seed).integers(2, 11, 1 + seed % 5))


def with_solved_gains(games):
    return [(game, lg.solve(game).gain) for game in games]


def measure(name, games_and_gains):
    shortfalls, times = [], []
    for game, gain in games_and_gains:
        for seed in SEEDS:
            seconds, result = cpu_timed(lg.anneal, game, seed)
            shortfalls.append((gain - result.gain) / game.money_scale)
            times.append(seconds)
    figures = (f"{figure(shortfalls):z.3f}" for figure in (np.median, np.mean, np.max))
    row(name, len(games_and_gains), *figures, f"{np.mean(times):.2f} s")


if __name__ == "__main__":
    header("Games", "Number", "Median shortfall", "Mean", "Worst", "Mean time")
    measure("Reference", REFERENCE)
    measure("Subsets of them", with_solved_gains(subsets()))
    measure("Random", with_solved_gains(random_games()))
