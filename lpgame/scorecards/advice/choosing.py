"""Chooses among rules, in such a way that no row measures a choice that it helped to make."""

from collections.abc import Sequence
from dataclasses import replace

from lpgame.evidence.split import Split
from lpgame.scorecards.advice.comparison import Record, beats, lead_of, rank_of


def simplest(records: Sequence[Record], rivals: Sequence[Record], split: Split) -> int:
    """The place of the first rule that ties with the best and is proven to beat the rivals, or else of the best."""
    best = min(records, key=lambda record: rank_of(record, split))
    tied = (record for record in records if lead_of(best, record, split).is_tie)
    return records.index(next((record for record in tied if beats(record, rivals, split)), best))


def cross_fitted(records: Sequence[Record], rivals: Sequence[Record], split: Split) -> Record:
    """The record of `simplest`. Each fold's rows meet the rule that the other folds would choose."""
    winner = records[simplest(records, rivals, split)]
    if len(records) == 1 or not split.is_refitted:
        return winner
    by_fold = []
    for fold in range(len(split.measuring)):
        others = split.fold_of_row != fold
        choice = simplest([each.take(others) for each in records], [each.take(others) for each in rivals], split)
        by_fold.append(records[choice].pooled.take(~others))
    return replace(winner, by_fold=tuple(by_fold), cards=())
