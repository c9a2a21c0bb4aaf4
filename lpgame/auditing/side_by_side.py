"""Two rules on the same rows, as a credit committee compares them."""

import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.scorecards.advice.comparison import Record
from lpgame.scorecards.attack.outcome import Outcome


@dataclass(frozen=True)
class Group:
    """Some of the applicants.

    Attributes
    ----------
    share : float
        Their share of all applicants, with the classes weighted by `bad_share`.
    bad_rate : float
        The share of bad applicants among them. NaN if there is nobody.
    """

    share: float
    bad_rate: float


@dataclass(frozen=True)
class RuleProfile:
    """One of two rules that stand side by side. Figures under attack are means over the cost factors.

    Attributes
    ----------
    rule : str
        Which rule it is, as in `Advice.rule`.
    checks : tuple of str
        The checks that are in force.
    gini : float
        How well it ranks the rows today: `2 * auc - 1`, as a mean over the folds.
    cutoff : float or None
        The least points that it approves or, for a model, the greatest chance of being bad. None if that is hidden.
    approved, approved_attacked : Group
        Those whom it approves, today and under attack.
    swap_set, swap_set_attacked : Group
        Those whom it approves and the other rule declines.
    """

    rule: str
    checks: tuple[str, ...]
    gini: float
    cutoff: float | None
    approved: Group
    approved_attacked: Group
    swap_set: Group
    swap_set_attacked: Group


def profile(rule: str, cutoff: float | None, record: Record, other: Record) -> RuleProfile:
    """Describe a rule beside another on the same rows."""
    ours, theirs = record.pooled, other.pooled
    # An applicant who games one rule would game the other too, so the lesser chance lies within the greater.
    only_ours = [np.maximum(chances - theirs.approved[factor], 0.0) for factor, chances in ours.approved.items()]
    return RuleProfile(
        rule=rule,
        checks=tuple(check.name for check in record.checks),
        gini=fmean(fold.curve.gini for fold in record.by_fold),
        cutoff=cutoff,
        approved=_group(ours, ours.passes.astype(float)),
        approved_attacked=_group(ours, np.mean(list(ours.approved.values()), axis=0)),
        swap_set=_group(ours, (ours.passes & ~theirs.passes).astype(float)),
        swap_set_attacked=_group(ours, np.mean(only_ours, axis=0)),
    )


def _group(outcome: Outcome, chances: Floats) -> Group:
    """The group to which each row belongs with this chance."""
    shares = outcome.shares * chances
    share = float(shares.sum())
    return Group(share, float(shares[outcome.is_bad].sum()) / share if share else math.nan)
