"""Chooses among rules, in such a way that no row measures a choice that it helped to make."""

from collections.abc import Sequence
from dataclasses import replace

from lpgame.evidence.comparison import Comparison, Record


def simplest(comparison: Comparison, names: Sequence[str], rivals: Sequence[str] = ()) -> str:
    """The first of these rules that ties with the best and is proven to beat the rivals, or else the best."""
    best = comparison.best(names)
    tied = (name for name in names if comparison.lead(best, over=name).is_tie)
    return next((name for name in tied if comparison.is_proven(name, rivals)), best)


def cross_fitted(comparison: Comparison, names: Sequence[str], rivals: Sequence[str]) -> Record:
    """The record of `simplest`. Each fold's rows meet the rule that the other folds would choose."""
    rules, split = comparison.rules, comparison.split
    winner = rules[simplest(comparison, names, rivals)]
    if len(names) == 1 or not split.is_refitted:
        return winner
    by_fold, fold_of_row = [], split.fold_of_row
    for fold in range(len(split.measuring)):
        others = replace(comparison, rules={name: rules[name].take(fold_of_row != fold) for name in (*names, *rivals)})
        by_fold.append(rules[simplest(others, names, rivals)].pooled.take(fold_of_row == fold))
    return replace(winner, by_fold=tuple(by_fold), cards=())
