"""The bound on any rule, against a list of all rules."""

import itertools

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.individuals.bound.cut import minimum_cut
from lpgame.individuals.fitting.problem import Problem
from lpgame.individuals.fitting.settings import FitSettings
from lpgame.runtime.deadline import Deadline
from support import loans, moves_of, random_cost

FACTORS = (0.5, 1, 2)
KINDS = ("flat", "per_level", "per_unit", "matrix", "fixed", "free", None)
SIZES = ([5], [3, 3], [2, 2, 2], [2, 5], [3, 2, 2])
MONEY = ("numbers", "by_row", "by_level", "on_pass", "by_level on_pass", "by_row")


def tiny(seed, rows=45):
    """A table of a few levels, with weights, and with each kind of cost and of money in turn."""
    random, sizes, money = np.random.default_rng(seed), SIZES[seed % 5], MONEY[seed % 6]
    is_bad = np.arange(rows) % 3 == 0
    # Few different amounts let rows merge. Amounts that lie far apart test the rounding.
    loan = random.choice([0.5, 1.5], rows) if seed % 4 == 1 else random.lognormal(0, 1.5, rows)
    table, attributes = pd.DataFrame({"y": is_bad, "n": random.uniform(0.2, 3, rows), "loan": loan}), {}
    for name, size in zip("abc", sizes, strict=False):
        good, bad = (random.choice(size, rows, p=random.dirichlet(np.ones(size))) for _ in range(2))
        table[name] = np.append(np.arange(size), np.where(is_bad, bad, good)[size:])
        attributes[name] = random_cost(random, size, KINDS[seed % 7]).scaled(3)
    stakes = {"profit": 1, "miss_cost": random.uniform(1, 3), "false_alarm_cost": 1}
    if money == "by_row":
        stakes = {name: {"column": "loan", "times": times} for name, times in stakes.items()}
    if "by_level" in money:
        stakes["profit"] = {
            name: [0, *random.uniform(0, 1, size - 1)] for name, size in zip("abc", sizes, strict=False)
        }
    pay, share = "on_pass" if "on_pass" in money else "always", random.choice([1, 1, 0.6, 0.3])
    scenario = lg.Scenario(
        label="y", bad=True, weight="n", pay=pay, strategic_share=share, attributes=attributes, **stakes
    )
    return table.set_axis([f"row {at}" for at in random.permutation(rows)]), scenario


class AllRules:
    """What each row's mistake costs and where each bad row can go, from the table and the matrices of costs."""

    def __init__(self, table, scenario):
        game = lg.build_game(table, scenario)
        cells = np.array(list(itertools.product(*(range(each.size) for each in game.attributes))))
        self.is_at = (table[list(game.names)].to_numpy()[:, None] == cells).all(axis=2)
        self.is_bad = table["y"].to_numpy()
        loan = table["loan"].to_numpy() if scenario.money_columns else np.ones(len(table))
        miss_cost = scenario.miss_cost.times if scenario.money_columns else scenario.miss_cost
        self.stakes = np.where(self.is_bad, miss_cost, 1) * loan * table["n"].to_numpy() / table["n"].sum()
        self.ways = {None: (1 - game.strategic_share, self.is_at)}
        for factor in FACTORS:
            left = 0
            for at, (attribute, part) in enumerate(zip(game.attributes, game.parts, strict=True)):
                cost = factor * attribute.move_costs[np.ix_(table[attribute.name], cells[:, at])]
                earned = loan[:, None] / len(game.names) if scenario.money_columns else part[cells[:, at]]
                left = left + np.maximum(
                    earned - cost, np.where(np.isfinite(cost) & (game.pay == "on_pass"), 0, -np.inf)
                )
            self.ways[factor] = (game.strategic_share / len(FACTORS), (left > 1e-9) | self.is_at)

    def least_cost(self):
        passes = np.array(list(itertools.product([0.0, 1.0], repeat=self.is_at.shape[1]))).T
        through = sum(share * (reach @ passes > 0) for share, reach in self.ways.values())
        return (self.stakes @ np.where(self.is_bad[:, None], through, 1 - self.is_at @ passes)).min()


def problem_of(table, scenario):
    return Problem.of(moves_of(table, scenario), FitSettings.of(scenario))


@pytest.mark.parametrize("seed", range(84))
def test_the_cut_is_the_cost_of_the_best_of_all_rules(seed):
    table, scenario = tiny(seed)
    problem = problem_of(table, scenario)
    cut = minimum_cut(problem)
    assert cut.is_exact and cut.cost == pytest.approx(AllRules(table, scenario).least_cost(), rel=1e-8)
    sent = np.zeros((len(problem.bad.shares_by_way), len(problem.bad.costs)))
    np.add.at(sent, (cut.ways, cut.bad_rows), cut.amounts)
    assert (sent <= np.outer(problem.bad.shares_by_way, problem.bad.costs) + 1e-12).all()
    assert (np.bincount(cut.good_rows, cut.amounts, len(problem.good.costs)) <= problem.good.costs + 1e-12).all()


def test_work_that_is_cut_short_leaves_a_lower_bound():
    problem = problem_of(*loans(2_000))
    whole = minimum_cut(problem)
    for limit in ({"deadline": Deadline(0)}, {"most_steps": 1}, {"of_use_from": problem.cost_without_classifier * 2}):
        short = minimum_cut(problem, **limit)
        assert not short.is_exact and 0 <= short.cost < whole.cost
