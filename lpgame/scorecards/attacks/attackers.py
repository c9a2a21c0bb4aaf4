"""What each attacker shows. It is kept as level numbers, and becomes a table only when someone asks for it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Integers
from lpgame.model.stakes import Pay
from lpgame.scorecards.attacks.priced import PricedScore
from lpgame.scorecards.attacks.responses import payments
from lpgame.tables.binning import Binning
from lpgame.tables.bins import Levels
from lpgame.tables.files.sources import Source
from lpgame.tables.rows import Rows, load_rows
from lpgame.tables.scenario import Scenario
from lpgame.validation.study import Study

BadIndex = Callable[[], pd.Index]  # gives the index of the bad rows in the user's table


@dataclass(frozen=True, eq=False)
class AttackedScore(PricedScore):
    """A priced score that knows where its bad rows are in the user's table."""

    bad_index: BadIndex

    @classmethod
    def of(cls, score: PricedScore, bad_index: BadIndex) -> "AttackedScore":
        return cls(**vars(score), bad_index=bad_index)


@dataclass(frozen=True, eq=False)
class Attackers:
    """Which bad rows move, and the levels that those show, in blocks with a column for each attribute."""

    score: AttackedScore
    pay: Pay
    moves: Booleans
    shown: Sequence[Integers]

    def table(self) -> pd.DataFrame:
        """The `rows` of a `FrozenAttack`."""
        index = self.score.bad_index()[self.moves]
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


def index_of_rows(table: Source, rows: Rows) -> BadIndex:
    """A DataFrame's own index. Other tables have positions."""
    positions = np.flatnonzero(rows.kept)[rows.is_bad]
    return partial(pd.Index.copy, table.index[positions] if isinstance(table, pd.DataFrame) else pd.Index(positions))


def index_of_study(table: Source, study: Study) -> BadIndex:
    """A study does not keep the positions of its rows. A table that is slow to read is read again only on request."""
    if isinstance(table, pd.DataFrame):
        return index_of_rows(table, load_rows(table, study.scenario))
    if isinstance(table, str | os.PathLike):
        table = Path(table).absolute()
    return partial(_read_index, table, study.scenario, study.fit.binnings, study.bad_levels)


def _read_index(
    table: Source, scenario: Scenario, binnings: Mapping[str, Binning], bad_levels: Mapping[str, Levels]
) -> pd.Index:
    rows = load_rows(table, scenario)
    for name, column in rows.columns():
        if not np.array_equal(binnings[name].levels(column.take(rows.is_bad)), bad_levels[name]):
            raise LpgameError("The table has changed since the attack, so its rows cannot be named. Attack it again.")
    return index_of_rows(table, rows)()
