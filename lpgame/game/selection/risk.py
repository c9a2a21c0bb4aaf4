"""What a shown level says about an application, once the adversary has adapted (paper, end of 9)."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from lpgame.model.attribute import Attribute
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation

_LEAST_FLOW = 1e-12  # of the bad objects: a smaller flow is a solver's rounding, and no source of fakes


def risk(result: Evaluation, name: str) -> pd.DataFrame:
    """Say what each shown level of one attribute tells about an object, after the adversary's moves (paper, 9).

    By Bayes' rule, P(bad | shown) = P(bad) P(shown | bad) / P(shown). The other attributes play no part.

    Parameters
    ----------
    result : Evaluation
        A strategy, from `solve` or `evaluate`.
    name : str
        The attribute.

    Returns
    -------
    DataFrame
        A row for each level. `share` is the share of all objects that show it. `bad` is the chance that such an
        object is bad, and `faked` the chance that it is bad and truly has another level; both are NaN if nobody
        shows the level. `came_from` maps those true levels to their shares among the fakes, the likeliest first.

    Raises
    ------
    LpgameError
        If the game has no such attribute, or the attribute moves within a family and so has no flows.

    Examples
    --------
    Of 100 good and 100 bad objects, 80 good and 30 bad ones own. Another 50 bad ones pretend to.

    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30], levels=["rent", "own"])], profit=100)
    >>> own = lg.risk(lg.evaluate(game, {"home": [[0.2, 0.5], [0, 0.3]]}), "home").loc["own"]
    >>> print(f"{own['share']:.2f} {own['bad']:.2f} {own['faked']:.4f}", own["came_from"])
    0.80 0.50 0.3125 {'rent': 1.0}
    """
    game = result.game
    attribute = game.attribute(name)
    if attribute.family is not None:
        raise LpgameError(f"Attribute {name!r} moves within a family, so it has no flows. Read parameters instead.")

    # These two are shares of all bad objects, by true and shown level.
    flows = game.strategic_share * np.asarray(result.strategy[game.index(name)])
    fakes = flows.copy()
    np.fill_diagonal(fakes, 0.0)

    # These are shares of all objects, by shown level.
    bad = game.bad_share * (flows.sum(axis=0) + (1 - game.strategic_share) * attribute.bad)
    faked = game.bad_share * fakes.sum(axis=0)
    share = bad + (1 - game.bad_share) * attribute.good

    came_from = [_sources(attribute, arrivals) for arrivals in fakes.T]
    with np.errstate(invalid="ignore"):  # there may be a level that nobody shows
        columns = {"share": share, "bad": bad / share, "faked": faked / share, "came_from": came_from}
    return pd.DataFrame(columns, index=pd.Index(attribute.levels, name="shown", tupleize_cols=False))


def _sources(attribute: Attribute, arrivals: Floats) -> dict[Hashable, float]:
    """Return each true level's share among the fakes that arrive at one level, the greatest first."""
    return {
        attribute.levels[true]: float(arrivals[true] / arrivals.sum())
        for true in np.argsort(-arrivals)
        if arrivals[true] > _LEAST_FLOW
    }
