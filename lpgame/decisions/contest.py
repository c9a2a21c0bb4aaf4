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
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from lpgame.cards.card import Scorecard
from lpgame.cards.content import columns_with_points
from lpgame.decisions.plan_search import BUDGET_SLACK, PlanSearch
from lpgame.decisions.valuers import OwnRuleValuer, SketchValuer
from lpgame.evidence.choosing import cross_fitted, simplest
from lpgame.evidence.comparison import Comparison, Record
from lpgame.evidence.own_rule import OwnRule
from lpgame.evidence.paired import margin_by_row
from lpgame.evidence.trials import Trials
from lpgame.model.quantities import Money
from lpgame.tables.checks import Checks, in_doubt, price_of, with_catch

RuleName: TypeAlias = Literal["no_classifier", "current", "new_cutoff", "drop_cheap", "hardened"]

OWN_RULES = ("current", "new_cutoff")
NEW_CARDS = ("drop_cheap", "hardened")

_FINALISTS = 3  # sets of checks, besides buying nothing. Each takes a fit on every fold


class Contender(NamedTuple):
    """A rule with the checks that are bought for it. A card that `is_cautious` is fitted as if they missed lies."""

    rule: RuleName
    checks: Checks = ()
    is_cautious: bool = False

    @property
    def name(self) -> str:
        """What it is called in a comparison."""
        rule = f"cautious {self.rule}" if self.is_cautious else self.rule
        return f"{rule} with {[check.name for check in self.checks]}" if self.checks else rule


@dataclass(frozen=True, eq=False)
class Change:
    """The best contender of one kind, with a `record` that its choice does not flatter, and the `rivals` to beat."""

    contender: Contender
    record: Record
    rivals: tuple[str, ...]

    @property
    def name(self) -> str:
        """What that record is called in a comparison."""
        return f"chosen: {self.contender.name}"


class Contest:
    """The contenders on one split.

    Attributes
    ----------
    status_quo : Contender
        What the user has: their rule, or else no classifier.
    changes : list of Change
        The best change of each kind, the smallest first.
    contenders : list of Contender
        All that were measured.
    is_exhaustive : bool
        Whether every set of checks within the budget was tried.
    """

    def __init__(self, trials: Trials, own: OwnRule | None, checks: Checks, budget: Money | None) -> None:
        self.trials, self.own, self._budget = trials, own, budget
        self.status_quo = Contender("no_classifier" if own is None else "current")
        self.is_exhaustive = True
        self._choosing = trials if trials.split.test is None else trials.within_training()
        self._records: dict[Trials, dict[Contender, Record]] = {trials: {}, self._choosing: {}}

        self._at_other_catches: dict[tuple[Contender, float | None], Record] = {}

        new_cards = [self._best([Contender("hardened")]), self._best([Contender("drop_cheap")])]
        if sets := self._finalists(SketchValuer(trials), checks):
            with_checks = self._best([Contender("hardened", each) for each in sets])
            if not self._holds_in_doubt(with_checks):
                with_checks = self._best([with_checks.contender._replace(is_cautious=True)])
            new_cards.append(with_checks)
        checks_for_card = new_cards[-1].contender.checks
        self.changes = [*(self._changes_to_own_rule(own, checks, checks_for_card) if own else ()), *new_cards]
        self.contenders = list(self._records[trials])

    @cached_property
    def proven(self) -> list[Change]:
        """The changes that may be advised."""
        return [each for each in self.changes if self._is_proven(each)]

    @cached_property
    def advised(self) -> Change | None:
        """The change to make, if any is proven."""
        by_name = {each.name: each for each in self.proven}
        return by_name[simplest(self.comparison(), list(by_name))] if by_name else None

    def saving_at(self, change: Change, catch: float | None = None) -> Money:
        """What a change saves over its best rival if all its checks have this `catch`, and its rule stays as it is.

        By default, only those without a `catch` get one, which is cautious.
        """
        contender, trials = change.contender, self.trials
        if (contender, catch) not in self._at_other_catches:
            checks = in_doubt(contender.checks) if catch is None else with_catch(contender.checks, catch)
            if contender.rule in NEW_CARDS:
                record = trials.attacked_again(self._record(trials, contender), checks)
            else:
                record = self._record(trials, contender, checks)
            self._at_other_catches[contender, catch] = record
        records = {each.name: record for each, record in self._records[trials].items()}
        record = self._at_other_catches[contender, catch]
        least = min(records[rival].expected_cost + records[rival].price for rival in change.rivals)
        return least - record.expected_cost - record.price

    def _is_proven(self, change: Change) -> bool:
        """A card without points is no rule to deploy, whatever the cards of the folds have saved."""
        is_empty = change.contender.rule in NEW_CARDS and not self.columns(change.contender)
        is_affordable = self._budget is None or change.record.price <= self._budget * BUDGET_SLACK
        return not is_empty and is_affordable and self._is_shown(change) and self._holds_in_doubt(change)

    def _is_shown(self, change: Change) -> bool:
        rules = {each.name: record for each, record in self._records[self.trials].items()} | {
            change.name: change.record
        }
        return Comparison(rules, self.trials.card(), self.trials.split).is_proven(change.name, change.rivals)

    def _holds_in_doubt(self, change: Change) -> bool:
        """That takes further attacks, which are spared a change that fails anyway."""
        if all(check.catch is not None for check in change.contender.checks) or not self._is_shown(change):
            return True
        return self.saving_at(change) > 0

    def comparison(self) -> Comparison:
        """The contenders and the changes, on the rows that measure."""
        measured = self._comparison(self.trials, self.contenders)
        return replace(measured, rules={**measured.rules, **{each.name: each.record for each in self.changes}})

    def card(self, contender: Contender) -> Scorecard:
        """A new card, fitted to all training rows."""
        return self.trials.card(contender.checks, self._fitted_name(contender))

    def columns(self, contender: Contender) -> tuple[str, ...]:
        """The attributes on which a contender decides."""
        if contender.rule in NEW_CARDS:
            return columns_with_points(self.card(contender))
        return self.own.rule.columns if self.own and contender.rule in OWN_RULES else ()

    def _changes_to_own_rule(self, own: OwnRule, checks: Checks, checks_for_card: Checks) -> Iterator[Change]:
        further = tuple(check for check in checks if all(check.name != each.name for each in own.rule.checks))
        can_move_cutoff = own.rule.cutoff is not None
        yield self._best([Contender("no_classifier")])
        # Each attack on a slow rule is a long search, so it is spent only on a change that could be proven.
        if not own.rule.is_quick and own.may_know(self.trials.split):
            self.is_exhaustive &= not checks
            return
        if can_move_cutoff:
            yield self._best([Contender("new_cutoff")])
        if not own.rule.is_quick:
            self.is_exhaustive &= len(checks) < 2
            as_it_is = own.record(self.trials.split)
            least_price = price_of(checks_for_card) * as_it_is.pooled.approval_rate
            if checks_for_card and as_it_is.expected_cost - as_it_is.expected_cost_today > least_price:
                yield self._best([Contender("current", checks_for_card)])
        elif sets := self._finalists(OwnRuleValuer(own, self.trials.split), _verifying(further, own.rule.columns)):
            yield self._best([Contender("current", each) for each in sets])
            if can_move_cutoff:
                yield self._best([Contender("new_cutoff", each) for each in sets])

    def _finalists(self, valuer: SketchValuer | OwnRuleValuer, checks: Checks) -> list[Checks]:
        """The best sets of at least one check, by the training rows, each without the checks that it does not use."""
        if not checks:
            return []
        # The advice draws no curve over budgets, so only the best sets need the folds.
        limits = valuer.limits._replace(frontier=0, finalists=min(valuer.limits.finalists, _FINALISTS))
        found = PlanSearch(valuer, checks, self._budget, limits).run()
        self.is_exhaustive &= found.is_exhaustive
        rule: RuleName = "hardened" if isinstance(valuer, SketchValuer) else "current"
        sets = [each for each in found.finalists if each]
        if isinstance(valuer, SketchValuer):
            sets = sets[:1] + [each for each in sets[1:] if _is_promising(*valuer.records([each, ()]))]
        return [each for each in dict.fromkeys(self._in_use(rule, each) for each in sets) if each]

    def _in_use(self, rule: RuleName, checks: Checks) -> Checks:
        """Those of the checks that verify a column of the rule, once the others are gone."""
        used = _verifying(checks, self.columns(Contender(rule, checks)))
        return checks if used == checks else self._in_use(rule, used)

    def _best(self, kind: Sequence[Contender]) -> Change:
        """Choose among contenders of one kind. A set of checks must hold its own against the sets of one fewer."""
        without_checks = [Contender(kind[0].rule)] if kind[0].checks else []
        must_beat = dict.fromkeys([self.status_quo, Contender("no_classifier"), *without_checks])
        rivals = [each for each in must_beat if each not in kind]
        rival_names = tuple(each.name for each in rivals)
        by_name = {each.name: each for each in sorted(kind, key=lambda each: (price_of(each.checks), len(each.checks)))}

        winner = kind[0]
        if len(kind) > 1:
            # Beside test rows, the user's rule was most likely fitted to the training rows, and is no fair rival there.
            fair = [each for each in rivals if self._choosing is self.trials or each.rule not in OWN_RULES]
            choosing = self._comparison(self._choosing, [*kind, *fair])
            winner = by_name[simplest(choosing, list(by_name), [each.name for each in fair])]

        measured = self._comparison(self.trials, [*kind, *rivals])
        chosen_among = list(by_name) if self._choosing is self.trials else [winner.name]
        change = Change(winner, cross_fitted(measured, chosen_among, rival_names), rival_names)
        untried = [each for each in self._with_fewer_checks(winner) if each not in kind]
        return self._best([*kind, *untried]) if untried else change

    def _checks_save(self, contender: Contender) -> bool:
        records = self._comparison(self._choosing, [contender, Contender(contender.rule)])
        return records.lead(contender.name, over=contender.rule).mean > 0

    def _with_fewer_checks(self, contender: Contender) -> list[Contender]:
        rule, checks, is_cautious = contender
        if len(checks) < 2 or is_cautious or (self.own and rule in OWN_RULES and not self.own.rule.is_quick):
            return []
        if not self._checks_save(contender):  # asked last, as beside test rows it takes attacks on every fold
            return []
        smaller = [tuple(each for each in checks if each != dropped) for dropped in checks]
        if rule == "hardened":  # each takes a fit on every fold, so quick cards say which check is missed least
            costs = [each.expected_cost + each.price for each in SketchValuer(self.trials).records(smaller)]
            smaller = [smaller[int(np.argmin(costs))]]
        return [Contender(rule, each) for each in dict.fromkeys(self._in_use(rule, each) for each in smaller) if each]

    def _comparison(self, trials: Trials, contenders: Sequence[Contender]) -> Comparison:
        records = self._records[trials]
        untried = [each for each in contenders if each not in records]
        trials.measuring(
            [each.checks for each in untried if self._fitted_name(each) == "hardened"]
        )  # together, for the workers
        records |= {each: self._record(trials, each) for each in untried}
        return Comparison({each.name: records[each] for each in contenders}, trials.card(), trials.split)

    def _record(self, trials: Trials, contender: Contender, in_truth: Checks | None = None) -> Record:
        """The user's rule can also meet checks that are `in_truth` other than it takes them to be."""
        if self.own is not None and contender.rule == "current":
            return self.own.record(trials.split, in_truth or contender.checks)
        if self.own is not None and contender.rule == "new_cutoff":
            return self.own.record_with_new_cutoff(trials.split, contender.checks, in_truth)
        name = self._fitted_name(contender)
        return trials.measuring([contender.checks], [name])[0][name]

    def _fitted_name(self, contender: Contender) -> str:
        """What `Trials` calls the rule. A card that may be deployed must obey the scenario's `monotone`."""
        if contender.is_cautious:
            return "cautious"
        is_held = contender.rule == "drop_cheap" and self.trials.settings.monotone
        return "monotone_drop_cheap" if is_held else contender.rule


def _verifying(checks: Checks, columns: Sequence[str]) -> Checks:
    return tuple(check for check in checks if any(name in columns for name in check.attributes))


def _is_promising(with_checks: Record, without: Record) -> bool:
    """Whether checks save, on the rows that flatter them, at least the margin that would prove a saving."""
    ours, differences = with_checks.pooled, without.pooled.row_costs - with_checks.pooled.row_costs
    return ours.mean(differences) > margin_by_row(ours, differences, np.zeros(len(differences)), is_share_set=True)
