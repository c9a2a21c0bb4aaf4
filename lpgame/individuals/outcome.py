"""The one attack: each strategic row responds to a rule, and what becomes of it is noted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from lpgame.individuals.figures import figures_of_mistakes
from lpgame.individuals.moves import Moves
from lpgame.individuals.rule import Responses, Rule
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.model.results import Figures
from lpgame.model.stakes import Stakes
from lpgame.tables.columns.book import Book


@dataclass(frozen=True, eq=False)
class Outcome:
    """What becomes of each row under one rule, today and at each cost factor.

    Attributes
    ----------
    stakes, is_bad, book
        Those of the rows.
    passes : array of bool
        Whether each row is approved as it is.
    approved : mapping of float to array
        By cost factor, each row's chance of being approved under attack, as it may or may not be strategic.
    good_spend : mapping of float to float
        By cost factor, what a good applicant pays to get through, on average.
    responses : mapping of float to (Responses, Responses)
        By cost factor, what the bad rows do, and the good rows that are declined. Only an explained attack has them.
    """

    stakes: Stakes = field(repr=False)
    is_bad: Booleans = field(repr=False)
    book: Book = field(repr=False)
    passes: Booleans = field(repr=False)
    approved: Mapping[float, Floats] = field(repr=False)
    good_spend: Mapping[float, Money]
    responses: Mapping[float, tuple[Responses, Responses]] = field(default_factory=dict, repr=False)

    @cached_property
    def today(self) -> Figures:
        """The figures while nobody games the rule."""
        return figures_of_mistakes(self.stakes, self.passes == self.is_bad, self.is_bad, self.book)

    @cached_property
    def attacked(self) -> dict[float, Figures]:
        """The figures under attack, by cost factor."""
        return {
            factor: figures_of_mistakes(self.stakes, self.mistakes(factor), self.is_bad, self.book)
            for factor in self.approved
        }

    @property
    def attacked_cost(self) -> Money:
        """The mean expected cost over the cost factors."""
        return fmean(figures.expected_cost for figures in self.attacked.values())

    @property
    def approval_rate(self) -> float:
        """The share of all applicants that are approved today."""
        bad_share = self.stakes.bad_share
        return bad_share * self.today.miss_rate + (1 - bad_share) * (1 - self.today.false_alarm_rate)

    def mistakes(self, factor: float) -> Floats:
        """Each row's chance of a wrong decision under attack."""
        return np.where(self.is_bad, self.approved[factor], 1 - self.approved[factor])

    def take(self, rows: Integers) -> "Outcome":
        """What becomes of some of the rows. `good_spend` stays that of all."""
        return replace(
            self,
            is_bad=self.is_bad[rows],
            book=self.book.take(rows),
            passes=self.passes[rows],
            approved={factor: each[rows] for factor, each in self.approved.items()},
            responses={},
        )


def attack(rule: Rule, moves: Moves, cost_factors: Sequence[float] = (1.0,), *, explained: bool = False) -> Outcome:
    """Let the rows of `moves` game the rule at each cost factor.

    Good rows move only if they are declined, and only if the scenario has a `good_strategic_share`. An `explained`
    attack also finds what each bad row shows and pays, which takes longer than finding who gets through.
    """
    applicants = moves.applicants
    is_bad, book = applicants.is_bad, applicants.book
    passes = rule.decide(applicants)
    good_players = np.flatnonzero(~is_bad & ~passes & (book.good_strategic_share > 0))
    good_moves = moves.take(good_players)
    approved, good_spend, responses = {}, {}, {}
    for factor in cost_factors:
        good = Responses.of_staying(np.empty(0), passes[good_players])
        if len(good_players):
            good = rule.respond(good_moves.scaled(factor), with_least_costs=False)
        through = passes.copy()
        through[good_players] = good.moves
        if explained:
            bad = rule.respond(moves.bad.scaled(factor))
            responses[factor] = bad, good
            through[is_bad] |= bad.moves
        else:
            through[is_bad] = rule.gets_through(moves.bad.scaled(factor))
        approved[factor] = np.where(passes, 1.0, applicants.strategic_shares * through)
        spent = np.zeros(len(applicants))
        spent[good_players] = book.good_strategic_share * good.paid
        good_spend[factor] = book.take(~is_bad).mean(spent[~is_bad])
    return Outcome(applicants.stakes, is_bad, book, passes, approved, good_spend, responses)
