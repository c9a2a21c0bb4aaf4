"""All that a committee would consider, and the best change of each kind.

The kinds of change, from the smallest to the largest, are:

1. dropping the user's rule for no classifier;
2. a new cut-off for it;
3. checks for it;
4. both;
5. the hardened card, which is small;
6. a plain regression on all levels of the dear columns;
7. a hardened card with checks.

Within a kind, the training table's folds choose. Test rows only measure that choice.

A change is proven if it beats both the user's rule and no classifier beyond the noise, net of the price of its checks.
One with checks must also beat the same rule without them, and still save something if those without a `catch` miss some
lies. The advice is the smallest proven change that is within the noise of the best proven one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lpgame.evidence.paired import margin_by_row
from lpgame.evidence.plan_search import BUDGET_SLACK, PlanSearch
from lpgame.evidence.split import Split
from lpgame.model.quantities import Money
from lpgame.scorecards.advice.comparison import Record, beats, lead_of, rank_of
from lpgame.scorecards.advice.contenders import NEW_CARDS, OWN_RULES, Change, Contender, Judge, RuleName
from lpgame.scorecards.advice.own_rule import OwnRule
from lpgame.scorecards.advice.trials import Trials
from lpgame.scorecards.advice.validation import one_decision
from lpgame.scorecards.advice.valuers import CardValuer, OwnRuleValuer
from lpgame.tables.checks import Checks, price_of

_FINALISTS = 3  # sets of checks, besides buying nothing. Each takes a fit on every fold


@dataclass(frozen=True, eq=False)
class Contest:
    """The result of a contest.

    Attributes
    ----------
    judge : Judge
        Holds the records of all contenders, on the rows that measure.
    changes : list of Change
        The best change of each kind, the smallest first.
    proven : list of Change
        Those that may be advised.
    advised : Change or None
        The change to make, if any is proven.
    is_exhaustive : bool
        Whether every set of checks within the budget was tried.
    """

    judge: Judge
    changes: list[Change]
    proven: list[Change]
    advised: Change | None
    is_exhaustive: bool


def hold_contest(trials: Trials, own: OwnRule | None, checks: Checks, budget: Money | None) -> Contest:
    """Find the best change of each kind, and the one to advise."""
    judge = Judge(trials, own)
    heats = _Heats(judge, budget)
    changes = list(heats.new_cards(checks))
    if own is not None:
        changes = [*heats.changes_to_own_rule(own, checks, changes[-1].contender.checks), *changes]
    proven = [change for change in changes if _is_proven(change, judge, budget)]
    advised = proven[simplest([change.record for change in proven], (), trials.split)] if proven else None
    return Contest(judge, changes, proven, advised, heats.is_exhaustive)


def _is_proven(change: Change, judge: Judge, budget: Money | None) -> bool:
    """A card that treats everyone alike is no rule to deploy, whatever the cards of the folds have saved."""
    contender, training = change.contender, judge.trials.split.training
    is_empty = contender.rule in NEW_CARDS and one_decision(judge.card(contender), training) is not None
    is_affordable = budget is None or change.record.price <= budget * BUDGET_SLACK
    return not is_empty and is_affordable and judge.is_shown(change) and not judge.fails_in_doubt(change)


class _Heats:
    """Finds the best change of each kind. It `is_exhaustive` as long as it has left out no set of checks."""

    def __init__(self, judge: Judge, budget: Money | None) -> None:
        trials = judge.trials
        self._measuring = judge
        self._choosing = judge if trials.split.test is None else Judge(trials.within_training(), judge.own)
        self._trials = trials
        self._budget = budget
        self.is_exhaustive = True

    def new_cards(self, checks: Checks) -> Iterator[Change]:
        yield self._best([Contender("hardened")])
        yield self._best([Contender("drop_cheap")])
        sets = self._finalists(CardValuer(self._trials), checks)
        # The best set always contends. The others must show promise, as each takes a fit on every fold.
        sets = sets[:1] + [each for each in sets[1:] if _is_promising(*self._trials.in_training([each, ()]))]
        if contenders := self._with_checks("hardened", sets):
            best = self._best(contenders)
            is_too_bold = self._measuring.fails_in_doubt(best)
            yield self._best([best.contender._replace(is_cautious=True)]) if is_too_bold else best

    def changes_to_own_rule(self, own: OwnRule, checks: Checks, checks_for_card: Checks) -> Iterator[Change]:
        split = self._trials.split
        further = tuple(check for check in checks if all(check.name != each.name for each in own.rule.checks))
        can_move_cutoff = own.rule.cutoff is not None
        yield self._best([Contender("no_classifier")])
        # Each attack on a slow rule is a long search, so it is spent only on a change that could be proven.
        if not own.rule.is_quick and own.may_know(split):
            self.is_exhaustive &= not checks
            return
        if can_move_cutoff:
            yield self._best([Contender("new_cutoff")])
        if not own.rule.is_quick:
            self.is_exhaustive &= len(checks) < 2
            as_it_is = own.record(split)
            least_price = price_of(checks_for_card) * as_it_is.pooled.approval_rate
            if checks_for_card and as_it_is.expected_cost - as_it_is.expected_cost_today > least_price:
                yield self._best([Contender("current", checks_for_card)])
            return
        sets = self._finalists(OwnRuleValuer(own, split), _verifying(further, own.rule.columns))
        if contenders := self._with_checks("current", sets):
            yield self._best(contenders)
            if can_move_cutoff:
                yield self._best([each._replace(rule="new_cutoff") for each in contenders])

    def _finalists(self, valuer: CardValuer | OwnRuleValuer, checks: Checks) -> list[Checks]:
        """The best sets of at least one check, by the training rows."""
        if not checks:
            return []
        search = PlanSearch(valuer, checks, self._budget, valuer.limits)
        self.is_exhaustive &= search.try_sets()
        return [each for each in search.best_sets(min(valuer.limits.finalists, _FINALISTS)) if each]

    def _with_checks(self, rule: RuleName, sets: Sequence[Checks]) -> list[Contender]:
        """The distinct contenders of this rule with these sets, each without the checks that it does not use."""
        return [Contender(rule, each) for each in dict.fromkeys(self._in_use(rule, each) for each in sets) if each]

    def _in_use(self, rule: RuleName, checks: Checks) -> Checks:
        """Those of the checks that verify a column of the rule, once the others are gone."""
        used = _verifying(checks, self._measuring.columns(Contender(rule, checks)))
        return checks if used == checks else self._in_use(rule, used)

    def _best(self, kind: Sequence[Contender]) -> Change:
        """Choose among contenders of one kind. A set of checks must hold its own against the sets of one fewer."""
        choosing, measuring = self._choosing, self._measuring
        without_checks = [Contender(kind[0].rule)] if kind[0].checks else []
        must_beat = dict.fromkeys([measuring.status_quo, Contender("no_classifier"), *without_checks])
        rivals = tuple(each for each in must_beat if each not in kind)
        simplest_first = sorted(kind, key=lambda each: (price_of(each.checks), len(each.checks)))

        winner = kind[0]
        if len(kind) > 1:
            # Beside test rows, the user's rule was most likely fitted to the training rows, and is no fair rival there.
            fair = [each for each in rivals if choosing is measuring or each.rule not in OWN_RULES]
            place = simplest(choosing.measured(simplest_first), choosing.measured(fair), choosing.trials.split)
            winner = simplest_first[place]

        measuring.measured(kind)  # those that lose are reported too
        chosen_among = simplest_first if choosing is measuring else [winner]
        record = cross_fitted(measuring.measured(chosen_among), measuring.measured(rivals), self._trials.split)
        untried = [each for each in self._with_fewer_checks(winner) if each not in kind]
        return self._best([*kind, *untried]) if untried else Change(winner, record, rivals)

    def _with_fewer_checks(self, contender: Contender) -> list[Contender]:
        (rule, checks, is_cautious), own = contender, self._measuring.own
        if len(checks) < 2 or is_cautious or (own and rule in OWN_RULES and not own.rule.is_quick):
            return []
        # This is asked last, as beside test rows it takes attacks on every fold.
        with_checks, without = self._choosing.measured([contender, Contender(rule)])
        if lead_of(with_checks, without, self._choosing.trials.split).mean <= 0:
            return []
        smaller = [tuple(each for each in checks if each != dropped) for dropped in checks]
        if (
            rule == "hardened"
        ):  # each takes a fit on every fold, so the cards of all rows say which check is missed least
            costs = [each.expected_cost + each.price for each in self._trials.in_training(smaller)]
            smaller = [smaller[int(np.argmin(costs))]]
        return self._with_checks(rule, smaller)


def _verifying(checks: Checks, columns: Sequence[str]) -> Checks:
    return tuple(check for check in checks if any(name in columns for name in check.attributes))


def _is_promising(with_checks: Record, without: Record) -> bool:
    """Whether checks save, on the rows that flatter them, at least the margin that would prove a saving."""
    ours, differences = with_checks.pooled, without.pooled.row_costs - with_checks.pooled.row_costs
    return ours.mean(differences) > margin_by_row(ours, differences, np.zeros(len(differences)), is_share_set=True)


def simplest(records: Sequence[Record], rivals: Sequence[Record], split: Split) -> int:
    """The place of the first rule that ties with the best and is proven to beat the rivals, or else of the best."""
    best = min(records, key=lambda record: rank_of(record, split))
    tied = (record for record in records if lead_of(best, record, split).is_tie)
    return records.index(next((record for record in tied if beats(record, rivals, split)), best))


def cross_fitted(records: Sequence[Record], rivals: Sequence[Record], split: Split) -> Record:
    """The record of `simplest`. Each fold's rows meet the rule that the other folds would choose."""
    winner = records[simplest(records, rivals, split)]
    if len(records) == 1 or not split.is_refitted:
        return winner
    by_fold = []
    for fold in range(len(split.measuring)):
        others = split.fold_of_row != fold
        choice = simplest([each.take(others) for each in records], [each.take(others) for each in rivals], split)
        by_fold.append(records[choice].pooled.take(~others))
    return replace(winner, by_fold=tuple(by_fold), cards=())
