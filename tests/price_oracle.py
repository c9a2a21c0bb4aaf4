"""The price of a lie, straight from its definition, for tests that enumerate raw values.

It shares no code with lpgame's pricing. It takes a scenario's keys as plain dicts, and dates as days.
"""

import functools
import math

import numpy as np
import pandas as pd


def median(values, weights):
    return float(np.median(np.repeat(values, weights)))


class Prices:
    """What each lie costs in one column. `cells` and their whole `weights` are the rows that make the ladder."""

    def __init__(self, keys, cells, weights):
        self.keys = keys
        self.asides = {"empty": keys.get("missing", {})} | {code["value"]: code for code in keys.get("special", [])}
        ordinary = np.array([self.aside(cell) is None for cell in cells])
        self.cells, self.weights = np.asarray(cells)[ordinary], np.asarray(weights)[ordinary]
        self.groups = [group if isinstance(group, list) else [group] for group in keys.get("order", [])]
        self.levels = np.array([self.level(cell) for cell in self.cells])
        self.places = np.array([self.place(cell) for cell in self.cells])

    def aside(self, value):
        """The settings of an empty cell or a code, and None for an ordinary value."""
        return self.asides.get("empty" if pd.isna(value) else value)

    def place(self, value):
        """A number that sorts as the value does."""
        return [member for group in self.groups for member in group].index(value) if self.groups else value

    def level(self, value):
        if self.groups:
            return next(at for at, group in enumerate(self.groups) if value in group)
        if self.keys.get("closed") == "right":
            return sum(value > edge for edge in self.keys["edges"])
        return sum(value >= edge for edge in self.keys["edges"])

    def price(self, own, shown):
        if own == shown or (pd.isna(own) and pd.isna(shown)):
            return 0.0
        left, entered = self.aside(own), self.aside(shown)
        if left is not None or entered is not None:
            stated = [each[key] for each, key in ((left, "leave"), (entered, "enter")) if each and key in each]
            return max(stated) if stated else self.dearest()
        if self.keys.get("fixed"):
            return math.inf
        if "step" in self.keys and not math.isclose(shown, round(shown / self.keys["step"]) * self.keys["step"]):
            return math.inf
        if "matrix" in self.keys:
            return self.keys["matrix"][self.level(own)][self.level(shown)]
        is_up = self.place(shown) > self.place(own)
        distance = abs(shown - own) if "per_unit" in self.keys else self.steps(own, shown, is_up)
        return self.charge(distance, is_up)

    def steps(self, own, shown, is_up):
        inside = self.levels == self.level(shown)
        before = self.places < self.place(shown) if is_up else self.places > self.place(shown)
        share = self.weights[inside & before].sum() / self.weights[inside].sum() if inside.any() else 0
        return max(1, abs(self.level(shown) - self.level(own)) + share)

    def charge(self, distance, is_up):
        rate = self.keys.get("per_unit", self.keys.get("per_level", 0))
        if isinstance(rate, dict):
            rate = rate["up" if is_up else "down"]
        return self.keys.get("flat", 0) + rate * distance ** self.keys.get("power", 1)

    def dearest(self):
        """The dearest allowed move between two levels, which is from one end of the ladder to the other."""
        if self.keys.get("fixed"):
            return math.inf
        if "matrix" in self.keys:
            return np.max(self.keys["matrix"])
        span = last = len(self.groups) - 1 if self.groups else len(self.keys["edges"])
        if "per_unit" in self.keys:
            low, high = (median(self.cells[self.levels == at], self.weights[self.levels == at]) for at in (0, last))
            span = high - low
        return max(price for is_up in (True, False) if (price := self.charge(span, is_up)) < math.inf)


def summed(by_column):
    """The sum for each combination of one entry from each column, in the order of `itertools.product`."""
    return functools.reduce(np.add.outer, by_column).ravel()
