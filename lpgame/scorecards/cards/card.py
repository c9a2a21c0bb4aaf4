"""The scorecard as users meet it. Every additive score becomes one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, overload

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Booleans, Floats
from lpgame.runtime.display import Displayed
from lpgame.scorecards.cards.applicant import Applicant, ApplicantScorer
from lpgame.scorecards.cards.content import (
    Baseline,
    CardContent,
    ReasonAlgorithm,
    ReasonCode,
    checked_content,
    least_approved,
    points_frame,
    with_bins,
    with_signs_turned,
    with_special_codes,
)
from lpgame.scorecards.cards.decisions import MAIN_REASONS, decision_table
from lpgame.scorecards.cards.formats.files import WRITERS, read_card, write_card
from lpgame.scorecards.cards.peers.special import SpecialCodes, codes_by_attribute
from lpgame.scorecards.cards.reasons import main_reasons
from lpgame.scorecards.cards.scoring import Doubts, levels_in, total_points
from lpgame.tables.bins import Bins, Levels
from lpgame.tables.columns.cells import key
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario
from lpgame.tables.sections import FileSettings
from lpgame.tables.sql import dialect_names


@dataclass(frozen=True, eq=False, init=False)
class Scorecard(CardContent, Displayed):
    """Points for each level of each attribute, and a cut-off. More points are safer.

    A row's score is the sum of the points of its levels. It is approved if ``score >= cutoff - tolerance``.
    Cards are equal if their points, cut-off, bins, tolerance, reason codes, baselines and checks are.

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
        Each attribute's levels and how its cells are read, as in another card's `bins`. A card without them scores
        rows by its labels, which are categories, or ranges such as "<660", "660 to <700" and "700+". When it is
        attacked, it gets the scenario's bins wherever its labels are no ranges of its own.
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
    reason_codes : mapping, optional
        By attribute, what it is called as a reason, in place of its name: a text, or a text for each label, where
        "(other)" stands for unseen values. Gains and losses under one code are added up.
    baselines : mapping, optional
        By attribute, the points against which its reasons are measured, or a list of the labels whose best points
        count. By default the best ordinary level's, which is never that of empty cells or of a special code.
    reason_algorithm : {"pointsBelow", "pointsAbove"}, optional
        On which side of its baseline a level is a reason, as a PMML file states it. It needs a number in `baselines`
        for each attribute. By default it is the riskier side.
    checks : mapping of str to list of str, optional
        By name, the attributes that each check verifies. An applicant is checked only if the approval depends on
        those attributes. An attack takes each check's costs, `catch` and price from the scenario's check of that name.
    check_prices : mapping of str to float, optional
        What one use of each check costs. Several checks need them, as an applicant gets the cheapest set that will do.

    Attributes
    ----------
    points : mapping
        A read-only copy of each attribute's points: by label, or as a tuple if the labels are not known.
    cutoff, bins, unseen_points, tolerance, reason_codes, baselines, reason_algorithm, checks, check_prices
        As above. The mappings are read-only, and empty if they were not given.
    SUFFIXES : tuple of str
        The suffixes of the files that `write` can make.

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

    SUFFIXES: ClassVar[tuple[str, ...]] = tuple(WRITERS)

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
        reason_codes: Mapping[str, ReasonCode] | None = None,
        baselines: Mapping[str, Baseline] | None = None,
        reason_algorithm: ReasonAlgorithm | None = None,
        checks: Mapping[str, Sequence[str]] | None = None,
        check_prices: Mapping[str, float] | None = None,
    ) -> None:
        card = checked_content(
            points,
            cutoff,
            bins,
            unseen_points,
            tolerance,
            reason_codes=reason_codes,
            baselines=baselines,
            reason_algorithm=reason_algorithm,
            checks=checks,
            check_prices=check_prices,
        )
        if special is not None:
            card = with_special_codes(card, codes_by_attribute(special, card.bins))
        if higher_is_riskier:
            card = with_signs_turned(card)
        super().__init__(**vars(card))

    def __eq__(self, other: object) -> bool:
        return _comparable(self) == _comparable(other) if isinstance(other, Scorecard) else NotImplemented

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

        Notes
        -----
        In a points table:

        - Where one level ends at a whole number and the next starts one higher, one of them takes the fractions
          between. `table` shows which.
        - Numbers beyond the first or last range get the points of other values, or else the attribute's fewest.
        - An edge that is closed on the other side than the rest becomes a special code, with the points of its own
          range.
        - Numbers may have signs for currency and percent, and marks for thousands: "30%" is 30. Ranges that make bins
          under either decimal mark, as "<1,000" and "1,000+" do, are refused.
        - Overlaps and gaps are refused. Under the header attribute, level, points, a gap may lie beside a single
          number, since a scenario labels its bins so.
        - In a table that has "%,%", nothing else parts a group of categories.
        - When the card scores, a cell may hold a range's own text, such as "18-29". Among categories, a cell "NA" gets
          the points of empty cells, unless the table lists "NA".

        In other tools' tables:

        - OptBinning prints groups of categories as arrays. One that was cut short with "...", or that does not show
          where each category ends, is refused.
        - scorecardpy's table is known by the row "basepoints" or by "%,%". Its category "missing" is an empty cell.
          Special values always get the points that the table lists. Version 0.1.9.7 of ``scorecard_ply`` misses them in
          a column of floats, so its scores differ on those rows.
        - toad's table is known by the columns name, value and score. Among numbers, an empty cell without a bin "nan"
          gets the points of -1, as in toad. Commas part a group, so a category that has a comma is found only if it is
          alone in its level.

        A card from PMML differs from an evaluator in these ways:

        - Categories match whatever their letter case and stray spaces. A file that gives two such spellings different
          points is refused.
        - A fraction in an integer field is not invalid. Text in a field of numbers is refused, unless the file lists
          it.
        - A special code in a float field matches its own value in 32 or 64 bits, and no other number that rounds to it.
        - An approved row gets no reason, and nor does a reason code whose differences add up to 0.
        - Without reason codes, reasons are measured against the best level of valid values. A single number that is
          scored unlike those on both sides of it is a special code, and is never that level.
        """
        if isinstance(path, str | os.PathLike):
            card = read_card(Path(path), cutoff)
        elif cutoff is None:
            raise LpgameError("A points table has no cut-off. Give one with cutoff=.")
        else:
            card = checked_content(path, cutoff)
        return cls(**vars(card), special=special, higher_is_riskier=higher_is_riskier)

    def write(self, path: str | os.PathLike[str], *, dialect: str | None = None) -> None:
        """Write the card to a file, whole or not at all.

        Parameters
        ----------
        path : str or path
            Its suffix chooses the format: .json, .csv for a points table, .sql for one expression that gives the
            score, or .pmml for a PMML Scorecard. With checks, the SQL lists three: points, decision and checks.
        dialect : str, optional
            The database that is to run the SQL, by sqlglot's name for it, such as "postgres", or "mysql" for
            MariaDB too. By default the SQL serves DuckDB and SQLite.

        Raises
        ------
        LpgameError
            If the suffix or the dialect is unknown, the format cannot express the card, a column must be cleaned
            before SQL can read it, or the file cannot be written.

        Notes
        -----
        In SQL, a few rare spellings of a category count as new, although Python would know them. Normalise such columns
        first:

        - Unicode's compatibility forms, such as full-width letters and ligatures, unless the level's label is spelt so;
        - spaces other than the plain one, the tab, line breaks and the no-break space;
        - where the database lowers only ASCII, as SQLite does, a text with over four other letters whose case is not
          lower, upper, title or that of the label.

        In PMML, compatibility forms count as new too. An output has "card_" before its name if a column has that name,
        and a card with infinite points has no reasons. The header holds the card's JSON, from which `read` restores it,
        and a digest of the JSON and the model. A file without a digest is refused if its model differs from its JSON.

        Neither SQLite nor PMML refuses a 30 February. SQLite gives NULL for a column that the table lacks.
        """
        write_card(self, Path(path), dialect)

    @staticmethod
    def dialects() -> tuple[str, ...]:
        """Name the dialects of SQL.

        Returns
        -------
        tuple of str
            What `write` takes as its `dialect`.
        """
        return tuple(dialect_names())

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
        return points_frame(self)

    @overload
    def score(self, rows: Applicant, scenario: FileSettings | None = None) -> float: ...
    @overload
    def score(self, rows: Source, scenario: FileSettings | None = None) -> Floats: ...
    def score(self, rows: "Applicant | Source", scenario: FileSettings | None = None) -> float | Floats:
        """The sum of each row's points.

        Parameters
        ----------
        rows : DataFrame, Arrow table, path, mapping or Series
            Raw rows with a column for each of the card's attributes, or one applicant's values by those names. The
            label is not needed. Values that the card does not know are counted in a warning of the logger `lpgame`.
        scenario : Scenario, optional
            Says how to read a file that does not show it, by `separator`, `decimal` and the like. It also
            gives the `special` codes that a table of OptBinning leaves open. Its other keys are not used.

        Returns
        -------
        ndarray of float, or float
            The scores, in the order of the rows, or that of one applicant. A file's line with no filled cell is
            not a row.

        Raises
        ------
        LpgameError
            If the card lacks bins and its labels do not prove them, if a column is missing, or if a cell cannot
            be read or has no points.
        """
        if isinstance(rows, Mapping | pd.Series):
            return self._scorer(scenario).score(rows)
        return total_points(*self._levels(rows, scenario))

    @overload
    def approves(self, rows: Applicant, scenario: FileSettings | None = None) -> bool: ...
    @overload
    def approves(self, rows: Source, scenario: FileSettings | None = None) -> Booleans: ...
    def approves(self, rows: "Applicant | Source", scenario: FileSettings | None = None) -> bool | Booleans:
        """Whether each row's score reaches the cut-off. That includes the rows that `decide` sends to a check.

        Parameters
        ----------
        rows : DataFrame, Arrow table, path, mapping or Series
            Raw rows or one applicant, as for `score`.
        scenario : Scenario, optional
            How to read a file, as for `score`.

        Returns
        -------
        ndarray of bool, or bool
            The decisions, in the order of the rows, or that on one applicant.

        Raises
        ------
        LpgameError
            Where `score` does.
        """
        return self.score(rows, scenario) >= least_approved(self)

    def reasons(self, rows: Source, scenario: FileSettings | None = None, *, most: int = MAIN_REASONS) -> pd.DataFrame:
        """The main reasons for which each row is declined.

        A reason is an attribute on which the row loses points against that attribute's best ordinary level, never
        against that of empty cells or of a special code. A card's `baselines` take the place of that level. The
        largest loss comes first, and equal losses are in the card's order.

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
            on hold names of attributes, or the card's `reason_codes`. They are empty for an approved row, and where no
            further attribute loses.

        Raises
        ------
        LpgameError
            Where `score` does.
        """
        most = check_whole_number("most", most, least=1)
        reasons = main_reasons(*self._levels(rows, scenario), most)
        return reasons.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else reasons

    @overload
    def decide(self, rows: Applicant, scenario: FileSettings | None = None) -> dict[str, Any]: ...
    @overload
    def decide(self, rows: Source, scenario: FileSettings | None = None) -> pd.DataFrame: ...
    def decide(self, rows: "Applicant | Source", scenario: FileSettings | None = None) -> dict[str, Any] | pd.DataFrame:
        """Each row's points, the decision, the checks to run, and the main reasons for a decline.

        Parameters
        ----------
        rows : DataFrame, Arrow table, path, mapping or Series
            Raw rows or one applicant, as for `score`.
        scenario : Scenario, optional
            How to read a file, as for `score`.

        Returns
        -------
        DataFrame or dict
            One row for each of `rows`, with their index if they have one. The columns are points, decision, checks,
            and reason_1 to reason_4, as `reasons` gives them. The decision is "approve", "decline", or "check" if the
            approval depends on what the card's checks verify. Then checks names the cheapest set that secures it,
            joined by ", ". Otherwise it is None. One applicant gets a dict with those keys.

        Raises
        ------
        LpgameError
            Where `score` does.

        Examples
        --------
        >>> import lpgame as lg
        >>> import pandas as pd
        >>> card = lg.Scorecard({"fico": {"<660": 0, "660+": 20}}, cutoff=20)
        >>> card.decide(pd.DataFrame({"fico": [640, 710]}))[["points", "decision", "reason_1"]]
           points decision reason_1
        0     0.0  decline     fico
        1    20.0  approve     None
        >>> card.decide({"fico": 640})["reason_1"]
        'fico'
        """
        if isinstance(rows, Mapping | pd.Series):
            return self._scorer(scenario).decide(rows)
        decisions = decision_table(*self._levels(rows, scenario))
        return decisions.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else decisions

    def _levels(self, rows: Source, scenario: FileSettings | None) -> tuple[CardContent, dict[str, Levels]]:
        """The card with its bins, and the rows' levels in them."""
        card, doubts = with_bins(with_scenario_codes(self, scenario)), Doubts()
        levels = levels_in(card, rows, scenario or FileSettings(), doubts)
        doubts.log()
        return card, levels

    def _scorer(self, scenario: FileSettings | None) -> ApplicantScorer:
        """The scorer of single applicants. The last one is kept, as it takes milliseconds to make."""
        kept: tuple[FileSettings | None, ApplicantScorer] | None = vars(self).get("_kept_scorer")
        if kept is None or kept[0] is not scenario:
            scorer = ApplicantScorer(with_bins(with_scenario_codes(self, scenario)), scenario or FileSettings())
            kept = vars(self)["_kept_scorer"] = scenario, scorer
        return kept[1]


def with_scenario_codes(card: Scorecard, scenario: FileSettings | None) -> Scorecard:
    """The card with the scenario's special codes, where it has points for codes that it does not name."""
    if not isinstance(scenario, Scenario):
        return card
    codes: dict[str, SpecialCodes] = {}
    for name, bins in card.bins.items():
        if name in scenario.attributes:
            values = [each.value for each in scenario.attributes[name].special]
            codes[name] = [value for value in values if key(value) not in bins.by_key]
    return Scorecard(**vars(with_special_codes(card, codes)))


def _comparable(card: Scorecard) -> list[object]:
    """All that a card holds, in a form that compares by value."""
    content: list[object] = [card.points, card.cutoff, card.unseen_points, card.tolerance]
    content += [card.reason_codes, card.baselines, card.reason_algorithm, list(card.checks.items()), card.check_prices]
    for name in sorted(card.bins):
        parts = [getattr(card.bins[name], each.name) for each in fields(Bins)]
        content.append([part.tolist() if isinstance(part, np.ndarray) else part for part in parts])
    return content
