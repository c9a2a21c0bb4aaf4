"""Made-up cards with checks, and their decisions by a brute force that shares no code with lpgame."""

import functools
import itertools
import math
import random
from fractions import Fraction
from typing import NamedTuple

import pandas as pd

import lpgame as lg
from lpgame.scorecards.cards.content import with_bins

# By column, each level's label and a cell in it. The None of a column without such a level is unseen, as is "boat".
CELLS = {
    "income": {"<2": 1.5, "2 to <5": 2.0, "5+": 7.0, None: None},
    "ho'me": {"rent": "Rent", "own": "own", "a]b": "a]b", None: None},
    "checks": {"<1": 0.0, "1+": 1.0},
    "job": {"clerk": "clerk", "none at all": "none at all"},
}
UNSEEN = {"ho'me": "boat", "checks": None, "job": "pilot"}
NAMES = ["payslip", "=1+1", "o'; DROP--\\", '<a "b">&]]>', " Zürich 🙂 ", "*/ :text\n2", "007", "check"]
PRICES = ["0", "0.1", "0.2", "0.3", "0.3", "1", "8"]
ANSWERS = ["points", "decision", "checks"]
ONE_INFINITY = ((), (math.inf,), (-math.inf,))
ANY_INFINITY = (*ONE_INFINITY, (math.inf, -math.inf), (), (-math.inf, math.inf), ())


class Case(NamedTuple):
    card: lg.Scorecard
    rows: pd.DataFrame
    expected: list  # for each row its points, decision and checks


@functools.cache
def made_up(seed, infinite=()):
    """`infinite` lists the infinite points to put on the card, in the sign that the card holds."""
    draw = random.Random(seed)
    unit = draw.choice([1, 0.1, 1 / 7])
    has_bins = seed % 4 != 3
    cells = {
        name: list(own.values()) + [UNSEEN.get(name)] * (has_bins and name in UNSEEN) for name, own in CELLS.items()
    }
    points = {name: [draw.randint(-3, 9) * unit for _ in own] for name, own in cells.items()}
    for name, amount in zip(draw.sample(list(points), len(infinite)), infinite, strict=True):
        points[name][draw.randrange(len(points[name]))] = amount
    names = draw.sample(NAMES, [1, 2, 3, 4, 6][seed % 5])
    checks = {name: draw.sample(list(CELLS), draw.choice([1, 1, 2])) for name in names}
    prices = {name: Fraction(draw.choice(PRICES)) for name in names}

    levels = draw.sample(list(itertools.product(*(range(len(own)) for own in cells.values()))), 60)
    finite = sorted(filter(math.isfinite, (_total(points, row) for row in levels)))
    cutoff = finite[len(finite) // 3]  # some rows are exactly on it, and without a tolerance the last bit decides
    tolerance = draw.choice([0, 1e-9])
    expected = [_decided(points, row, cutoff - tolerance, checks, prices) for row in levels]

    sign = draw.choice([1, -1])
    given = {name: dict(zip(CELLS[name], (sign * each for each in own), strict=False)) for name, own in points.items()}
    card = lg.Scorecard(
        given,
        sign * cutoff,
        bins=with_bins(lg.Scorecard(given, 0)).bins if has_bins else None,
        unseen_points={name: sign * points[name][-1] for name in UNSEEN if has_bins},
        tolerance=tolerance,
        higher_is_riskier=sign < 0,
        checks=checks,
        check_prices={name: float(price) for name, price in prices.items()},
    )
    rows = pd.DataFrame([{name: cells[name][at] for name, at in zip(cells, row, strict=True)} for row in levels])
    return Case(card, rows, expected)


def cases(count, infinite=((),)):
    return [made_up(seed, infinite[seed % len(infinite)]) for seed in range(count)]


def records(rows):
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


def _total(points, row):
    amounts = [own[at] for own, at in zip(points.values(), row, strict=True)]
    # Not by sum(), which compensates for rounding.
    return -math.inf if -math.inf in amounts else list(itertools.accumulate(amounts, initial=0.0))[-1]


def _decided(points, row, least, checks, prices):
    """Tries every set of checks against every truth that the set would leave unverified."""
    total = _total(points, row)
    if total < least:
        return total, "decline", None
    securing = []
    for size in range(len(checks) + 1):
        for names in itertools.combinations(checks, size):
            doubted = set().union(*checks.values()).difference(*(checks[name] for name in names))
            truths = [
                range(len(points[name])) if name in doubted else [at] for name, at in zip(points, row, strict=True)
            ]
            if all(_total(points, truth) >= least for truth in itertools.product(*truths)):
                securing.append(names)
    best = min(securing, key=lambda names: sum(prices[name] for name in names))
    return (total, "check", ", ".join(best)) if best else (total, "approve", None)


def answers(table):
    return [tuple(row.values()) for row in records(table)]
