"""The levels that a score has and no row of the table does, and what the scenario charges for showing them."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from lpgame.model.costs import Cost
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.tables.binning import Binning
from lpgame.tables.columns.cells import EMPTY_LABEL, key
from lpgame.tables.scenario import Aside
from lpgame.validation.study import Study

_MOST_LISTED = 5  # names in one error message


@dataclass(frozen=True, eq=False)
class CardLevels:
    """One attribute as an attacker sees it: the table's levels first, and then those that only the score has."""

    risks: Floats
    move_costs: Floats
    part: Floats


@dataclass(frozen=True, order=True)
class Span:
    """The numbers from `low` to just under `high`, or the one number that both are."""

    low: float
    high: float

    @classmethod
    def of(cls, label: str) -> "Span | None":
        """What a label such as "3", "<3", "3 to <5" or "5+" stands for. None if it is of no such form."""
        label = label.strip()
        if label.startswith("<"):
            ends = ["-inf", label[1:]]
        elif label.endswith("+"):
            ends = [label[:-1], "inf"]
        else:
            ends = re.split(r"\s*to\s*<", label, maxsplit=1)
        try:
            low, high = float(ends[0]), float(ends[-1])
        except ValueError:
            return None
        return cls(low, high) if low <= high else None

    @property
    def typical_value(self) -> float:
        """The middle of its edges, as for any bin without rows."""
        edges = [end for end in (self.low, self.high) if math.isfinite(end)]
        return sum(edges) / len(edges) if edges else self.low


def listed(names: Iterable[object]) -> str:
    """The first few of these, for an error message."""
    texts = [repr(name) for name in names]
    return ", ".join(texts[:_MOST_LISTED]) + (", ..." if len(texts) > _MOST_LISTED else "")


def check_absent(binning: Binning, absent: Collection[str]) -> None:
    """Refuse labels that cannot be further levels, because they cut the table's own in another way."""
    own_keys = {key(label) for label in binning.labels} | set(binning.by_key)
    others = [label for label in absent if label != EMPTY_LABEL]
    fits = not any(key(label) in own_keys for label in others)
    if binning.is_numeric and others:
        spans = [Span.of(binning.labels[level]) for level in _ordinary(binning)] + [Span.of(each) for each in others]
        known = sorted(span for span in spans if span is not None)
        overlap = any(later.low < earlier.high or later.low == earlier.low for earlier, later in pairwise(known))
        fits = fits and len(known) == len(spans) and not overlap
    if not fits:
        settings = "edges and special codes" if binning.is_numeric else "order"
        raise LpgameError(
            f"The score has points for {listed(others)} of {binning.name!r}, which do not fit beside its levels: "
            f"{listed(binning.labels)}. Give the attribute the score's own {settings}."
        )


def card_levels(study: Study, name: str, risks: Floats, absent: Mapping[str, float]) -> CardLevels:
    """`risks` are those of the table's levels, and `absent` has those of the score's other levels by label.

    Nobody moves to a level of infinite risk.
    """
    levels = _priced(study, name, risks, {label: risk for label, risk in absent.items() if math.isfinite(risk)})
    is_open = np.isfinite(levels.risks)
    may_show = is_open | np.eye(len(is_open), dtype=bool)
    return CardLevels(np.where(is_open, levels.risks, 0.0), np.where(may_show, levels.move_costs, np.inf), levels.part)


def _priced(study: Study, name: str, risks: Floats, absent: Mapping[str, float]) -> CardLevels:
    game, binning = study.fit.game, study.fit.binnings[name]
    part, cost = game.parts[game.index(name)], study.scenario.attributes[name].cost
    if not absent:
        return CardLevels(risks, game.attribute(name).move_costs, part)
    check_absent(binning, absent)
    profit_varies = bool(np.ptp(part))
    try:
        move_costs = _move_costs(binning, list(absent), cost)
    except LpgameError:  # a ladder has no place for a new category
        categories = [label for label in absent if label != EMPTY_LABEL]
        if profit_varies or any(absent[label] < risks.max() for label in categories):
            raise LpgameError(
                f"The score has points for {listed(categories)} of {name!r}, which no row has, so per_level cannot "
                "price a move there. List all of its categories under order = [...], or use flat."
            ) from None
        # They score no better than any row's own level, so nobody would move there at any price.
        absent = {label: risk for label, risk in absent.items() if label == EMPTY_LABEL}
        move_costs = _move_costs(binning, list(absent), cost)
    size = len(risks)
    if profit_varies and np.isfinite(move_costs[:size, size:]).any():
        raise LpgameError(
            f"The score has points for {listed(absent)} of {name!r}, which no row has, so the profit by level does not "
            "say what showing it earns. Make it a level with order, edges or missing = {}, and give its profit."
        )
    return CardLevels(np.append(risks, list(absent.values())), move_costs, np.append(part, [part[0]] * len(absent)))


def _ordinary(binning: Binning) -> list[int]:
    return [level for level in range(len(binning.labels)) if level not in binning.asides]


def _move_costs(binning: Binning, absent: list[str], cost: Cost) -> Floats:
    """The costs as they would be if the table had the `absent` levels too. Those come last."""
    labels = [*binning.labels, *absent]
    asides = dict(binning.asides)
    if EMPTY_LABEL in absent:
        asides[labels.index(EMPTY_LABEL)] = Aside()
    bottom, top, off = ([level for level in sorted(asides) if asides[level].at == at] for at in ("bottom", "top", None))
    ordinary = [level for level in range(len(labels)) if level not in asides]
    added = [level for level in ordinary if level >= len(binning.labels)]

    values = binning.values
    if values is not None and added:
        typical = {level: float(values[level]) for level in _ordinary(binning)}
        typical |= {level: span.typical_value for level in added if (span := Span.of(labels[level]))}
        ordinary.sort(key=typical.__getitem__)
        values = _with_ends(np.array([typical[level] for level in ordinary]), len(bottom), len(top))

    order = [*bottom, *ordinary, *top, *off]
    position = np.argsort(order)
    widened = replace(
        binning,
        labels=tuple(labels[level] for level in order),
        is_ordered=binning.is_numeric or (binning.is_ordered and not added),
        values=values,
        asides={int(position[level]): aside for level, aside in asides.items()},
    )
    return widened.cost(cost).matrix(len(order), values)[np.ix_(position, position)]


def _with_ends(values: Floats, below: int, above: int) -> Floats:
    """Each level put at an end of the ladder stands one step further out."""
    lower = values[0] - (values[1] - values[0]) * np.arange(below, 0, -1)
    upper = values[-1] + (values[-1] - values[-2]) * np.arange(1, above + 1)
    return np.concatenate([lower, values, upper])
