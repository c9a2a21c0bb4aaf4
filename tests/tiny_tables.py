"""Tables of a few levels, and the attacked cost of every card on them by enumeration."""

import itertools

import numpy as np
import pandas as pd

import lpgame as lg
from support import random_cost

FACTORS = (0.5, 1, 2)


def tiny(seed, sizes, rows=40):
    """A table of a few levels, with any kind of cost, profit and way to pay."""
    random = np.random.default_rng(seed)
    is_bad = np.arange(rows) % 3 == 0
    table, attributes = pd.DataFrame({"y": is_bad}), {}
    for name, size in zip("abcd", sizes, strict=False):
        good, bad = (random.choice(size, rows, p=random.dirichlet(np.ones(size))) for _ in range(2))
        table[name] = np.append(np.arange(size), np.where(is_bad, bad, good)[size:])
        attributes[name] = random_cost(random, size).scaled(3)
    by_level = {name: random.uniform(0, 0.8, size).tolist() for name, size in zip("abcd", sizes, strict=False)}
    scenario = lg.Scenario(
        label="y",
        bad=True,
        profit=by_level if seed % 4 == 1 else 1,
        pay="on_pass" if seed % 5 == 2 else "always",
        strategic_share=0.5 if seed % 3 == 0 else 1,
        miss_cost=random.uniform(1, 3),
        attributes=attributes,
    )
    return table, scenario


class Enumeration:
    """The attacked cost of any set of passing cells, from a list of where each bad row can go."""

    def __init__(self, table, scenario):
        self.game = game = lg.build_game(table, scenario)
        self.cells = np.array(list(itertools.product(*(range(each.size) for each in game.attributes))))
        is_at = (table[list(game.names)].to_numpy()[:, None] == self.cells).all(axis=2)
        self.good, self.bad = is_at[~table["y"]], is_at[table["y"]]
        self.reach = []
        for factor in FACTORS:
            left = 0
            for at, (attribute, part) in enumerate(zip(game.attributes, game.parts, strict=True)):
                shown = self.cells[:, at]
                cost = factor * attribute.move_costs[np.ix_(table[attribute.name][table["y"]], shown)]
                least = np.where(np.isfinite(cost) & (game.pay == "on_pass"), 0, -np.inf)
                left = left + np.maximum(part[shown] - cost, least)
            self.reach.append((left > 1e-9) | self.bad)

    def costs(self, passes):
        """For each column of `passes`."""
        passes, game = passes.astype(float), self.game
        attacked = np.mean([(reach @ passes > 0).mean(axis=0) for reach in self.reach], axis=0)
        misses = game.strategic_share * attacked + (1 - game.strategic_share) * (self.bad @ passes).mean(axis=0)
        return game.miss_weight * misses + game.false_alarm_weight * (1 - (self.good @ passes).mean(axis=0))

    def cost_of(self, card):
        return self.costs(card.approves(pd.DataFrame(self.cells, columns=list(self.game.names)))[:, None])[0]

    def least_cost(self, most_points, allowed=lambda card: True):
        options = [
            [points for points in itertools.product(range(most_points + 1), repeat=each.size) if min(points) == 0]
            for each in self.game.attributes
        ]
        cards = [card for card in itertools.product(*options) if allowed(card)]
        scores = sum(np.array(points)[:, self.cells[:, at]] for at, points in enumerate(zip(*cards, strict=True))).T
        return min(self.costs(scores >= cutoff).min() for cutoff in range(scores.max() + 2))


def tiny_book(seed, sizes, rows=36):
    """A table of a few levels, in which every row has its own weight and amount."""
    random = np.random.default_rng(seed)
    is_bad = np.arange(rows) % 3 == 0
    table = pd.DataFrame({"y": is_bad, "n": random.uniform(0.2, 3, rows), "loan": random.lognormal(0, 0.6, rows)})
    attributes = {}
    for name, size in zip("abc", sizes, strict=False):
        good, bad = (random.choice(size, rows, p=random.dirichlet(np.ones(size))) for _ in range(2))
        table[name] = np.append(np.arange(size), np.where(is_bad, bad, good)[size:])
        attributes[name] = random_cost(random, size).scaled(3)
    times = {"profit": 1, "miss_cost": 2, "false_alarm_cost": 1, "good_profit": 0.6}
    money = {name: {"column": "loan", "times": factor} for name, factor in times.items()}
    shares = {"strategic_share": 0.7, "good_strategic_share": 0.5 * (seed % 3)}
    return table, lg.Scenario(label="y", bad=True, weight="n", attributes=attributes, **money, **shares)


class BookEnumeration:
    """What every row would pay for every combination of levels. No class means enter."""

    def __init__(self, table, scenario):
        game = lg.build_game(table, scenario)
        self.sizes = [each.size for each in game.attributes]
        self.cells = pd.DataFrame(itertools.product(*map(range, self.sizes)), columns=list(game.names))
        self.is_at = (table[list(game.names)].to_numpy()[:, None] == self.cells.to_numpy()).all(axis=2)
        self.prices = sum(each.move_costs[np.ix_(table[each.name], self.cells[each.name])] for each in game.attributes)
        self.is_bad, loan = table["y"].to_numpy(), table["loan"].to_numpy()
        self.weights = table["n"].to_numpy() / table["n"].sum()
        self.profits, self.losses = np.where(self.is_bad, 1, 0.6) * loan, np.where(self.is_bad, 2, 1) * loan
        self.shares = np.where(self.is_bad, scenario.strategic_share, scenario.good_strategic_share)

    def cost_and_good_spend(self, passes, factor):
        least = np.where(passes, factor * self.prices, np.inf).min(axis=1)
        moves = least < self.profits
        approved = np.where(self.is_at @ passes, 1, self.shares * moves)
        cost = self.weights @ (self.losses * np.where(self.is_bad, approved, 1 - approved))
        spend = np.average(self.shares * np.where(moves, least, 0), weights=self.weights * ~self.is_bad)
        return cost, spend

    def attacked_cost(self, passes):
        return np.mean([self.cost_and_good_spend(passes, factor)[0] for factor in FACTORS])

    def least_cost(self, most_points):
        options = [itertools.product(range(most_points + 1), repeat=size) for size in self.sizes]
        cells, rules = self.cells.to_numpy(), set()
        for card in itertools.product(*options):
            scores = sum(np.array(points)[cells[:, at]] for at, points in enumerate(card))
            rules.update(tuple(scores >= cutoff) for cutoff in range(scores.max() + 2))
        return min(self.attacked_cost(np.array(passes)) for passes in rules)
