"""The attack on a card equals enumeration over raw values, at the prices of `price_oracle`."""

import datetime
import itertools
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.scorecards.attack.moves import Menu, Moves
from lpgame.scorecards.attack.scores import rule_of
from lpgame.tables.applicants import read_applicants
from lpgame.tables.checks import Check
from price_oracle import Prices, summed

PROFIT, GOOD_PROFIT, ROWS = 61.7, 37.3, 60
HAIR = 1e-9  # enumeration shows a number this near to an edge
FIRST_DAY = datetime.date(2024, 1, 1)
GRADES = list("hbfadgce")
COSTS = {
    "flat": {"flat": 17},
    "fixed": {"fixed": True},
    "per_level": {"per_level": 19},
    "per_level by direction": {"per_level": {"up": 23, "down": 7}, "flat": 5},
    "per_level only up": {"per_level": {"up": 13, "down": math.inf}},
    "matrix": {"matrix": [[0, 9, 50, 70], [30, 0, 11, 41], [8, 33, 0, 20], [66, 5, 14, 0]]},
    "per_unit": {"per_unit": 7},
    "per_unit by direction": {"per_unit": {"up": 3, "down": 11}, "flat": 9},
    "per_unit squared": {"per_unit": 2, "power": 2},
    "per_unit in steps": {"per_unit": 9, "power": 0.5, "step": 2.5, "flat": 4},
}
KINDS = [
    (column, cost)
    for column, cost in itertools.product(["whole", "fractional", "dates", "categories"], COSTS)
    if not (column == "categories" and "per_unit" in cost) and (column, cost) != ("dates", "per_unit in steps")
]


@dataclass
class Case:
    """A table in which x is the column under test, and home a category at a flat price. Dates are days here."""

    kind: str
    rows: pd.DataFrame
    keys: dict
    card_levels: dict
    candidates: list
    stakes: dict

    def written(self, rows):
        """The rows as a user has them."""
        if self.kind != "dates":
            return rows
        return rows.assign(x=pd.Timestamp(FIRST_DAY) + pd.to_timedelta(rows["x"].astype(float), unit="D"))

    def scenario(self, keys):
        if self.kind == "dates":
            keys = keys | {"edges": [FIRST_DAY + datetime.timedelta(int(day)) for day in keys["edges"]]}
        attributes = {"x": keys, "home": {"flat": 29}}
        return lg.Scenario(label="y", bad=1, profit=PROFIT, weight="w", attributes=attributes, **self.stakes)

    def card(self, random):
        bins = read_applicants(self.written(self.rows), self.scenario(self.card_levels)).bins
        points = random.permutation(len(bins["x"].labels)) * 10 // len(bins["x"].labels)
        points[random.choice(bins["x"].ordinary_levels)] = 10
        return lg.Scorecard({"x": points, "home": {"own": 3, "rent": 0}}, random.integers(8, 13), bins=bins)


def random_case(kind, cost, random):
    if kind == "categories":
        cells, candidates = random.choice(GRADES[:-1], ROWS).astype(object), list(GRADES)
        levels = {"order": [GRADES[:1], GRADES[1:4], GRADES[4:6], GRADES[6:]]}
        shuffled = random.permutation(GRADES).tolist()
        card_levels = {"order": [shuffled[:2], *shuffled[2:]]}
    else:
        cells = random.integers(0, 16, ROWS) + (random.choice([0, 1 / 3, 4 / 7], ROWS) if kind == "fractional" else 0.0)
        levels = {"edges": [3, 7, 12], "closed": str(random.choice(["left", "right"]))}
        edges = np.sort(random.choice(np.arange(-2, 19, 2), 4, replace=False)) + random.choice([0, 1])
        edges = edges + (0 if kind == "dates" else random.choice([0, 0.25]))
        card_levels = {"edges": edges.tolist(), "closed": str(random.choice(["left", "right"]))}
        candidates = list(range(-5, 24))
        if "step" in COSTS[cost]:
            candidates = np.arange(-5, 26, 2.5).tolist()
        elif kind == "fractional":
            candidates = np.add.outer([*edges, *levels["edges"]], [-HAIR, 0, HAIR]).ravel().tolist()
        if kind != "dates":  # a column keeps its sign
            candidates = [each for each in candidates if each >= 0] + [0] * (
                kind == "fractional" and "step" not in COSTS[cost]
            )
    if cost == "matrix":
        card_levels = dict(levels)
    elif random.random() < 0.6:
        cells[:4] = np.nan
        levels["missing"] = [{}, {"enter": 21}, {"leave": 12}][random.integers(3)]
        if kind in ("whole", "fractional"):
            cells[4:8] = -9
            levels["special"] = [{"value": -9} | [{}, {"enter": 6, "leave": 44}][random.integers(2)]]
            card_levels["special"] = [-9]
    columns = {"x": cells, "home": np.resize(["rent", "rent", "own"], ROWS), "y": np.arange(ROWS) % 2}
    rows = pd.DataFrame(columns).assign(w=random.integers(1, 4, ROWS))
    stakes = {"pay": str(random.choice(["always", "on_pass"])), "good_strategic_share": 0.4, "good_profit": GOOD_PROFIT}
    return Case(kind, rows, COSTS[cost] | levels, card_levels, [*candidates, *pd.unique(cells)], stakes)


def enumerated(case, card, rows, price):
    """For each row: the least that passing costs, whether it moves, and what it then pays."""
    shown = pd.DataFrame(itertools.product(case.candidates, ["own", "rent"]), columns=["x", "home"])
    is_approved = card.approves(case.written(shown))
    by_own_value = {}
    results = []
    for row, passes in zip(rows.itertuples(), card.approves(case.written(rows)), strict=True):
        if row.x not in by_own_value:
            by_own_value[row.x] = [price(row.x, value) for value in case.candidates]
        costs = [np.array(by_own_value[row.x]), np.where(np.array(["own", "rent"]) == row.home, 0.0, 29)]
        least = paid = summed(costs)[is_approved].min(initial=math.inf)
        profit = PROFIT if row.y else GOOD_PROFIT
        if case.stakes["pay"] == "on_pass":
            capped = [np.where(np.isinf(each), each, np.minimum(each, profit / 2)) for each in costs]
            paid = summed(capped)[is_approved].min(initial=math.inf)
        moves = not passes and paid < profit
        results.append((least, passes, moves, paid if moves else 0.0))
    return rows.assign(**pd.DataFrame(results, columns=["least", "passes", "moves", "paid"], index=rows.index))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("kind", "cost"), KINDS)
def test_the_attack_equals_enumeration(kind, cost, seed):
    random = np.random.default_rng([seed, KINDS.index((kind, cost))])
    case = random_case(kind, cost, random)
    card, price = case.card(random), Prices(case.keys, case.rows["x"], case.rows["w"]).price
    found = lg.frozen_attack(case.written(case.rows), case.scenario(case.keys), card)

    expected = enumerated(case, card, case.rows, price)
    bad, good = expected.query("y == 1"), expected.query("y == 0")
    assert found.costs == pytest.approx(bad["least"].to_numpy(), abs=1e-6)
    assert found.miss_rate == pytest.approx(np.average(bad["passes"] | bad["moves"], weights=bad["w"]))
    assert found.good_moved_share == pytest.approx(0.4 * np.average(good["moves"], weights=good["w"]))
    assert found.good_spend == pytest.approx(0.4 * np.average(good["paid"], weights=good["w"]), abs=1e-6)

    movers = bad.query("moves")
    assert found.rows.index.equals(movers.index)
    assert found.rows["paid"].sum(axis=1).to_numpy() == pytest.approx(movers["paid"].to_numpy(), abs=1e-6)
    if len(movers):
        assert card.approves(found.rows["value"]).all()
        values = found.rows["value", "x"]
        if kind == "dates":
            values = (pd.to_datetime(values) - pd.Timestamp(FIRST_DAY)).dt.days
        most = PROFIT / 2 if case.stakes["pay"] == "on_pass" else math.inf
        prices = [min(price(own, value), most) for own, value in zip(movers["x"], values, strict=True)]
        assert found.rows["paid", "x"].tolist() == pytest.approx(prices, abs=1e-6)


@pytest.mark.parametrize("cost", [each for each in COSTS if each not in ("matrix", "per_unit in steps")])
def test_any_number_has_its_price(cost):
    random = np.random.default_rng(list(COSTS).index(cost))
    case = random_case("fractional", cost, random)
    applicants = read_applicants(case.rows, case.scenario(case.keys))
    moves, menu = Moves(applicants, applicants), Menu(tuple(case.card(random).bins.values()))
    own, shown = case.rows["x"].to_numpy(), random.integers(-8, 80, ROWS) / 4
    found = moves.choices(menu)[0].prices_of_numbers(moves.prices(menu).levels[:, 0], own, shown)
    assert found == pytest.approx(list(map(Prices(case.keys, own, case.rows["w"]).price, own, shown)))


def least_costs(rule, moves):
    return rule.respond(moves.bad).least_costs


@pytest.mark.parametrize("seed", range(16))
def test_a_check_charges_the_dearer_of_two_prices(seed):
    random = np.random.default_rng(seed)
    own_cost = ["flat", "per_level", "per_unit", "per_unit by direction"][seed % 4]
    checked = COSTS[["flat", "fixed", "per_level by direction", "per_unit squared"][seed // 4]]
    case = random_case(random.choice(["whole", "fractional"]), own_cost, random)
    card = case.card(random)
    levels = {name: each for name, each in case.keys.items() if name not in COSTS[own_cost]}
    # The prices to enter and to leave a level make no exception to a check.
    levels |= {"missing": {}, "special": [{"value": each["value"]} for each in levels.get("special", [])]}
    prices = [Prices(keys, case.rows["x"], case.rows["w"]).price for keys in (case.keys, checked | levels)]
    expected = enumerated(case, card, case.rows.query("y == 1"), lambda *lie: max(price(*lie) for price in prices))
    applicants = read_applicants(case.rows, case.scenario(case.keys))
    moves = Moves(applicants, applicants, (Check("payslip", 1, {"x": checked}),))
    assert least_costs(rule_of(card, applicants), moves) == pytest.approx(expected["least"].to_numpy(), abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("cost", ["per_level", "per_unit"])
@pytest.mark.parametrize("kind", ["whole", "fractional"])
def test_other_rows_climb_the_ladder_of_the_training_rows(kind, cost, seed):
    random = np.random.default_rng(seed)
    case = random_case(kind, cost, random)
    card, applicants = case.card(random), read_applicants(case.rows, case.scenario(case.keys))
    training, held_out = applicants.take(slice(0, 40)), applicants.take(slice(40, ROWS))
    price = Prices(case.keys, case.rows["x"][:40], case.rows["w"][:40]).price
    expected = enumerated(case, card, case.rows[40:].query("y == 1"), price)
    found = least_costs(rule_of(card, training), Moves(held_out, training))
    assert found == pytest.approx(expected["least"].to_numpy(), abs=1e-6)


@pytest.mark.parametrize(("kind", "cost"), [each for each in KINDS if each[0] != "categories"])
def test_splitting_a_bin_with_equal_points_changes_no_figure(kind, cost):
    random = np.random.default_rng(KINDS.index((kind, cost)))
    case = random_case(kind, cost, random)
    table, scenario, card = case.written(case.rows), case.scenario(case.keys), case.card(random)
    edges = case.card_levels["edges"]
    at = random.integers(1, len(edges))
    new_edge = edges[at] - (1 if kind == "dates" else random.choice([0.1, 1, 1.5]))
    bins = read_applicants(table, case.scenario(case.card_levels | {"edges": sorted([*edges, new_edge])})).bins
    points = list(card.points["x"].values())
    split = lg.Scorecard({**card.points, "x": [*points[: at + 1], *points[at:]]}, card.cutoff, bins=bins)

    whole, halves = (lg.frozen_attack(table, scenario, each) for each in (card, split))
    assert halves.costs == pytest.approx(whole.costs)
    for figure in ("expected_cost", "miss_rate", "good_spend", "unreachable_share", "cost_quantiles"):
        assert getattr(halves, figure) == pytest.approx(getattr(whole, figure))
    pd.testing.assert_frame_equal(halves.columns, whole.columns)
