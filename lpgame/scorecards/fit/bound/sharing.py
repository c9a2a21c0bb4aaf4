"""Hands the flow of a group of alike rows to the rows themselves.

Lay a group's amounts end to end, and beside them its members' limits. Each stretch between two marks on either line
belongs to one amount and one member. So there are no more pieces than amounts and members together.
"""

import numpy as np

from lpgame.model.quantities import Floats, Integers

_ROUNDING = 1e-14  # of the whole flow


def shared_out(
    groups: Integers, amounts: Floats, group_of_member: Integers, limits: Floats
) -> tuple[Integers, Integers, Floats]:
    """Cut amounts into pieces for their groups' members, who take a share in proportion to their `limits`.

    Return for each piece the position of its amount, its member and its size.
    """
    used = np.flatnonzero(amounts > 0)
    used, members = used[np.argsort(groups[used], kind="stable")], np.argsort(group_of_member, kind="stable")
    if not len(used):
        return used, used, np.empty(0)
    room = np.bincount(group_of_member, limits)
    filled = np.divide(np.bincount(groups, amounts, len(room)), room, out=np.zeros(len(room)), where=room > 0)
    amount_ends, member_ends = amounts[used].cumsum(), (limits * filled[group_of_member])[members].cumsum()
    marks = np.union1d(amount_ends, member_ends)
    sizes = np.diff(marks, prepend=0.0)
    owners = used[amount_ends[:-1].searchsorted(marks)]
    takers = members[member_ends[:-1].searchsorted(marks)]
    # The two lines are summed apart, so at the end of a group they may overlap by a rounding error.
    is_piece = (groups[owners] == group_of_member[takers]) & (sizes > _ROUNDING * marks[-1])
    return owners[is_piece], takers[is_piece], sizes[is_piece]
