"""The compiled search for one row's cheapest moves. `knapsack.py` states the problem.

1. Lagrangian relaxation. At a price p >= 0 for a unit of risk, the sum over the attributes of min(cost + p * risk),
   less p * limit, is a lower bound on the cost. At the best price, some options that reach those minima only just
   fail to pass. They are the base.
2. Any solution is the base with some changes, and costs at least the bound plus the changes' reduced costs,
   cost + p * risk. So only changes whose reduced costs fit below the best solution so far are of use. Mostly few do.
3. The attributes are dealt to two Pareto fronts of such changes, and after each, one sweep finds the best pair from
   the two. Where a point costs the same everywhere, step 2 rules out nothing, but this meeting in the middle still
   tries n * n solutions for the work of n.

Options and partial solutions are states: a risk and a cost in one array, which has the options first. A front is a
run of states whose risks rise and whose costs fall. The loops are written out, as array expressions compile slowly.
"""

import numpy as np

from lpgame.model.quantities import Floats, Integers
from lpgame.runtime.compiled import compiled

_RISK, _COST = 0, 1  # the columns of the states
_FIRST, _STOP = 0, 1  # the columns of a table of fronts
_FAILING, _PASSING, _TRIAL = 0, 1, 2  # the rows of the choices of options
_SAME_COST = 1e-12  # costs that differ by a smaller share were only added up in another order
_MOST_STATES = 1_000_000  # 32 MB


@compiled
def search_rows(
    cost_starts: Integers,
    costs: Floats,
    risks: Floats,
    starts: Integers,
    safest_first: Integers,
    levels: Integers,
    limit: float,
    slack: float,
    budgets: Floats,
    work: int,
) -> tuple[Integers, Floats]:
    """For each row, the best levels found and a lower bound on their cost, which is infinite if they are proven.

    A row's costs of showing each level of an attribute begin at `costs[cost_starts[row, attribute]]`. The attribute's
    `risks`, and its levels in the order `safest_first`, begin at `starts[attribute]`. Risks within `slack` are equal.
    A row with a finite budget asks only whether it can pay less than that. Each row gets about `work` steps.
    """
    rows, attributes = levels.shape
    states = np.empty((len(risks) + 1 + min(work, _MOST_STATES), 2))
    origins = np.empty((len(states), 2), np.intp)  # an option's attribute and level, or the two terms of a sum
    options = np.empty((attributes, 2), np.intp)
    choices = np.empty((3, attributes), np.intp)
    pointers = np.empty(len(risks), np.intp)
    shown = np.empty((rows, attributes), np.intp)
    bounds = np.empty(rows)
    for row in range(rows):
        _list_options(cost_starts[row], costs, risks, starts, safest_first, levels[row], states, origins, options)
        room = limit
        for at in range(attributes):
            room -= risks[starts[at] + levels[row, at]]
        price = _best_price(states, options, choices, room + slack)
        for at in range(attributes):
            shown[row, at] = origins[choices[_PASSING, at], 1]
        bounds[row] = np.inf
        if price > 0:
            bounds[row] = _improve(
                states, origins, options, choices, pointers, shown[row], price, room, slack, budgets[row], work
            )
    return shown, bounds


@compiled
def _list_options(
    cost_starts: Integers,
    costs: Floats,
    risks: Floats,
    starts: Integers,
    safest_first: Integers,
    levels: Integers,
    states: Floats,
    origins: Integers,
    options: Integers,
) -> None:
    """Write each attribute's front of options, with risks counted from the true level's. Among equals, it stays."""
    stop = 0
    for at in range(len(levels)):
        options[at, _FIRST] = stop
        least_cost, last_risk = np.inf, -np.inf
        for position in range(starts[at], starts[at + 1]):
            level = safest_first[position]
            cost = costs[cost_starts[at] + level]
            risk = risks[starts[at] + level] - risks[starts[at] + levels[at]]
            if cost < least_cost or (level == levels[at] and cost == least_cost and risk == last_risk):
                if risk > last_risk:
                    stop += 1
                states[stop - 1, _RISK], states[stop - 1, _COST] = risk, cost
                origins[stop - 1, 0], origins[stop - 1, 1] = at, level
                least_cost, last_risk = cost, risk
        options[at, _STOP] = stop


@compiled
def _total(states: Floats, chosen: Integers) -> tuple[float, float]:
    risk = cost = 0.0
    for state in chosen:
        risk += states[state, _RISK]
        cost += states[state, _COST]
    return risk, cost


@compiled
def _best_price(states: Floats, options: Integers, choices: Integers, room: float) -> float:
    """Step 1. Find the best price, and a failing and a passing choice that are both best at it.

    The price is 0 if there is nothing to search: the "passing" choice is then the cheapest of all, or nothing passes.
    """
    for at in range(len(options)):
        choices[_FAILING, at], choices[_PASSING, at] = options[at, _STOP] - 1, options[at, _FIRST]
    failing_risk, failing_cost = _total(states, choices[_FAILING])
    passing_risk, passing_cost = _total(states, choices[_PASSING])
    if failing_risk <= room or passing_risk > room:
        for at in range(len(options)):
            choices[_PASSING, at] = choices[_FAILING, at]
        return 0.0
    while True:
        price = (passing_cost - failing_cost) / (failing_risk - passing_risk)  # at which the two do equally well
        for at in range(len(options)):
            least = np.inf
            for option in range(options[at, _FIRST], options[at, _STOP]):
                value = states[option, _COST] + price * states[option, _RISK]
                if value < least:
                    least, choices[_TRIAL, at] = value, option
        risk, cost = _total(states, choices[_TRIAL])
        saving = passing_cost - cost + price * (passing_risk - risk)
        if saving <= _SAME_COST * passing_cost or not passing_risk < risk < failing_risk:
            return price
        if risk <= room:
            replaced, passing_risk, passing_cost = _PASSING, risk, cost
        else:
            replaced, failing_risk, failing_cost = _FAILING, risk, cost
        for at in range(len(options)):
            choices[replaced, at] = choices[_TRIAL, at]


@compiled
def _improve(
    states: Floats,
    origins: Integers,
    options: Integers,
    choices: Integers,
    pointers: Integers,
    shown: Integers,
    price: float,
    room: float,
    slack: float,
    budget: float,
    work: int,
) -> float:
    """Steps 2 and 3. Improve on `shown`, which passes, and return the bound as `search_rows` does."""
    attributes = len(options)
    best_risk, best_cost = _total(states, choices[_PASSING])
    pivot = _make_base(states, choices, room + slack)
    base = choices[_FAILING]
    base_risk, base_cost = _total(states, base)
    bound = base_cost + price * (base_risk - room)

    # By front: the least risk and cost that the base and all changes outside of that front can come to.
    outside = np.zeros((2, 2))
    fronts = np.empty((2, 2), np.intp)
    unchanged = options[-1, _STOP]
    states[unchanged, _RISK] = states[unchanged, _COST] = 0.0
    for side in range(2):
        fronts[side, _FIRST], fronts[side, _STOP] = unchanged, unchanged + 1
        for at in range(attributes):
            outside[side, _RISK] += states[options[at, _FIRST], _RISK]
            outside[side, _COST] += states[options[at, _STOP] - 1, _COST]
    for at in range(attributes):
        choices[_TRIAL, at] = origins[base[at], 1]

    free = unchanged + 1
    best_left = best_right = -1
    is_proven = True
    for turn in range(attributes):
        ceiling = min(best_cost, budget)
        rounding = _SAME_COST * abs(ceiling)
        if ceiling - bound <= rounding:
            break
        if best_cost < budget < np.inf:
            is_proven = False
            break
        # Outwards from the pivot, so that changes in both directions are at hand if the work runs out.
        at = (pivot + (turn // 2 if turn % 2 == 0 else -(turn + 1) // 2)) % attributes
        first, stop = options[at, _FIRST], options[at, _STOP]
        side = 0 if fronts[0, _STOP] - fronts[0, _FIRST] <= fronts[1, _STOP] - fronts[1, _FIRST] else 1
        outside[side, _RISK] += states[base[at], _RISK] - states[first, _RISK]
        outside[side, _COST] += states[base[at], _COST] - states[stop - 1, _COST]
        gap = ceiling - bound + rounding
        stop = _useful_changes(states, origins, first, stop, base[at], price, gap)
        if stop - first == 1:
            continue

        most_risk = room + slack - outside[side, _RISK]
        most_cost = ceiling + rounding - outside[side, _COST]
        terms = (first, stop, fronts[side, _FIRST], fronts[side, _STOP])
        end, work = _add_fronts(states, origins, pointers, terms, free, (most_risk, most_cost, gap), price, slack, work)
        fronts[side, _FIRST], fronts[side, _STOP], free = free, end, end

        right = fronts[1, _STOP] - 1
        for left in range(fronts[0, _FIRST], fronts[0, _STOP]):
            risk = base_risk + states[left, _RISK]
            while right >= fronts[1, _FIRST] and risk + states[right, _RISK] > room + slack:
                right -= 1
            if right < fronts[1, _FIRST]:
                break
            risk += states[right, _RISK]
            cost = base_cost + states[left, _COST] + states[right, _COST]
            if cost < best_cost - rounding or (cost <= best_cost + rounding and risk < best_risk - slack):
                best_risk, best_cost, best_left, best_right = risk, cost, left, right
        if work < 0:
            is_proven = False
            break

    if best_left >= 0:
        for at in range(attributes):
            shown[at] = choices[_TRIAL, at]
        for state in (best_left, best_right):
            while state != unchanged:
                option = min(origins[state, 0], origins[state, 1])
                shown[origins[option, 0]] = origins[option, 1]
                state = max(origins[state, 0], origins[state, 1])
    if is_proven or best_cost - bound <= _SAME_COST * best_cost:
        return np.inf if best_cost < budget else budget
    return bound


@compiled
def _make_base(states: Floats, choices: Integers, room: float) -> int:
    """Give the failing choice the passing one's options, up to the attribute that would make it pass: the pivot."""
    risk, _ = _total(states, choices[_FAILING])
    for at in range(choices.shape[1]):
        risk += states[choices[_PASSING, at], _RISK] - states[choices[_FAILING, at], _RISK]
        if risk <= room:
            return at
        choices[_FAILING, at] = choices[_PASSING, at]
    return 0  # only by rounding


@compiled
def _useful_changes(
    states: Floats, origins: Integers, first: int, stop: int, base: int, price: float, gap: float
) -> int:
    """Turn a front of options into the changes from `base` whose reduced costs fit the gap, and return its stop."""
    base_risk, base_cost = states[base, _RISK], states[base, _COST]
    kept = first
    for option in range(first, stop):
        risk, cost = states[option, _RISK] - base_risk, states[option, _COST] - base_cost
        if cost + price * risk <= gap:
            states[kept, _RISK], states[kept, _COST], origins[kept, 1] = risk, cost, origins[option, 1]
            kept += 1
    return kept


@compiled
def _add_fronts(
    states: Floats,
    origins: Integers,
    pointers: Integers,
    terms: tuple[int, int, int, int],
    free: int,
    most: tuple[float, float, float],
    price: float,
    slack: float,
    work: int,
) -> tuple[int, int]:
    """Write, from `free` on, the front of the sums of two fronts, within the `most` risk, cost and reduced cost.

    Return its stop and the work that is left, which is negative if the front had to be cut short.
    """
    short_first, short_stop, long_first, long_stop = terms
    if short_stop - short_first > long_stop - long_first:
        long_first, long_stop, short_first, short_stop = terms
    most_risk, last_cost, gap = most
    count = short_stop - short_first
    for each in range(count):  # each state of the short front walks along the long one
        pointers[each] = long_first
    work -= count * (long_stop - long_first)
    if work < 0:
        return free, -1
    stop = free
    while True:
        least_risk, chosen = np.inf, -1
        for each in range(count):
            while pointers[each] < long_stop:
                risk = states[short_first + each, _RISK] + states[pointers[each], _RISK]
                cost = states[short_first + each, _COST] + states[pointers[each], _COST]
                if cost < last_cost and cost + price * risk <= gap:
                    if risk < least_risk:
                        least_risk, chosen = risk, each
                    break
                pointers[each] += 1
        if chosen < 0 or least_risk > most_risk:
            return stop, work
        work -= count
        if work < 0 or stop == len(states):
            return stop, -1
        if stop == free or least_risk > states[stop - 1, _RISK] + slack:  # or else it replaces the last
            stop += 1
        last_cost = states[short_first + chosen, _COST] + states[pointers[chosen], _COST]
        states[stop - 1, _RISK], states[stop - 1, _COST] = least_risk, last_cost
        origins[stop - 1, 0], origins[stop - 1, 1] = short_first + chosen, pointers[chosen]
