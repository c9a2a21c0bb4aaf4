"""An additive score with a cut-off: our initial Naive Bayes, or a points table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError, check_number, suggestion
from lpgame.model.game import Game
from lpgame.model.quantities import Floats
from lpgame.model.stakes import TIE
from lpgame.model.strategy import all_observed_shares, stay
from lpgame.scorecards.card_levels import Span, listed
from lpgame.tables.binning import Binning
from lpgame.tables.columns.cells import EMPTY_LABEL, key
from lpgame.tables.files.header import position_of


@dataclass(frozen=True, eq=False)
class Score:
    """An object passes when the `risks` of its levels sum to at most `limit`.

    `absent` has, by attribute and label, the risks of the levels that the score has and the table lacks.
    """

    kind: str
    risks: Sequence[Floats]
    limit: float
    absent: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


def naive_bayes(game: Game) -> Score:
    shown = all_observed_shares(game, [stay(attribute) for attribute in game.attributes])
    return Score("the initial Naive Bayes", [each.log_ratio for each in shown], game.log_cutoff)


@dataclass(frozen=True, eq=False)
class Scorecard:
    """An object is approved when its points sum to at least `cutoff`. Attributes without points do not count.

    `points` is a DataFrame with the columns attribute, level and points, or maps each attribute to its
    points by level, as a mapping or as a list in the order of the levels. A mapping may have levels that no row
    has, and attackers may move there.
    """

    points: pd.DataFrame | Mapping[str, Mapping[Any, float] | Sequence[float]]
    cutoff: float

    def score(self, binnings: Mapping[str, Binning]) -> Score:
        cutoff, table = check_number("The cutoff", self.cutoff, "(-inf, inf)"), self._by_attribute()
        if unknown := [name for name in table if name not in binnings]:
            raise LpgameError(
                f"The points table names columns that are no attributes: {listed(unknown)}. "
                f"{suggestion(unknown[0], binnings)}"
            )
        risks, absent = [], {}
        for name, binning in binnings.items():
            points = _points(binning, table.get(name, [0.0] * len(binning.labels)))
            risks.append(-np.array([points.pop(label) for label in binning.labels]))
            absent[name] = {label: -each for label, each in points.items()}
        return Score("the points table", risks, -cutoff + TIE * max(1.0, abs(cutoff)), absent)

    def _by_attribute(self) -> Mapping[str, Any]:
        if not isinstance(self.points, pd.DataFrame):
            return self.points
        columns = (
            self.points.iloc[:, position_of(name, list(self.points.columns))]
            for name in ("attribute", "level", "points")
        )
        table: dict[str, dict[Any, float]] = {}
        for name, level, points in zip(*columns, strict=True):
            own = table.setdefault(str(name).strip(), {})
            if level in own:
                raise LpgameError(f"The points table lists level {level!r} of {name!r} twice. List it once.")
            own[level] = points
        return table


def _points(binning: Binning, given: Mapping[Any, float] | Sequence[float]) -> dict[str, float]:
    """The points by label, for each of the table's levels and for any others that are given."""
    name, labels = binning.name, binning.labels
    if isinstance(given, Mapping):
        by_identity = {_identity(binning, label): label for label in labels}
        pairs = [(by_identity.setdefault(_identity(binning, each), _label(each)), given[each]) for each in given]
    elif len(given) > len(labels):
        raise LpgameError(
            f"{name!r} has {len(given)} points for these {len(labels)} levels: {listed(labels)}. "
            "If no row has some of the levels, give the points by label."
        )
    else:
        pairs = list(zip(labels, given, strict=False))

    points: dict[str, float] = {}
    for label, amount in pairs:
        if label in points:
            raise LpgameError(f"The points table lists level {label!r} of {name!r} twice. List it once.")
        points[label] = check_number(f"The points of {name!r} at {label!r}", amount, "(-inf, inf)")
    if lacking := [label for label in labels if label not in points]:
        others = [label for label in points if label not in labels]
        instead = f", but has some for {listed(others)}" if others else ""
        raise LpgameError(
            f"Attribute {name!r} has no points for {listed(lacking)}{instead}. Give points for each of its levels."
        )
    return points


def _label(level: Any) -> str:
    return EMPTY_LABEL if pd.isna(level) or key(level) in ("", EMPTY_LABEL) else str(level)


def _identity(binning: Binning, level: Any) -> Span | str:
    """Equal for two ways to write one level, such as "Rent" and "RENT", or "1.5" and "1.50" among numbers."""
    text = key(level if _label(level) != EMPTY_LABEL else EMPTY_LABEL)
    return (Span.of(text) or text) if binning.is_numeric else text
