"""A game from counts alone, so that the rows can stay in a warehouse."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from lpgame.model.errors import LpgameError, check_choice, suggestion
from lpgame.model.game import Game
from lpgame.tables import cells
from lpgame.tables.binning import fit_binning
from lpgame.tables.build import assembled, smoothed
from lpgame.tables.header import folded
from lpgame.tables.reading import Source, read_table
from lpgame.tables.rows import checked_scenario, read_column
from lpgame.tables.scenario import Scenario
from lpgame.tables.tally import Tally


def game_from_counts(counts: Source, scenario: Scenario) -> Game:
    """The game that `build_game` would make, from a table with the columns attribute, level, good and bad.

    `level` is a value of the attribute's column; it is binned as the scenario says.
    """
    frame = read_table(counts, "attribute", ["level", "good", "bad"], checked_scenario(scenario))
    good, bad = (cells.parse(kind, frame[kind], (), scenario.decimal, ".", True).numbers for kind in ("good", "bad"))
    names = frame["attribute"].astype(str).map(folded).to_numpy()
    if (wrong := np.flatnonzero(~(np.isfinite(good + bad) & (good >= 0) & (bad >= 0)))).size:
        raise LpgameError(f"Data row {wrong[0] + 1} of the counts, for {names[wrong[0]]!r}, needs counts of 0 or more.")
    fitted, shares = [], []
    for name, spec in scenario.attributes.items():
        own = (names == folded(name)) & (good + bad > 0)
        if not own.any():
            raise LpgameError(f"The counts have no attribute {name!r}. {suggestion(name, dict.fromkeys(names))}")
        if not (good[own].any() and bad[own].any()):
            raise LpgameError(f"The counts of {name!r} leave a class empty. Check the good and bad labels.")
        column = read_column(name, frame["level"][own], spec, scenario.decimal)
        binning = fit_binning(name, Tally.of(column, (good + bad)[own]), spec, scenario.bins)
        good_totals, bad_totals = (binning.totals(Tally.of(column, each[own])) for each in (good, bad))
        fitted.append((binning, smoothed(binning, good_totals, bad_totals, scenario)))
        shares.append(float(bad_totals.sum() / (good + bad)[own].sum()))
    return assembled(fitted, shares[0], scenario).game


def counts_sql(scenario: Scenario, table: str | Iterable[str], dialect: Literal["ansi", "spark"] = "ansi") -> str:
    """The query whose result `game_from_counts` takes. `table` is a name, or its parts such as (schema, name)."""
    check_choice("dialect", dialect, ("ansi", "spark"))
    spark = dialect == "spark"

    def identifier(name: str) -> str:
        quote = "`" if spark else '"'
        return quote + name.replace(quote, 2 * quote) + quote

    def literal(text: str) -> str:
        return "'" + (text.replace("\\", "\\\\").replace("'", "\\'") if spark else text.replace("'", "''")) + "'"

    def as_text(column: str) -> str:
        return f"CAST({identifier(column)} AS {'STRING' if spark else 'VARCHAR'})"

    def is_among(labels: Iterable[object]) -> str:
        return f"{label} IN ({', '.join(literal(text) for each in labels for text in _spellings(each))})"

    label = f"LOWER(TRIM({as_text(checked_scenario(scenario).label)}))"
    is_bad = is_among(scenario.bad)
    is_good = is_among(scenario.good) if scenario.good else f"NOT {is_bad} AND {label} <> ''"
    source = ".".join(map(identifier, [table] if isinstance(table, str) else table))
    return "\nUNION ALL\n".join(
        f"SELECT {literal(name)} AS attribute, {as_text(name)} AS level,\n"
        f"  SUM(CASE WHEN {is_good} THEN 1 ELSE 0 END) AS good,\n"
        f"  SUM(CASE WHEN {is_bad} THEN 1 ELSE 0 END) AS bad\n"
        f"FROM {source} GROUP BY {source}.{identifier(name)}"
        for name in scenario.attributes
    )


def _spellings(label: object) -> list[str]:
    plain = cells.key(label)
    spellings = [str(label).strip().lower(), plain, *[f"{plain}.0"] * plain.lstrip("-").isdigit()]
    return list(dict.fromkeys(spellings + {"1": ["true"], "0": ["false"]}.get(plain, [])))
