"""When a search must stop, so that the whole call keeps to its time limit."""

from lpgame.model.errors import check_number
from lpgame.model.game import Game
from lpgame.runtime.deadline import Deadline

# Rough times to finish a step that is under way, and to score what was found. They matter only in very large games.
_SECONDS_PER_ATTRIBUTE = 1e-3
_SECONDS_PER_MOVE = 5e-8
_MOST_KEPT_BACK = 0.5  # of the limit, so that the search gets its turn


def search_deadline(game: Game, time_limit: float | None) -> Deadline:
    """Return the deadline of a search on this game, which keeps back time for what must follow it."""
    if time_limit is None:
        return Deadline()
    seconds = check_number("time_limit", time_limit, "[0, inf]")
    moves = sum(attribute.size**2 for attribute in game.attributes if attribute.family is None)
    needed = _SECONDS_PER_ATTRIBUTE * len(game.attributes) + _SECONDS_PER_MOVE * moves
    return Deadline(seconds - min(needed, _MOST_KEPT_BACK * seconds))
