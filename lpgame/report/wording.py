"""Numbers and users' text as we show them."""

import math
from collections.abc import Iterable, Mapping

STATE_NAMES = {"initial": "Initial", "equilibrium": "Equilibrium", "worst_case": "Worst case"}


def printable(text: object) -> str:
    """Control characters spelled out, so that no terminal or page acts on them."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in str(text))


def percent(share: float) -> str:
    return f"{round(100 * share, 1) + 0.0:.1f}%"


def amount(money: float) -> str:
    """About four digits, without an exponent for ordinary amounts."""
    if abs(money) >= 1000 and math.isfinite(money):
        return f"{money:,.0f}"
    return f"{round(money, 12) + 0.0:.4g}"


def listing(names: Iterable[object], most: int = 8) -> str:
    texts = [printable(name) for name in names]
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1} more"]
    return " and ".join([", ".join(texts[:-1]), texts[-1]]) if len(texts) > 1 else "".join(texts) or "none"


def row_counts(totals: Mapping[str, int]) -> str:
    return "{good:,} good rows, {bad:,} bad, {left_out:,} left out".format_map(totals)


def labels_with_counts(rows_by_label: Mapping[str, int]) -> str:
    commonest_first = sorted(rows_by_label.items(), key=lambda pair: -pair[1])
    return listing((f"{label} ({count:,})" for label, count in commonest_first), 30)


def presumed_good(rows_by_label: Mapping[str, int]) -> list[str]:
    """A note on the labels that count as good only because the scenario lists none, if there are any."""
    if not rows_by_label:
        return []
    return [f"All these labels count as good: {labels_with_counts(rows_by_label)}. If some are not, set good = [...]."]


def figure(name: str, value: float) -> str:
    """One of a classifier's figures, by its name."""
    if name == "auc":
        return f"{value:.3f}"
    return amount(value) if name in ("expected_cost", "gain", "gain_bound") else percent(value)
