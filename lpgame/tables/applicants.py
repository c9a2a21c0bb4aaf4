"""A table's good and bad rows, read once. Everything that is fitted to rows or measured on them starts here."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.group import group_name
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.model.stakes import Stakes
from lpgame.tables.binning import Binning
from lpgame.tables.bins import Bins, Levels
from lpgame.tables.columns.book import Book, book_of, class_means, normalised_weights, or_ones, read_amounts
from lpgame.tables.columns.cells import key
from lpgame.tables.columns.reading import Column, Reading
from lpgame.tables.counting import fit_column
from lpgame.tables.files.header import Wanted, folded
from lpgame.tables.files.sources import RawTable, Source, read_with_origin
from lpgame.tables.groups import CrossedColumns, fit_group, positions_in, settling_pairs
from lpgame.tables.labelled import LabelledCells
from lpgame.tables.labels import RowCounts, labels_in, recounted, sort_rows
from lpgame.tables.scenario import Scenario, stakes_of

Selection: TypeAlias = Integers | Booleans | slice

SAMPLE_PER_CLASS = 100_000  # bounds time and memory, and leaves a rate a standard error of at most 0.0016
_THREADS = 2  # parsing and sorting let other threads run, but each column in work takes memory


@dataclass(frozen=True, eq=False)
class Applicants:
    """Some of a table's good and bad rows: their values, labels, weights and money.

    A column is read when it is first asked for, and then kept. Levels on any bins are a view of the columns, and so
    are the scenario's own bins and the paper's game.

    Attributes
    ----------
    scenario : Scenario
        The attributes, their costs and the stakes.
    counts : RowCounts
        How many rows of the whole table are good, bad and left out.
    cells : LabelledCells
        The whole table, from which further columns can be read.
    positions : array or slice
        Where these rows are in the table. A slice stands for all of its rows.
    is_bad : array of bool
        The class of each row.
    book : Book
        The weight and the money of each row.
    stakes : Stakes
        Those of the whole table. A test table has its own share of bad, unless the scenario sets one.
    money_means : mapping of str to float
        The class mean of each of the scenario's money columns, in the training table.
    readings : dict of str to Reading
        How each attribute's cells are read. The training table's cells decide that, when they are first read.
    sampling_factors : tuple of float
        How many of the table's good rows, and of its bad rows, each one stands for. Outside a sample, both are 1.
    """

    scenario: Scenario
    counts: RowCounts
    cells: LabelledCells = field(repr=False)
    positions: Integers | slice
    is_bad: Booleans
    book: Book
    stakes: Stakes
    money_means: Mapping[str, Money]
    readings: dict[str, Reading]
    sampling_factors: tuple[float, float] = (1.0, 1.0)
    _columns: dict[tuple[str, Reading], Column] = field(default_factory=dict, repr=False)
    _levels: dict[Bins, Levels] = field(default_factory=dict, repr=False)
    _fitted: dict[str, tuple[Binning, Attribute]] = field(default_factory=dict, repr=False)
    _groups: dict[str, CrossedColumns] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.is_bad)

    @property
    def table_rows(self) -> Integers:
        """The position of each row in the table."""
        return np.arange(len(self)) if isinstance(self.positions, slice) else self.positions

    @property
    def index(self) -> "pd.Index[Any]":
        """The rows' labels in the user's DataFrame. Other tables have positions."""
        return self.cells.raw.row_labels[self.positions]

    @property
    def class_counts(self) -> dict[str, int]:
        """How many of these rows are good, and how many bad, each by its `count`."""
        good, bad = np.bincount(self.is_bad, self.book.counts, 2).tolist()
        return {"good": int(good), "bad": int(bad)}

    @cached_property
    def evidence(self) -> Floats | None:
        """The weights, scaled so that each class's add up to the number of equal rows that would tell as much."""
        if self.book.weights is None:
            return None
        weights, counts = self.book.weights, or_ones(self.book.counts, len(self))
        totals, squares = (np.bincount(self.is_bad, each) for each in (weights, weights**2 / counts))
        return np.asarray(weights * totals[self.is_bad.astype(np.intp)] / squares[self.is_bad.astype(np.intp)])

    @property
    def effective_class_sizes(self) -> Floats:
        """As how many equal applicants the table's good rows count, and its bad rows, even if these are a sample."""
        return np.asarray(np.bincount(self.is_bad, self.evidence) * np.array(self.sampling_factors))

    @property
    def strategic_shares(self) -> Floats:
        """Each row's chance of gaming a rule where that pays."""
        return np.where(self.is_bad, self.stakes.strategic_share, self.book.good_strategic_share)

    def column(self, name: str, reading: Reading | None = None) -> Column:
        """One attribute's values, as the scenario reads them or by the `reading` of a card's bins."""
        column = self.read_column(name, reading)
        self._columns[name, reading or self.readings[name]] = column
        return column

    def read_column(self, name: str, reading: Reading | None = None) -> Column:
        """As `column`, but it is not kept. A large table's columns would not fit in memory together."""
        reading = reading or self.readings.get(name)
        if reading is not None and (name, reading) in self._columns:
            return self._columns[name, reading]
        column = self.cells.read(name, reading)
        if reading is None:
            self.readings[name] = column.reading
        return column.take(self.positions)

    def levels(self, bins: Bins) -> Levels:
        """Each row's level on these bins, or `UNSEEN`."""
        if bins not in self._levels:
            self._levels[bins] = bins.levels(self.column(bins.name, bins.reading))
        return self._levels[bins]

    def take(self, rows: Selection) -> "Applicants":
        """Some of the rows. Their bins and their game are their own, and no longer those of all rows."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)  # positions pick from many columns faster than a mask does
        return replace(
            self,
            positions=self.table_rows[rows],
            is_bad=self.is_bad[rows],
            book=self.book.take(rows),
            _columns={key: column.take(rows) for key, column in self._columns.items()},
            _levels={bins: levels[rows] for bins, levels in self._levels.items()},
            _fitted={},
            _groups={},
        )

    def repeated(self, order: Integers, random: np.random.Generator) -> "Applicants":
        """The rows shuffled from this order, each as many times as its `count` says.

        Of a class of very many applicants, `SAMPLE_PER_CLASS` are taken at even distances.
        """
        if (counts := self.book.counts) is None:
            return self.take(random.permutation(order))
        times = np.zeros(len(order), dtype=np.intp)
        for in_class in (self.is_bad[order], ~self.is_bad[order]):
            running = counts[order[in_class]].cumsum()
            times[in_class] = np.diff((running * min(1, SAMPLE_PER_CLASS / running[-1])).round(), prepend=0)
        weights = normalised_weights(or_ones(self.book.weights, len(self)) / counts)
        each_once = replace(self, book=replace(self.book, weights=weights, counts=None))
        return each_once.take(random.permutation(order.repeat(times)))

    def standing_for(self, everyone: "Applicants") -> "Applicants":
        """These rows as a sample of a whole table, whose bins and game they get."""
        own = self.class_counts
        factors = (self.counts.good / own["good"], self.counts.bad / own["bad"])
        return replace(self, sampling_factors=factors, _fitted=everyone._fitted, _groups=everyone.groups)

    @cached_property
    def bad(self) -> "Applicants":
        """The bad rows."""
        return self.take(self.is_bad)

    def sample(self, rows: Integers) -> "Applicants":
        """These rows of a whole table, `standing_for` it. One reading of each column serves the bins and the sample."""
        columns = {}
        for name in self.scenario.attributes:
            column = self.read_column(name)
            self._fit(name, column)
            columns[name, column.reading] = column.take(rows)
        return replace(self.take(rows), _columns=columns).standing_for(self)

    def with_groups(self, groups: Integers | None) -> "Applicants":
        """These rows, of which those with the same number are one applicant's."""
        return replace(self, book=replace(self.book, groups=groups))

    def without_table(self) -> "Applicants":
        """These rows with the columns that have been read, so that a large table need not stay in memory."""
        raw = RawTable(pd.DataFrame(), index=self.cells.raw.row_labels)
        return replace(self, cells=replace(self.cells, raw=raw))

    @property
    def is_sampled(self) -> bool:
        """Whether these rows come from a sample of the table."""
        return max(self.sampling_factors) > 1

    @property
    def restoring_weights(self) -> Floats | None:
        """The rows' weights, raised to restore the class sizes of a sampled table."""
        if not self.is_sampled:
            return self.book.weights
        good_factor, bad_factor = self.sampling_factors
        return np.where(self.is_bad, bad_factor, good_factor) * or_ones(self.book.weights, len(self))

    def binning(self, name: str) -> Binning:
        """The bins that the scenario gives one attribute on these rows."""
        if name not in self._fitted:
            self._fit(name, self.column(name))
        return self._fitted[name][0]

    @property
    def binnings(self) -> dict[str, Binning]:
        """The bins of all attributes."""
        self._for_each_unfitted(lambda name: self.levels(self.binning(name).without_prices))
        return {name: self.binning(name) for name in self.scenario.attributes}

    @property
    def bins(self) -> dict[str, Bins]:
        """Those bins without the scenario's prices, as a card keeps them."""
        return {name: binning.without_prices for name, binning in self.binnings.items()}

    @cached_property
    def game_by_column(self) -> Game:
        """The game with each column alone, as on a card. Columns that are read only for it are not kept."""
        self._for_each_unfitted(lambda name: self._fit(name, self.read_column(name)))
        return Game([self._fitted[name][1] for name in self.scenario.attributes], **self.stakes.stake_arguments)

    @cached_property
    def game(self) -> Game:
        """The paper's game of these rows, in which columns that go together are one attribute."""
        by_column = self.game_by_column
        if not self.scenario.groups:
            return by_column
        groups, stakes = self.groups, self.stakes.stake_arguments
        attributes = {each.name: each for each in by_column.attributes}
        attributes |= {name: group.attribute for name, group in groups.items()}
        if isinstance(by_column.profit, Mapping):
            parts = dict(zip(by_column.names, by_column.parts, strict=True))
            for name, group in groups.items():
                pairs = zip(group.bins, group.combinations.T, strict=True)
                parts[name] = np.asarray(sum(parts[bins.name][levels] for bins, levels in pairs))
            stakes = stakes | {"profit": {name: parts[name] for name in self.scenario.columns_by_attribute}}
        return Game([attributes[name] for name in self.scenario.columns_by_attribute], **stakes)

    @property
    def groups(self) -> dict[str, CrossedColumns]:
        """The scenario's groups on these rows, by their names in the game."""
        for columns in self.scenario.groups:
            if group_name(columns) not in self._groups:
                bins = [self.binning(name).without_prices for name in columns]
                attributes, levels = [self._fitted[name][1] for name in columns], list(map(self.levels, bins))
                self._groups[group_name(columns)] = fit_group(attributes, bins, levels, self.is_bad, self.book.weights)
        return self._groups

    def levels_in_game(self, name: str, rows: "Applicants") -> Levels:
        """The level of some rows on an attribute of this table's game, or `UNSEEN`."""
        if group := self.groups.get(name):
            levels = np.column_stack([rows.levels(bins) for bins in group.bins])
            return positions_in(group.combinations, levels).astype(np.int16)
        return rows.levels(self.binning(name).without_prices)

    @property
    def settled_apart(self) -> list[tuple[str, str]]:
        """The pairs of columns of which the first settles the second, though the scenario lets each be faked alone."""
        scenario, levels = self.scenario, {name: self.levels(bins) for name, bins in self.bins.items()}
        return [
            pair
            for pair in settling_pairs(levels)
            if not any(set(pair) <= set(group) for group in scenario.groups)
            and not all(scenario.attributes[name].fixed for name in pair)
        ]

    def _for_each_unfitted(self, work: Callable[[str], object]) -> None:
        if names := [name for name in self.scenario.attributes if name not in self._fitted]:
            with ThreadPoolExecutor(_THREADS) as pool:
                list(pool.map(work, names))

    def _fit(self, name: str, column: Column) -> None:
        edge_weights = self.restoring_weights if self.is_sampled else None
        self._fitted[name] = fit_column(name, column, self.is_bad, self.scenario, self.book.weights, edge_weights)


def checked_scenario(scenario: object) -> Scenario:
    if not isinstance(scenario, Scenario):
        raise LpgameError(f"Expected a Scenario, not {type(scenario).__name__}. Read one with Scenario.read(path).")
    if folded(scenario.label) in map(folded, scenario.attributes):
        raise LpgameError(f"The label {scenario.label!r} is also under [attributes]. Remove it there.")
    return scenario


def read_applicants(source: Source, scenario: Scenario, *, every_column: bool = False) -> Applicants:
    """Read a table. With `every_column`, those that the scenario does not name are kept too, for a function."""
    wanted = Wanted(checked_scenario(scenario).label, scenario.columns)
    return applicants_in(read_with_origin(source, wanted, scenario, every_column=every_column), scenario)


def applicants_in(raw: RawTable, scenario: Scenario, training: Applicants | None = None) -> Applicants:
    """The good and bad rows of a table. A test table is read just as its `training` rows were."""
    raw = _with_listed_na(raw, scenario)
    counts, is_good, is_bad = sort_rows(raw.frame, scenario)
    cells = LabelledCells(scenario, raw, is_good | is_bad)
    factors = {}
    for use, name in {"weight": scenario.weight, "count": scenario.count}.items():
        if name is not None:
            factors[use] = read_amounts(raw.frame, name, cells.is_kept, cells.clues, use)
            cells = replace(cells, is_kept=cells.is_kept & (factors[use] != 0))
            if not (is_good & cells.is_kept).any() or not (is_bad & cells.is_kept).any():
                raise LpgameError(f"Column {name!r} gives a whole class the {use} 0. Check it.")

    positions = slice(None) if cells.is_kept.all() else np.flatnonzero(cells.is_kept)
    times = factors["count"][positions] if "count" in factors else None
    weights = normalised_weights(factors["weight"][positions], times) if "weight" in factors else None
    if times is not None:
        weights = or_ones(weights, len(times)) * times
    if factors:
        counts = recounted(counts, labels_in(raw.frame, scenario).take(positions), times, scenario)
    is_bad = is_bad[positions]
    money = {
        name: amount.times * read_amounts(raw.frame, amount.column, cells.is_kept, cells.clues, name)[positions]
        for name, amount in scenario.money_columns.items()
    }
    means = class_means(money, is_bad, weights) if training is None else training.money_means
    stakes = stakes_of(scenario, Book(weights).mean(is_bad), means)
    book = replace(book_of(scenario, is_bad, weights, money, means), counts=times)
    readings = {} if training is None else {name: bins.reading for name, bins in training.bins.items()}
    return Applicants(scenario, counts, cells, positions, is_bad, book, stakes, means, readings)


def _with_listed_na(raw: RawTable, scenario: Scenario) -> RawTable:
    """R's NA is a value where the scenario lists it as one, and says nothing of empty cells."""
    listed = {scenario.label: [*scenario.bad, *(scenario.good or ())]}
    for name, spec in scenario.attributes.items():
        if spec.missing is None:
            listed[name] = [*chain(*spec.order or ()), *(each.value for each in spec.special)]
    columns = {name: raw.with_na_as_text(raw.frame[name]) for name in listed if "na" in map(key, listed[name])}
    return replace(raw, frame=raw.frame.assign(**columns)) if columns else raw


def sample_by_class(is_bad: Booleans, random: np.random.Generator) -> Integers:
    """The positions of up to `SAMPLE_PER_CLASS` good rows, and then of as many bad ones."""
    samples = []
    for in_class in (~is_bad, is_bad):
        positions = np.flatnonzero(in_class)
        samples.append(random.choice(positions, min(len(positions), SAMPLE_PER_CLASS), replace=False))
    return np.concatenate(samples)
