"""What each attacker shows. It is kept as level numbers, and becomes a table only when someone asks for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lpgame.individuals.attacks.priced import PricedScore
from lpgame.individuals.attacks.responses import payments
from lpgame.model.quantities import Booleans, Integers
from lpgame.model.stakes import Pay


@dataclass(frozen=True, eq=False)
class Attackers:
    """Which bad rows move, and the levels that those show, in blocks with a column for each attribute.

    `good_shown` has the levels that the declined good rows show, if good rows game the score.
    """

    score: PricedScore
    bad_index: "pd.Index[Any]"
    pay: Pay
    moves: Booleans
    shown: Sequence[Integers]
    good_shown: Integers

    def table(self) -> pd.DataFrame:
        """The `rows` of a `FrozenAttack`."""
        index = self.bad_index[self.moves]
        true_labels, shown_labels, paid = {}, {}, {}
        for at, (name, attribute) in enumerate(self.score.attributes.items()):
            true = self.score.bad_levels[name][self.moves]
            shown = np.concatenate([block[:, at] for block in self.shown])
            labels = pd.Index(attribute.labels).unique()  # "(empty)" can be there twice
            codes = labels.get_indexer(pd.Index(attribute.labels))
            true_labels["true", name] = pd.Categorical.from_codes(codes[true], labels)
            shown_labels["shown", name] = pd.Categorical.from_codes(codes[shown], labels)
            paid["paid", name] = payments(attribute, self.pay)[true, shown]
        return pd.DataFrame({**true_labels, **shown_labels, **paid}, index=index, copy=False)
