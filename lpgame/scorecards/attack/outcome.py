"""The one attack: each strategic row responds to a rule, and what becomes of it is noted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from lpgame.evidence.figures import DecidedRows, figures_of_mistakes
from lpgame.evidence.split import Split
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.model.results import Figures
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.routes import Attempt, Routes
from lpgame.scorecards.attack.rule import Responses, Rule
from lpgame.tables.applicants import Applicants, Selection
from lpgame.tables.columns.book import Book


@dataclass(frozen=True, eq=False)
class Outcome(DecidedRows):
    """What becomes of each row under one rule, today and at each cost factor.

    Attributes
    ----------
    stakes, is_bad, book
        Those of the rows.
    risks : array
        How bad each row looks as it is.
    passes : array of bool
        Whether each row is approved as it is.
    approved : mapping of float to array
        By cost factor, each row's chance of being approved under attack, as it may or may not be strategic.
    spent : mapping of float to array
        By cost factor, what each good row pays to get through, on average. Bad rows have 0.
    check_costs_today, checked_today : array
        What the checks cost for each row as it is, and 1 if it is checked.
    check_costs, checked : mapping of float to array
        By cost factor, what they cost for each row under attack, on average, and its chance of being checked.
    responses : mapping of float to (Responses, Responses)
        By cost factor, what the bad rows do, and the good rows that are declined. Only an explained attack has them.
    """

    approved: Mapping[float, Floats] = field(repr=False)
    spent: Mapping[float, Floats] = field(repr=False)
    check_costs_today: Floats = field(repr=False)
    checked_today: Floats = field(repr=False)
    check_costs: Mapping[float, Floats] = field(repr=False)
    checked: Mapping[float, Floats] = field(repr=False)
    responses: Mapping[float, tuple[Responses, Responses]] = field(default_factory=dict, repr=False)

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
    def good_spend(self) -> dict[float, Money]:
        """By cost factor, what a good applicant pays to get through, on average."""
        return {factor: self.book.take(~self.is_bad).mean(each[~self.is_bad]) for factor, each in self.spent.items()}

    @cached_property
    def row_costs(self) -> Floats:
        """What each row costs under attack, with its checks, as a mean over the cost factors."""
        by_factor = [self.losses * self.mistakes(factor) + self.check_costs[factor] for factor in self.approved]
        return np.asarray(np.mean(by_factor, axis=0))

    def mean(self, by_row: Floats) -> float:
        """The mean over all applicants, with the classes weighted by `bad_share`."""
        return float(self.shares @ by_row) if by_row.any() else 0.0

    @property
    def approval_rate(self) -> float:
        """The share of all applicants that are approved today."""
        bad_share = self.stakes.bad_share
        return bad_share * self.today.miss_rate + (1 - bad_share) * (1 - self.today.false_alarm_rate)

    def mistakes(self, factor: float) -> Floats:
        """Each row's chance of a wrong decision under attack."""
        return np.where(self.is_bad, self.approved[factor], 1 - self.approved[factor])

    def take(self, rows: Selection) -> "Outcome":
        """What becomes of some of the rows."""
        return Outcome._of([self], lambda arrays: arrays[0][rows], self.book.take(rows))

    def as_measured(self, split: Split, rows: Applicants) -> "Outcome":
        """This outcome on `rows`, for just those that measure, and in the order of the split's folds."""
        wanted = np.concatenate([fold.held_out.table_rows for fold in split.measuring])
        position_of_row = np.zeros(rows.table_rows.max() + 1, dtype=np.intp)
        position_of_row[rows.table_rows] = np.arange(len(rows))
        return replace(
            self.take(position_of_row[wanted]), book=Book.joined([fold.held_out.book for fold in split.measuring])
        )

    @staticmethod
    def joined(parts: Sequence["Outcome"]) -> "Outcome":
        """What becomes of the rows of several parts of one table, one after the other."""
        return Outcome._of(parts, np.concatenate, Book.joined([each.book for each in parts]))

    @staticmethod
    def _of(parts: Sequence["Outcome"], combined: Callable[[list[Any]], Any], book: Book) -> "Outcome":
        """The outcome each of whose arrays is `combined` from those of the parts."""
        fields: dict[str, Any] = {}
        for name in ("is_bad", "risks", "passes", "check_costs_today", "checked_today"):
            fields[name] = combined([getattr(each, name) for each in parts])
        for name in ("approved", "spent", "check_costs", "checked"):
            fields[name] = {at: combined([getattr(each, name)[at] for each in parts]) for at in parts[0].approved}
        return Outcome(parts[0].stakes, book=book, **fields)


def attack(rule: Rule, moves: Moves, cost_factors: Sequence[float] = (1.0,), *, explained: bool = False) -> Outcome:
    """Let the rows of `moves` game the rule at each cost factor.

    Good rows move only if they are declined, and only if the scenario has a `good_strategic_share`. An `explained`
    attack also finds what each bad row shows and pays, which takes longer than finding who gets through.
    """
    applicants = moves.applicants
    is_bad, book, strategic = applicants.is_bad, applicants.book, applicants.strategic_shares
    passes, zeros = rule.decide(applicants), np.broadcast_to(0.0, len(applicants))
    good_players = np.flatnonzero(~is_bad & ~passes & (book.good_strategic_share > 0))
    good_routes, bad_routes = Routes(rule, moves.take(good_players)), Routes(rule, moves.bad)
    run_today = rule.checks_run(applicants) & passes[:, None] if rule.checks else None
    prices = np.array([check.price for check in rule.checks])

    approved, spent, check_costs, checked, responses = {}, {}, {}, {}, {}
    for factor in cost_factors:
        through, attempts = passes.astype(float), []
        good = Responses.of_staying(np.empty(0), passes[good_players])
        if len(good_players):
            attempts.append((good_players, good_routes.best(factor, with_least_costs=False)))
            good = attempts[-1][1].responses
        if explained or rule.checks:
            attempts.append((np.flatnonzero(is_bad), bad_routes.best(factor, with_least_costs=explained)))
        else:
            through[is_bad] = rule.gets_through(moves.bad.scaled(factor))
        if explained:
            responses[factor] = attempts[-1][1].responses, good
        for rows, attempt in attempts:
            through[rows] = np.where(attempt.responses.moves, attempt.chances, through[rows])
        approved[factor] = passes + strategic * (through - passes)
        spent[factor] = np.zeros(len(applicants))
        spent[factor][good_players] = book.good_strategic_share * good.paid

        check_costs[factor] = checked[factor] = zeros
        if run_today is not None:
            run = _checks_run(rule, applicants, run_today, attempts)
            check_costs[factor] = (1 - strategic) * (run_today @ prices) + strategic * (run @ prices)
            checked[factor] = (1 - strategic) * run_today.any(axis=1) + strategic * run.any(axis=1)
    today = zeros if run_today is None else run_today @ prices
    is_run = zeros if run_today is None else run_today.any(axis=1).astype(float)
    risks = rule.risks(applicants)
    return Outcome(
        applicants.stakes, is_bad, book, risks, passes, approved, spent, today, is_run, check_costs, checked, responses
    )


def _checks_run(
    rule: Rule, applicants: Applicants, run_today: Booleans, attempts: Sequence[tuple[Integers, Attempt]]
) -> Booleans:
    """By row and check, whether it is run if the row is strategic. Each attempt comes with its rows."""
    run = run_today.copy()
    for rows, attempt in attempts:
        lies, movers = attempt.responses.lies, rows[attempt.responses.moves]
        run[movers] = rule.checks_run(applicants, lies._replace(rows=rows[lies.rows]))[movers]
    return run
