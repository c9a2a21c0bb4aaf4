"""The attack on a frozen score, for all bad loans of 2007 to 2011, against one HiGHS solve for each."""

import numpy as np

from measure import header, peak_megabytes, row, timed
from lpgame import lending
from lpgame.scorecards.attack.knapsack import cheapest_ways, row_sums
from lpgame.scorecards.attack.scores import naive_bayes_rule
from lpgame.scorecards.cards.content import least_approved
from lpgame.solvers.highs import Highs
from lpgame.solvers.linear_model import LinearModel
from support import SHARED_DATA, moves_of


def one_milp_each(all_prices, risks, limit):
    """With our own tuned settings of HiGHS, and no solve for a row that passes as it is."""
    levels, origins, costs = all_prices.levels, all_prices.origins, all_prices.costs
    attribute = np.repeat(np.arange(len(costs)), [len(each) for each in risks])
    all_risks = np.concatenate(risks)
    paid = np.zeros(len(levels))
    for at in np.flatnonzero(row_sums(risks, levels) > limit):
        prices = np.concatenate([each[origin] for each, origin in zip(costs, origins[at], strict=True)])
        allowed = np.isfinite(prices)
        model = LinearModel()
        shown = model.add_variables("shown", attribute[allowed], gain=-prices[allowed], binary=True)
        model.add_terms(model.add_rows("one", np.arange(len(costs)), sense="=", limit=1)[attribute[allowed]], shown)
        model.add_terms(model.add_rows("passes", sense="<=", limit=limit), shown, all_risks[allowed])
        solution, _ = Highs(model).solve()
        paid[at] = -solution.objective if solution else np.inf
    return paid


loans = lending.read_loans(SHARED_DATA / "lending_club_2007_2011.csv.gz")
paper = lending.scenario(loans)
spreads = loans.select_dtypes("number").std()
scenarios = {
    "Five attributes at $500 a level, the rest fixed": {
        name: spec if spec.per_level else {"fixed": True} for name, spec in paper.attributes.items()
    },
    "The paper's: the rest free": paper.attributes,
    "All 15 priced, by distance where they are numbers": {
        name: {"per_unit": 2000 / spreads[name]} if name in spreads else {"flat": 700} for name in paper.attributes
    },
}
header("Costs", "Bad loans", "lpgame", "One MILP each", "Ratio", "Peak memory")
for name, attributes in scenarios.items():
    moves = moves_of(loans, paper.changed(attributes=attributes))
    rule = naive_bayes_rule(moves.training)
    prices, limit = moves.bad.prices(rule.menu), -least_approved(rule.card)
    points = [np.array([*each.values(), 0.0]) for each in rule.card.points.values()]
    risks = [-own[choices.rule_levels] for own, choices in zip(points, moves.bad.choices(rule.menu), strict=True)]
    cheapest_ways(prices, risks, limit)  # compiles, or loads the compiled code
    ours, ways = timed(cheapest_ways, prices, risks, limit, repeats=5)
    theirs, checked = timed(one_milp_each, prices, risks, limit)
    np.testing.assert_allclose(ways.costs, checked, atol=1e-4)
    row(
        name,
        f"{len(checked):,}",
        f"{1000 * ours:.0f} ms",
        f"{theirs:.1f} s",
        f"{theirs / ours:.0f}",
        f"{peak_megabytes():.0f} MB",
    )
