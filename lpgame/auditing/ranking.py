"""How well the score in production ranks the applicants, today and once they have gamed it."""

from dataclasses import dataclass, field

import numpy as np

from lpgame.auditing.individuals import ALL_ROWS
from lpgame.decisions.variants import TEST, TRAINING
from lpgame.individuals.attack import FrozenAttack, attackers_of
from lpgame.model.quantities import Floats, Integers
from lpgame.tables.columns.book import Book, or_ones
from lpgame.validation.figures import ScoredRows, approval_curve, area_under_curve, bad_rates_at
from lpgame.validation.study import Study

_APPROVAL_RATES = np.arange(1, 51) / 50  # every 2%: enough for a smooth chart


@dataclass(frozen=True)
class RankingFigures:
    """How well a score tells bad applicants from good ones, whatever its cut-off.

    Attributes
    ----------
    auc : float
        The chance that a bad applicant looks riskier than a good one. A tie counts half.
    gini : float
        `2 * auc - 1`.
    ks : float
        The Kolmogorov-Smirnov statistic: the widest gap between the shares of the two classes that a cut-off approves.
    approval_rates, bad_rates : list of float
        For each share of the applicants approved, the share of bad ones among them. The classes are weighted by
        `bad_share`, and applicants who tie are approved by lot.
    """

    auc: float
    gini: float
    ks: float
    approval_rates: list[float] = field(repr=False)
    bad_rates: list[float] = field(repr=False)


@dataclass(frozen=True)
class Ranking:
    """How the score in production ranks the applicants.

    Attributes
    ----------
    today : RankingFigures
        While nobody games it.
    attacked : RankingFigures
        By what the rows show once they have responded to its own cut-off, at the scenario's costs. Another cut-off
        would draw other responses, so the curve does not say what moving the cut-off would achieve.
    basis : str
        The rows behind the figures: "test rows", "training rows" or, for your own score, "all rows".
    """

    today: RankingFigures
    attacked: RankingFigures
    basis: str


def ranking_under(attack: FrozenAttack, study: Study, *, is_own_score: bool) -> Ranking:
    """Rank the rows of an attack by their true levels, and by those that they show."""
    stakes = study.fit.game
    attackers = attackers_of(attack)
    score = attackers.score
    good_risks, bad_risks = score.true_risks()
    good, bad = ScoredRows(good_risks, score.good_book), ScoredRows(bad_risks, score.bad_book)

    movers = np.flatnonzero(attackers.moves)
    shown_risks = score.shown_risks(np.concatenate(attackers.shown), movers, are_bad=True)
    attacked_bad = _after_moving(bad, movers, shown_risks, stakes.strategic_share)
    attacked_good = good
    if good_strategic_share := score.good_book.good_strategic_share:
        declined = np.flatnonzero(score.is_declined)
        shown_risks = score.shown_risks(attackers.good_shown, declined, are_bad=False)
        attacked_good = _after_moving(good, declined, shown_risks, good_strategic_share)

    basis = ALL_ROWS if is_own_score else TRAINING
    return Ranking(
        today=_figures(good, bad, stakes.bad_share),
        attacked=_figures(attacked_good, attacked_bad, stakes.bad_share),
        basis=basis if study.test is None else TEST,
    )


def _after_moving(rows: ScoredRows, movers: Integers, shown_risks: Floats, strategic_share: float) -> ScoredRows:
    """Split each mover in two: its strategic share has the risk that it shows, and the rest keeps the true one."""
    weights = or_ones(rows.book.weights, len(rows.risks))
    moving = strategic_share * weights[movers]
    staying = weights.astype(float)
    staying[movers] -= moving
    return ScoredRows(np.append(rows.risks, shown_risks), Book(weights=np.append(staying, moving)))


def _figures(good: ScoredRows, bad: ScoredRows, bad_share: float) -> RankingFigures:
    good_approved, bad_approved = approval_curve(good, bad)
    auc = area_under_curve(good_approved, bad_approved)
    return RankingFigures(
        auc=auc,
        gini=2 * auc - 1,
        ks=float(np.abs(good_approved - bad_approved).max()),
        approval_rates=_APPROVAL_RATES.tolist(),
        bad_rates=bad_rates_at(_APPROVAL_RATES, good_approved, bad_approved, bad_share).tolist(),
    )
