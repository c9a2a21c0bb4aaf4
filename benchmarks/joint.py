"""The whole game: gap and CPU time by default and at a higher effort, and how much the seed matters."""

import argparse

import numpy as np

import lpgame as lg
from measure import cpu_timed, geometric_mean, header, peak_megabytes, row, timed
from support import reference_games

GAMES = reference_games("joint")
SEEDS = range(8)
HIGH_EFFORT = 10
ANNEALING_TIME = 30  # as a multiple of ours


def gaps_and_seeds():
    """Gains and gaps are shares of the profit. The shortfall is that of the worst seed, from the best known gain."""
    higher = (f"Gap at effort {HIGH_EFFORT}", "Its time")
    header("Game", "Best known", "Gain", "Worst shortfall", "Gap", "Time", *higher)
    gaps, high_gaps, shortfalls = [], [], []
    for name, (game, best_known) in GAMES.items():
        times, results = zip(*(cpu_timed(lg.solve, game, seed=seed) for seed in SEEDS), strict=True)
        seconds, default = np.median(times), results[0]
        high_seconds, high = cpu_timed(lg.solve, game, effort=HIGH_EFFORT)
        gaps.append((default.gain_bound - default.gain) / game.profit)
        high_gaps.append((high.gain_bound - high.gain) / game.profit)
        shortfalls.append((best_known - min(each.gain for each in results)) / game.profit)
        cells = [f"{best_known / game.profit:.3f}", f"{default.gain / game.profit:.3f}", f"{shortfalls[-1]:.4f}"]
        cells += [f"{gaps[-1]:.3f}", f"{seconds:.2f} s", f"{high_gaps[-1]:.3f}", f"{high_seconds:.1f} s"]
        row(name, *cells)

    print(f"\nMedian gap {np.median(gaps):.3f}, and {np.median(high_gaps):.3f} at effort {HIGH_EFFORT}")
    print(f"Worst shortfall of seeds {SEEDS[0]} to {SEEDS[-1]}: {max(shortfalls):.4f}")


def one_by_one(game):
    """Solve each attribute alone by the textbook model."""
    from textbook import solve_with_pyomo  # needs Pyomo and cbc

    for attribute in game.attributes:
        solve_with_pyomo(attribute, game.profit, game.threshold ** (1 / len(game.names)), 10)


def annealed_for(game, seconds):
    """A schedule that cools all the way in about this time."""
    trial, _ = timed(lg.anneal, game, schedule=lg.Schedule(steps=100))
    return timed(lg.anneal, game, schedule=lg.Schedule(steps=int(100 * seconds / trial)))


def against_textbook_and_annealing():
    warm_up = GAMES["lending-500"][0]
    one_by_one(warm_up.subset(warm_up.names[:1]))

    header("Game", "Heuristic", "Gain", "Time", "Textbook", "Annealing", "Its time")
    ratios, leads = [], []
    for name, (game, _) in GAMES.items():
        # The textbook is timed before and after our solve, so that a change in the machine's load evens out.
        textbook_before, _ = timed(one_by_one, game)
        seconds, result = timed(lg.solve, game)
        textbook_after, _ = timed(one_by_one, game)
        textbook = (textbook_before + textbook_after) / 2
        annealing_time, annealed = annealed_for(game, ANNEALING_TIME * seconds)
        heuristic = lg.solve(game, "per_attribute", effort=0.5)

        if len(game.names) == 15:
            ratios.append(seconds / textbook)
        leads.append((annealed.gain - result.gain) / game.profit)
        row(
            name,
            f"{heuristic.gain / game.profit:.3f}",
            f"{result.gain / game.profit:.3f}",
            f"{seconds:.2f} s",
            f"{textbook:.2f} s",
            f"{annealed.gain / game.profit:.3f}",
            f"{annealing_time / seconds:.0f} ×",
        )
    print(f"\nTime over the textbook's, on the games of 15 attributes: {geometric_mean(ratios):.2f}")
    print(f"Annealing's greatest lead: {max(leads):.4f} of the profit")


def many_attributes():
    header("Attributes", "Time", "For each attribute", "Peak memory")
    base, random = GAMES["lending-2000"][0], np.random.default_rng(0)
    for copies in (1, 2, 5, 10):
        attributes = []
        for copy in range(copies):
            for each in base.attributes:
                bad = each.bad * random.uniform(0.95, 1.05, each.size)
                attributes.append(lg.Attribute(f"{each.name}{copy}", each.good, bad, cost=each.cost))
        seconds, _ = timed(lg.solve, lg.Game(attributes, base.profit))
        row(len(attributes), f"{seconds:.1f} s", f"{seconds / len(attributes):.2f} s", f"{peak_megabytes():.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--annealing", action="store_true", help="also run annealing and the textbook model (slow)")
    parser.add_argument("--many-attributes", action="store_true", help="also solve games of up to 150 attributes")
    options = parser.parse_args()

    lg.solve(GAMES["lending-2000"][0])  # loads what is imported or compiled on first use
    gaps_and_seeds()
    if options.annealing:
        against_textbook_and_annealing()
    if options.many_attributes:
        many_attributes()
