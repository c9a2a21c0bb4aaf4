"""An attacker who pays the squared distance from raw values. It reads only a card's points and edges."""

import numpy as np

import lpgame as lg

GAIN = 2.0


def strategic_scenario(table, **changes):
    """Both classes game the columns whose names hold an x."""
    costs = {name: {"per_unit": 1, "power": 2, "min": -np.inf, "max": np.inf} for name in table.filter(like="x")}
    stakes = {"profit": GAIN, "good_profit": GAIN, "good_strategic_share": 1}
    return lg.Scenario(**{"label": "y", "bad": "bad", "attributes": costs} | stakes | changes)


def gets_through(card, rows, gain):
    """Whether each row can reach the cut-off for less than its gain, by dynamic programming over whole points."""
    cheapest = {0: np.zeros(len(rows))}  # by the points so far, what each row pays for them
    for name, points in card.points.items():
        ends = [-np.inf, *card.bins[name].edges, np.inf]
        values = rows[name].to_numpy()
        extended = {}
        for low, high, amount in zip(ends, ends[1:], points.values(), strict=False):
            price = (values - values.clip(low, high)) ** 2
            for total, paid in cheapest.items():
                extended[total + amount] = np.minimum(extended.get(total + amount, np.inf), paid + price)
        cheapest = {total: paid for total, paid in extended.items() if (paid < gain).any()}
    return np.any([(paid < gain) & (total >= card.cutoff) for total, paid in cheapest.items()], axis=0)
