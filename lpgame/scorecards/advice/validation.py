"""The tables that a validator asks for about a fitted card. They take no further fit."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from lpgame.evidence.split import Split
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.scorecards.advice.odds import (
    Groups,
    Sample,
    StatedOdds,
    are_borne_out,
    band_edges,
    scores_of,
    weighted_spread,
)
from lpgame.scorecards.advice.ranking import shown_curve
from lpgame.scorecards.attack.card_rule import CardRule
from lpgame.scorecards.attack.moves import Menu, Moves
from lpgame.scorecards.attack.outcome import attack
from lpgame.scorecards.attack.rule import ScoringRule
from lpgame.scorecards.attack.scores import POINTS_TABLE
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.content import columns_with_points, least_approved
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import Bins
from lpgame.tables.checks import Checks
from lpgame.tables.columns.book import or_ones
from lpgame.tables.noise import information_value


@dataclass(frozen=True, eq=False)
class Validation:
    """A fitted card's levels, odds and bands, and how it changes from fold to fold.

    `Comparison.validation` and an audit's `advice.validation` are one. Shares and rates are among today's applicants:
    rows count by their weights, and the classes by `bad_share`.

    Attributes
    ----------
    odds : StatedOdds
        What the scores stand for: its `kind` is "scale", "line" or "curve", and it has `bad_chance(scores)`.
    levels : DataFrame
        For each `attribute` and `level`, the weightiest attribute first: its `points`, its training `rows`, their
        `share` and `bad_rate`, and the `price` of faking it. That is the median over the bad rows that have fewer
        points in the attribute and can show the level. It is infinite if none can, and NaN if none has fewer. `catch`
        is the chance that a check finds a lie at that price. A ladder `turns` at a level after which its points go
        the other way.
    own_levels : DataFrame or None
        The same for your own card, if you gave one.
    ranking : DataFrame
        The card's `gini_today`, `gini_attacked`, `ks_today` and `ks_attacked`, as a mean over the folds, in the row
        "card". Your own rule's are in the row "current". The attack is at the scenario's own costs.
    bands : DataFrame
        For each band, the lowest first: the scores `from_points` and `below_points`, whether it `is_approved`, its
        `rows` and their `share`, the `stated_bad_rate`, and the `observed_bad_rate` with the `low` and the `high` end
        of its 95% interval. A band `agrees` if that holds the stated rate.
    basis : str
        The rows in the bands and the ranking: "held-out rows", "test rows" or "training rows".
    odds_hold : bool
        Whether those rows, taken together, bear out the stated odds.
    attributes : DataFrame
        Each `attribute` of the scenario, the weightiest first. Its `weight` is the standard deviation of its points on
        the card over the training rows, and `folds` is how many of the folds' cards give it points. Its
        `information_value` is on the card's levels or, if it is not on the card, on the scenario's. `cost` is what the
        scenario says of faking it.
    changed_decisions : float or None
        The share of the applicants whom their fold's card decides otherwise than the card does. None without folds.
    changed_by_fold : tuple of float
        That share within each fold.
    cutoff : float
        The card's cut-off.
    checks : tuple of str
        The checks that are in force for the prices.

    Notes
    -----
    Two tests can contradict the scale, each at 2.5%: the deviance over the bands, and a score test of the intercept and
    the slope. A line must pass the first.

    With folds, each row gets the chance that its own fold's card states, and goes into the band where the final card
    states that chance. Test rows meet the final card.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"home": ["own"] * 100 + ["rent"] * 100, "y": [0] * 80 + [1] * 100 + [0] * 20})
    >>> scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"home": {"flat": 500}})
    >>> validation = lg.compare_rules(table, scenario).validation
    >>> validation.levels.set_index("level").loc["own", ["share", "bad_rate", "price"]].astype(float).round(2).tolist()
    [0.5, 0.2, 500.0]
    >>> validation.bands["observed_bad_rate"].round(2).tolist(), validation.changed_decisions
    ([0.8, 0.2], 0.0)
    """

    odds: StatedOdds
    levels: pd.DataFrame = field(repr=False)
    own_levels: pd.DataFrame | None = field(repr=False)
    ranking: pd.DataFrame = field(repr=False)
    bands: pd.DataFrame = field(repr=False)
    basis: str
    odds_hold: bool
    attributes: pd.DataFrame = field(repr=False)
    changed_decisions: float | None
    changed_by_fold: tuple[float, ...] = field(repr=False)
    cutoff: float = field(repr=False)
    checks: tuple[str, ...] = field(repr=False)


def validate(
    card: Scorecard, split: Split, fold_cards: Sequence[Scorecard], checks: Checks = (), own: ScoringRule | None = None
) -> Validation:
    """The tables of a card of all training rows, and of the user's `own` rule.

    `fold_cards` has the card of each fold that measures.
    """
    training = split.training
    odds = StatedOdds.of(card, training)
    refitted = fold_cards if split.is_refitted else ()
    measuring = Sample.of([fold.held_out for fold in split.measuring])
    edges, bands, log_odds = _banded(card, odds, split, refitted, measuring)
    least_scores = np.append(scores_of(card, training).min(), edges)

    changed, changed_by_fold = None, []
    if refitted:
        differs = np.concatenate(
            [
                _approves(own, fold.held_out) != _approves(card, fold.held_out)
                for own, fold in zip(refitted, split.measuring, strict=True)
            ]
        )
        changed = float(measuring.shares @ differs)
        changed_by_fold = measuring.grouped(split.fold_of_row, len(refitted)).means(differs).tolist()
    own_levels = None
    if isinstance(own, CardRule) and own.kind == POINTS_TABLE:
        own_levels = _levels(own.card, training, own.checks)
    return Validation(
        odds=odds,
        levels=_levels(card, training, checks),
        own_levels=own_levels,
        ranking=_ranking(split, fold_cards, checks, own),
        bands=_bands(edges, bands, log_odds, is_approved=least_scores >= card.cutoff),
        basis=split.basis,
        odds_hold=are_borne_out(log_odds, bands),
        attributes=_attributes(card, training, refitted),
        changed_decisions=changed,
        changed_by_fold=tuple(changed_by_fold),
        cutoff=card.cutoff,
        checks=tuple(check.name for check in checks),
    )


def attribute_weights(card: Scorecard, rows: Applicants) -> dict[str, float]:
    """The standard deviation of each attribute's points over the applicants, the greatest first."""
    shares, table = Sample.of([rows]).shares, card.table()
    weights = {}
    for name in card.points:
        points = _points(table, name)[_levels_of(rows, card.bins[name])]
        # A user's own card may have a level that decides alone.
        weights[name] = weighted_spread(points, shares) if np.isfinite(points).all() else math.inf
    return dict(sorted(weights.items(), key=lambda pair: -pair[1]))


def _points(table: pd.DataFrame, name: str) -> Floats:
    return table["points"][table["attribute"] == name].to_numpy(dtype=float)


def _levels_of(rows: Applicants, bins: Bins) -> Integers:
    """Each row's line among its attribute's in the card's table. That of unseen values is the last."""
    return rows.levels(bins).astype(np.intp) % (len(bins.labels) + 1)


def _approves(card: Scorecard, rows: Applicants) -> Booleans:
    return scores_of(card, rows) >= least_approved(card)


def one_decision(card: Scorecard, rows: Applicants) -> bool | None:
    """True if the card approves all these rows, False if it declines all, and else None.

    A card with points that good rows game is meant to decline them until they do.
    """
    approves = _approves(card, rows)
    is_gamed_by_good = rows.book.good_strategic_share and columns_with_points(card)
    return True if approves.all() else None if approves.any() or is_gamed_by_good else False


def _levels(card: Scorecard, training: Applicants, checks: Checks) -> pd.DataFrame:
    # A lie that a check may miss can be told at its plain price.
    leaky = [check for check in checks if check.catch is not None and check.catch < 1]
    bad = Moves(training, training, tuple(check for check in checks if check not in leaky)).bad
    sample, table, parts = Sample.of([training]), card.table(), []
    for name in attribute_weights(card, training):
        bins, points = card.bins[name], _points(table, name)
        levels = sample.grouped(_levels_of(training, bins), len(points))
        figures: dict[str, Any] = {
            "rows": levels.rows,
            "share": levels.shares,
            "bad_rate": levels.bad_rates,
            "price": _prices_of_faking(bad, bins, points),
            "catch": 1.0 - math.prod(1 - (check.catch or 0) for check in leaky if name in check.attributes),
            "turns": _turns(bins, points),
        }
        parts.append(table[table["attribute"] == name].assign(**figures))
    return pd.concat(parts, ignore_index=True)


def _turns(bins: Bins, points: Floats) -> Booleans:
    """For each line, whether the points of an ordered attribute go the other way after it."""
    rungs = np.array(bins.ordinary_levels if bins.is_ordered else [], dtype=np.intp)
    lower, upper = points[rungs[:-1]], points[rungs[1:]]
    steps = np.flatnonzero(lower != upper)
    rises = (upper > lower)[steps]
    return np.isin(np.arange(len(points)), rungs[steps[1:][rises[1:] != rises[:-1]]])


def _ranking(split: Split, fold_cards: Sequence[Scorecard], checks: Checks, own: ScoringRule | None) -> pd.DataFrame:
    """Each fold's rows are ranked apart, as the folds' cards may be on different scales."""
    figures = []
    for fold, card in zip(split.measuring, fold_cards, strict=True):
        rule = CardRule.of(card, fold.training, known=checks)
        outcomes = {"card": attack(rule, Moves(fold.held_out, fold.training), explained=True)}
        if own is not None:
            outcomes["current"] = attack(own, Moves(fold.held_out, split.everyone), explained=True)
        for name, outcome in outcomes.items():
            today, attacked = outcome.curve, shown_curve(outcome)
            figures.append((name, today.gini, attacked.gini, today.ks, attacked.ks))
    columns = ["rule", "gini_today", "gini_attacked", "ks_today", "ks_attacked"]
    return pd.DataFrame(figures, columns=columns).groupby("rule").mean()


def _prices_of_faking(bad: Moves, bins: Bins, points: Floats) -> list[Money]:
    """For each level, the median of what the bad rows with fewer points pay to show it, among those that can."""
    others = [
        name for group in bad.training.scenario.groups if bins.name in group for name in group if name != bins.name
    ]
    menu = Menu((bins, *(bad.training.binning(name).without_prices for name in others)), frozenset([bins.name]))
    rule_levels = [each.rule_levels for each in bad.choices(menu)]
    by_level: list[list[Floats]] = [[] for _ in points]
    for block in bad.in_blocks(menu):
        prices, bundles = block.prices(menu), block.offers(menu).bundles  # all its columns are one bundle
        level_of_option = bundles.cells(rule_levels)[0][:, bundles.members[0].index(0)]
        for level, paid in enumerate(by_level):
            cheapest = prices.costs[0][:, level_of_option == level].min(axis=1, initial=math.inf)
            paid.append(cheapest[prices.origins[:, 0]])

    own_points = points[_levels_of(bad.applicants, bins)]
    weights, medians = or_ones(bad.applicants.book.weights, len(own_points)), []
    for shown_points, blocks in zip(points, by_level, strict=True):
        all_paid, gains = np.concatenate(blocks), own_points < shown_points
        if (can := gains & np.isfinite(all_paid)).any():
            medians.append(float(np.quantile(all_paid[can], 0.5, weights=weights[can], method="inverted_cdf")))
        else:
            medians.append(math.inf if gains.any() else math.nan)
    return medians


def _banded(
    card: Scorecard, odds: StatedOdds, split: Split, refitted: Sequence[Scorecard], measuring: Sample
) -> tuple[Floats, Groups, Floats]:
    """The edges of the card's bands, the rows that measure in those bands, and each row's stated log-odds."""
    training, scores = Sample.of([split.training]), scores_of(card, split.training)
    edges = band_edges(scores, training.shares, card.cutoff, min(training.band_count, measuring.band_count))
    if not refitted:
        own_scores = scores_of(card, split.measuring[0].held_out)
        bands = measuring.grouped(edges.searchsorted(own_scores, side="right"), len(edges) + 1)
        return edges, bands, odds.log_odds(own_scores)

    log_odds = np.concatenate(
        [
            StatedOdds.of(own, fold.training).log_odds(scores_of(own, fold.held_out))
            for own, fold in zip(refitted, split.measuring, strict=True)
        ]
    )
    # The folds' points may be stretched differently, so only their odds compare with the card's. A boundary lies
    # halfway between the card's scores on either side of an edge, or a fold's slightly lower odds would cross it.
    distinct = np.unique(scores)
    above = distinct.searchsorted(edges)
    boundaries = (odds.log_odds(distinct[above - 1]) + odds.log_odds(distinct[above])) / 2
    return edges, measuring.grouped(boundaries.searchsorted(log_odds), len(edges) + 1), log_odds


def _bands(edges: Floats, bands: Groups, log_odds: Floats, is_approved: Booleans) -> pd.DataFrame:
    stated, (lows, highs) = bands.means(expit(-log_odds)), bands.intervals()
    return pd.DataFrame(
        {
            "from_points": np.append(-math.inf, edges),
            "below_points": np.append(edges, math.inf),
            "is_approved": is_approved,
            "rows": bands.rows,
            "share": bands.shares,
            "stated_bad_rate": stated,
            "observed_bad_rate": bands.bad_rates,
            "low": lows,
            "high": highs,
            "agrees": ~((stated < lows) | (stated > highs)),
        }
    )


def _attributes(card: Scorecard, training: Applicants, refitted: Sequence[Scorecard]) -> pd.DataFrame:
    weights, sample, scenario = attribute_weights(card, training), Sample.of([training]), training.scenario
    folds = Counter(name for each in refitted for name in columns_with_points(each))
    rows = []
    for name in scenario.attributes:
        levels = _levels_of(training, card.bins.get(name) or training.bins[name])
        cost = scenario.attributes[name].cost_in_words
        rows.append((name, weights.get(name, 0.0), folds[name], _information_value(levels, sample), cost))
    table = pd.DataFrame(rows, columns=["attribute", "weight", "folds", "information_value", "cost"])
    return table.sort_values(["weight", "folds", "information_value"], ascending=False, ignore_index=True)


def _information_value(levels: Integers, sample: Sample) -> float:
    """A level that one class lacks gets half a row of it."""
    is_met, by_class = np.bincount(levels) > 0, []
    for rows, size in zip((~sample.is_bad, sample.is_bad), sample.class_sizes, strict=True):
        shares = np.bincount(levels, sample.shares * rows)[is_met] / sample.shares[rows].sum()
        by_class.append(np.where(shares > 0, shares, 0.5 / size))
    return information_value(*by_class)
