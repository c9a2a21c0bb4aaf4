"""Puts the rows of a later table in front of a score that was resolved on the training rows. Nothing is refitted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lpgame.cards.content import UNSEEN_LABEL
from lpgame.cards.labels import Span
from lpgame.individuals.attacks.card_bins import check_profit_of_unseen
from lpgame.individuals.attacks.knapsack import row_sums
from lpgame.individuals.attacks.on_rows import costs_from_unseen
from lpgame.individuals.attacks.priced import PricedLevels, PricedScore
from lpgame.model.errors import LpgameError
from lpgame.tables.binning import Binning
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Levels
from lpgame.tables.columns.cells import EMPTY_LABEL, key
from lpgame.tables.columns.reading import Column
from lpgame.tables.move_costs import dearest_move
from lpgame.tables.rows import Rows
from lpgame.validation.study import Study, column_as_fitted


def on_later_rows(score: PricedScore, study: Study, rows: Rows, *, unseen_is_neutral: bool) -> PricedScore:
    """The score, which is on the study's bins, with the levels of `rows`. Its books are left to the caller.

    A value that the score has no level for gets no points if `unseen_is_neutral`, and is refused otherwise.
    """
    attributes, levels = {}, {}
    for name, attribute in score.attributes.items():
        binning = study.fit.binnings[name]
        column = column_as_fitted(binning, rows)
        own_levels = _levels_with_absent(binning, attribute.labels, column)
        is_unseen = own_levels == UNSEEN
        if is_unseen.any():
            if not (unseen_is_neutral or not attribute.risks.any()):
                value = (*column.categories, EMPTY_LABEL)[column.codes[is_unseen.argmax()]]
                raise LpgameError(
                    f"Column {name!r} has {value!r}, which {score.kind} has no points for. "
                    "Give it a level for that value, or give the score as a function of raw rows."
                )
            if is_unseen[rows.is_bad].any():
                check_profit_of_unseen(name, attribute.part)
            own_levels[is_unseen] = len(attribute.labels)
            attribute = with_unseen_level(attribute, study, name)
        attributes[name], levels[name] = attribute, own_levels

    good_levels = np.column_stack([each[~rows.is_bad] for each in levels.values()]).astype(np.intp)
    is_declined = row_sums([each.risks for each in attributes.values()], good_levels) > score.limit
    return replace(
        score,
        attributes=attributes,
        bad_levels={name: each[rows.is_bad] for name, each in levels.items()},
        is_declined=is_declined,
        good_levels={name: each[~rows.is_bad] for name, each in levels.items()},
    )


def with_unseen_level(attribute: PricedLevels, study: Study, name: str) -> PricedLevels:
    """The attribute with a last level of no risk, which rows can leave but not enter."""
    size = len(attribute.labels)
    to_own_levels = costs_from_unseen(study.fit.game.attribute(name), study.fit.binnings[name])
    can_be_entered = np.isfinite(attribute.move_costs[: len(to_own_levels)]).any(axis=0)
    move_costs = np.pad(attribute.move_costs, (0, 1), constant_values=np.inf)
    move_costs[size, :size] = np.where(can_be_entered, dearest_move(attribute.move_costs), np.inf)
    move_costs[size, : len(to_own_levels)] = to_own_levels
    move_costs[size, size] = 0.0
    return PricedLevels(
        labels=(*attribute.labels, UNSEEN_LABEL),
        risks=np.append(attribute.risks, 0.0),
        move_costs=move_costs,
        part=np.append(attribute.part, attribute.part[0]),
    )


def _levels_with_absent(binning: Binning, labels: Sequence[str], column: Column) -> Levels:
    """Each row's level among `labels`, of which the last may be levels that no training row has."""
    absent = {label: level for level, label in enumerate(labels) if level >= len(binning.labels)}
    by_key = {EMPTY_KEY if label == EMPTY_LABEL else key(label): level for label, level in absent.items()}
    levels = replace(binning, by_key={**by_key, **binning.by_key}).levels(column)
    for label, level in absent.items():
        span = Span.of(label)
        if span is not None and binning.is_numeric:
            closed_end = span.high if span.closed == "right" else span.low
            is_inside = ((span.low < column.numbers) & (column.numbers < span.high)) | (column.numbers == closed_end)
            levels[is_inside & np.isin(levels, binning.ordinary_levels)] = level
    return levels
