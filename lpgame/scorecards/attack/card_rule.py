"""A scorecard as a rule. A level's risk is its points with the sign turned, so each row's choice is a knapsack."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.card_checks import carrying, checks_of, rival_checks
from lpgame.scorecards.attack.knapsack import Ways, can_afford, cheapest_ways, costs_end_to_end
from lpgame.scorecards.attack.moves import Menu, Moves
from lpgame.scorecards.attack.rule import Lies, Responses, ScoringRule
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.checking import check_sets, fewest_points, sets_to_run
from lpgame.scorecards.cards.content import columns_with_points, has_whole_points, least_approved, points_by_label
from lpgame.scorecards.cards.labels import listed
from lpgame.scorecards.cards.scoring import total_points
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import UNSEEN, Bins, Levels
from lpgame.tables.checks import Checks, as_checks
from lpgame.tables.columns.cells import EMPTY_LABEL

_MOST_POINTS = 2_000  # that the search for the least risk tells apart, from the worst score to the best


@dataclass(frozen=True, eq=False)
class CardRule(ScoringRule):
    """A card that has bins. Attributes that are not on it have the scenario's bins, and no points.

    With `is_log_odds`, its points are a model's log-odds of being good, so that its cut-off stands for a chance.
    """

    card: Scorecard
    kind: str
    bins: Mapping[str, Bins]
    is_log_odds: bool = False
    checks: Checks = ()
    groups: Sequence[Sequence[str]] = ()
    is_quick = True

    @classmethod
    def of(cls, card: Scorecard, training: Applicants, kind: str = "the card", known: Checks = ()) -> "CardRule":
        """The card's checks are those of their names among the `known` ones, or else the scenario's."""
        scenario = training.scenario
        bins = {name: card.bins.get(name) or training.binning(name).without_prices for name in scenario.attributes}
        checks = checks_of(card, (*as_checks(scenario.checks, scenario), *known), scenario.groups)
        return cls(card, kind, bins, checks=checks, groups=scenario.groups)

    @cached_property
    def menu(self) -> Menu:
        """Values without a level are worth showing only where they get more than the fewest points."""
        card = self.card
        worthwhile = [
            name for name, each in card.unseen_points.items() if each > min(points_by_label(card, name).values())
        ]
        return Menu(tuple(self.bins.values()), frozenset(worthwhile))

    def risks(self, applicants: Applicants) -> Floats:
        # All columns are read now, while the rows are together, and not again for each block of them.
        levels = {name: applicants.levels(bins) for name, bins in self.bins.items()}
        self._refuse_unseen(applicants, levels)
        return -total_points(self.card, levels)

    def decide(self, applicants: Applicants) -> Booleans:
        return self.risks(applicants) <= self._limit

    def respond(self, moves: Moves, *, with_least_costs: bool = True) -> Responses:
        return Responses.joined([self._respond(block, with_least_costs) for block in moves.in_blocks(self.menu)])

    def gets_through(self, moves: Moves) -> Booleans:
        by_block = []
        for block in moves.in_blocks(self.menu):
            passes = self.decide(block.applicants)
            losses, budgets = block.losses(self.menu).take(~passes), block.budgets(self.menu, passes)[~passes]
            passes[~passes] = can_afford(losses, self._risks_of_options(block), self._limit, budgets)
            by_block.append(passes)
        return np.concatenate(by_block)

    @property
    def cutoff(self) -> float:
        return float(expit(-self.card.cutoff)) if self.is_log_odds else self.card.cutoff

    @property
    def columns(self) -> tuple[str, ...]:
        """Those whose levels differ in their points. A card that treats everyone alike has none."""
        return columns_with_points(self.card)

    def with_limit(self, limit: float) -> "CardRule":
        cutoff = math.ceil(-limit) if has_whole_points(self.card) else -limit
        return replace(self, card=replace(self.card, cutoff=cutoff))

    def with_checks(self, checks: Checks) -> "CardRule":
        offered = (*self.checks, *(check for check in checks if check.name not in self.card.checks))
        card = carrying(self.card, offered) if checks else self.card
        return replace(self, card=card, checks=checks_of(card, offered, self.groups))

    def checks_run(self, applicants: Applicants, lies: Lies | None = None) -> Booleans:
        levels = {name: applicants.levels(bins).copy() for name, bins in self.bins.items()}
        if lies is not None:
            for at, own in enumerate(levels.values()):
                own[lies.rows[lies.attributes == at]] = lies.shown[lies.attributes == at]
        sets = check_sets(self.card.checks, self.card.check_prices)
        has_check = np.array([[check.name in each.names for check in self.checks] for each in sets], dtype=bool)
        return np.asarray(has_check[sets_to_run(self.card, levels)])

    def narrowed(self) -> Iterator["CardRule"]:
        card, rivals = self.card, rival_checks(self.checks)
        for each in check_sets(card.checks, card.check_prices):
            checks = tuple(check for check in self.checks if check.name in each.names or check not in rivals)
            # Of sets that differ only in checks without a rival, the largest stands for all.
            if len(checks) < len(self.checks) and all(name in _columns_of(rivals) for name in each.unverified):
                fewest = {name: fewest_points(card, name) for name in each.unverified}
                points = {name: dict.fromkeys(points_by_label(card, name), own) for name, own in fewest.items()}
                unseen = {name: fewest.get(name, own) for name, own in card.unseen_points.items()}
                yield replace(
                    self, card=replace(card, points={**card.points, **points}, unseen_points=unseen), checks=checks
                )

    def least_risks(self, moves: Moves) -> Floats:
        """It is exact for a card of whole points. Other points are rounded to a fine grid to choose what to show."""
        from lpgame.scorecards.fit.kernels import best_first, best_responses  # loads numba, which is slow to import

        by_block = []
        for block in moves.in_blocks(self.menu):
            losses, risks = block.losses(self.menu), self._risks_of_options(block)
            starts = np.cumsum([0, *map(len, risks)])
            unit = sum(map(np.ptp, risks)) / _MOST_POINTS or 1.0
            if unit <= 1 and has_whole_points(self.card):
                unit = 1.0
            points = np.concatenate([np.round((each.max() - each) / unit) for each in risks]).astype(np.intp)
            loss_starts, all_losses = costs_end_to_end(losses.origins, losses.costs)
            budgets = block.budgets(self.menu, np.zeros(len(loss_starts), dtype=bool))
            shown = best_responses(
                losses.levels + starts[:-1],
                points,
                best_first(points, starts),
                starts,
                all_losses,
                loss_starts,
                budgets,
            )
            by_block.append(np.minimum(self._risks_shown(block, shown - starts[:-1]), self.risks(block.applicants)))
        return np.concatenate(by_block)

    def _risks_shown(self, moves: Moves, options: Integers) -> Floats:
        shown = moves.offers(self.menu).bundles.by_column(options)
        by_name = {each.bins.name: each.rule_levels[shown[:, at]] for at, each in enumerate(moves.choices(self.menu))}
        return -total_points(self.card, {name: levels.astype(np.int16) for name, levels in by_name.items()})

    def _respond(self, moves: Moves, with_least_costs: bool) -> Responses:
        prices, losses = moves.prices(self.menu), moves.losses(self.menu)
        offers, by_choice = moves.offers(self.menu), self._risks_of(moves)
        risks = offers.bundles.summed(by_choice)
        budgets = moves.budgets(self.menu, self.decide(moves.applicants))
        best = cheapest = cheapest_ways(losses, risks, self._limit, budgets)
        if with_least_costs and not all(map(np.array_equal, losses.costs, prices.costs)):
            cheapest = cheapest_ways(prices, risks, self._limit)

        gaps, is_in_doubt = np.maximum(_gaps(best), _gaps(cheapest)), best.is_in_doubt(budgets)
        if not offers.is_exact:  # there may be cheaper lies than were offered, which matters up to a row's budget
            gaps, is_in_doubt = np.minimum(best.costs, budgets).clip(0), (budgets > 0) & (best.costs >= budgets)

        is_moving = best.costs < budgets
        shown = np.where(is_moving[:, None], best.shown, prices.levels)
        return Responses(
            moves=is_moving,
            risks=self._risks_shown(moves, shown),
            kept=np.where(is_moving, moves.budgets(self.menu, np.zeros_like(is_moving)) - best.costs, 0.0),
            least_costs=cheapest.costs,
            cost_gaps=gaps,
            is_in_doubt=is_in_doubt,
            lies=Lies.of(moves, self.menu, shown, by_choice),
        )

    @property
    def _limit(self) -> float:
        """The greatest risk that passes."""
        return -least_approved(self.card)

    def _risks_of_options(self, moves: Moves) -> list[Floats]:
        return moves.offers(self.menu).bundles.summed(self._risks_of(moves))

    def _risks_of(self, moves: Moves) -> list[Floats]:
        """The risk of each choice."""
        risks = []
        for choices, by_level in zip(moves.choices(self.menu), self._level_risks, strict=True):
            risks.append(by_level[choices.rule_levels])
            choices.refuse_cut_in_matrix(risks[-1])
        return risks

    @cached_property
    def _level_risks(self) -> list[Floats]:
        """Each level's risk, and last that of unseen values. Finite risks that decide alike replace infinite ones."""
        risks = []
        for name, bins in self.bins.items():
            points = points_by_label(self.card, name).values() if name in self.card.points else [0.0] * len(bins.labels)
            risks.append(-np.array([*points, self.card.unseen_points.get(name, 0.0)]))
        decisive = sum(np.abs(each[np.isfinite(each)]).max(initial=0.0) for each in risks) + abs(self._limit) + 1
        # A level that blocks must outweigh a level that passes in every other attribute.
        return [np.nan_to_num(each, neginf=-decisive, posinf=len(risks) * decisive) for each in risks]

    def _refuse_unseen(self, applicants: Applicants, levels: Mapping[str, Levels]) -> None:
        for name, bins in self.card.bins.items():
            if name not in self.card.unseen_points and (levels[name] == UNSEEN).any():
                row = int((levels[name] == UNSEEN).argmax())
                column = applicants.column(name, bins.reading)
                value = (*column.categories, EMPTY_LABEL)[column.codes[row]]
                raise LpgameError(
                    f"Column {name!r} has {value!r}, in data row {applicants.table_rows[row] + 1}. "
                    f"{self.kind.capitalize()} has no points for {value!r}, only for {listed(bins.labels)}. "
                    "Give points for that value too, or give the score as a function of raw rows."
                )


def _gaps(ways: Ways) -> Floats:
    return np.asarray(np.subtract(ways.costs, ways.bounds, out=np.zeros(len(ways.costs)), where=ways.bounds < np.inf))


def _columns_of(checks: Checks) -> set[str]:
    return {name for check in checks for name in check.attributes}
