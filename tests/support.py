"""Reference games, random games and independent calculations that tests and benchmarks share."""

import itertools
import json
import math
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import lpgame as lg
from lpgame.evidence.split import Split
from lpgame.game.bounds.simple import simple_bound
from lpgame.report.selection import describe_selection, selection_data
from lpgame.report.text import as_text
from lpgame.scorecards.advice.own_rule import read_split, rule_on
from lpgame.scorecards.attack.frozen import summary_of
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import attack
from lpgame.scorecards.fit.settings import FitSettings
from lpgame.tables.applicants import read_applicants

ROOT = Path(__file__).parents[1]
SHARED_DATA = Path(os.environ.get("LPGAME_DATA", ROOT.parent / "shared" / "data"))


def require(present, reason):
    """Skip where something is missing, except in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def real_table(name):
    require((SHARED_DATA / name).exists(), f"{name} is not in {SHARED_DATA}; set LPGAME_DATA")
    return SHARED_DATA / name


def program(name):
    require(shutil.which(name), f"{name} is not installed")
    return shutil.which(name)


def _cost(spec):
    def price(value):
        return math.inf if value is None else value

    match spec["kind"]:
        case "per_level":
            return lg.per_level(price(spec["up"]), price(spec["down"]))
        case "matrix":
            return lg.cost_matrix([[price(value) for value in row] for row in spec["costs"]])
        case "flat":
            return lg.flat(price(spec["cost"]))
    return getattr(lg, spec["kind"])()


def reference_games(file):
    """By name: each game, its reference gain, and then its bound and its budget if the file has those."""
    games = {}
    for spec in json.loads((ROOT / "tests" / "games" / f"{file}.json").read_text()):
        name, figures = spec.pop("name"), list(spec.pop("reference").values())
        if file == "joint_small":
            figures.append(spec.pop("budget", None))
        attributes = [lg.Attribute(**each | {"cost": _cost(each["cost"])}) for each in spec.pop("attributes")]
        games[name] = lg.Game(attributes, **spec), *figures
    return games


def random_cost(random, size, kind=None):
    kind = kind or random.choice(["free", "fixed", "flat", "per_level", "per_unit", "matrix"])
    up, down = (math.inf if random.random() < 0.15 else random.uniform(0, 0.5) for _ in range(2))
    if kind == "matrix":
        prices = np.where(random.random((size, size)) < 0.2, math.inf, random.uniform(0, 0.9, (size, size)))
        return lg.cost_matrix(np.where(np.eye(size), 0, prices))
    arguments = {"free": (), "fixed": (), "flat": (up,), "per_level": (up, down), "per_unit": (up, down)}
    return getattr(lg, kind)(*arguments[kind])


def random_attribute(random, name, size, kind=None, empty=0.1):
    good, bad = random.integers(1, 100, (2, size)) * (random.random((2, size)) > empty)
    good[random.integers(size)] += 1
    bad[random.integers(size)] += 1
    values = random.uniform(0.2, 1.5, size).cumsum()
    return lg.Attribute(name, good, bad, cost=random_cost(random, size, kind), values=values)


def random_game(seed, sizes, kind=None, **settings):
    """Any kind of cost, profit, prior, margin, strategic share and way to pay, unless `settings` fix it."""
    random = np.random.default_rng(seed)
    attributes = [random_attribute(random, f"a{index}", size, kind) for index, size in enumerate(sizes)]
    by_level = {each.name: random.uniform(0.2, 1.5, each.size) / len(sizes) for each in attributes}
    drawn = {
        "profit": by_level if random.random() < 0.4 else 1.0,
        "bad_share": random.choice([0.5, random.uniform(0.25, 0.7)]),
        "margin": random.choice([0, 0, 0.001]),
        "strategic_share": random.choice([1, 1, random.uniform(0.3, 1)]),
        "pay": str(random.choice(["always", "always", "on_pass"])),
    }
    return lg.Game(attributes, **drawn | settings)


def random_flows(random, attribute):
    weights = random.random((attribute.size,) * 2) ** 3 * np.isfinite(attribute.move_costs)
    return weights / weights.sum(axis=1, keepdims=True) * attribute.bad[:, None]


def threshold(game):
    return (1 - game.margin) * game.false_alarm_cost * (1 - game.bad_share) / (game.miss_cost * game.bad_share)


def move_earnings(game, index):
    """By true and shown level: what a passing object earns, and what any object pays."""
    attribute = game.attributes[index]
    part = game.profit[attribute.name] if isinstance(game.profit, dict) else game.profit / len(game.attributes)
    costs = np.nan_to_num(attribute.move_costs, posinf=0)
    earned = np.broadcast_to(part, costs.shape)
    return (np.maximum(earned - costs, 0), 0 * costs) if game.pay == "on_pass" else (earned, costs)


def enumerated(game, flows):
    """Gain, miss rate and false-alarm rate, by going through every combination of shown levels."""
    share, attributes = game.strategic_share, game.attributes
    flows = [np.asarray(flows.get(each.name, np.diag(each.bad))) for each in attributes]
    prices = [move_earnings(game, index) for index in range(len(attributes))]
    shown = [each.sum(axis=0) for each in flows]
    earnings = [(each * earned).sum(axis=0) for each, (earned, _) in zip(flows, prices, strict=True)]
    gain, misses, false_alarms = -sum((each * paid).sum() for each, (_, paid) in zip(flows, prices, strict=True)), 0, 0
    for cell in itertools.product(*(range(each.size) for each in attributes)):
        q, p, y, earned = (
            np.array([row[level] for row, level in zip(rows, cell, strict=True)])
            for rows in ([each.good for each in attributes], [each.bad for each in attributes], shown, earnings)
        )
        if (share * y + (1 - share) * p).prod() <= threshold(game) * q.prod() * (1 + 1e-9):
            misses += share * y.prod() + (1 - share) * p.prod()
            gain += y.prod() * (earned / y).sum() if y.all() else 0
        else:
            false_alarms += q.prod()
    return gain, misses, false_alarms


def best_by_pass_sets(game):
    """The greatest gain of a game with one attribute: one LP for every set of passing levels."""
    attribute, share = game.attributes[0], game.strategic_share
    size, (earned, paid) = attribute.size, move_earnings(game, 0)
    caps = (threshold(game) * attribute.good - (1 - share) * attribute.bad) / share
    rows, columns = np.kron(np.eye(size), np.ones(size)), np.kron(np.ones(size), np.eye(size))
    bounds = [(0, None if allowed else 0) for allowed in np.isfinite(attribute.move_costs).ravel()]
    best = -math.inf
    for passes in map(np.array, itertools.product([False, True], repeat=size)):
        found = linprog((paid - earned * passes).ravel(), columns[passes], caps[passes], rows, attribute.bad, bounds)
        best = max(best, -found.fun) if found.success else best
    return best


def assert_invariants(result):
    """The flows are allowed, and the gain is the evaluator's and within the simple bound."""
    for attribute in result.game.attributes:
        if attribute.family is None:
            flows = result.flows[attribute.name].to_numpy()
            assert flows.min() >= 0
            np.testing.assert_allclose(flows.sum(axis=1), attribute.bad, atol=1e-9)
            assert not flows[np.isinf(attribute.move_costs)].any()
    # A result raises its own bound to its gain, so that bound cannot show a fault. Check one as it is computed.
    assert result.gain_bracket[0] <= simple_bound(result.game) + 1e-7 * result.game.money_scale
    again = lg.evaluate(result.game, result.flows, result.parameters)
    assert result.gain == pytest.approx(again.gain, abs=1e-9 * result.game.money_scale + np.ptp(again.gain_bracket))


def loans(rows=600, seed=0):
    """A small made-up table, and a scenario for it."""
    random = np.random.default_rng(seed)
    bad = random.random(rows) < 0.35
    table = pd.DataFrame(
        {
            "score": (random.normal(700, 30, rows) - 35 * bad).round(),
            "income": (random.lognormal(10.8, 0.4, rows) * np.where(bad, 0.75, 1)).round(),
            "usage": np.where(random.random(rows) < 0.08, np.nan, random.uniform(0, 80, rows) + 15 * bad).round(1),
            "home": np.where(
                random.random(rows) < 0.35 + 0.3 * bad, "Rent", random.choice(["Own", "None", "NA"], rows)
            ),
            "status": np.where(bad, "Charged Off", "Fully Paid"),
        }
    )
    attributes = {
        "score": {"per_level": 450},
        "income": {"per_unit": 0.004},
        "usage": {"fixed": True},
        "home": {"flat": 60},
    }
    return table, lg.Scenario(
        label="status", bad=["Charged Off"], profit=1000, bad_share=0.5, bins=4, attributes=attributes
    )


def assert_same_game(one, other):
    assert (one.names, one.bad_share) == (other.names, pytest.approx(other.bad_share))
    for first, second in zip(one.attributes, other.attributes, strict=True):
        assert [label.casefold() for label in first.levels] == [label.casefold() for label in second.levels]
        for field in ("good", "bad", "move_costs"):
            np.testing.assert_allclose(getattr(first, field), getattr(second, field), rtol=1e-12)


def selection_text(subsets):
    """What `lpgame select` prints."""
    return as_text(describe_selection(selection_data(subsets)))


def moves_of(table, scenario):
    """What the rows of a table can show, on the table's own ladders."""
    applicants = read_applicants(table, scenario)
    return Moves(applicants, applicants)


def fitted_cards(table, scenario, **settings):
    """The hardened card and its rivals."""
    from lpgame.scorecards.fit.cards import FittedCards  # loads numba
    from lpgame.scorecards.fit.groundwork import Groundwork

    settings = FitSettings.of(scenario, **settings)
    return FittedCards(Groundwork.of(Split.read(table, scenario).training, settings), settings)


def attack_on_test_rows(table, later, scenario, score, cost_factor=1.0):
    """The `frozen` of an audit with test rows, without the audit's other work."""
    split = read_split(table, scenario, score, test=later)
    rule, rows = rule_on(split, score), split.own_rule_rows
    outcome = attack(rule, Moves(rows, split.everyone), [cost_factor], explained=True)
    return summary_of(outcome, rule, rows, split.cost_without_classifier)
