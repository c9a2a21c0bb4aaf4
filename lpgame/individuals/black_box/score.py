"""A function as the attack takes it: the scenario's levels and prices, and the rows that meet it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from lpgame.individuals.attacks.card_bins import check_profit_of_unseen
from lpgame.individuals.attacks.direction import backwards_auc
from lpgame.individuals.attacks.later_rows import with_unseen_level
from lpgame.individuals.attacks.priced import PricedLevels, PricedScore
from lpgame.individuals.black_box.model import ChanceOfBad, RawModel
from lpgame.individuals.black_box.raw_rows import joined, raw_rows, typical_rows
from lpgame.individuals.models.cutoff import break_even_chance
from lpgame.model.errors import LpgameError, check_number
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.tables.bins import UNSEEN
from lpgame.tables.columns.book import book_of
from lpgame.tables.files.header import position_of
from lpgame.tables.files.sources import Source
from lpgame.tables.rows import load_rows
from lpgame.validation.study import Study, column_as_fitted, index_of_bad_rows

KIND = "the model"


@dataclass(frozen=True, eq=False)
class BlackBoxScore(PricedScore):
    """A score whose levels have no risks of their own: only `model` can tell who passes.

    `bad_rows` and `declined_rows` are positions among the model's rows, and `is_blocked` marks some of the bad ones.
    """

    model: RawModel
    bad_rows: Integers
    is_blocked: Booleans
    declined_rows: Integers

    @property
    def good_rows(self) -> Integers:
        return np.delete(np.arange(len(self.model.levels)), self.bad_rows)

    def true_risks(self) -> tuple[Floats, Floats]:
        risks = self._log_odds(np.arange(len(self.model.levels)), self.model.levels)
        return risks[self.good_rows], risks[self.bad_rows]

    def shown_risks(self, shown: Integers, rows: Integers, *, are_bad: bool) -> Floats:
        class_rows = self.bad_rows if are_bad else self.good_rows
        return self._log_odds(class_rows[rows], shown)

    def _log_odds(self, rows: Integers, shown: Integers) -> Floats:
        """On this scale, chances near 0 or 1 are not taken for ties."""
        return np.asarray(np.nan_to_num(logit(self.model.chances(rows, shown))))


def price_function(
    function: ChanceOfBad, threshold: float | None, study: Study, *, table: Source, test: Source | None
) -> BlackBoxScore:
    """Put the rows of `test`, or else of the study's `table`, before the function. Levels get values from `table`."""
    game = study.fit.game
    threshold = break_even_chance(game) if threshold is None else check_number("The threshold", threshold, "(0, 1)")
    training = load_rows(table, study.scenario)
    training_frame = raw_rows(table, training)
    rows = training if test is None else load_rows(test, study.scenario)
    frame = training_frame if test is None else raw_rows(test, rows)

    attributes, levels, cells = {}, {}, {}
    for (name, binning), part in zip(study.fit.binnings.items(), game.parts, strict=True):
        size = len(binning.labels)
        training_cells = training_frame.iloc[:, position_of(name, list(training_frame.columns))]
        typical = typical_rows(binning, training, training_cells)
        values = training_cells.iloc[[typical.get(level, 0) for level in range(size)]]  # 0 is never shown
        place = position_of(name, list(frame.columns))
        cells[place] = joined(frame.iloc[:, place], values)

        attribute = PricedLevels(binning.labels, np.zeros(size), game.attribute(name).move_costs, part)
        levels[name] = binning.levels(column_as_fitted(binning, rows))
        is_unseen = levels[name] == UNSEEN
        if is_unseen[rows.is_bad].any():
            check_profit_of_unseen(name, part)
        if is_unseen.any():
            levels[name][is_unseen] = size
            attribute = with_unseen_level(attribute, study, name)
        attributes[name] = _open_only(attribute, list(typical))

    model = RawModel(function, threshold, frame, np.column_stack(list(levels.values())), cells)
    chances = model.chances(np.arange(len(frame)), model.levels)
    is_blocked = chances > threshold
    declined_rows = np.flatnonzero(is_blocked & ~rows.is_bad)
    book = book_of(study.scenario, rows.is_bad, rows.weights, rows.money, study.money_means)
    auc = backwards_auc(-chances[~rows.is_bad], book.take(~rows.is_bad), -chances[rows.is_bad], book.take(rows.is_bad))
    if auc is not None:
        raise LpgameError(
            f"The function ranks backwards: it takes the bad rows for the safer ones (AUC {auc:.2f}). It must return "
            "the chance of being bad. Check the column that it takes from predict_proba, and the scenario's bad label."
        )
    return BlackBoxScore(
        kind=KIND,
        attributes=attributes,
        limit=threshold,
        bad_levels={name: each[rows.is_bad] for name, each in levels.items()},
        bad_book=book.take(rows.is_bad),
        is_declined=is_blocked[~rows.is_bad],
        good_levels={name: each[~rows.is_bad] for name, each in levels.items()},
        good_book=book.take(~rows.is_bad),
        test_index=None if test is None else index_of_bad_rows(test, rows),
        model=model,
        bad_rows=np.flatnonzero(rows.is_bad),
        is_blocked=is_blocked[rows.is_bad],
        declined_rows=declined_rows,
    )


def _open_only(attribute: PricedLevels, levels: list[int]) -> PricedLevels:
    """Forbid moves to all but these levels. One that no row has, has no real value to show."""
    move_costs = np.full(attribute.move_costs.shape, np.inf)
    move_costs[:, levels] = attribute.move_costs[:, levels]
    np.fill_diagonal(move_costs, attribute.move_costs.diagonal())
    return replace(attribute, move_costs=move_costs)
