"""The whole game: gain, bound and time, against the textbook model and annealing, and up to 150 attributes."""

import numpy as np

import lpgame as lg
from lpgame.equilibrium.bounds.simple import simple_bound
from measure import geometric_mean, header, peak_megabytes, row, timed
from support import reference_games
from textbook import solve_with_pyomo

GAMES = reference_games("joint")
ANNEALING_TIME = 30  # as a multiple of ours


def one_by_one(game):
    """Solve each attribute alone by the textbook model."""
    for attribute in game.attributes:
        solve_with_pyomo(attribute, game.profit, game.threshold ** (1 / len(game.names)), 10)


def annealed_for(game, seconds):
    """A schedule that cools all the way in about this time."""
    trial, _ = timed(lg.anneal, game, schedule=lg.Schedule(steps=100))
    return timed(lg.anneal, game, schedule=lg.Schedule(steps=int(100 * seconds / trial)))


warm_up = GAMES["lending-500"][0]
lg.evaluate(warm_up)
one_by_one(warm_up.subset(warm_up.names[:1]))

header("Game", "Best known", "Heuristic", "Gain", "Bound", "Simple bound", "Time", "Textbook", "Annealing", "Its time")
ratios, gaps, simple_gaps, leads = [], [], [], []
for name, (game, best_known) in GAMES.items():
    # The textbook is timed before and after our solve, so that a change in the machine's load evens out.
    textbook_before, _ = timed(one_by_one, game)
    seconds, result = timed(lg.solve, game)
    textbook_after, _ = timed(one_by_one, game)
    textbook = (textbook_before + textbook_after) / 2
    annealing_time, annealed = annealed_for(game, ANNEALING_TIME * seconds)
    heuristic = lg.solve(game, "per_attribute", effort=0.5)
    simple = simple_bound(game)

    if len(game.names) == 15:
        ratios.append(seconds / textbook)
    gaps.append((result.gain_bound - result.gain) / game.profit)
    simple_gaps.append((simple - result.gain) / game.profit)
    leads.append((annealed.gain - result.gain) / game.profit)
    amounts = (best_known, heuristic.gain, result.gain, result.gain_bound, simple)
    row(
        name,
        *(f"{amount / game.profit:.3f}" for amount in amounts),
        f"{seconds:.2f} s",
        f"{textbook:.2f} s",
        f"{annealed.gain / game.profit:.3f}",
        f"{annealing_time / seconds:.0f} ×",
    )
print(f"\nTime over the textbook's, on the games of 15 attributes: {geometric_mean(ratios):.2f}")
print(f"Median gap {np.median(gaps):.3f}; with the simple bound {np.median(simple_gaps):.3f}")
print(f"Annealing's greatest lead: {max(leads):.4f} of the profit")

header("Attributes", "Time", "For each attribute", "Peak memory")
base, random = GAMES["lending-2000"][0], np.random.default_rng(0)
for copies in (1, 2, 5, 10):
    attributes = [
        lg.Attribute(f"{each.name}{copy}", each.good, each.bad * random.uniform(0.95, 1.05, each.size), cost=each.cost)
        for copy in range(copies)
        for each in base.attributes
    ]
    seconds, _ = timed(lg.solve, lg.Game(attributes, base.profit))
    row(len(attributes), f"{seconds:.1f} s", f"{seconds / len(attributes):.2f} s", f"{peak_megabytes():.0f} MB")
