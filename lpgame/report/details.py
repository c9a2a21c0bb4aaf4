"""What the page's charts of single attributes need, as plain data. It solves nothing."""

from typing import Any

import numpy as np

from lpgame.auditing.audit import Audit
from lpgame.model.results import Evaluation
from lpgame.model.strategy import observed_shares

_MOST_ATTRIBUTES = 30  # with charts of their own
_MOST_LEVELS = 25  # in one bar chart
_MOST_FLOW_LEVELS = 12  # a wider heat map does not fit a phone
_DIGITS = 6  # of a share: far finer than a chart shows, and it keeps the JSON short


def details_data(audit: Audit) -> list[dict[str, Any]]:
    """The shares and flows of the strongest attributes at the paper's equilibrium, the strongest first."""
    strongest_first = sorted(audit.attributes, key=lambda each: (each.before.rank, each.name))
    return [_attribute(audit.equilibrium, each.name) for each in strongest_first[:_MOST_ATTRIBUTES]]


def _attribute(equilibrium: Evaluation, name: str) -> dict[str, Any]:
    game = equilibrium.game
    attribute, index = game.attribute(name), game.index(name)
    flows = np.asarray(equilibrium.strategy[index])
    adapted = observed_shares(game, index, flows).seen
    commonest_first = np.argsort(-(attribute.good + attribute.bad + adapted), kind="stable")
    kept = np.sort(commonest_first[:_MOST_LEVELS])
    return {
        "name": name,
        "levels": [str(attribute.levels[level]) for level in kept],
        "levels_left_out": attribute.size - len(kept),
        "good": _rounded(attribute.good[kept]),
        "bad": _rounded(attribute.bad[kept]),
        "adapted": _rounded(adapted[kept]),
        "flows": _rounded(flows) if attribute.can_move and attribute.size <= _MOST_FLOW_LEVELS else None,
    }


def _rounded(shares: np.ndarray) -> Any:
    return (np.round(shares, _DIGITS) + 0.0).tolist()  # adding 0.0 turns -0.0 into 0.0
