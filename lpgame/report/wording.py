"""Numbers and users' text as we show them."""

import math
from collections.abc import Iterable, Mapping

STATE_NAMES = {"initial": "Initial", "equilibrium": "Equilibrium", "worst_case": "Worst case"}

# How many names a sentence lists before it says "and 5 more".
SHORT_LIST = 8
LONG_LIST = 30
_NOISE_DIGITS = 12  # decimals beyond these are a float's rounding


def printable(text: object) -> str:
    """Control characters spelled out, so that no terminal or page acts on them."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in str(text))


def percent(share: float) -> str:
    # Adding 0.0 turns a negative zero into a plain one.
    return f"{round(100 * share, 1) + 0.0:.1f}%"


def amount(money: float) -> str:
    """About four digits, without an exponent for ordinary amounts."""
    if abs(money) >= 1000 and math.isfinite(money):
        return f"{money:,.0f}"
    return f"{round(money, _NOISE_DIGITS) + 0.0:.4g}"


def listing(names: Iterable[object], most: int = SHORT_LIST) -> str:
    """Names as in "a, b and c", or "none"."""
    texts = [printable(name) for name in names]
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1} more"]
    if len(texts) < 2:
        return texts[0] if texts else "none"
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def row_counts(totals: Mapping[str, int]) -> str:
    return "{good:,} good rows, {bad:,} bad, {left_out:,} left out".format_map(totals)


def labels_with_counts(rows_by_label: Mapping[str, int]) -> str:
    commonest_first = sorted(rows_by_label.items(), key=lambda pair: -pair[1])
    return listing((f"{label} ({count:,})" for label, count in commonest_first), LONG_LIST)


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
