"""Finds cheap ways through where there are too many combinations to try them all.

Work is counted in predictions, not in time. All rows share the same random draws, so their order has no say.
"""

import numpy as np
from scipy.special import logit

from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.attack.functions.search import Search

_MOST_STEPS = 30  # of one climb; it ends sooner once no single change helps
_PARENTS = 6  # the safest-looking combinations that a row breeds from
_CHILDREN = 48  # of each row in each generation
_MUTATIONS = 2  # attributes that a child draws anew, on average
_MOST_DONORS = 512  # other rows' ways through that children borrow from
_BORROWED_SHARE = 0.5  # of a child's levels that come from its second parent
_RATES = 14  # that a row tries, each halving the range of their logarithms
_LEAST_RATE = 1e-4  # as a share of the best rate at which any single change lowers the row's risk
_SURE = 1e-15  # a chance is kept this far from 0 and 1, so that it has log-odds


def climb(search: Search, rows: Integers, starts: Integers, caps: Floats) -> None:
    """Make the single change that lowers a row's chance most, until it passes or none helps.

    A row spends less than its cap. `starts` has the levels of all the search's rows, and is moved along.
    """
    for block in search.blocks(rows, sum(search.sizes)):
        chances = search.attempt(block, starts[block, None], np.ones((len(block), 1), dtype=bool))[:, 0]
        for _ in range(_MOST_STEPS):
            is_blocked = chances > search.threshold
            block, chances = block[is_blocked], chances[is_blocked]
            if not len(block):
                break
            candidates = _neighbours(search, starts[block])
            is_new = (candidates != starts[block, None]).any(axis=2)
            answers = search.attempt(
                block, candidates, is_new & (search.costs_of(block, candidates) < caps[block, None])
            )
            is_better = answers.min(axis=1) < chances
            safest = candidates[np.arange(len(block)), answers.argmin(axis=1)]
            block, chances = block[is_better], answers.min(axis=1)[is_better]
            starts[block] = safest[is_better]


def balance(search: Search, rows: Integers) -> None:
    """Spread a lie over the attributes as if the log-odds were a sum over them.

    At a rate of log-odds for money, each attribute shows the level whose gain alone most exceeds its price. The highest
    rate at which the row then passes is found by bisection. A climb would spend all on the first attribute instead.
    """
    starts = np.cumsum([0, *search.sizes])
    for block in search.blocks(rows, sum(search.sizes)):
        own, everyone = search.levels[block], np.ones((len(block), 1), dtype=bool)
        candidates = _neighbours(search, own)
        prices = search.costs_of(block, candidates) - search.costs_of(block, own[:, None])
        is_own = (candidates == own[:, None]).all(axis=2)
        chances = search.attempt(block, candidates, np.isfinite(prices) & ~is_own)
        risks, own_risks = (
            logit(each.clip(_SURE, 1 - _SURE)) for each in (chances, search.attempt(block, own[:, None], everyone))
        )
        gains = np.where(np.isfinite(chances), own_risks - risks, np.where(is_own, 0.0, -np.inf))
        prices = np.where(np.isfinite(prices), prices, 0.0)
        high = np.divide(gains, prices, out=np.zeros(gains.shape), where=prices > 0).max(axis=1).clip(_SURE)
        low = high * _LEAST_RATE
        for _ in range(_RATES):
            rates = np.sqrt(low * high)
            worth = np.split(gains - rates[:, None] * prices - _SURE * ~is_own, starts[1:-1], axis=1)
            shown = np.column_stack([each.argmax(axis=1) for each in worth])
            passes = search.attempt(block, shown[:, None], everyone)[:, 0] <= search.threshold
            low, high = np.where(passes, rates, low), np.where(passes, high, rates)


def single_changes(search: Search, rows: Integers, ceilings: Floats) -> tuple[Integers, Integers]:
    """For each row and attribute, the cheapest change of it alone that passes: its row, and the levels.

    Only changes that may cost less than the row's ceiling once they are pulled back to the next level are tried.
    """
    owners, ways = [np.empty(0, np.intp)], [search.levels[:0]]
    starts = np.cumsum([0, *search.sizes])
    for block in search.blocks(rows, sum(search.sizes)):
        candidates = _neighbours(search, search.levels[block])
        costs = search.costs_of(block, candidates)
        is_near = np.minimum(np.roll(costs, 1, axis=1), np.roll(costs, -1, axis=1)) < ceilings[block, None]
        costs[search.attempt(block, candidates, is_near & np.isfinite(costs)) > search.threshold] = np.inf
        for start, own in zip(starts, np.split(costs, starts[1:-1], axis=1), strict=False):
            found = np.flatnonzero(np.isfinite(own).any(axis=1))
            owners.append(block[found])
            ways.append(candidates[found, start + own[found].argmin(axis=1)])
    return np.concatenate(owners), np.concatenate(ways)


def cheapen(search: Search, rows: Integers) -> None:
    """Make single changes that still pass and cost less, or that take back a needless move."""
    for block in search.blocks(rows[np.isfinite(search.costs[rows])], sum(search.sizes)):
        while len(block):  # each round lowers a row's cost or its number of moves
            before = search.shown[block]
            candidates = _neighbours(search, before)
            costs, best = search.costs_of(block, candidates), search.costs[block, None]
            takes_back = ((candidates != before[:, None]) & (candidates == search.levels[block, None])).any(axis=2)
            search.attempt(block, candidates, (costs < best) | (takes_back & (costs == best)))
            block = block[(search.shown[block] != before).any(axis=1)]


def evolve(search: Search, rows: Integers, starts: Integers, budgets: Floats, *, generations: int, seed: int) -> None:
    """Breed combinations below each row's budget until one passes, from its safest and from other rows' ways through.

    Trees have plateaus and interactions, which only several changes at once can cross.
    """
    passing = search.shown[np.isfinite(search.costs)]
    donors = np.unique(passing if len(passing) else starts, axis=0)
    donors = np.random.default_rng(seed).permutation(donors)[:_MOST_DONORS]
    for block in search.blocks(rows, _CHILDREN):
        random = np.random.default_rng(seed)
        parents = _within_budget(search, block, starts[block, None].repeat(_PARENTS, axis=1), budgets, random)
        chances = search.attempt(block, parents, search.costs_of(block, parents) < budgets[block, None])
        for _ in range(generations):
            is_open = search.costs[block] >= budgets[block]
            block, parents, chances = block[is_open], parents[is_open], chances[is_open]
            if not len(block):
                break
            children = _within_budget(search, block, _bred(search, block, parents, donors, random), budgets, random)
            is_new = ~(children[:, :, None] == parents[:, None]).all(axis=3).any(axis=2)
            answers = search.attempt(
                block, children, is_new & (search.costs_of(block, children) < budgets[block, None])
            )
            # Children come first, so that a row drifts across a plateau.
            family, chances = np.hstack([children, parents]), np.hstack([answers, chances])
            safest = chances.argsort(axis=1, kind="stable")[:, :_PARENTS]
            parents = np.take_along_axis(family, safest[:, :, None], axis=1)
            chances = np.take_along_axis(chances, safest, axis=1)


def _neighbours(search: Search, shown: Integers) -> Integers:
    """For each row of levels, all that differ from it in at most one attribute."""
    sizes = search.sizes
    neighbours = shown[:, None].repeat(sum(sizes), axis=1)
    changed = np.arange(len(sizes)).repeat(sizes)
    neighbours[:, np.arange(sum(sizes)), changed] = np.concatenate([np.arange(size) for size in sizes])
    return neighbours


def _bred(search: Search, rows: Integers, parents: Integers, donors: Integers, random: np.random.Generator) -> Integers:
    """Children that mix a parent with a donor, with another parent or with the true levels, and then mutate."""
    shape = (_CHILDREN, len(search.prices))
    children = parents[:, random.integers(_PARENTS, size=_CHILDREN)]
    mates = parents[:, random.integers(_PARENTS, size=_CHILDREN)]
    mates[:, 0::4] = donors[random.integers(len(donors), size=_CHILDREN)][0::4]
    mates[:, 1::4] = search.levels[rows, None]
    children = np.where(random.random(shape) < _BORROWED_SHARE, mates, children)
    mutates = random.random(shape) < _MUTATIONS / (shape[1] + _MUTATIONS)
    drawn = random.integers(search.sizes, size=shape).astype(children.dtype)
    return np.where(mutates, drawn, children)


def _within_budget(
    search: Search, rows: Integers, candidates: Integers, budgets: Floats, random: np.random.Generator
) -> Integers:
    """Go through each candidate's moves in a random order, and take back those that its row can no longer afford."""
    own, origins = search.levels[rows], search.origins[rows]
    extra = np.empty(candidates.shape)
    fallback = np.empty_like(own)
    spare = budgets[rows, None].repeat(candidates.shape[1], axis=1)
    for at, prices in enumerate(search.prices):
        least = search.least[rows, at]
        staying_is_least = prices[origins[:, at], own[:, at]] == least  # it may not be, with a profit by level
        fallback[:, at] = np.where(staying_is_least, own[:, at], prices[origins[:, at]].argmin(axis=1))
        extra[:, :, at] = prices[origins[:, at, None], candidates[:, :, at]] - least[:, None]
        spare -= least[:, None]
    each = np.arange(candidates.shape[1])
    for turn in random.random(candidates.shape[1:]).argsort(axis=1).T:
        price = extra[:, each, turn]
        is_affordable = price < spare
        candidates[:, each, turn] = np.where(is_affordable, candidates[:, each, turn], fallback[:, turn])
        spare -= np.where(is_affordable, price, 0.0)
    return candidates
