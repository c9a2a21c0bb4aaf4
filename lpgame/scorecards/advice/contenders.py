"""The rules that may be advised, and the judge who measures each of them once on a split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from lpgame.model.quantities import Money
from lpgame.scorecards.advice.comparison import HARDENED, Record, beats
from lpgame.scorecards.advice.own_rule import OwnRule
from lpgame.scorecards.advice.trials import CAUTIOUS, MONOTONE_DROP_CHEAP, Trials
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.content import columns_with_points
from lpgame.tables.checks import Checks, in_doubt, with_catch

RuleName: TypeAlias = Literal["no_classifier", "current", "new_cutoff", "drop_cheap", "hardened"]

OWN_RULES = ("current", "new_cutoff")
NEW_CARDS = ("drop_cheap", "hardened")


class Contender(NamedTuple):
    """A rule with the checks that are bought for it. A card that `is_cautious` is fitted as if they missed lies."""

    rule: RuleName
    checks: Checks = ()
    is_cautious: bool = False


@dataclass(frozen=True, eq=False)
class Change:
    """The best contender of one kind, with a `record` that its choice does not flatter, and the `rivals` to beat."""

    contender: Contender
    record: Record
    rivals: tuple[Contender, ...]


class Judge:
    """Measures contenders in some trials. `records` has those that were measured so far."""

    def __init__(self, trials: Trials, own: OwnRule | None) -> None:
        self.trials = trials
        self.own = own
        self.records: dict[Contender, Record] = {}
        self._at_other_catches: dict[tuple[Contender, float | None], Record] = {}

    @property
    def status_quo(self) -> Contender:
        """What the user has: their rule, or else no classifier."""
        return Contender("no_classifier" if self.own is None else "current")

    def measured(self, contenders: Sequence[Contender]) -> list[Record]:
        """The record of each contender."""
        untried = [each for each in contenders if each not in self.records]
        # The slow fits go first and together, so that the workers can share them.
        self.trials.measuring([each.checks for each in untried if self._fit_of(each) == HARDENED])
        self.records |= {each: self._record(each) for each in untried}
        return [self.records[each] for each in contenders]

    def card(self, contender: Contender) -> Scorecard:
        """A new card, fitted to all training rows."""
        return self.trials.card(contender.checks, self._fit_of(contender))

    def columns(self, contender: Contender) -> tuple[str, ...]:
        """The attributes on which a contender decides."""
        if contender.rule in NEW_CARDS:
            return columns_with_points(self.card(contender))
        return self.own.rule.columns if self.own and contender.rule in OWN_RULES else ()

    def is_shown(self, change: Change) -> bool:
        """Whether a change beats all its rivals beyond the noise."""
        return beats(change.record, self.measured(change.rivals), self.trials.split)

    def fails_in_doubt(self, change: Change) -> bool:
        """Whether a change that is shown saves nothing once its checks without a `catch` miss some lies."""
        is_in_doubt = any(check.catch is None for check in change.contender.checks)
        return is_in_doubt and self.is_shown(change) and self.saving_at(change) <= 0

    def saving_at(self, change: Change, catch: float | None = None) -> Money:
        """What a change saves over its best rival if all its checks have this `catch`, and its rule stays as it is.

        By default, only those without a `catch` get one, which is cautious.
        """
        contender = change.contender
        if (contender, catch) not in self._at_other_catches:
            checks = in_doubt(contender.checks) if catch is None else with_catch(contender.checks, catch)
            if contender.rule in NEW_CARDS:
                record = self.trials.attacked_again(self._record(contender), checks)
            else:
                record = self._record(contender, checks)
            self._at_other_catches[contender, catch] = record
        record = self._at_other_catches[contender, catch]
        least = min(rival.expected_cost + rival.price for rival in self.measured(change.rivals))
        return least - record.expected_cost - record.price

    def _record(self, contender: Contender, in_truth: Checks | None = None) -> Record:
        """The user's rule can also meet checks that are `in_truth` other than it takes them to be."""
        if self.own is not None and contender.rule == "current":
            return self.own.record(self.trials.split, in_truth or contender.checks)
        if self.own is not None and contender.rule == "new_cutoff":
            return self.own.record_with_new_cutoff(self.trials.split, contender.checks, in_truth)
        fit = self._fit_of(contender)
        return self.trials.measuring([contender.checks], [fit])[0][fit]

    def _fit_of(self, contender: Contender) -> str:
        """Which of the trials' fits gives the rule. A card that may be deployed must obey the scenario's `monotone`."""
        if contender.is_cautious:
            return CAUTIOUS
        is_held = contender.rule == "drop_cheap" and self.trials.settings.monotone
        return MONOTONE_DROP_CHEAP if is_held else contender.rule
