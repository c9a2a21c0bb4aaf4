"""What a row can show in one attribute, under one rule.

The rule's levels and the ladder's cut across each other. A choice is a piece of both: a range of numbers or a run of
categories within one level of each. So all its values score alike, and the nearest of them is the cheapest. Values that
the rule has no level for are choices too, at one further level after those of its bins.
"""

import datetime
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lpgame.model.attribute import Attribute
from lpgame.model.costs import MatrixCost
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.ladder import Ladder, Places, cuts_of, follows_the_card
from lpgame.scorecards.cards.content import UNSEEN_LABEL
from lpgame.scorecards.cards.labels import listed
from lpgame.tables.amounts import amounts_in, check_holds_numbers
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins
from lpgame.tables.columns.cells import key, numbers_among, printed
from lpgame.tables.columns.dates import date_of
from lpgame.tables.columns.reading import Column

_DIGITS = 15  # that a float always keeps. A multiple of a step is rounded to them, so that 3 * 0.1 is 0.3

Priced: TypeAlias = tuple[Integers, Integers, Floats]  # each row's own choice, its origin, and the prices by origin


class End(NamedTuple):
    """Where each choice is entered from one side."""

    values: NDArray[Any]  # what is shown: a number, a date, a category, or None for an empty cell
    numbers: Floats  # to which distances count. Without a step that is the edge, even one that the choice leaves out
    shares: Floats  # of the rows at its ladder level, those that lie before it


class _Pieces(NamedTuple):
    """Some choices: their levels on the ladder and on the rule, their two ends, and whether they hold a value."""

    ladder_levels: Integers
    rule_levels: Integers
    low: End
    high: End
    can_be_shown: Booleans


@dataclass(frozen=True, eq=False)
class Choices:
    """All choices of one attribute. The ranges of numbers come first, in their order.

    Attributes
    ----------
    ladder : Ladder
        The scenario's levels and costs.
    bins : Bins
        The rule's levels.
    ladder_levels, rule_levels : array
        Each choice's level on the two.
    low, high : End
        Where each is entered from below, and from above.
    is_open : array of bool
        Whether a row can move there.
    cuts : array
        The least number of each range but the first.
    by_key : mapping of str to int
        The choice of each category, of each code and of empty cells.
    others : mapping of int to int
        By the rule's level, the choice for whatever else falls in it.
    """

    ladder: Ladder
    bins: Bins
    ladder_levels: Integers
    rule_levels: Integers
    low: End
    high: End
    is_open: Booleans
    cuts: Floats
    by_key: Mapping[str, int]
    others: Mapping[int, int]

    @classmethod
    def of(cls, ladder: Ladder, bins: Bins, *, scores_unseen: bool) -> "Choices":
        """With `scores_unseen`, a row may also show a value that the rule's bins have no level for."""
        size = len(bins.labels)
        cuts, ranges = np.empty(0), []
        by_key: dict[str, int] = {}
        if ladder.bins.is_numeric:
            cuts, pieces, by_key = _ranges(ladder, bins)
            ranges.append(pieces)
        first_run = sum(len(each.rule_levels) for each in ranges)
        runs, run_of_key = _runs(ladder, bins, without=by_key)
        by_key |= {its_key: first_run + run for its_key, run in run_of_key.items()}

        others = _others(ladder, bins, covered=np.concatenate([each.rule_levels for each in (*ranges, runs)]))

        ladder_levels, rule_levels, lows, highs, can_be_shown = zip(*ranges, runs, others, strict=True)
        low, high = (End(*map(np.concatenate, zip(*ends, strict=True))) for ends in (lows, highs))
        all_rule_levels = np.concatenate(rule_levels)
        first_other = len(all_rule_levels) - len(others.rule_levels)
        choices = cls(
            ladder=ladder,
            bins=bins,
            ladder_levels=np.concatenate(ladder_levels),
            rule_levels=all_rule_levels,
            low=low,
            high=high,
            is_open=np.concatenate(can_be_shown) & (scores_unseen | (all_rule_levels < size)),
            cuts=cuts,
            by_key=by_key,
            others={level: first_other + at for at, level in enumerate(others.rule_levels.tolist())},
        )
        return choices._open_where_the_profit_is_known()

    def __len__(self) -> int:
        return len(self.rule_levels)

    def priced(self, rows: Applicants) -> Priced:
        """What these rows pay for each choice."""
        column = rows.column(self.bins.name, self.ladder.bins.reading)
        own = self._own_choices(column, rows)
        origins, origin_choices, origin_numbers = own, np.arange(len(self)), self.low.numbers
        if self.ladder.counts_units:  # each number is then an origin of its own
            is_amount = ~np.isnan(column.numbers)
            amounts, origin_of_amount = np.unique(column.numbers[is_amount], return_inverse=True)
            origins = own.copy()
            origins[is_amount] = len(self) + origin_of_amount
            origin_choices = np.append(origin_choices, self.cuts.searchsorted(amounts, side="right"))
            origin_numbers = np.append(origin_numbers, amounts)

        is_up = self.is_up(origin_choices[:, None], np.arange(len(self)))
        shown = Places(self.ladder_levels, np.where(is_up, self.low.numbers, self.high.numbers))
        starts = Places(self.ladder_levels[origin_choices, None], origin_numbers[:, None])
        prices = self.ladder.prices(starts, shown, np.where(is_up, self.low.shares, self.high.shares), is_up)
        prices[:, ~self.is_open] = np.inf
        prices[np.arange(len(prices)), origin_choices] = 0.0
        return own, origins, prices

    def prices_of_numbers(self, own: Integers, own_numbers: Floats, numbers: Floats) -> Floats:
        """What rows with these own choices and numbers pay to show exactly those numbers."""
        levels, own_levels = _levels_of_numbers(self.ladder.bins, numbers), self.ladder_levels[own]
        is_up = (levels > own_levels) | ((levels == own_levels) & (numbers > own_numbers))
        shares = np.zeros(len(numbers))
        if self.ladder.counts_levels:
            shares = np.where(is_up, *self.ladder.shares_before(levels, numbers, np.nextafter(numbers, np.inf)))
        prices = self.ladder.prices(Places(own_levels, own_numbers), Places(levels, numbers), shares, is_up)
        return np.where(numbers == own_numbers, 0.0, prices)

    def is_up(self, own: Integers, shown: Integers) -> Booleans:
        """Whether each move from one choice to another goes up the ladder."""
        own_levels, levels = self.ladder_levels[own], self.ladder_levels[shown]
        return np.asarray((levels > own_levels) | ((levels == own_levels) & (shown > own)))

    def values_shown(self, own: Integers, shown: Integers) -> NDArray[Any]:
        """The nearest value of each shown choice."""
        return np.where(self.is_up(own, shown), self.low.values[shown], self.high.values[shown])

    def amounts(self, rows: Applicants) -> Floats:
        """Each row's own number, or NaN if it is no amount. This is for a part of a ratio."""
        bins = self.ladder.bins
        check_holds_numbers(bins)
        return amounts_in(rows.column(bins.name, bins.reading), bins, self.ladder.spec)

    @cached_property
    def is_amount(self) -> Booleans:
        """Whether each choice is a range of ordinary numbers."""
        is_range = np.arange(len(self)) <= len(self.cuts)
        return np.asarray(is_range & np.isin(self.ladder_levels, self.ladder.bins.ordinary_levels))

    def nearest_amounts(self, own: Integers, shown: Integers) -> Floats:
        """As `values_shown`, but NaN for what is no amount."""
        low, high = (np.where(self.is_amount, end.values, np.nan).astype(float) for end in (self.low, self.high))
        return np.where(self.is_up(own, shown), low[shown], high[shown])

    def _own_choices(self, column: Column, rows: Applicants) -> Integers:
        keys = [*map(key, column.categories), EMPTY_KEY]
        own = np.array([self.by_key.get(each, -1) for each in keys])[column.codes]
        if column.is_numeric:
            own = np.where(np.isnan(column.numbers), own, self.cuts.searchsorted(column.numbers, side="right"))
        levels = rows.levels(self.bins) % (len(self.bins.labels) + 1)  # UNSEEN becomes the further level
        is_other = (own < 0) | (self.rule_levels[own] != levels)
        own[is_other] = [self.others[level] for level in levels[is_other].tolist()]
        return np.asarray(own)

    @cached_property
    def parts(self) -> Floats:
        """The attribute's part of a bad row's profit at each choice. It is NaN where a profit by level has none."""
        name, training = self.bins.name, self.ladder.training
        profit = training.stakes.profit
        if not isinstance(profit, Mapping):
            return np.full(len(self), profit / len(training.scenario.attributes))
        is_by_card = follows_the_card(np.size(profit.get(name, 0.0)), self.bins, training.scenario.attributes[name])
        bins, levels = (self.bins, self.rule_levels) if is_by_card else (self.ladder.bins, self.ladder_levels)
        shares, own_profit = np.ones(len(bins.labels)), {name: profit[name]} if name in profit else {}
        (part,) = Game([Attribute(name, good=shares, bad=shares, levels=bins.labels)], own_profit).parts
        return np.append(part, [np.nan if np.ptp(part) else part[0]] * 2)[levels]

    def _open_where_the_profit_is_known(self) -> "Choices":
        """Without a profit, a value that has no level is not shown, and one that has points of its own is refused."""
        is_unknown = np.isnan(self.parts) & self.is_open
        levels = [level for level in self.rule_levels[is_unknown].tolist() if level < len(self.bins.labels)]
        if levels and any(cost.quoted_price < np.inf for cost in self.ladder.costs[:1]):
            raise LpgameError(
                f"The score has points for {listed(self.bins.labels[level] for level in levels)} of "
                f"{self.bins.name!r}, which no row has, so the profit by level does not say what showing it earns. "
                "Make it a level with order, edges or missing = {}, and give its profit."
            )
        return replace(self, is_open=self.is_open & ~is_unknown)

    def refuse_cut_in_matrix(self, risks: Floats) -> None:
        """A matrix has no price for a move within one of its levels, so the risks there must not differ."""
        if not any(isinstance(cost, MatrixCost) for cost in self.ladder.costs):
            return
        labels = self.ladder.bins.labels
        for level, label in enumerate(labels):
            inside = np.flatnonzero((self.ladder_levels == level) & self.is_open)
            if differing := inside[1:][np.diff(risks[inside]) != 0].tolist():
                at = differing[0]
                edge = self.low.values[at] if at > len(self.cuts) else _edge_before(at, self)
                raise LpgameError(
                    f"The score cuts {self.bins.name!r} at {printed(edge)}, inside the level {label!r} of its cost "
                    "matrix, which has no price for that move. Give the scenario that level too, or another cost."
                )


def _others(ladder: Ladder, bins: Bins, covered: Integers) -> _Pieces:
    """The choices for values that the ladder has no level for. `covered` are the rule's levels that others reach."""
    unseen = len(bins.labels)
    # Where the two read cells differently, a cell that is new to the ladder can be at any of the rule's levels.
    levels = np.array([unseen]) if ladder.bins.reading == bins.reading else np.arange(unseen + 1)
    is_the_only_way = np.isin(levels, bins.ordinary_levels) & ~np.isin(levels, covered)
    # Anyone can make up a new category, but every number has a bin.
    can_be_shown = np.where(levels == unseen, not bins.is_numeric, is_the_only_way)
    end = End(_a_value_at_each_level(bins)[levels], np.full(len(levels), np.nan), np.zeros(len(levels)))
    return _Pieces(np.full(len(levels), ladder.other_level), levels, end, end, can_be_shown)


def _a_value_at_each_level(bins: Bins) -> NDArray[Any]:
    """A number in each bin of numbers, and otherwise the label. Last comes a value that has no level."""
    values = np.array([*bins.labels, UNSEEN_LABEL], dtype=object)
    if len(cuts := cuts_of(bins)):
        inside = np.append(cuts[0] - 1, cuts)
        values[bins.ordinary_levels] = _as_values(np.ceil(inside) if bins.reading.kind == "dates" else inside, bins)
    return values


def _edge_before(choice: int, choices: Choices) -> object:
    """The rule's edge at which a range of numbers starts."""
    edges = choices.bins.edges[cuts_of(choices.bins) <= choices.cuts[choice - 1]]
    return _as_values(edges[-1:], choices.bins)[0] if len(edges) else choices.low.values[choice]


def _number_codes(ladder: Ladder, bins: Bins) -> dict[str, float]:
    """By key, the numbers that the ladder or the rule sets apart from their neighbours."""
    if ladder.bins.reading.kind != "numbers":
        return {}
    numbers = numbers_among([*bins.by_key, *ladder.bins.by_key])
    return {its_key: number for number, its_key in numbers.items() if np.isfinite(number)}


def _cuts_and_edges(ladder: Ladder, bins: Bins, codes: Iterable[float]) -> tuple[Floats, Floats]:
    """The least number of each range but the first, and its edge: the same number, or the one just before it."""
    edge_of_cut = {cut: code for code in codes for cut in (code, np.nextafter(code, np.inf))}
    for each in (ladder.bins, bins):
        if each.reading.kind == ladder.bins.reading.kind:
            edge_of_cut |= dict(zip(cuts_of(each).tolist(), each.edges.tolist(), strict=True))
    cuts = sorted(edge_of_cut)
    return np.array(cuts), np.array([edge_of_cut[cut] for cut in cuts])


def _ranges(ladder: Ladder, bins: Bins) -> tuple[Floats, _Pieces, dict[str, int]]:
    """The cuts between the ranges of numbers, the ranges, and the range of each code that is a number."""
    codes = _number_codes(ladder, bins)
    cuts, edges = _cuts_and_edges(ladder, bins, codes.values())
    starts, stops = np.append(-np.inf, cuts), np.append(cuts, np.inf)
    lowest, highest = starts, np.append(np.nextafter(cuts, -np.inf), np.inf)
    low_numbers, high_numbers = np.append(-np.inf, edges), np.append(edges, np.inf)
    inner = np.where(np.isinf(lowest), highest, lowest)
    ladder_levels, rule_levels = _levels_of_numbers(ladder.bins, inner), _levels_of_numbers(bins, inner)

    is_aside = np.isin(ladder_levels, list(ladder.bins.asides))
    least, greatest = ladder.limits
    is_within_limits = (highest >= least) & (lowest <= greatest)
    lowest, highest, low_numbers, high_numbers = (
        np.where(is_within_limits & ~is_aside, each.clip(least, greatest), each)
        for each in (lowest, highest, low_numbers, high_numbers)
    )
    has_value = is_within_limits
    if ladder.step is not None:
        first, last = multiples_from(lowest, ladder.step), -multiples_from(-highest, ladder.step)
        has_multiple = first <= last
        lowest, low_numbers = (np.where(has_multiple, first, each) for each in (lowest, low_numbers))
        highest, high_numbers = (np.where(has_multiple, last + 0.0, each) for each in (highest, high_numbers))
        # Only per_unit forbids a level that holds no multiple at all. A flat price knows no levels but the rule's.
        levels = rule_levels if ladder.is_flat else ladder_levels
        is_a_level = ~np.isin(levels, levels[has_multiple]) & (not ladder.counts_units)
        has_value = is_within_limits & (has_multiple | is_a_level)
    # The ends that are open to infinity are entered only from an empty cell or a code. Any value will do for those.
    lowest, highest = np.where(np.isinf(lowest), highest, lowest), np.where(np.isinf(highest), lowest, highest)
    lowest, highest = np.nan_to_num(lowest, posinf=0.0), np.nan_to_num(highest, posinf=0.0)

    below = above = np.zeros(len(starts))
    if ladder.counts_levels and len(cuts) > len(ladder.bins.edges):
        below, above = ladder.shares_before(ladder_levels, starts, stops)
    low = End(_as_values(lowest, ladder.bins), low_numbers, below)
    high = End(_as_values(highest, ladder.bins), high_numbers, above)
    by_key = {each: int(cuts.searchsorted(number, side="right")) for each, number in codes.items()}
    return cuts, _Pieces(ladder_levels, rule_levels, low, high, has_value | is_aside), by_key


def multiples_from(numbers: Floats, step: float) -> Floats:
    """The least multiple of the step that is not below each number."""
    decimals = _DIGITS - 1 - int(np.floor(np.log10(step)))
    step_digits = len(f"{step:.{max(decimals, 0)}f}".rstrip("0").partition(".")[2])
    nearest = np.round(numbers / step)
    multiples, next_ones = np.round(nearest * step, step_digits), np.round((nearest + 1) * step, step_digits)
    return np.where(multiples >= numbers, multiples, next_ones) + 0.0


def _runs(ladder: Ladder, bins: Bins, without: Mapping[str, int]) -> tuple[_Pieces, dict[str, int]]:
    """The runs of categories, words and empty cells that share both levels, and the run of each key."""
    keys = [each for each in dict.fromkeys([*ladder.bins.by_key, *bins.by_key, EMPTY_KEY]) if each not in without]
    levels = {}
    for each in keys:
        on_ladder = ladder.empty_level if each == EMPTY_KEY else ladder.bins.by_key.get(each, ladder.other_level)
        on_rule = bins.by_key.get(each, len(bins.labels))
        if each not in bins.by_key and (numbers := list(numbers_among([each]))):
            on_rule = int(_levels_of_numbers(bins, np.array(numbers))[0])
        levels[each] = (on_ladder, on_rule)
    keys.sort(key=lambda each: levels[each][0])
    runs = [list(members) for _, members in itertools.groupby(keys, key=levels.__getitem__)]
    ladder_levels, rule_levels = np.array([levels[run[0]] for run in runs]).T

    column = ladder.column
    spellings: dict[str, str | None] = {key(label): label for label in (*bins.labels, *column.categories)}
    spellings[EMPTY_KEY] = None
    below = above = np.zeros(len(runs))
    if ladder.counts_levels and len(set(ladder_levels.tolist())) < len(runs):
        weights = dict(zip(map(key, column.categories), ladder.tally.by_code, strict=False))
        rows = np.array([sum(weights.get(each, 0.0) for each in run) for run in runs])
        in_level = np.bincount(ladder_levels, rows)[ladder_levels]
        before = rows.cumsum() - rows
        before -= before[ladder_levels.searchsorted(ladder_levels)]
        in_level_or_none = np.where(in_level > 0, in_level, np.inf)
        below, above = before / in_level_or_none, (in_level - before - rows) / in_level_or_none

    def end(member: int, shares: Floats) -> End:
        values = np.array([spellings.get(run[member], run[member]) for run in runs], dtype=object)
        return End(values, np.full(len(runs), np.nan), shares)

    pieces = _Pieces(ladder_levels, rule_levels, end(0, below), end(-1, above), np.ones(len(runs), dtype=bool))
    return pieces, {each: at for at, run in enumerate(runs) for each in run}


def _levels_of_numbers(bins: Bins, numbers: Floats) -> Integers:
    """The level of each number. Among categories it has one only if it is one of them."""
    size = len(bins.labels)
    if not bins.is_numeric:
        by_number = {number: bins.by_key[each] for number, each in numbers_among(bins.by_key).items()}
        return np.array([by_number.get(number, size) for number in numbers.tolist()], dtype=np.intp)
    levels = bins.levels(Column(bins.reading, numbers, np.full(len(numbers), -1, dtype=np.int32), ()))
    return np.where(levels == UNSEEN, size, levels).astype(np.intp)


def _as_values(numbers: Floats, bins: Bins) -> NDArray[Any]:
    """Numbers as a user has them: days become dates."""
    values: list[float | datetime.date] = numbers.tolist()
    if bins.reading.kind == "dates":
        values = [date_of(day) for day in np.floor(numbers).tolist()]
    return np.array(values, dtype=object)
