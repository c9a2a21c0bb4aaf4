"""The bound on any rule, against a list of all rules."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog

import lpgame as lg
from lpgame.runtime.deadline import Deadline
from lpgame.scorecards.fit.bound.cut import minimum_cut
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.settings import FitSettings
from support import loans, moves_of, random_cost

FACTORS = (0.5, 1, 2)
KINDS = ("flat", "per_level", "per_unit", "matrix", "fixed", "free", None)
SIZES = ([5], [3, 3], [2, 2, 2], [2, 5], [3, 2, 2])
MONEY = ("numbers", "by_row", "by_level", "on_pass", "by_level on_pass", "by_row")

ROUNDING = 1e-6  # scipy counts the flow in whole units of 32 bits


def tiny(seed, rows=45, sizes=None):
    """A table of a few levels, with weights, and with each kind of cost and of money in turn."""
    random, sizes, money = np.random.default_rng(seed), sizes or SIZES[seed % 5], MONEY[seed % 6]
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
    assert cut.is_exact and cut.cost == pytest.approx(AllRules(table, scenario).least_cost(), rel=ROUNDING)
    sent = np.zeros((len(problem.bad.shares_by_way), len(problem.bad.costs)))
    np.add.at(sent, (cut.ways, cut.bad_rows), cut.amounts)
    assert (sent <= np.outer(problem.bad.shares_by_way, problem.bad.costs) + 1e-12).all()
    assert (np.bincount(cut.good_rows, cut.amounts, len(problem.good.costs)) <= problem.good.costs + 1e-12).all()


@pytest.mark.parametrize("seed", range(14))
def test_where_it_takes_many_rounds_it_is_the_greatest_flow_along_all_pairs(seed):
    table, scenario = tiny(seed, 240, [6, 5, 6])
    rules = AllRules(table, scenario)
    bad, good = rules.is_bad, ~rules.is_bad
    senders, receivers = np.vstack([reach[bad] @ rules.is_at[good].T for _, reach in rules.ways.values()]).nonzero()
    limits = np.concatenate([*(share * rules.stakes[bad] for share, _ in rules.ways.values()), rules.stakes[good]])
    pairs, ends = np.arange(len(senders)), np.append(senders, len(limits) - good.sum() + receivers)
    totals = sparse.csr_array((np.ones(len(ends)), (ends, np.tile(pairs, 2))), shape=(len(limits), len(pairs)))
    greatest = -linprog(-np.ones(len(pairs)), totals, 1e4 * limits).fun / 1e4
    assert minimum_cut(problem_of(table, scenario)).cost == pytest.approx(greatest, rel=ROUNDING)


def test_work_that_is_cut_short_leaves_a_lower_bound():
    problem = problem_of(*loans(2_000))
    whole = minimum_cut(problem)
    for limit in ({"deadline": Deadline(0)}, {"most_steps": 1}, {"of_use_from": problem.cost_without_classifier * 2}):
        short = minimum_cut(problem, **limit)
        assert not short.is_exact and 0 <= short.cost < whole.cost


@pytest.mark.parametrize("seed", range(42))
def test_the_flow_proves_the_bound_in_the_tables_own_rows(seed):
    table, scenario = tiny(seed)
    bound, rules = lg.cost_bound(table, scenario), AllRules(table, scenario)
    flow = bound.flow
    assert [bound.cost, flow["amount"].sum()] == pytest.approx([rules.least_cost()] * 2, rel=ROUNDING)
    bad, good = (table.index.get_indexer(flow[name]) for name in ("bad_row", "good_row"))
    assert rules.is_bad[bad].all() and not rules.is_bad[good].any() and (flow["amount"] > 0).all()
    assert (np.bincount(good, flow["amount"], len(table)) <= rules.stakes + 1e-12).all()
    assert flow["cost_factor"].dropna().isin(FACTORS).all()
    for factor, (share, reach) in rules.ways.items():
        own = flow["cost_factor"].isna() if factor is None else flow["cost_factor"] == factor
        assert (reach[bad[own]] & rules.is_at[good[own]]).any(axis=1).all()
        assert (np.bincount(bad[own], flow["amount"][own], len(table)) <= share * rules.stakes + 1e-12).all()


def test_rows_that_are_left_out_keep_the_others_names(tmp_path):
    table = pd.DataFrame({"x": ["a", "a", "b", "b"], "y": [0, 1, 0, 1], "n": [1, 0, 1, 1]})
    scenario = lg.Scenario(label="y", bad=1, weight="n", profit=1, attributes={"x": {"fixed": True}})
    table.to_csv(tmp_path / "rows.csv", index=False)
    named = table.set_axis(pd.MultiIndex.from_product([["p", "q"], [7, 8]]))
    for source, pair in ((tmp_path / "rows.csv", [3, 2]), (named, [("q", 8), ("q", 7)])):
        assert lg.cost_bound(source, scenario, [1]).flow[["bad_row", "good_row"]].to_numpy().tolist() == [pair]


def test_without_time_the_bound_is_nothing():
    bound = lg.cost_bound(*loans(), time_limit=0)
    assert bound.cost == 0 and bound.flow.empty and not bound.is_exact


def test_there_is_none_where_good_rows_game():
    table, scenario = loans()
    scenario = scenario.changed(good_strategic_share=0.5, good_profit=300)
    for bounding in (lambda: lg.cost_bound(table, scenario), lambda: minimum_cut(problem_of(table, scenario))):
        with pytest.raises(lg.LpgameError, match="good"):
            bounding()


@pytest.mark.filterwarnings("ignore:No card beats")
@pytest.mark.parametrize("seed", range(12))
def test_the_fitted_card_never_beats_it_in_the_public_attack(seed):
    table, scenario = tiny(seed) if seed else loans(2_000)
    card = lg.fit_scorecard(table, scenario)
    cost = np.mean([lg.frozen_attack(table, scenario, card, cost_factor=each).expected_cost for each in FACTORS])
    assert lg.cost_bound(table, scenario).cost <= cost * (1 + 1e-12)
