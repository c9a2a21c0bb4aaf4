"""The training rows in the form that the fit works on, and the exact attacked cost of a card on them.

The levels are numbered through all attributes, so a card is one array of points and a row is a list of positions in
it. A strategic bad row passes if the highest score within its reach does. So with G, B and R the shares of the good
scores, the bad scores and the reachable scores that are below a cut-off c, and s the strategic share,

    attacked cost(c) = false_alarm_weight * G(c) + miss_weight * ((1 - s) * (1 - B(c)) + s * (1 - R(c))),

where R is the mean over the cost factors. One count of the scores gives this for every cut-off.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from scipy.optimize import isotonic_regression

from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats, InProfits, Integers
from lpgame.scorecards.fitting.kernels import best_responses, level_totals, row_scores
from lpgame.validation.study import FittedRows

Direction: TypeAlias = Literal["up", "down"]

BUDGET: InProfits = 1 - 1e-12  # a move that leaves less than this much rounding is not worth making
SAME_COST = 1e-12  # of the cost without a classifier; a smaller difference is rounding


@dataclass(frozen=True, eq=False)
class Candidate:
    """Whole points for every level, the least score that passes, and the attacked cost on the training rows.

    The cost is a share of that of having no classifier.
    """

    points: Integers
    cutoff: int
    cost: float


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows, what moves lose, and the stakes.

    Attributes
    ----------
    game : Game
        The stakes and the costs of faking.
    starts : array
        Each attribute's first level, and last the number of all levels.
    good, bad : array
        The rows of each class, with a column for each attribute.
    losses : list of array
        For each cost factor, what each move takes off the greatest profit, in profits. See `loss_starts`.
    ladders : list of slice
        Each attribute's levels that have an order.
    monotone : mapping of int to {"up", "down"}
        By attribute, the way in which its points must run along its ladder.
    """

    game: Game
    starts: Integers
    good: Integers
    bad: Integers
    losses: Sequence[Floats]
    ladders: Sequence[slice]
    monotone: Mapping[int, Direction]

    @classmethod
    def of(cls, training: FittedRows, cost_factors: Sequence[float], monotone: Mapping[str, Direction]) -> "Problem":
        game = training.fit.game
        starts = np.cumsum([0, *(attribute.size for attribute in game.attributes)])
        rows = np.column_stack([training.levels[name] for name in game.names]) + starts[:-1]
        ladders = []
        for name, start in zip(game.names, starts.tolist(), strict=False):
            bins = training.fit.binnings[name]
            if name in monotone and not bins.is_ordered:
                raise LpgameError(f"Attribute {name!r} holds categories, so monotone needs order = [...].")
            rungs = len(bins.labels) - len(bins.placed_at(None)) if bins.is_ordered else 0
            ladders.append(slice(start, start + rungs))
        return cls(
            game=game,
            starts=starts,
            good=rows[~training.is_bad],
            bad=rows[training.is_bad],
            losses=[_losses_in_profits(game.scaled(factor)) for factor in cost_factors],
            ladders=ladders,
            monotone={game.index(name): direction for name, direction in monotone.items()},
        )

    @property
    def attributes(self) -> int:
        return len(self.starts) - 1

    @property
    def levels(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def attribute_of(self) -> Integers:
        """The attribute of each level."""
        return np.repeat(np.arange(self.attributes), np.diff(self.starts))

    @cached_property
    def loss_starts(self) -> Integers:
        """For each true level, where the losses of showing each level of its attribute begin."""
        sizes = np.diff(self.starts)[self.attribute_of]
        return np.asarray(sizes.cumsum() - sizes)

    @cached_property
    def level_shares(self) -> Floats:
        """The share of all rows at each level."""
        counts = [level_totals(rows, np.ones(len(rows)), self.levels) for rows in (self.good, self.bad)]
        return np.asarray((counts[0] + counts[1]) / (len(self.good) + len(self.bad)))

    @property
    def good_weight(self) -> float:
        """The good class's share of all that is at stake."""
        return self.game.false_alarm_weight / (self.game.false_alarm_weight + self.game.miss_weight)

    def centred(self, points: Floats | Integers) -> Floats:
        """The points, with each attribute's shifted to a mean of 0 over the rows."""
        means = np.add.reduceat(points * self.level_shares, self.starts[:-1])
        return np.asarray(points - means[self.attribute_of])

    def spreads(self, points: Floats | Integers) -> Floats:
        """The standard deviation of each attribute's points over the rows."""
        return np.asarray(np.sqrt(np.add.reduceat(self.centred(points) ** 2 * self.level_shares, self.starts[:-1])))

    def ranges(self, points: Floats | Integers) -> Floats:
        """How far each attribute's most and fewest points lie apart."""
        first_levels = self.starts[:-1]
        return np.asarray(np.maximum.reduceat(points, first_levels) - np.minimum.reduceat(points, first_levels), float)

    def only(self, points: Floats, used: Booleans) -> Floats:
        """The points of the attributes that are used, and 0 for the rest."""
        return np.where(used[self.attribute_of], points, 0.0)

    def made_monotone(self, points: Floats) -> Floats:
        """The nearest points that run as `monotone` says."""
        points = points.copy()
        for attribute, direction in self.monotone.items():
            ladder = self.ladders[attribute]
            points[ladder] = isotonic_regression(points[ladder], increasing=direction == "up").x
        return points

    def rounded(self, points: Floats) -> Integers:
        """Whole points, counted down from each attribute's best level, so that nearly equal levels become equal."""
        best = np.maximum.reduceat(points, self.starts[:-1])
        return np.asarray(np.round(points - best[self.attribute_of]), dtype=np.intp)

    def responses(self, rows: Integers, points: Integers, losses: Floats) -> Integers:
        """The levels of the highest score that each of these bad rows can afford."""
        return best_responses(rows, points, self.starts, losses, self.loss_starts, BUDGET)

    def with_best_cutoff(self, points: Integers, is_attacked: bool = True) -> Candidate:
        """The card with these points and the cut-off of least cost: under attack, or else today."""
        as_floats = points.astype(float)
        good, bad = row_scores(self.good, as_floats), row_scores(self.bad, as_floats)
        reached = bad
        if is_attacked:
            shown = (self.responses(self.bad, points, losses) for losses in self.losses)
            reached = np.concatenate([row_scores(each, as_floats) for each in shown])
        lowest = int(min(good.min(), bad.min()))
        cutoffs = int(max(good.max(), reached.max())) - lowest + 2  # the last one declines everyone

        def share_below(scores: Floats) -> Floats:
            counts = np.bincount((scores - lowest).astype(np.intp) + 1, minlength=cutoffs)
            return np.asarray(counts.cumsum() / len(scores))

        game = self.game
        caught = game.strategic_share * share_below(reached) + (1 - game.strategic_share) * share_below(bad)
        costs = game.false_alarm_weight * share_below(good) + game.miss_weight * (1 - caught)
        costs /= game.cost_without_classifier
        best = _middle_of_first_run(costs <= costs.min() + SAME_COST)
        return Candidate(points, cutoff=lowest + best, cost=float(costs[best]))

    def best_of(self, candidates: Sequence[Candidate]) -> Candidate:
        """The least cost and, among equal costs, the fewest attributes. Of equals, the first."""
        least = min(each.cost for each in candidates)
        tied = [each for each in candidates if each.cost <= least + SAME_COST]
        return min(tied, key=lambda each: np.count_nonzero(self.ranges(each.points)))


def _losses_in_profits(game: Game) -> Floats:
    """Every attribute's losses by true and shown level, end to end. A loss of 1 is out of reach."""
    greatest_profit = sum(game.greatest_parts)
    losses = []
    for attribute, part in zip(game.attributes, game.parts, strict=True):
        paid = attribute.move_costs
        if game.pay == "on_pass":
            paid = np.where(np.isfinite(paid), np.minimum(paid, part), np.inf)
        loss = paid + (part.max() - part)
        losses.append(np.minimum(loss / greatest_profit, 1.0) if greatest_profit else np.ones_like(loss))
    return np.concatenate([each.ravel() for each in losses])


def _middle_of_first_run(is_best: Booleans) -> int:
    """Of cut-offs that do equally well, the middle one leaves later rows the most room on both sides."""
    first = int(is_best.argmax())
    length = int(np.append(is_best[first:], False).argmin())
    return first + length // 2
