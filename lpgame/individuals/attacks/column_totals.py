"""Which columns carry an attack."""

import numpy as np
import pandas as pd

from lpgame.individuals.attacks.priced import PricedScore
from lpgame.individuals.attacks.responses import payments
from lpgame.model.quantities import Floats, Integers
from lpgame.model.stakes import Pay


class ColumnTotals:
    """Running totals by attribute: how many attackers fake it, the points that they gain, and what they spend."""

    def __init__(self, score: PricedScore, pay: Pay) -> None:
        self.attributes = score.attributes
        self.pay = pay
        self.attackers = 0.0
        self.fakes = np.zeros(len(score.attributes))
        self.points_gained = np.zeros(len(score.attributes))
        self.spent = np.zeros(len(score.attributes))

    def add(self, true_levels: Integers, shown_levels: Integers, weights: Floats, gains: Floats | None = None) -> None:
        """Count some attackers. A score without points gives their `gains`, by attacker and attribute."""
        if gains is not None:
            self.points_gained += np.sort(weights[:, None] * gains, axis=0).sum(axis=0)
        self.attackers += weights.sum()
        for at, attribute in enumerate(self.attributes.values()):
            # Summed by move, so that the order of the rows cannot change the rounding.
            size = len(attribute.risks)
            moves, move_of_row = np.unique(true_levels[:, at] * size + shown_levels[:, at], return_inverse=True)
            counts = np.bincount(move_of_row, weights)
            true, shown = np.divmod(moves, size)
            self.fakes[at] += counts[true != shown].sum()
            self.points_gained[at] += counts @ np.maximum(attribute.risks[true] - attribute.risks[shown], 0.0)
            self.spent[at] += counts @ payments(attribute, self.pay)[true, shown]

    def table(self) -> pd.DataFrame:
        """The `columns` of a `FrozenAttack`, with the one that carries most of the attack first."""
        columns = {
            "faked_by": self.fakes / (self.attackers or 1.0),
            "share_of_attack": self.points_gained / (self.points_gained.sum() or 1.0),
            "mean_spend": self.spent / (self.attackers or 1.0),
        }
        table = pd.DataFrame(columns, index=pd.Index(list(self.attributes), name="attribute"))
        return table.sort_values("share_of_attack", ascending=False, kind="stable")
