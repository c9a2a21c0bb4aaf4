"""What a monitor knows before it sees new rows: the reference rows, and the attack on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import Outcome, attack
from lpgame.scorecards.attack.rule import Lies
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.checking import fewest_points
from lpgame.scorecards.cards.content import columns_with_points, least_approved, points_by_label
from lpgame.scorecards.monitor.bunching import Reference
from lpgame.scorecards.monitor.moments import Scores
from lpgame.tables.applicants import Applicants, Selection
from lpgame.tables.bins import Levels
from lpgame.tables.columns.book import or_ones
from lpgame.tables.groups import row_kinds


@dataclass(frozen=True, eq=False)
class Baseline:
    """A card on its reference rows. Each attribute has one further level, for values that the card does not know."""

    rule: CardRule
    applicants: Applicants

    @cached_property
    def card(self) -> Scorecard:
        """The attributes that count. A value without points gets the fewest, so that it is counted and not refused."""
        whole = self.rule.card
        names = columns_with_points(whole)
        if not names:
            raise LpgameError("The card gives everyone the same points, so there is nothing to game or to watch.")
        return Scorecard(
            {name: whole.points[name] for name in names},
            whole.cutoff,
            bins={name: whole.bins[name] for name in names},
            unseen_points={name: whole.unseen_points.get(name, fewest_points(whole, name)) for name in names},
            tolerance=whole.tolerance,
        )

    @cached_property
    def outcome(self) -> Outcome:
        """The attack at the scenario's costs of faking."""
        return attack(self.rule, Moves(self.applicants, self.applicants), explained=True)

    @cached_property
    def weights(self) -> Floats:
        return or_ones(self.applicants.book.weights, len(self.applicants))

    @cached_property
    def starts(self) -> Integers:
        """Each attribute's first level, and last the number of all."""
        return np.cumsum([0, *(len(bins.labels) + 1 for bins in self.card.bins.values())])

    def numbered(self, levels: Mapping[str, Levels], rows: Selection = slice(None)) -> Integers:
        """The levels of some rows, numbered through all attributes. UNSEEN is -1, and so takes an attribute's last."""
        numbers = np.split(np.arange(self.starts[-1]), self.starts[1:-1])
        return np.array([own.take(levels[name][rows]) for name, own in zip(self.card.bins, numbers, strict=True)]).T

    @cached_property
    def levels(self) -> Integers:
        return self.numbered({name: self.applicants.levels(bins) for name, bins in self.card.bins.items()})

    @cached_property
    def scores(self) -> Scores:
        card = self.card
        points = np.concatenate(
            [[*points_by_label(card, name).values(), card.unseen_points[name]] for name in card.bins]
        )
        totals = np.where(np.isfinite(points), points, 0.0)[self.levels].sum(axis=1)
        variance = np.average((totals - np.average(totals, weights=self.weights)) ** 2, weights=self.weights)
        return Scores(points, least_approved(card), float(np.sqrt(variance)) or 1.0)

    @cached_property
    def tendencies(self) -> Floats:
        """Each row's chance of being strategic, as a multiple of a bad row's."""
        return self.applicants.strategic_shares / self.applicants.stakes.strategic_share

    @cached_property
    def shown(self) -> Integers:
        """The levels that each row shows if it is strategic."""
        outcome, shown = self.outcome, self.levels.copy()
        ((bad, good),) = outcome.responses.values()
        self._put(shown, bad.lies, np.flatnonzero(outcome.is_bad))
        self._put(shown, good.lies, np.flatnonzero(~outcome.is_bad & ~outcome.passes))
        return shown

    @cached_property
    def reference(self) -> Reference:
        is_bad, kinds = self.applicants.is_bad, [self.shown]
        if not np.array_equal(with_free_lies := self._with_free_lies(), self.shown):
            kinds.append(with_free_lies)
        kind_of_row, rows = row_kinds(
            [*self.levels.T, *(column for each in kinds for column in each.T), is_bad.astype(np.intp)]
        )
        counts = np.bincount(kind_of_row, self.weights).astype(float)
        return Reference(self.scores, self.levels[rows], [each[rows] for each in kinds], counts, self.tendencies[rows])

    def _put(self, shown: Integers, lies: Lies, rows: Integers) -> None:
        names = list(self.rule.bins)
        for at, name in enumerate(self.card.bins):
            is_own = lies.attributes == names.index(name)
            shown[rows[lies.rows[is_own]], at] = self.starts[at] + lies.shown[is_own]

    def _with_free_lies(self) -> Integers:
        """The levels shown, if each liar also takes the most points that he can have for nothing."""
        shown, names = self.shown.copy(), list(self.rule.bins)
        movers = np.flatnonzero((shown != self.levels).any(axis=1))
        if not len(movers):
            return shown
        moves = Moves(self.applicants.take(movers), self.applicants, self.rule.checks)
        choices, prices = moves.choices(self.rule.menu), moves.prices(self.rule.menu)
        bundles, points = moves.offers(self.rule.menu).bundles, self.scores.points
        place_on_card = {names.index(name): at for at, name in enumerate(self.card.bins)}
        cells = bundles.cells([each.rule_levels for each in choices])
        for bundle, members in enumerate(bundles.members):
            places = np.array([place_on_card[column] for column in members if column in place_on_card], dtype=np.intp)
            levels = self.starts[places] + cells[bundle][:, [column in place_on_card for column in members]]
            free_points = np.where(prices.costs[bundle] == 0, points[levels].sum(axis=1), -np.inf)
            best = levels[free_points.argmax(axis=1)][prices.origins[:, bundle]]
            is_better = points[best].sum(axis=1) > points[shown[np.ix_(movers, places)]].sum(axis=1)
            shown[np.ix_(movers[is_better], places)] = best[is_better]
        return shown
