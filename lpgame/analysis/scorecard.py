"""An additive score with a cut-off: our initial Naive Bayes, a points table, or a logistic regression."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lpgame.analysis.knapsack import row_sums
from lpgame.model.arrays import Floats, Integers
from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError, check_number, suggestion
from lpgame.model.game import TIE, Game
from lpgame.model.strategy import displays, stay
from lpgame.tables.cells import key
from lpgame.tables.header import position_of


@dataclass(frozen=True, eq=False)
class Score:
    """An object passes when the `risks` of its levels sum to at most `limit`."""

    kind: str
    risks: Sequence[Floats]
    limit: float


def naive_bayes(game: Game) -> Score:
    shown = displays(game, [stay(attribute) for attribute in game.attributes])
    return Score("the initial Naive Bayes", [each.log_ratio for each in shown], game.log_cutoff)


@dataclass(frozen=True, eq=False)
class Scorecard:
    """An object is approved when its points sum to at least `cutoff`. Attributes without points do not count.

    `points` is a DataFrame with the columns attribute, level and points, or maps each attribute to its
    points by level, as a mapping or as a list in the order of the levels.
    """

    points: pd.DataFrame | Mapping[str, Mapping[Any, float] | Sequence[float]]
    cutoff: float

    def score(self, game: Game) -> Score:
        cutoff, table = check_number("The cutoff", self.cutoff, "(-inf, inf)"), self._by_attribute()
        if unknown := [name for name in table if name not in game.names]:
            raise LpgameError(
                f"The points table names columns that are no attributes: {', '.join(map(repr, unknown))}. "
                f"{suggestion(unknown[0], game.names)}"
            )
        risks = [
            -_points(each, table[each.name]) if each.name in table else np.zeros(each.size) for each in game.attributes
        ]
        return Score("the points table", risks, -cutoff + TIE * max(1.0, abs(cutoff)))

    def _by_attribute(self) -> Mapping[str, Any]:
        if not isinstance(self.points, pd.DataFrame):
            return self.points
        columns = (
            self.points.iloc[:, position_of(name, list(self.points.columns))]
            for name in ("attribute", "level", "points")
        )
        table: dict[str, dict[str, float]] = {}
        for name, level, points in zip(*columns, strict=True):
            own = table.setdefault(str(name).strip(), {})
            if key(level) in own:
                raise LpgameError(f"The points table lists level {level!r} of {name!r} twice. List it once.")
            own[key(level)] = points
        return table


def _points(attribute: Attribute, given: Mapping[Any, float] | Sequence[float]) -> Floats:
    levels = attribute.levels
    if not isinstance(given, Mapping):
        if len(given) > len(levels):
            raise LpgameError(
                f"{attribute.name!r} has {len(given)} points for these levels: {', '.join(map(repr, levels))}."
            )
        given = dict(zip(levels, given, strict=False))
    by_key = {key(level): points for level, points in given.items()}
    lacking = [level for level in levels if key(level) not in by_key]
    unknown = [level for level in given if key(level) not in map(key, levels)]
    if lacking or (unknown and attribute.values is not None):  # a category may well be absent from a table
        faults = [f"no points for {', '.join(map(repr, lacking))}"] * bool(lacking)
        faults += [f"points for {', '.join(map(repr, unknown))}, which it does not have"] * bool(unknown)
        raise LpgameError(
            f"Attribute {attribute.name!r} has {' and '.join(faults)}. Give points for each of its levels."
        )
    what = f"The points of {attribute.name!r} at"
    return np.array([check_number(f"{what} {level!r}", by_key[key(level)], "(-inf, inf)") for level in levels])


def logistic(model: Any, game: Game, threshold: float = 0.5) -> Score:
    """The score of a model that was fitted on `bin_table`'s columns, found by changing one level at a time.

    An object passes when its chance of being bad is at most `threshold`.
    """
    if not hasattr(model, "decision_function"):
        raise LpgameError(f"The score is a {type(model).__name__}. Give a Scorecard or a fitted logistic regression.")
    threshold, sizes = (
        check_number("The threshold", threshold, "(0, 1)"),
        [each.size for each in game.attributes],
    )
    logit = _logit(model, game)
    base = float(logit(np.zeros((1, len(sizes)), dtype=np.intp))[0])
    risks = [logit(np.outer(np.arange(size), np.arange(len(sizes)) == at)) - base for at, size in enumerate(sizes)]
    trials = np.random.default_rng(0).integers(0, sizes, (50, len(sizes)))
    if not np.allclose(
        logit(trials),
        base + row_sums(risks, trials),
        atol=1e-6,
    ):
        raise LpgameError("The model's score is not a sum over the attributes. Give one without interactions.")
    # The model's positive class may be the good one; the bad class is the one that it scores as riskier.
    lean = sum(risk @ (each.bad - each.good) for risk, each in zip(risks, game.attributes, strict=True))
    sign = 1.0 if lean >= 0 else -1.0
    limit = math.log(threshold / (1 - threshold)) - sign * base + TIE
    return Score("the logistic regression", [sign * risk for risk in risks], limit)


def _logit(model: Any, game: Game) -> Callable[[Integers], Floats]:
    """The model's score of rows of levels. It may take categories, their codes, or their dummies."""
    names = [str(name) for name in getattr(model, "feature_names_in_", [])]
    by_attribute = set(names) <= set(game.names) if names else getattr(model, "n_features_in_", 0) == len(game.names)

    def logit(levels: Integers) -> Floats:
        pairs = zip(game.attributes, levels.T, strict=True)
        frame = pd.DataFrame(
            {each.name: pd.Categorical.from_codes(codes, pd.Index(each.levels)) for each, codes in pairs}
        )
        if not by_attribute:
            frame = pd.get_dummies(frame, dtype=float)
        elif not hasattr(model, "steps"):
            frame = pd.DataFrame(levels, columns=list(game.names))
        try:
            return np.asarray(model.decision_function(frame[names] if names else frame.to_numpy()), dtype=float)
        except (KeyError, ValueError) as error:
            raise LpgameError(
                f"The model cannot score these levels: {error}. Fit it on bin_table(table, scenario)."
            ) from None

    return logit
