"""Special codes that a card has points for, but does not name. OptBinning's table says only "Special".

Until its codes are given, such an open group is a level without keys. Its label ends in what the table showed of it,
so a card's file keeps that too.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

from lpgame.model.errors import LpgameError, suggestion
from lpgame.scorecards.cards.labels import listed
from lpgame.scorecards.cards.peers.attribute import PeerAttribute
from lpgame.tables.bins import EMPTY_KEY, Bins
from lpgame.tables.columns.cells import key

SpecialCodes: TypeAlias = Iterable[Any] | Mapping[str, Any]

HAD_ROWS = " (codes unknown)"
HAD_NO_ROWS = " (no rows)"
NOT_COUNTED = " (if any)"


def open_groups(bins: Bins) -> dict[str, str]:
    """The label of each open group, by the group's name."""
    groups = {}
    for level in sorted(bins.asides.keys() - bins.by_key.values()):
        label = bins.labels[level]
        if label.endswith((HAD_ROWS, HAD_NO_ROWS, NOT_COUNTED)):
            groups[label.rpartition(" (")[0]] = label
    return groups


def check_codes_known(bins: Bins) -> None:
    """Refuse to score by bins in which any value might be a special code."""
    for group, label in sorted(open_groups(bins).items()):
        if not label.endswith(HAD_NO_ROWS):
            raise _unknown_codes(bins.name, group, may_be_none=label.endswith(NOT_COUNTED))


def codes_by_attribute(special: SpecialCodes, all_bins: Mapping[str, Bins]) -> dict[str, SpecialCodes]:
    """The keyword `special` for each attribute. It is given by attribute, or once for all."""
    if not any(map(open_groups, all_bins.values())):
        raise LpgameError("special is for a table of OptBinning, which does not name its codes. Leave it out.")
    if not isinstance(special, Mapping):
        return dict.fromkeys(all_bins, as_list(special))
    groups = {group for bins in all_bins.values() for group in open_groups(bins)}
    if special.keys() <= groups:
        return dict.fromkeys(all_bins, special)
    for name in special:
        if name not in all_bins:
            advice = suggestion(str(name), [*all_bins, *groups])
            raise LpgameError(f"special names {name!r}. Name only attributes, or only groups of codes. {advice}")
    return {name: special.get(name, []) for name in all_bins}


def with_codes(bins: Bins, points: Mapping[str, float], codes: SpecialCodes) -> tuple[Bins, list[float]]:
    """The bins and their points, with a level for each of the codes in place of the open groups."""
    groups = open_groups(bins)
    by_group = codes if isinstance(codes, Mapping) else _grouped(bins, points, as_list(codes))
    attribute = PeerAttribute(bins.name, edges=bins.edges.tolist(), closed=bins.closed)
    attribute.rounding = bins.rounding
    if bins.is_numeric:
        attribute.bin_points = [points[bins.labels[level]] for level in bins.ordinary_levels]
    for its_key, level in bins.by_key.items():
        label = bins.labels[level]
        attribute.value_points.append((label if key(label) == its_key != EMPTY_KEY else its_key, points[label]))
    for group, label in groups.items():
        if label.endswith(HAD_ROWS) and not as_list(by_group.get(group, [])):
            raise _unknown_codes(bins.name, group, may_be_none=False)
        attribute.value_points += [(code, points[label]) for code in as_list(by_group.get(group, []))]
    return attribute.bins_and_points()


def as_list(codes: Any) -> list[Any]:
    """Lets one code stand for a list of it."""
    return list(codes) if isinstance(codes, Iterable) and not isinstance(codes, str) else [codes]


def _grouped(bins: Bins, points: Mapping[str, float], codes: Collection[Any]) -> dict[str, Any]:
    """Codes without a group will do where all groups have the same points."""
    groups = open_groups(bins)
    if codes and len({points[label] for label in groups.values()}) > 1:
        raise LpgameError(
            f"The card has different points for the groups {listed(groups)} of {bins.name!r}, and does not say which "
            "codes are in which. Make the card with special= (--special) set to OptBinning's dict of special_codes."
        )
    return dict.fromkeys(groups, codes)


def _unknown_codes(name: str, group: str, may_be_none: bool) -> LpgameError:
    otherwise = ", or special=[] if there are none" if may_be_none else ""
    return LpgameError(
        f"The card has points for {group!r} of {name!r}, but does not say which values those are. Give OptBinning's "
        f"special_codes, as in special=[-9, -8]{otherwise}: to the card (--special), or in the scenario's attribute."
    )
