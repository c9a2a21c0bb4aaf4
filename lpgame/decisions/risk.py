"""What a shown level says about an application, once the adversary has adapted (paper, end of 9)."""

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.results import Evaluation


def risk(result: Evaluation, name: str) -> pd.DataFrame:
    """For each level of `name` that an object may show, judged by that attribute alone.

    `bad` is the chance that the object is bad, and `faked` the chance that it is bad and truly has another
    level. `came_from` maps those true levels to their shares among the fakes, the likeliest first.
    """
    game, attribute = result.game, result.game.attribute(name)
    if attribute.family is not None:
        raise LpgameError(f"Attribute {name!r} moves within a family, so it has no flows. Read parameters instead.")
    fakes = game.strategic_share * np.asarray(result.strategy[game.index(name)])
    bad = game.bad_share * (fakes.sum(axis=0) + (1 - game.strategic_share) * attribute.bad)
    np.fill_diagonal(fakes, 0.0)
    share = bad + (1 - game.bad_share) * attribute.good
    sources = [
        {attribute.levels[at]: float(column[at] / column.sum()) for at in np.argsort(-column) if column[at] > 1e-12}
        for column in fakes.T
    ]
    with np.errstate(invalid="ignore"):  # nobody may show a level
        chances = {"bad": bad / share, "faked": game.bad_share * fakes.sum(axis=0) / share}
    index = pd.Index(attribute.levels, name="shown", tupleize_cols=False)
    return pd.DataFrame({"share": share, **chances, "came_from": sources}, index=index)
