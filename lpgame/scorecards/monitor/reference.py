"""What a monitor knows before it sees new rows: the rows of the reference, and what they show if they game."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.attack.outcome import Outcome
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.checking import fewest_points
from lpgame.scorecards.cards.content import columns_with_points, least_approved, points_by_label
from lpgame.scorecards.fit.kernels import row_scores
from lpgame.scorecards.monitor.intake import Intake, level_starts
from lpgame.tables.applicants import Applicants
from lpgame.tables.columns.cells import Cells, is_filled
from lpgame.tables.groups import row_kinds
from lpgame.tables.labels import repeats_its_name

_FURTHEST = 4.0  # standard deviations. Scores beyond count as these, so that infinite points do no harm
_BANDS_OF_OUTCOMES = 10  # of the score. A row without an outcome is taken to be like its band's others


@dataclass(frozen=True, eq=False)
class Scores:
    """A card as arrays. Levels are numbered through all attributes. `spread` is that of the reference's scores."""

    points: Floats
    least_approved: float
    spread: float

    @classmethod
    def on(cls, card: Scorecard, rows: Intake) -> "Scores":
        by_attribute = [[*points_by_label(card, name).values(), card.unseen_points[name]] for name in card.bins]
        points = np.concatenate(by_attribute)
        totals = row_scores(rows.levels, np.where(np.isfinite(points), points, 0.0))
        variance = np.average((totals - np.average(totals, weights=rows.weights)) ** 2, weights=rows.weights)
        return cls(points, least_approved(card), float(np.sqrt(variance)) or 1.0)

    def of(self, levels: Integers) -> Floats:
        """Each row's distance from the cut-off, in standard deviations. Minus infinity outweighs infinity."""
        distances = (row_scores(levels, self.points) - self.least_approved) / self.spread
        return np.asarray(np.fmax(distances, -_FURTHEST).clip(max=_FURTHEST))


@dataclass(frozen=True, eq=False)
class Reference:
    """The different rows of the reference, with or without an outcome.

    Attributes
    ----------
    card : Scorecard
        The attributes that have points. A value that the card lacks gets the fewest, so that it is not refused.
    scores : Scores
        That card as arrays.
    levels : array
        Each row's own levels.
    shares : array
        Its share of all applicants.
    counts : array
        As how many equal applicants it tells as much.
    shown : list of array
        For each kind of liar, the levels that each row shows if it is strategic.
    tendencies : array
        Each row's chance of being strategic, as a multiple of a bad row's.
    bad_rate : float
        The share of bad applicants. Scores without outcomes have the rate of the nearest with some.
    has_outcomes : bool
        Whether the rows with outcomes cover the declined scores. If not, nothing is known of how those would lie.
    rows, unlabelled_rows : int
        How many applicants were observed, and how many of them have no outcome.
    """

    card: Scorecard
    scores: Scores
    levels: Integers
    shares: Floats
    counts: Floats
    shown: list[Integers]
    tendencies: Floats
    bad_rate: float
    has_outcomes: bool
    rows: int
    unlabelled_rows: int

    @classmethod
    def of(cls, rule: CardRule, labelled: Applicants, outcome: Outcome) -> "Reference":
        """`outcome` is that of an explained attack by the labelled rows."""
        card = _watched(rule.card)
        everyone = Intake.read(labelled.cells.raw, card, labelled.scenario, _is_applicant(labelled))
        is_counted, positions = everyone.weights > 0, labelled.table_rows
        rows = everyone.take(is_counted)
        scores = Scores.on(card, rows)
        distances = scores.of(everyone.levels)
        if (distances[is_counted] >= 0).all():
            raise LpgameError(
                "The card approves every row of the reference, so that lacks the declined applicants. Give everyone "
                "who applied. Declined rows need no outcome."
            )

        # Each labelled row also stands for the unlabelled ones in its band of scores.
        bands = band_edges(distances[is_counted], rows.weights, _BANDS_OF_OUTCOMES).searchsorted(distances, "right")
        weights, own_bands = everyone.weights[positions], bands[positions]
        in_all = np.bincount(bands, everyone.weights)
        known, bad = (np.bincount(own_bands, each, len(in_all)) for each in (weights, weights * labelled.is_bad))
        is_known = known > 0
        bad_rates = np.interp(np.arange(len(in_all)), np.flatnonzero(is_known), bad[is_known] / known[is_known])
        has_outcomes = bool(is_known[bands[is_counted & (distances < 0)]].all())
        strategic = np.zeros(len(distances))
        strategic[positions] = weights * labelled.strategic_shares / labelled.stakes.strategic_share
        strategic *= np.divide(in_all, known, out=np.zeros(len(known)), where=is_known)[bands]

        shown = [everyone.levels.copy(), everyone.levels.copy()]
        if has_outcomes:
            shown[0][positions] = lies = _with_lies(everyone.levels[positions], card, rule, outcome)
            shown[1][positions] = _with_free_lies(lies, everyone.levels[positions], scores, card, rule, labelled)
        shown = [each[is_counted] for each in shown[: 1 if np.array_equal(shown[0], shown[1]) else 2]]

        kind_of_row, firsts = row_kinds([*rows.levels.T, *(column for each in shown for column in each.T)])
        totals, squares, strategic = (
            np.bincount(kind_of_row, each).astype(float) for each in (rows.weights, rows.squares, strategic[is_counted])
        )
        return cls(
            card=card,
            scores=scores,
            levels=np.ascontiguousarray(rows.levels[firsts]),
            shares=totals / totals.sum(),
            counts=totals**2 / squares,
            shown=[np.ascontiguousarray(each[firsts]) for each in shown],
            tendencies=strategic / totals,
            bad_rate=float(np.average(bad_rates, weights=in_all)),
            has_outcomes=has_outcomes,
            rows=round(rows.counts.sum()),
            unlabelled_rows=round(rows.counts.sum() - everyone.counts[positions][weights > 0].sum()),
        )

    @cached_property
    def starts(self) -> Integers:
        """Each attribute's first level, and last the number of all."""
        return level_starts(self.card)

    @cached_property
    def distances(self) -> Floats:
        """Each row's distance from the cut-off."""
        return self.scores.of(self.levels)

    @cached_property
    def effective_rows(self) -> float:
        """As how many equal applicants all rows tell as much."""
        return float(1 / (self.shares**2 / self.counts).sum())

    @property
    def approval_rate(self) -> float:
        return float(self.shares @ (self.distances >= 0))

    @property
    def strategic_rate(self) -> float:
        """The share of all applicants who are strategic if all the bad ones are."""
        return float(self.shares @ self.tendencies)


def band_edges(distances: Floats, weights: Floats, count: int) -> Floats:
    """The edges of about so many equally full bands of the score, with the cut-off as one more."""
    quantiles = np.quantile(distances, np.arange(1, count) / count, weights=weights, method="inverted_cdf")
    return np.unique(np.append(quantiles[quantiles > distances.min()], 0.0))


def _watched(card: Scorecard) -> Scorecard:
    names = columns_with_points(card)
    if not names:
        raise LpgameError("The card gives everyone the same points, so there is nothing to game or to watch.")
    return Scorecard(
        {name: card.points[name] for name in names},
        card.cutoff,
        bins={name: card.bins[name] for name in names},
        unseen_points={name: card.unseen_points.get(name, fewest_points(card, name)) for name in names},
        tolerance=card.tolerance,
    )


def _is_applicant(labelled: Applicants) -> Booleans:
    """A row without an outcome is an applicant's too, unless it is a note or repeats the header."""
    is_applicant, frame = labelled.cells.is_kept.copy(), labelled.cells.raw.frame
    if len(others := np.flatnonzero(~is_applicant)):
        for name in labelled.scenario.attributes:
            cells = Cells(name, frame[name].iloc[others])
            is_applicant[others] |= is_filled(cells) & ~repeats_its_name(cells)
    return is_applicant


def _with_lies(levels: Integers, card: Scorecard, rule: CardRule, outcome: Outcome) -> Integers:
    """The levels that the labelled rows show in the attack."""
    shown, names, starts = levels.copy(), list(rule.bins), level_starts(card)
    ((bad, good),) = outcome.responses.values()
    for lies, rows in ((bad.lies, outcome.is_bad), (good.lies, ~outcome.is_bad & ~outcome.passes)):
        for at, name in enumerate(card.bins):
            is_own = lies.attributes == names.index(name)
            shown[np.flatnonzero(rows)[lies.rows[is_own]], at] = starts[at] + lies.shown[is_own]
    return shown


def _with_free_lies(
    lies: Integers, levels: Integers, scores: Scores, card: Scorecard, rule: CardRule, labelled: Applicants
) -> Integers:
    """The levels shown, if each liar also takes the most points that he can have for nothing."""
    shown, names, points = lies.copy(), list(rule.bins), scores.points
    movers = np.flatnonzero((shown != levels).any(axis=1))
    if not len(movers):
        return shown
    moves = Moves(labelled.take(movers), labelled, rule.checks)
    prices, bundles = moves.prices(rule.menu), moves.offers(rule.menu).bundles
    place_on_card = {names.index(name): at for at, name in enumerate(card.bins)}
    cells = bundles.cells([each.rule_levels for each in moves.choices(rule.menu)])
    for bundle, members in enumerate(bundles.members):
        places = np.array([place_on_card[column] for column in members if column in place_on_card], dtype=np.intp)
        options = level_starts(card)[places] + cells[bundle][:, [column in place_on_card for column in members]]
        free_points = np.where(prices.costs[bundle] == 0, points[options].sum(axis=1), -np.inf)
        best = options[free_points.argmax(axis=1)][prices.origins[:, bundle]]
        is_better = points[best].sum(axis=1) > points[shown[np.ix_(movers, places)]].sum(axis=1)
        shown[np.ix_(movers[is_better], places)] = best[is_better]
    return shown
