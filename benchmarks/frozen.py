"""The attack on a frozen score, for all bad loans of 2007 to 2011, against one HiGHS solve for each."""

import numpy as np

from lpgame import lending
from lpgame.individuals.attack import resolve_score
from lpgame.individuals.attacks.knapsack import cheapest_moves, row_sums
from lpgame.milp.linear_model import LinearModel
from lpgame.milp.solvers.highs import Highs
from lpgame.validation.study import prepare
from measure import header, peak_megabytes, row, timed
from support import SHARED_DATA


def one_milp_each(levels, risks, costs, limit):
    """With our own tuned settings of HiGHS, and no solve for a row that passes as it is."""
    attribute = np.repeat(np.arange(len(costs)), [len(each) for each in costs])
    all_risks = np.concatenate(risks)
    paid = np.zeros(len(levels))
    for at in np.flatnonzero(row_sums(risks, levels) > limit):
        prices = np.concatenate([each[level] for each, level in zip(costs, levels[at], strict=True)])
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
    study = prepare(loans, paper.changed(attributes=attributes), seed=0)
    levels = np.column_stack(list(study.bad_levels.values())).astype(np.intp)
    score = resolve_score(study, given=None, threshold=None, inputs=None, bad_label=None, table=loans)
    risks = [each.risks for each in score.attributes.values()]
    costs = [each.move_costs for each in score.attributes.values()]
    cheapest_moves(levels, risks, costs, score.limit)  # compiles, or loads the compiled code
    ours, moves = timed(cheapest_moves, levels, risks, costs, score.limit, repeats=5)
    theirs, checked = timed(one_milp_each, levels, risks, costs, score.limit)
    np.testing.assert_allclose(moves.costs, checked, atol=1e-4)
    row(
        name,
        f"{len(levels):,}",
        f"{1000 * ours:.0f} ms",
        f"{theirs:.1f} s",
        f"{theirs / ours:.0f}",
        f"{peak_megabytes():.0f} MB",
    )
