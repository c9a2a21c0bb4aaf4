"""The charts of an audit, as numbers and labels taken from its plain data."""

from lpgame.report import tables
from lpgame.report.blocks import Axis, Bar, BarChart, BarGroup, Curves, HeatMap
from lpgame.report.wording import Data, Words, capitalised, no_classifier_in_words, percent, printable, with_prices

_LEAST_SHOWN_SHARE = 0.0005  # less is printed as 0.0%


def rule_costs(data: Data) -> BarChart:
    """The expected cost of each rule today and attacked, beside that of having no classifier."""
    words, advice, names = Words.of(data["about"]), data["advice"], tables.rule_names(data)

    def bars(costs: Data) -> list[Bar]:
        amounts = with_prices(costs)
        return [Bar(amount, words.money(amount)) for amount in amounts]

    advised, apart = tables.advised_rule(data), tables.advised_apart(data)
    groups = [
        BarGroup(name, bars(data["individuals"][rule]), is_advised=rule == advised and not apart)
        for rule, name in names.items()
    ]
    if apart:
        groups.append(BarGroup(apart, bars(advice), is_advised=True))

    baseline = data["no_classifier"]["expected_cost"]
    line = Bar(baseline, f"{capitalised(no_classifier_in_words(data, words))}: {words.money(baseline)}")
    greatest = max(baseline, *(bar.value for group in groups for bar in group.bars))
    axis = Axis(greatest, cost_title(words), _amount_tick)
    return BarChart(("Today", "Gamed"), groups, axis, line, is_line_advised=advice["deploy"] == "no_classifier")


def cost_title(words: Words) -> str:
    unit = words.currency or "the unit of miss_cost"
    return f"Expected cost per {words.one}, in {unit}"


def bad_rate_curves(data: Data) -> Curves:
    """The bad rate among the approved against the approval rate, for the current rule."""
    words = Words.of(data["about"])
    lines = {}
    for state, name in (("today", "Today"), ("attacked", "Gamed")):
        curve = data["ranking"][state]
        points = zip(curve["approval_rates"], curve["bad_rates"], strict=True)
        lines[name] = [(approved, bad) for approved, bad in points if bad is not None]
    greatest = max((bad for points in lines.values() for _, bad in points), default=0)
    return Curves(
        x=Axis(1, f"Share of {words.many} {words.approved}", share_tick),
        y=Axis(greatest, f"Bad rate among the {words.approved}", share_tick),
        lines=lines,
    )


def level_shares(detail: Data, words: Words) -> BarChart:
    """The share of each class on each level of one attribute of `details`."""
    series = {"Good": detail["good"], "Bad": detail["bad"]}
    if detail["adapted"] != detail["bad"]:
        series["Bad, after faking"] = detail["adapted"]
    groups = [
        BarGroup(printable(level), [Bar(share, percent(share)) for share in shares])
        for level, *shares in zip(detail["levels"], *series.values(), strict=True)
    ]
    greatest = max(max(shares) for shares in series.values())
    axis = Axis(greatest, f"Share of the good, or of the bad, {words.many}", share_tick)
    return BarChart(list(series), groups, axis)


def flows(detail: Data, moved: float, words: Words) -> HeatMap | None:
    """Who shows which level of one attribute of `details`. None if hardly anyone fakes it, or it has many levels."""
    shares = detail["flows"]
    if shares is None or moved < _LEAST_SHOWN_SHARE:
        return None
    greatest = max(max(row) for row in shares)
    scale = Axis(greatest, f"Share of the bad {words.many} who are willing to fake", share_tick)
    return HeatMap([printable(level) for level in detail["levels"]], shares, scale)


def _amount_tick(amount: float) -> str:
    return f"{amount:,.12g}"


def share_tick(share: float) -> str:
    return f"{100 * share:g}%"
