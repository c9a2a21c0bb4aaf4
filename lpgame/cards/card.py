"""The scorecard. Every additive score becomes one, and rows are scored here alone."""

import math
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lpgame.cards.labels import bins_of_labels, listed
from lpgame.cards.peers.special import SpecialCodes, check_codes_known, codes_by_attribute, open_groups, with_codes
from lpgame.cards.peers.tables import peer_card
from lpgame.cards.points_table import (
    ANY_POINTS,
    TABLE_COLUMNS,
    Points,
    checked_points,
    matched_points,
)
from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.model.quantities import Booleans, Floats
from lpgame.model.read_only import ReadOnlyDict
from lpgame.model.stakes import TIE
from lpgame.runtime.display import Displayed
from lpgame.tables.bins import UNSEEN, Bins, Levels
from lpgame.tables.columns.cells import EMPTY_LABEL, Cells, key
from lpgame.tables.columns.reading import Column, read_as
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import RawTable, Source, read_table
from lpgame.tables.scenario import FileSettings, Scenario

UNSEEN_LABEL = "(other)"  # how the values without a level are shown
MAIN_REASONS = 4  # lenders customarily give a declined applicant no more


@dataclass(frozen=True, eq=False, init=False)
class Scorecard(Displayed):
    """Points for each level of each attribute, and a cut-off. More points are safer.

    A row's score is the sum of the points of its levels. It is approved if ``score >= cutoff - tolerance``.
    Cards are equal if their points, cut-off, bins and tolerance are.

    Parameters
    ----------
    points : DataFrame, mapping or OptBinning's Scorecard
        A DataFrame with the columns attribute, level and points. Or a mapping from each attribute to its points,
        by label or as a list in the order of the levels. Other attributes do not count. A level with infinite
        points decides alone, and minus infinity outweighs infinity. Or a peer's card, which brings its own bins:
        OptBinning's fitted Scorecard or its table, or scorecardpy's card.
    cutoff : float
        The least score that is approved.
    bins : mapping of str to Bins, optional
        Each attribute's levels and how its cells are read, as in another card's `bins`. A card without them gets
        the scenario's when it is attacked. It scores rows by itself where its labels are categories, or ranges
        such as "<660", "660 to <700" and "700+".
    unseen_points : mapping of str to float, optional
        By attribute, the points for a value that its `bins` have no level for, such as a new category. Without
        them, such a value is refused.
    tolerance : float, optional
        How far a score may fall short of the cut-off by rounding. By default 1e-9 times the size of the cut-off,
        and at least 1e-9.
    special : list or mapping, optional
        The `special_codes` that OptBinning was given, as its table does not name them: once for all attributes, or
        by attribute. Without them, the card takes each attribute's `special` from the scenario that it meets.
    higher_is_riskier : bool, default False
        Whether more points mean more risk, so that `cutoff` is the greatest score that is approved. The card then
        holds the points and the cut-off with their signs turned.

    Attributes
    ----------
    points : mapping
        A read-only copy of each attribute's points: by label, or as a tuple if the labels are not known.
    cutoff, bins, unseen_points, tolerance
        As above. The mappings are read-only, and empty if they were not given.

    Raises
    ------
    LpgameError
        If points or the cut-off are not numbers, if a level is listed twice, or if the points do not fit the bins.

    Examples
    --------
    >>> import lpgame as lg
    >>> import pandas as pd
    >>> card = lg.Scorecard({"fico": {"<660": 0, "660+": 20}, "home": {"rent": 0, "own": 10}}, cutoff=20)
    >>> rows = pd.DataFrame({"fico": [640, 660, 710], "home": ["own", "rent", "own"]})
    >>> card.score(rows).tolist()
    [10.0, 20.0, 30.0]
    >>> card.approves(rows).tolist()
    [False, True, True]
    """

    points: Mapping[str, Points]
    cutoff: float
    bins: Mapping[str, Bins] = field(repr=False)
    unseen_points: Mapping[str, float] = field(repr=False)
    tolerance: float = field(repr=False)

    def __init__(
        self,
        points: Any,
        cutoff: float,
        *,
        bins: Mapping[str, Bins] | None = None,
        unseen_points: Mapping[str, float] | None = None,
        tolerance: float | None = None,
        special: SpecialCodes | None = None,
        higher_is_riskier: bool = False,
    ) -> None:
        cutoff = check_number("The cutoff", cutoff, "(-inf, inf)")
        if tolerance is None:
            tolerance = default_tolerance(cutoff)
        if peer := peer_card(points):
            if bins:
                raise LpgameError("A peer's card brings its own bins. Leave bins out.")
            points, bins, unseen_points = peer.points, peer.bins, {**peer.unseen_points, **(unseen_points or {})}
        checked = checked_points(points)
        if bins:
            checked = _points_on_bins(checked, bins)
        vars(self).update(
            points=checked,
            cutoff=cutoff,
            bins=ReadOnlyDict(bins or {}),
            unseen_points=_checked_unseen_points(unseen_points or {}, bins or {}),
            tolerance=check_number("The tolerance", tolerance),
        )
        if special is not None:
            vars(self).update(vars(_with_codes(self, codes_by_attribute(special, self.bins))))
        if higher_is_riskier:
            vars(self).update(vars(_with_signs_turned(self)))

    def __eq__(self, other: object) -> bool:
        return _content(self) == _content(other) if isinstance(other, Scorecard) else NotImplemented

    def __hash__(self) -> int:
        return hash((frozenset(self.points), self.cutoff))

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        cutoff: float | None = None,
        *,
        special: SpecialCodes | None = None,
        higher_is_riskier: bool = False,
    ) -> "Scorecard":
        """Read a card from a file.

        Parameters
        ----------
        path : str or path
            A .json, .csv or .pmml file that `write` made, or a .csv file with the columns attribute, level and
            points. Or a peer's card: a table of OptBinning or scorecardpy as .csv or .xlsx, or any PMML Scorecard.
            What the constructor takes will also do.
        cutoff : float, optional
            The least score that is approved, in place of the file's. A plain points table and a peer's card need it.
        special : list or mapping, optional
            The special codes of OptBinning's table, as for the constructor.
        higher_is_riskier : bool, default False
            Whether more points mean more risk, as for the constructor.

        Returns
        -------
        Scorecard
            The card.

        Raises
        ------
        LpgameError
            If the file is missing, damaged or of a later format version, or if there is no cut-off.
        """
        from lpgame.cards.formats.files import read_card  # which imports this module

        if isinstance(path, str | os.PathLike):
            card = read_card(Path(path), cutoff)
        elif cutoff is None:
            raise LpgameError("A points table has no cut-off. Give one with cutoff=.")
        else:
            card = cls(path, cutoff)
        return cls(**vars(card), special=special, higher_is_riskier=higher_is_riskier)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the card to a file, whole or not at all.

        Parameters
        ----------
        path : str or path
            Its suffix chooses the format: .json, .csv for a points table, .sql for one expression that gives the
            score, or .pmml for a PMML Scorecard.

        Raises
        ------
        LpgameError
            If the suffix is unknown, the format cannot express the card, or the file cannot be written.
        """
        from lpgame.cards.formats.files import write_card  # which imports this module

        write_card(self, Path(path))

    def table(self) -> pd.DataFrame:
        """The points, with one row for each level.

        Returns
        -------
        DataFrame
            The columns attribute, level and points. The level "(other)" has an attribute's `unseen_points`.
            The points are integers if all of them are whole.

        Raises
        ------
        LpgameError
            If the card lacks the labels of its levels.
        """
        entries = []
        for name in self.points:
            entries += [(name, label, points) for label, points in points_by_label(self, name).items()]
            if name in self.unseen_points:
                entries.append((name, UNSEEN_LABEL, self.unseen_points[name]))
        table = pd.DataFrame(entries, columns=list(TABLE_COLUMNS))
        return table.astype({"points": "int64"}) if has_whole_points(self) else table

    def score(self, rows: Source, scenario: FileSettings | None = None) -> Floats:
        """The sum of each row's points.

        Parameters
        ----------
        rows : DataFrame, Arrow table or path
            Raw rows with a column for each of the card's attributes. The label is not needed.
        scenario : Scenario, optional
            Says how to read a file that does not show it, by `separator`, `decimal` and the like. It also
            gives the `special` codes that a table of OptBinning leaves open. Its other keys are not used.

        Returns
        -------
        ndarray of float
            The scores, in the order of the rows. A file's line with no filled cell is not a row.

        Raises
        ------
        LpgameError
            If the card lacks bins and its labels do not prove them, if a column is missing, or if a cell cannot
            be read or has no points.
        """
        card, settings = with_bins(with_scenario_codes(self, scenario)), scenario or FileSettings()
        table = read_table(rows, columns_of(card), settings)
        return total_points(card, levels_in(card, table, settings))

    def approves(self, rows: Source, scenario: FileSettings | None = None) -> Booleans:
        """Whether each row's score reaches the cut-off.

        Parameters
        ----------
        rows : DataFrame, Arrow table or path
            Raw rows, as for `score`.
        scenario : Scenario, optional
            How to read a file, as for `score`.

        Returns
        -------
        ndarray of bool
            The decisions, in the order of the rows.

        Raises
        ------
        LpgameError
            Where `score` does.
        """
        return self.score(rows, scenario) >= least_approved(self)

    def reasons(self, rows: Source, scenario: FileSettings | None = None, *, most: int = MAIN_REASONS) -> pd.DataFrame:
        """The main reasons for which each row is declined.

        A reason is an attribute on which the row loses points against that attribute's best level. The largest
        loss comes first, and equal losses are in the card's order.

        Parameters
        ----------
        rows : DataFrame, Arrow table or path
            Raw rows, as for `score`.
        scenario : Scenario, optional
            How to read a file, as for `score`.
        most : int, default 4
            The most reasons to give for a row.

        Returns
        -------
        DataFrame
            One row for each of `rows`, with their index if they have one. The columns reason_1, reason_2 and so
            on hold names of attributes. They are empty for an approved row, and where no further attribute loses.

        Raises
        ------
        LpgameError
            Where `score` does.
        """
        most = check_whole_number("most", most, least=1)
        card, settings = with_bins(with_scenario_codes(self, scenario)), scenario or FileSettings()
        table = read_table(rows, columns_of(card), settings)
        reasons = main_reasons(card, levels_in(card, table, settings), most)
        return reasons.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else reasons


def with_bins(card: Scorecard) -> Scorecard:
    """The card with bins: its own, or those that its labels prove."""
    if not card.points:
        raise LpgameError("The card has no attributes. Give it points for at least one.")
    if card.bins:
        for bins in card.bins.values():
            check_codes_known(bins)
        return card
    return replace(card, bins={name: bins_of_labels(name, list(points_by_label(card, name))) for name in card.points})


def with_scenario_codes(card: Scorecard, scenario: FileSettings | None) -> Scorecard:
    """The card with the scenario's special codes, where it has points for codes that it does not name."""
    if not isinstance(scenario, Scenario):
        return card
    codes: dict[str, SpecialCodes] = {}
    for name, bins in card.bins.items():
        if name in scenario.attributes:
            values = [each.value for each in scenario.attributes[name].special]
            codes[name] = [value for value in values if key(value) not in bins.by_key]
    return _with_codes(card, codes)


def _with_codes(card: Scorecard, codes: Mapping[str, SpecialCodes]) -> Scorecard:
    points: dict[str, Any] = dict(card.points)
    bins = dict(card.bins)
    for name, own in codes.items():
        if open_groups(bins[name]):
            bins[name], points[name] = with_codes(bins[name], points_by_label(card, name), own)
    return replace(card, points=points, bins=bins)


def _with_signs_turned(card: Scorecard) -> Scorecard:
    points: dict[str, Points] = {}
    for name, own in card.points.items():
        if isinstance(own, Mapping):
            points[name] = {label: -each for label, each in own.items()}
        else:
            points[name] = tuple(-each for each in own)
    unseen_points = {name: -each for name, each in card.unseen_points.items()}
    return replace(card, points=points, cutoff=-card.cutoff, unseen_points=unseen_points)


def columns_of(card: Scorecard) -> Wanted:
    """The columns that the card reads."""
    first, *others = card.points
    return Wanted(first, others)


def levels_in(card: Scorecard, table: RawTable, settings: FileSettings) -> dict[str, Levels]:
    """Each row's level in each attribute of a card that has bins."""
    levels = {}
    for name in card.points:
        cells = Cells(name, table.frame[name])
        levels[name] = card.bins[name].levels(read_cells(card, cells, table, settings))
    return levels


def main_reasons(card: Scorecard, levels: Mapping[str, Levels], most: int) -> pd.DataFrame:
    """The attributes on which each declined row loses the most points."""
    is_declined = total_points(card, levels) < least_approved(card)
    losses = np.column_stack([_points_lost(card, name)[levels[name]] for name in card.points])
    ranking = np.argsort(-losses, axis=1, kind="stable")[:, :most]
    is_reason = is_declined[:, None] & (np.take_along_axis(losses, ranking, axis=1) > 0)
    names = np.array(list(card.points), dtype=object)
    reasons = np.full((len(losses), most), None)
    reasons[:, : ranking.shape[1]][is_reason] = names[ranking[is_reason]]
    return pd.DataFrame(reasons, columns=[f"reason_{rank + 1}" for rank in range(most)], dtype=object)


def _points_lost(card: Scorecard, name: str) -> Floats:
    """What each level loses against the best one, and last what an unseen value does."""
    by_level = list(points_by_label(card, name).values())
    best = max(by_level)
    losses = []
    for points in [*by_level, card.unseen_points.get(name, best)]:
        if points == -math.inf:  # declines the row alone, so it outranks even the loss of infinite points
            losses.append(math.inf)
        else:
            losses.append(min(best - points, sys.float_info.max) if points < best else 0.0)
    return np.array(losses)


def has_whole_points(card: Scorecard) -> bool:
    """Whether all points are whole numbers, and small enough for a float to hold each exactly."""
    amounts = [points for name in card.points for points in points_by_label(card, name).values()]
    amounts += card.unseen_points.values()
    return all(points.is_integer() and abs(points) <= 2**sys.float_info.mant_dig for points in amounts)


def default_tolerance(cutoff: float) -> float:
    return TIE * max(1.0, abs(cutoff))


def _content(card: Scorecard) -> list[object]:
    """All that a card holds, in a form that compares by value."""
    content: list[object] = [card.points, card.cutoff, card.unseen_points, card.tolerance]
    for name in sorted(card.bins):
        parts = [getattr(card.bins[name], each.name) for each in fields(Bins)]
        content.append([part.tolist() if isinstance(part, np.ndarray) else part for part in parts])
    return content


def least_approved(card: Scorecard) -> float:
    """The least score that the card approves, rounding included."""
    return card.cutoff - card.tolerance


def points_by_label(card: Scorecard, name: str) -> Mapping[str, float]:
    """One attribute's points. If the card has bins, they are in the order of the levels."""
    points = card.points[name]
    if not isinstance(points, Mapping):
        raise LpgameError(
            f"The card lacks the labels of the levels of {name!r}, whose points are a list. "
            "Give them by label, as in {'<660': 0, '660+': 20}."
        )
    return points


def total_points(card: Scorecard, levels: Mapping[str, Levels]) -> Floats:
    """The scores of rows, from their levels in the card's bins."""
    total = np.zeros(len(next(iter(levels.values()))))
    is_ruled_out = np.zeros(len(total), dtype=bool)
    for name in card.points:
        # UNSEEN is -1, so it picks the last entry. `read_cells` refuses it where the card has no points for it.
        by_level = np.array([*points_by_label(card, name).values(), card.unseen_points.get(name, math.nan)])
        rules_out = np.isneginf(by_level)
        if rules_out.any():  # kept out of the sum, where it could meet plus infinity
            is_ruled_out |= rules_out[levels[name]]
            by_level[rules_out] = 0.0
        total += by_level.take(levels[name])
    total[is_ruled_out] = -math.inf
    return total


def read_cells(card: Scorecard, cells: Cells, table: RawTable, settings: FileSettings) -> Column:
    """Read one column of the table as the card does, and refuse a value that it has no points for."""
    bins = card.bins[cells.name]
    column = read_as(bins.reading, cells, settings.decimal, table.is_comma_separated)
    if cells.name not in card.unseen_points:
        is_unseen = bins.levels(column) == UNSEEN
        if cells.weights is not None:  # rows that are left out need no points
            is_unseen &= cells.weights > 0
        if is_unseen.any():
            row = int(is_unseen.argmax())
            value = (*column.categories, EMPTY_LABEL)[column.codes[row]]
            raise LpgameError(
                f"The card has no points for {value!r} of {cells.name!r}, in data row {row + 1}. "
                f"Its levels are {listed(bins.labels)}. Give points for that value too."
            )
    return column


def _points_on_bins(points: Mapping[str, Points], bins: Mapping[str, Bins]) -> Mapping[str, Points]:
    """The points by label, in the order of the levels."""
    if set(points) != set(bins):
        raise LpgameError(f"The card has points for {listed(points)}, but bins for {listed(bins)}. Give both for each.")
    matched: dict[str, Points] = {}
    for name, given in points.items():
        by_label = matched_points(bins[name], given)
        if others := list(by_label)[len(bins[name].labels) :]:
            raise LpgameError(f"The card has points for {listed(others)} of {name!r}, which its bins lack.")
        matched[name] = ReadOnlyDict(by_label)
    return ReadOnlyDict(matched)


def _checked_unseen_points(unseen_points: Mapping[str, float], bins: Mapping[str, Bins]) -> Mapping[str, float]:
    checked = {}
    for name, points in unseen_points.items():
        if name not in bins:
            raise LpgameError(f"The card has unseen_points for {name!r}, but no bins to say which values are unseen.")
        checked[name] = check_number(f"The unseen_points of {name!r}", points, ANY_POINTS)
    return ReadOnlyDict(checked)
