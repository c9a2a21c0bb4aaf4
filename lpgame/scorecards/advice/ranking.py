"""How well a score ranks the applicants, today and once they have gamed it."""

from dataclasses import dataclass, field

import numpy as np

from lpgame.evidence.figures import ApprovalCurve
from lpgame.scorecards.attack.cutoffs import Reach
from lpgame.scorecards.attack.outcome import Outcome
from lpgame.tables.columns.book import or_ones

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
        At the scenario's costs of faking. The AUC, Gini and KS go by what the rows show once they have responded to
        its own cut-off. Each point of the curve is another cut-off, to which they respond anew.
    basis : str
        The rows behind the figures: "test rows", "training rows" or, for your own score, "all rows".
    """

    today: RankingFigures
    attacked: RankingFigures
    basis: str


def ranking_under(outcome: Outcome, reach: Reach, basis: str) -> Ranking:
    """Rank the rows of an explained attack as they are, and by what they show. `reach` draws the attacked curve."""
    today, bad_share = outcome.curve, outcome.stakes.bad_share
    return Ranking(_figures(today, today, bad_share), _figures(shown_curve(outcome), reach.curve(), bad_share), basis)


def shown_curve(outcome: Outcome) -> ApprovalCurve:
    """The curve of what the rows show in an explained attack at one cost factor."""
    is_bad, risks, book = outcome.is_bad, outcome.risks, outcome.book
    ((bad, good),) = outcome.responses.values()
    shown_risks = risks.copy()
    shown_risks[is_bad] = bad.risks
    if len(good.risks):
        shown_risks[~is_bad & ~outcome.passes] = good.risks

    # Each row that moves is split in two: its strategic share has the risk that it shows, and the rest the true one.
    movers = np.flatnonzero(shown_risks != risks)
    strategic_shares = np.where(is_bad[movers], outcome.stakes.strategic_share, book.good_strategic_share)
    staying = or_ones(book.weights, len(risks)).copy()
    moving = strategic_shares * staying[movers]
    staying[movers] -= moving
    return ApprovalCurve.of(
        np.append(risks, shown_risks[movers]), np.append(is_bad, is_bad[movers]), np.append(staying, moving)
    )


def _figures(curve: ApprovalCurve, by_cutoff: ApprovalCurve, bad_share: float) -> RankingFigures:
    return RankingFigures(
        auc=curve.auc,
        gini=curve.gini,
        ks=curve.ks,
        approval_rates=_APPROVAL_RATES.tolist(),
        bad_rates=by_cutoff.bad_rates_at(_APPROVAL_RATES, bad_share).tolist(),
    )
