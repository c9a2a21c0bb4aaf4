"""The best-response problem of one attribute, which is the program 9.1–9.4 of the paper.

    maximise  sum_j [y_j <= cap_j] * y_j * u_j  -  sum_ij f_ij * d_ij

The flow f_ij is the share of players who have level i and show level j, at a cost of d_ij each. y_j is the share who
show level j, and u_j is what each of them earns on passing. The retrained classifier passes level j as long as y_j
keeps to its cap. Against a staircase, a level has one cap for each step.

`ResponseProblem` states the problem. `forms.build` turns it into a `Formulation`, which a solver can take.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from lpgame.game.milp.staircase import Staircase
from lpgame.game.milp.transport import along_ladder, along_network, is_best_on_network
from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers, Money
from lpgame.model.score_distribution import ScoreDistribution, sum_with_error
from lpgame.model.stakes import TIE
from lpgame.model.strategy import Strategy, all_observed_shares, observed_shares, rebalanced
from lpgame.solvers.linear_model import LinearModel

Form: TypeAlias = Literal["flow", "ladder"]

LEAST_COEFFICIENT = 2e-9  # solvers take coefficients of 1e-9 or less for 0
# A MILP has no strict inequality. So "over its cap" means by this share of the players, which is clear of the 1e-6
# within which solvers take a row as met. At 2e-6, Gurobi's presolve still overlooked it.
OVER_CAP = 5e-6
# The other attributes' scores are merged down to so many. More would tighten the bound, and be slower.
_MAX_SCORES = 1_000
_OUT_OF_REACH = -1.0  # the cap of a level that does not reach a step even if no player shows it


@dataclass(frozen=True, eq=False)
class ResponseProblem:
    """The problem of attribute number `index`, which faces a staircase.

    `others_paid` is what the other attributes' moves cost. It comes off every gain. The attribute's own moves may cost
    at most `budget`, which only the MILP itself keeps to.
    """

    game: Game
    index: int
    staircase: Staircase
    others_paid: Money = 0.0
    budget: Money = np.inf

    @classmethod
    def against(cls, game: Game, strategy: Strategy, index: int, steps: int) -> "ResponseProblem":
        """The problem of attribute number `index` while the others keep their moves in `strategy`."""
        others = all_observed_shares(game, strategy)
        own = others.pop(index)
        scores, merging_error = sum_with_error(map(ScoreDistribution.of_observed, others), _MAX_SCORES)
        staircase = Staircase.against(game, scores, steps, current=own.log_ratio)
        staircase = replace(staircase, shortfall=staircase.shortfall + merging_error)
        return cls(game, index, staircase, others_paid=sum(each.paid for each in others))

    @property
    def attribute(self) -> Attribute:
        return self.game.attributes[self.index]

    @property
    def has_ladder(self) -> bool:
        """Whether the ladder form is the one to solve: each move is paid for, and made of those between neighbours."""
        attribute = self.attribute
        return self.game.pay == "always" and (attribute.rungs is not None or is_best_on_network(attribute))

    @property
    def smallest_form(self) -> Form:
        return "ladder" if self.has_ladder else "flow"

    @property
    def has_several_steps(self) -> bool:
        return len(self.staircase) > 1

    @cached_property
    def caps(self) -> Floats:
        """By level and step: the greatest share of players that may show the level. It is negative if none will do.

        If a share s of the bad objects play, the cap is (ratio * good - (1 - s) * bad) / s.
        """
        share = self.game.strategic_share
        bad = self.attribute.bad[:, None]
        room = np.outer(self.attribute.good, self.staircase.ratios)
        caps = (room - (1 - share) * bad) / share

        # A level that the classifier passes as it stands, by the slack of a tie, must pass here too.
        passes_unmoved = bad <= room * (1 + TIE)
        caps = np.where(passes_unmoved, np.maximum(caps, bad), caps)

        is_out_of_reach = caps * share < -TIE * room
        caps = np.where(caps < LEAST_COEFFICIENT, 0.0, np.minimum(caps, 1.0))
        return np.where(is_out_of_reach, _OUT_OF_REACH, caps)

    @property
    def floors(self) -> Floats:
        """By level and step: the least share of players that puts the level over its cap."""
        bad, caps = self.attribute.bad[:, None], self.caps
        next_caps = np.roll(caps, -1, axis=1)
        # Neither staying put nor a narrow step may fall into the gap between a cap and its floor.
        floors = np.where(bad > caps, np.minimum(caps + OVER_CAP, bad), caps + OVER_CAP)
        floors = np.where(next_caps > caps, np.minimum(floors, (caps + next_caps) / 2), floors)
        return np.where(caps == _OUT_OF_REACH, 0.0, floors)

    def steps(self, shown: Floats) -> Integers:
        """The step on which each level stands: the first whose ratio it keeps to. Past the last it is blocked."""
        attribute, share = self.attribute, self.game.strategic_share
        observed = share * shown + (1 - share) * attribute.bad
        exceeds = observed[:, None] > np.outer(attribute.good, self.staircase.ratios * (1 + TIE))
        return np.asarray(exceeds.sum(axis=1))

    def gain(self, flows: Floats) -> Money:
        """What these flows earn on the staircase, by the classifier's own rule."""
        moved = observed_shares(self.game, self.index, flows)
        steps = self.steps(moved.shown)
        chances = np.append(self.staircase.chances, 0.0)[steps]
        others_earnings = np.append(self.staircase.earnings, 0.0)[steps]
        earnings = chances @ moved.earnings + others_earnings @ moved.shown
        return float(earnings - moved.paid) - self.others_paid


@dataclass(frozen=True, eq=False)
class Formulation:
    """A response as a linear model whose objective is the gain divided by `money_unit`."""

    response: ResponseProblem
    form: Form
    model: LinearModel
    money_unit: Money

    @property
    def greatest_objective(self) -> float:
        """The objective if every object earned the whole profit and paid nothing."""
        return self.response.game.money_scale / self.money_unit

    def flows(self, values: Floats) -> Floats:
        """The flow matrix of a solution, with its rows made to sum to the bad shares."""
        attribute, variables = self.response.attribute, self.model.variables
        values = np.maximum(values, 0.0)
        if self.form == "ladder" and attribute.rungs is not None:
            return along_ladder(attribute, values[variables["shown"].positions])
        carried = np.zeros((attribute.size, attribute.size))
        for name in ("up", "down") if self.form == "ladder" else ("flow",):
            carried[variables[name].keys] = values[variables[name].positions]
        if self.form == "ladder":
            return along_network(attribute, values[variables["shown"].positions], carried)
        return rebalanced(carried, attribute.bad)

    def true_values(self, values: Floats) -> Floats:
        """What each variable is for the flows of a solution, by the classifier's own rule."""
        response, flows = self.response, self.flows(values)
        shown = flows.sum(axis=0)
        stands = response.steps(shown)[:, None] == np.arange(len(response.staircase))
        split = shown if self.form == "ladder" else flows
        passing = split[..., None] * stands
        if not response.has_several_steps:
            stands, passing = stands.any(axis=-1), passing.sum(axis=-1)
        upward = np.cumsum(response.attribute.bad - shown)  # the net share that crosses the rung above each level
        by_name = {
            "shown": shown,
            "flow": flows,
            "up": np.maximum(upward, 0.0),
            "down": np.maximum(-np.roll(upward, 1), 0.0),
            "passes": stands,
            "passing": passing,
            "blocked": split * (response.steps(shown) == len(response.staircase)),
            "others_moves": np.ones(1),
        }
        # Off a plain ladder, the shown shares leave the paths open, so those are the solution's own.
        own = ("up", "down") if response.attribute.rungs is None else ()
        blocks = self.model.variables.items()
        return np.concatenate(
            [values[each.positions] if name in own else by_name[name][each.keys] for name, each in blocks]
        )

    def movement(self) -> Floats:
        """1 for each variable that moves objects to another level, and 0 for the others."""
        variables = self.model.variables
        moving = np.zeros(len(self.model.objective))
        if self.form == "ladder":
            moving[variables["up"].positions] = 1.0
            moving[variables["down"].positions] = 1.0
        else:
            source, target = variables["flow"].keys
            moving[variables["flow"].positions[source != target]] = 1.0
        return moving
