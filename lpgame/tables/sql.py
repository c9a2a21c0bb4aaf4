"""The query that counts a table's rows in a warehouse. sqlglot writes it in each dialect."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lpgame.model.errors import LpgameError, check_choice
from lpgame.tables.applicants import checked_scenario
from lpgame.tables.scenario import Scenario

if TYPE_CHECKING:
    from sqlglot import exp

_ANSI = "ansi"  # sqlglot's own dialect, which has no name there


def counts_sql(scenario: Scenario, table: str | Iterable[str], dialect: str = _ANSI) -> str:
    """Write the query whose result `game_from_counts` takes.

    The query counts the rows by label and by the value of each attribute. It matches no labels and casts no
    amounts, so nothing depends on the database's rules for text: each attribute's values come back in a column of
    their own, `level_1`, `level_2` and so on, with the type that they have in the table.

    Parameters
    ----------
    scenario : Scenario
        Names the label and the attributes.
    table : str or iterable of str
        The table's name, as in ``"loans"`` or ``"risk.loans"``. If a name holds a point, give the parts, as in
        ``("risk", "loans.2024")``.
    dialect : str, default "ansi"
        ``"ansi"``, or a dialect of sqlglot, such as ``"bigquery"``, ``"duckdb"``, ``"mysql"``, ``"postgres"``,
        ``"snowflake"``, ``"spark"``, ``"sqlite"`` or ``"tsql"``.

    Returns
    -------
    str
        One SELECT statement, in which every name is quoted.

    Raises
    ------
    LpgameError
        If the dialect is unknown, or the table's name is empty or has more than three parts.

    Examples
    --------
    >>> import lpgame as lg
    >>> scenario = lg.Scenario(label="status", bad="default", profit=100, attributes={"home": {}})
    >>> print(lg.counts_sql(scenario, "risk.loans", dialect="mysql"))  # doctest: +NORMALIZE_WHITESPACE
    SELECT 'home' AS `attribute`, `t`.`status` AS `label`, COUNT(*) AS `rows`, `t`.`home` AS `level_1`
    FROM `risk`.`loans` AS `t` GROUP BY `t`.`status`, `t`.`home`
    """
    from sqlglot import Dialects, exp  # slow to import

    check_choice("dialect", dialect, [each.value or _ANSI for each in Dialects])
    source, label = _source(table), exp.column(countable(scenario).label, "t")
    levels: dict[str, exp.Expression] = {}
    for name, spec in scenario.attributes.items():
        column = exp.column(name, "t")
        # Beside the empty cells of the other attributes' rows, pandas would round long codes to floats.
        levels[name] = exp.cast(column, "TEXT") if spec.has_categories else column

    def select(attribute: str, rows: exp.Expression, cells: Iterable[exp.Expression]) -> exp.Select:
        columns = {"attribute": exp.Literal.string(attribute), "label": label, "rows": rows}
        columns |= {f"level_{number}": cell for number, cell in enumerate(cells, start=1)}
        return exp.select(*(exp.alias_(cell, name) for name, cell in columns.items())).from_(source)

    selects = []
    if len(levels) > 1:
        # This gives no rows. It tells the database the type of each column before it meets the NULLs below.
        selects.append(select("", exp.Literal.number(0), levels.values()).where("1 = 0"))
    for name, level in levels.items():
        cells = [level if other == name else exp.null() for other in levels]
        selects.append(select(name, exp.Count(this=exp.Star()), cells).group_by(label, level))
    written = (each.sql("" if dialect == _ANSI else dialect, identify=True) for each in selects)
    return "\nUNION ALL\n".join(written)


def countable(scenario: Scenario) -> Scenario:
    """Refuse a scenario that needs more of the rows than their counts."""
    keys = list(checked_scenario(scenario).money_columns)
    if scenario.weight is not None:
        keys.append("weight")
    if keys:
        raise LpgameError(f"Counts cannot give {keys[0]} from a column. Give one number for all rows, or the rows.")
    return scenario


def _source(table: str | Iterable[str]) -> "exp.Table":
    from sqlglot import exp

    parts = table.split(".") if isinstance(table, str) else list(table)
    if not 1 <= len(parts) <= 3 or not all(isinstance(part, str) and part for part in parts):
        raise LpgameError(f"The table is {table!r}. Give a name, as in 'loans', 'schema.loans' or ('schema', 'loans').")
    name, *containers = (exp.to_identifier(part, quoted=True) for part in reversed(parts))
    schema, catalog = [*containers, None, None][:2]
    return exp.table_(name, schema, catalog, alias="t")
