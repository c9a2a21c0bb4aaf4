"""The largest table to which cards are fitted. Past these limits the work would run on for hours."""

from collections.abc import Sized

from lpgame.model.errors import LpgameError
from lpgame.tables.applicants import Applicants

MOST_LEVELS_OF_ONE = 500  # an attribute's prices are square in its levels
MOST_LEVELS_IN_ALL = 1_500  # each level is a variable of every regression in a fit
MOST_CHECKS = 20  # each set of checks that is tried needs a card of its own


def check_limits(training: Applicants, checks: Sized = ()) -> None:
    """Refuse too many levels to fit a card to, or too many `checks` to choose from."""
    if len(checks) > MOST_CHECKS:
        raise LpgameError(
            f"There are {len(checks)} checks to choose from, and the limit is {MOST_CHECKS}. "
            "Remove those that you would not buy, or join those that you would buy together into one."
        )
    sizes = {each.name: each.size for each in training.game.attributes}
    largest = max(sizes, key=sizes.__getitem__)
    if sizes[largest] > MOST_LEVELS_OF_ONE:
        raise LpgameError(
            f"Attribute {largest!r} has {sizes[largest]:,} levels, and the limit for a card is {MOST_LEVELS_OF_ONE}. "
            "Give it fewer bins, group its categories, or leave it out."
        )
    if sum(sizes.values()) > MOST_LEVELS_IN_ALL:
        raise LpgameError(
            f"The {len(sizes)} attributes have {sum(sizes.values()):,} levels together, and the limit for a card is "
            f"{MOST_LEVELS_IN_ALL:,}. Give fewer bins, or leave attributes out. {largest!r} has the most, "
            f"{sizes[largest]}."
        )
