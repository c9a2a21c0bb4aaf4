"""A function as a rule. It has no points, so only a search finds a way through. Its levels are the scenario's."""

import copy

import numpy as np
from scipy.special import expit, logit

from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.attack.functions.cheapest import least_chances
from lpgame.scorecards.attack.functions.column import RawColumn, Shown
from lpgame.scorecards.attack.functions.consistency import Consistency
from lpgame.scorecards.attack.functions.grid import Grid
from lpgame.scorecards.attack.functions.menus import Extent
from lpgame.scorecards.attack.functions.model import ChanceOfBad, RawModel
from lpgame.scorecards.attack.functions.ways import WaysThrough
from lpgame.scorecards.attack.moves import Menu, Moves
from lpgame.scorecards.attack.rule import Lies, Responses, ScoringRule
from lpgame.tables.applicants import Applicants
from lpgame.tables.checks import Checks
from lpgame.tables.columns.reading import Column

_CUTS = 8  # at the quantiles of a column, for the least risks. Every row is searched to the end, so the grid is coarse


class FunctionRule(ScoringRule):
    """Approves a row whose chance of being bad is at most `threshold`. The training rows say what a column can hold."""

    kind = "the model"
    is_quick = False

    def __init__(
        self, function: ChanceOfBad, threshold: float, training: Applicants, *, shows_cutoff: bool = True
    ) -> None:
        self._shows_cutoff = shows_cutoff
        self.bins = training.bins
        self._function, self._training = function, training
        self._threshold = threshold
        frame = training.cells.raw_rows(training.table_rows)
        self._columns = [RawColumn.of(bins, training, frame) for bins in self.bins.values()]
        # The function may be slow, and an audit asks some questions twice.
        self._chances: dict[Applicants, Floats] = {}
        self._searches: dict[tuple[Applicants, Checks, float], tuple[WaysThrough, WaysThrough, Floats]] = {}

    @property
    def menu(self) -> Menu:
        """The search moves each column alone, and the model passes only the lies that are consistent."""
        return super().menu.alone

    def risks(self, applicants: Applicants) -> Floats:
        return _log_odds(self._own_chances(applicants))

    def decide(self, applicants: Applicants) -> Booleans:
        return self._own_chances(applicants) <= self._threshold

    def respond(self, moves: Moves, *, with_least_costs: bool = True) -> Responses:
        """Cost gaps count up to a row's budget, beyond which no response depends on them.

        The least costs are always searched for, as a way that is too dear may become affordable once it is pulled back.
        """
        best, cheapest, budgets = self._search(moves)
        best.finish()
        if cheapest is not best:
            cheapest.finish()
            _share_findings(best, cheapest)
        model, rows = best.grid.model, len(budgets)
        everyone, is_moving = np.arange(rows), best.costs < budgets
        shown = Shown.truth(rows, len(self.bins))
        shown.put(everyone[is_moving], best.shown.take(is_moving))
        chances = model.chances(everyone, shown)
        paid, completed = best.grid.costs(everyone, shown, "payments"), model.consistency.completed(everyone, shown)
        return Responses(
            moves=is_moving,
            risks=_log_odds(chances),
            kept=np.where(is_moving, moves.budgets(self.menu, np.zeros(rows, dtype=bool)) - best.costs, 0.0),
            least_costs=cheapest.costs,
            cost_gaps=np.maximum(best.gaps(budgets), cheapest.gaps(budgets)),
            is_in_doubt=~is_moving & (best.gaps(budgets) > 0),
            lies=self._lies(moves.applicants, completed, paid, _gains(model, shown, chances)),
        )

    def gets_through(self, moves: Moves) -> Booleans:
        best, _, budgets = self._search(moves)
        return self.decide(moves.applicants) | (best.costs < budgets)

    @property
    def cutoff(self) -> float | None:
        return self._threshold if self._shows_cutoff else None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.bins)

    def with_limit(self, limit: float) -> "FunctionRule":
        moved = copy.copy(self)
        moved._threshold, moved._searches = float(expit(limit)), {}
        return moved

    def with_checks(self, checks: Checks) -> "FunctionRule":
        checked = copy.copy(self)
        checked.checks = checks
        return checked

    def least_risks(self, moves: Moves) -> Floats:
        model, nobody = self._model(moves.applicants), np.zeros(len(moves.applicants), dtype=bool)
        budgets = moves.budgets(self.menu, nobody)
        extents = self._extents(model, moves, budgets)
        grid = Grid(model, moves, extents, [extent.fine_cuts(_CUTS) for extent in extents], "losses")
        return _log_odds(np.minimum(least_chances(grid, budgets), self._own_chances(moves.applicants)))

    def _own_chances(self, applicants: Applicants) -> Floats:
        if applicants not in self._chances:
            truth = Shown.truth(len(applicants), len(self.bins))
            self._chances[applicants] = self._model(applicants).chances(np.arange(len(applicants)), truth)
        return self._chances[applicants]

    def _model(self, applicants: Applicants) -> RawModel:
        frame = applicants.cells.raw_rows(applicants.table_rows)
        return RawModel(
            self._function,
            self._threshold,
            frame,
            self._columns,
            Consistency(self._columns, self._training, applicants),
        )

    def _search(self, moves: Moves) -> tuple[WaysThrough, WaysThrough, Floats]:
        """The ways of least loss, those of least cost, and the budgets."""
        question = (moves.applicants, moves.checks, moves.cost_factor)
        if question in self._searches:
            return self._searches[question]
        model, passes = self._model(moves.applicants), self.decide(moves.applicants)
        budgets = moves.budgets(self.menu, passes)
        extents = self._extents(model, moves, budgets)
        best = cheapest = WaysThrough(model, moves, extents, passes, "prices")
        cheapest.find(budgets)
        if not all(map(np.array_equal, moves.losses(self.menu).costs, moves.prices(self.menu).costs)):
            best = WaysThrough(model, moves, extents, passes, "losses")
            _share_findings(cheapest, best)
            best.find(budgets)
        self._searches[question] = best, cheapest, budgets
        return best, cheapest, budgets

    def _extents(self, model: RawModel, moves: Moves, budgets: Floats) -> list[Extent]:
        chances = self._own_chances(moves.applicants)
        probed = np.array([chances.argmin(), chances.argmax()])
        budget = budgets.max() / moves.cost_factor if moves.cost_factor else np.inf
        return [Extent.of(model, at, each.ladder, budget, probed) for at, each in enumerate(moves.choices(self.menu))]

    def _lies(self, applicants: Applicants, shown: Shown, paid: Floats, gains: Floats) -> Lies:
        by_attribute, is_lie = [], shown.is_lie
        for at, column in enumerate(self._columns):
            bins, rows = column.bins, np.flatnonzero(is_lie[:, at])
            words = shown.words[rows, at]
            amounts = Column(bins.reading, shown.numbers[rows, at], np.full(len(rows), -1, dtype=np.int32), ())
            levels, values = column.levels(words, amounts.numbers), amounts.values()
            for position in np.unique(words[words >= 0]):
                values[words == position] = column.words[position].value
            true = applicants.levels(bins)[rows] % (len(bins.labels) + 1)  # UNSEEN becomes the further level
            attributes = np.full(len(rows), at, dtype=np.int16)
            by_attribute.append((rows, attributes, true, levels, values, paid[rows, at], gains[rows, at]))
        return Lies(*map(np.concatenate, zip(*by_attribute, strict=True)))


def _log_odds(chances: Floats) -> Floats:
    """On this scale, chances near 0 or 1 are not taken for ties."""
    return np.asarray(np.nan_to_num(logit(chances)))


def _gains(model: RawModel, shown: Shown, chances: Floats) -> Floats:
    """By row and attribute, how much its chance of being bad would rise if it took back that move alone."""
    rows, attributes = np.nonzero(shown.is_lie)
    taken_back, lies = shown.take(rows), np.arange(len(rows))
    taken_back.words[lies, attributes], taken_back.numbers[lies, attributes] = -1, np.nan
    gains = np.zeros(shown.words.shape)
    gains[rows, attributes] = np.maximum(np.minimum(model.chances(rows, taken_back), 1.0) - chances[rows], 0.0)
    return gains


def _share_findings(finder: WaysThrough, other: WaysThrough) -> None:
    rows = np.flatnonzero(np.isfinite(finder.costs))
    other.keep(rows, finder.shown.take(rows))
