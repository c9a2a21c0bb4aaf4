"""The lies that can be told in columns that go together, or that are computed from others.

Such columns are one bundle of the knapsack. An option is one choice in each, and each column pays for its own part.

- Under `together`, the options are those whose levels some training row has.
- Under `follows`, a driver is tried at the nearest number of each of its choices, and wherever a column that follows it
  crosses a cut. An option's cheapest number is one of those, as long as only one of a column's drivers can move.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.attack.choices import Choices, Priced, multiples_from
from lpgame.scorecards.attack.prices import Bundles, Prices
from lpgame.scorecards.cards.labels import listed
from lpgame.tables.amounts import followed, powers_by_position, without_rounding
from lpgame.tables.applicants import Applicants, Selection
from lpgame.tables.groups import combinations_in, row_kinds

_MOST_TRIES = 5_000  # of one row, for all drivers of a bundle together
_NUDGE = 1e-9  # of a number without a step: so far to either side of a crossing it is tried too


@dataclass(frozen=True, eq=False)
class Offers:
    """What some rows can show under one rule, and at what price.

    Attributes
    ----------
    bundles : Bundles
        Their options are made of the columns' `Choices`.
    prices : Prices
        By column, what it adds to each option of its bundle.
    numbers : mapping of int to array
        For each driver and each column that follows, the number that it shows, by origin and option. NaN is no amount.
    is_exact : bool
        Whether no option has a lower price than it has here.
    """

    bundles: Bundles
    prices: Prices
    numbers: Mapping[int, Floats] = field(default_factory=dict)
    is_exact: bool = True

    @classmethod
    def alone(cls, by_column: Sequence[Priced]) -> "Offers":
        """Each column on its own, as if no other mattered."""
        levels, origins, costs = zip(*by_column, strict=True)
        prices = Prices(np.column_stack(levels), np.column_stack(origins), costs)
        return cls(Bundles.alone([each.shape[1] for each in costs]), prices)

    def bundled(self, choices: Sequence[Choices], rows: Applicants) -> "Offers":
        """These offers of lone columns, under the scenario's `follows` and `together`."""
        names, scenario, prices = [each.bins.name for each in choices], rows.scenario, self.prices
        parts = {
            at: _Bundle([at], options, prices.levels[:, at], prices.origins[:, at], {at: prices.costs[at]}, {})
            for at, options in enumerate(self.bundles.options)
        }
        is_exact = True
        for ratio in scenario.ratios:
            if set(ratio) <= set(names):
                powers = powers_by_position(scenario.attributes, names, ratio)
                is_exact &= all(sum(choices[at].ladder.can_move for at in own) <= 1 for own in powers.values())
                part = _with_followers(parts, powers, choices, rows)
                parts |= dict.fromkeys(part.columns, part)
        for together in scenario.together:
            if set(together) <= set(names):
                part = _together(parts, [names.index(name) for name in together], choices)
                parts |= dict.fromkeys(part.columns, part)

        distinct = [part for at, part in parts.items() if at == min(part.columns)]
        by_column = Prices(
            np.column_stack([part.own for part in parts.values()]),
            np.column_stack([part.origins for part in parts.values()]),
            [part.costs[at] for at, part in parts.items()],
        )
        numbers = {at: own for part in distinct for at, own in part.numbers.items()}
        bundles = Bundles([part.columns for part in distinct], [part.options for part in distinct])
        return replace(self, bundles=bundles, prices=by_column, numbers=numbers, is_exact=is_exact)

    def by_option(self, by_choice: Sequence[Floats]) -> list[Floats]:
        """For each column, what its choice in each option of its bundle has."""
        if self.bundles.are_alone:
            return list(by_choice)
        pairs = zip(self.bundles.members, self.bundles.options, strict=True)
        found = {
            at: by_choice[at][own] for members, options in pairs for at, own in zip(members, options.T, strict=True)
        }
        return [found[at] for at in sorted(found)]

    def for_columns(self, options: Integers) -> Integers:
        """By row and column, the option of the column's bundle."""
        if self.bundles.are_alone:
            return options
        bundle_of = {at: bundle for bundle, members in enumerate(self.bundles.members) for at in members}
        return options[:, [bundle_of[at] for at in sorted(bundle_of)]]


class _Bundle(NamedTuple):
    """A bundle while it is put together. `costs` and `numbers` have a table for a column, by origin and option."""

    columns: list[int]
    options: Integers
    own: Integers
    origins: Integers
    costs: dict[int, Floats]
    numbers: dict[int, Floats]


class _Tries(NamedTuple):
    """What a column shows and pays, by origin and try."""

    choices: Integers
    numbers: Floats
    prices: Floats

    def take(self, tries: Selection) -> "_Tries":
        return _Tries(self.choices[:, tries], self.numbers[:, tries], self.prices[:, tries])


def _with_followers(
    parts: Mapping[int, _Bundle],
    powers: Mapping[int, Mapping[int, float]],
    choices: Sequence[Choices],
    rows: Applicants,
) -> _Bundle:
    """The bundle of some drivers and the columns that follow them. `powers` is by follower, and then by driver."""
    drivers = sorted({driver for own in powers.values() for driver in own})
    columns = [*drivers, *powers]
    amounts = {at: choices[at].amounts(rows) for at in columns}
    keys = [np.unique(each, return_inverse=True)[1] for each in amounts.values()]
    origins, firsts = row_kinds([*(parts[at].own for at in columns), *keys])
    own = {at: parts[at].own[firsts, None] for at in columns}
    amounts = {at: amounts[at][firsts, None] for at in columns}

    by_driver = []
    for at in drivers:
        with np.errstate(all="ignore"):
            crossings = [
                amounts[at] * (choices[follower].cuts / amounts[follower]) ** (1 / its_powers[at])
                for follower, its_powers in powers.items()
                if at in its_powers
            ]
        plain_prices = parts[at].costs[at][parts[at].origins[firsts]]
        by_driver.append(_tries(choices[at], own[at], amounts[at], plain_prices, np.hstack(crossings)))
    counts = [each.prices.shape[1] for each in by_driver]
    if np.prod(counts, dtype=float) > _MOST_TRIES:
        raise LpgameError(
            f"A row can fake {listed(choices[at].bins.name for at in drivers)}, which other columns follow, in over "
            f"{_MOST_TRIES:,} ways. Give them fewer bins, or make one of them fixed."
        )
    picks = np.indices(counts).reshape(len(drivers), -1)
    tries = {at: each.take(pick) for at, each, pick in zip(drivers, by_driver, picks, strict=True)}
    for at, its_powers in powers.items():
        numbers = followed(amounts[at], [(amounts[each], tries[each].numbers, its_powers[each]) for each in its_powers])
        is_kept = np.isnan(numbers) | (numbers == amounts[at])
        shown = np.where(is_kept, own[at], choices[at].cuts.searchsorted(numbers, side="right"))
        tries[at] = _Tries(shown, numbers, np.where(is_kept | choices[at].ladder.allows(numbers), 0.0, np.inf))
    return _cheapest_for_each_option(tries, own, origins)


def _tries(choices: Choices, own: Integers, amounts: Floats, plain_prices: Floats, crossings: Floats) -> _Tries:
    """A driver's tries: each of its choices at its `plain_prices`, and the numbers at and beside the `crossings`."""
    every_choice = np.broadcast_to(np.arange(len(choices)), plain_prices.shape)
    nearest = choices.nearest_amounts(own, every_choice)

    crossings = without_rounding(np.where(np.isfinite(crossings), crossings, np.nan))
    if step := choices.ladder.step:
        numbers = np.hstack([multiples_from(crossings + (shift - 0.5) * step, step) for shift in (-1, 0, 1)])
    else:
        numbers = np.hstack([crossings * (1 + shift * _NUDGE) for shift in (-1, 0, 1)])
    shown = choices.cuts.searchsorted(numbers, side="right")
    is_possible = choices.ladder.allows(numbers) & (choices.is_open & choices.is_amount)[shown]
    origin, prices = np.nonzero(is_possible)[0], np.full(numbers.shape, np.inf)
    prices[is_possible] = choices.prices_of_numbers(own[origin, 0], amounts[origin, 0], numbers[is_possible])

    # Staying put is the first try, so that it wins a tie. No later try repeats it.
    plain_prices = np.where(every_choice == own, np.inf, plain_prices)
    prices[numbers == amounts] = np.inf
    all_prices = np.hstack([np.zeros(own.shape), plain_prices, prices])
    tries = _Tries(np.hstack([own, every_choice, shown]), np.hstack([amounts, nearest, numbers]), all_prices)
    return tries.take(np.isfinite(all_prices).any(axis=0))


def _cheapest_for_each_option(tries: Mapping[int, _Tries], own: Mapping[int, Integers], origins: Integers) -> _Bundle:
    """The bundle whose options are what these tries reach, each by the cheapest try that reaches it."""
    totals = np.asarray(sum(each.prices for each in tries.values()))
    shown = [np.hstack([own[at], np.where(np.isinf(totals), own[at], each.choices)]) for at, each in tries.items()]
    option_of, firsts = row_kinds([each.ravel() for each in shown])
    own_options, option_of_try = np.split(option_of.reshape(len(totals), -1), [1], axis=1)
    lines = np.arange(len(totals))
    best = np.full((len(totals), len(firsts)), -1)
    for tried in totals.argsort(axis=1, kind="stable").T[::-1]:  # the dearest first, so that the cheapest stays
        best[lines, option_of_try[lines, tried]] = tried
    costs = {at: np.where(best < 0, np.inf, each.prices[lines[:, None], best]) for at, each in tries.items()}
    numbers = {at: each.numbers[lines[:, None], best] for at, each in tries.items()}
    options = np.column_stack([each.ravel()[firsts] for each in shown])
    return _Bundle(list(tries), options, own_options[origins, 0], origins, costs, numbers)


def _together(parts: Mapping[int, _Bundle], columns: Sequence[int], choices: Sequence[Choices]) -> _Bundle:
    """The bundle of the parts that hold these columns, whose levels must be those of some training row."""
    joined = list({min(parts[at].columns): parts[at] for at in columns}.values())
    ladders = [choices[at].ladder for at in columns]
    combinations, _ = combinations_in({each.bins.name: each.training.levels(each.bins) for each in ladders})
    table = pd.DataFrame(combinations, columns=list(columns))
    for number, part in enumerate(joined):
        pairs = zip(part.columns, part.options.T, strict=True)
        levels = pd.DataFrame({at: choices[at].ladder_levels[own] for at, own in pairs if at in columns})
        table = table.merge(levels.reset_index(names=f"option of {number}"), on=list(levels.columns))
    allowed = table.drop(columns=list(columns)).to_numpy(dtype=np.intp)

    # A row whose own combination no training row has keeps it, but nobody else can show it.
    listed_picks = np.vstack([allowed, np.column_stack([part.own for part in joined])])
    option_of, firsts = row_kinds(list(listed_picks.T))
    open_options, own = np.split(option_of, [len(allowed)])
    origins, rows = row_kinds([part.origins for part in joined])
    every_option = np.arange(len(firsts))
    can_show = np.isin(every_option, open_options) | (every_option == own[rows, None])

    costs: dict[int, Floats] = {}
    numbers: dict[int, Floats] = {}
    options = []
    for part, picks in zip(joined, listed_picks[firsts].T, strict=True):
        cells = np.ix_(part.origins[rows], picks)
        costs |= {at: np.where(can_show, each[cells], np.inf) for at, each in part.costs.items()}
        numbers |= {at: each[cells] for at, each in part.numbers.items()}
        options.append(part.options[picks])
    return _Bundle([at for part in joined for at in part.columns], np.hstack(options), own, origins, costs, numbers)
