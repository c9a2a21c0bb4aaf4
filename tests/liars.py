"""Adds gaming and drift to a table. It shares no code with lpgame, and asks a card only for its points and edges.

Each liar lists the best gain that he can have for each sum that he spends, attribute by attribute, and takes the
cheapest way through. Costs are the scenario's: free, fixed, flat, or per_level on the card's own levels.
"""

import math

import numpy as np
import pandas as pd


def options(card, name, spec, column):
    """Each row's level, then each level's points and a value in it, and the price by own and shown level."""
    points, bins = np.array(list(card.points[name].values())), card.bins[name]
    if bins.is_numeric:
        levels = np.where(column.isna(), len(points) - 1, np.searchsorted(bins.edges, column, side="right"))
        values = [bins.edges[0] - 1, *bins.edges, np.nan][: len(points)]
        rungs = len(bins.edges) + 1
    else:
        levels = (
            column.astype(str).str.strip().str.lower().map(bins.by_key).fillna(points.argmin()).astype(int).to_numpy()
        )
        values, rungs = [label.split(", ")[0] for label in bins.labels], len(points)
    steps = np.arange(len(points)) - np.arange(len(points))[:, None]
    if spec.per_level:
        up = spec.per_level.up
        down = up if spec.per_level.down is None else spec.per_level.down
        prices = np.where(steps > 0, up, down) * np.maximum(np.abs(steps), 1)
        prices[rungs:, :] = prices[:, rungs:] = prices[:rungs, :rungs].max()  # empty cells cost the dearest move
    else:
        prices = np.full(steps.shape, math.inf if spec.fixed else spec.flat or 0.0)
    return levels, points, values, np.where(steps == 0, 0.0, prices)


def gamed(table, scenario, card, *, takes_free_points):
    """The table as it is if every row games the card. A liar may or may not tell free lies that he does not need."""
    by_name = {name: options(card, name, scenario.attributes[name], table[name]) for name in card.points}
    cells = np.column_stack([levels for levels, *_ in by_name.values()])
    kinds, kind_of_row = np.unique(cells, axis=0, return_inverse=True)
    shown = np.array([_lie(cell, by_name.values(), card.cutoff, scenario.profit, takes_free_points) for cell in kinds])
    table = table.copy()
    for at, (name, (levels, _, values, _)) in enumerate(by_name.items()):
        own = shown[kind_of_row.ravel(), at]
        table[name] = (
            table[name]
            .where(own == levels, pd.Series(np.array(values, dtype=object)[own], table.index))
            .infer_objects()
        )
    return table


def _lie(cell, attributes, cutoff, profit, takes_free_points):
    attributes = list(attributes)
    if sum(points[own] for own, (_, points, _, _) in zip(cell, attributes, strict=True)) >= cutoff:
        return cell
    best = {0.0: (0.0, ())}  # by the sum spent: the most points, and their levels
    for own, (_, points, _, prices) in zip(cell, attributes, strict=True):
        longer = {}
        for level in [own, *np.flatnonzero((points > points[own]) & (prices[own] < profit))]:
            for spent, (score, levels) in best.items():
                total = spent + prices[own, level]
                if total < profit and score + points[level] > longer.get(total, (-math.inf,))[0]:
                    longer[total] = score + points[level], (*levels, level)
        best = longer
    enough = [spent for spent, (score, _) in best.items() if score >= cutoff]
    if not enough:
        return cell
    score, levels = best[min(enough)][0], list(best[min(enough)][1])
    for at, (own, (_, points, _, _)) in enumerate(zip(cell, attributes, strict=True)):
        if not takes_free_points and score - points[levels[at]] + points[own] >= cutoff:
            score, levels[at] = score - points[levels[at]] + points[own], own
    return levels


def drawn(honest, lying, is_bad, rows, random, *, share=0.0, drift=0.0, bad_odds=1.0):
    """New rows, and the share of all who are strategic.

    A row's chance to be drawn is exp(`drift`), times `bad_odds` if it is bad. A `share` of the bad are from `lying`.
    """
    chances = np.exp(drift) * np.where(is_bad, bad_odds, 1.0)
    chosen = random.choice(len(honest), rows, p=chances / chances.sum())
    lies = is_bad[chosen] & (random.random(rows) < share)
    new = pd.concat([honest.iloc[chosen[~lies]], lying.iloc[chosen[lies]]], ignore_index=True)
    return new, share * chances[is_bad].sum() / chances.sum()
