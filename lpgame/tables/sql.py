"""The query that counts a table's rows in a warehouse. sqlglot writes it in each dialect."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lpgame.model.errors import LpgameError, check_choice
from lpgame.tables.applicants import checked_scenario
from lpgame.tables.scenario import Scenario

if TYPE_CHECKING:
    from sqlglot import exp

_ANSI = "ansi"  # sqlglot's own dialect, which has no name there
_MYSQL_NUMERAL = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"
FLOAT32_COLUMN = "float32"  # of the counts: a FLOAT in full, of which MariaDB and MySQL send only six digits
# In each database's own words, as they share no way to ask for a cell's type.
_CATEGORY = {
    "duckdb": "CASE WHEN TYPEOF({cell}) LIKE 'DECIMAL%' AND {text} LIKE '%.%' "
    "THEN RTRIM(RTRIM({text}, '0'), '.') ELSE {text} END",
    "mysql": "CASE WHEN CHARSET({cell}) = 'binary' AND {text} REGEXP '^-?[0-9]+[.][0-9]+$' "
    "THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {text})) ELSE {text} END",
    "postgres": "CASE WHEN CAST(PG_TYPEOF({cell}) AS TEXT) IN ('real', 'double precision', 'numeric') "
    "THEN CAST(TRIM_SCALE(CAST(NULLIF({text}, 'NaN') AS NUMERIC)) AS TEXT) ELSE {text} END",
}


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
        ``"ansi"``, or a dialect of sqlglot. Tested on their databases are ``"duckdb"``, ``"postgres"``, ``"sqlite"``
        and ``"mariadb"``, which is the same as ``"mysql"``.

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
    >>> print(lg.counts_sql(scenario, "risk.loans", dialect="postgres"))  # doctest: +NORMALIZE_WHITESPACE
    SELECT 'home' AS "attribute", "t"."status" AS "label", COUNT(*) AS "rows", "t"."home" AS "level_1"
    FROM "risk"."loans" AS "t" GROUP BY "t"."status", "t"."home"
    """
    from sqlglot import exp  # slow to import

    dialect = checked_dialect(dialect)
    source, label = _source(table), exp.column(countable(scenario).label, "t")
    levels: dict[str, exp.Expression] = {}
    for name, spec in scenario.attributes.items():
        column = exp.column(name, "t")
        # Beside the empty cells of the other attributes' rows, pandas would round long codes to floats.
        levels[name] = _category(column, dialect) if spec.has_categories else column

    def select(attribute: str, rows: exp.Expression, cells: Iterable[exp.Expression]) -> exp.Select:
        columns = {"attribute": exp.Literal.string(attribute), "label": label, "rows": rows}
        columns |= {f"level_{number}": cell for number, cell in enumerate(cells, start=1)}
        if dialect == "mysql":
            columns[FLOAT32_COLUMN] = _whole_float32(exp.column(attribute, "t")) if attribute else exp.null()
        return exp.select(*(exp.alias_(cell, name) for name, cell in columns.items())).from_(source)

    selects = []
    if len(levels) > 1:
        # This gives no rows. It tells the database the type of each column before it meets the NULLs below.
        selects.append(select("", exp.Literal.number(0), levels.values()).where("1 = 0"))
    for name, level in levels.items():
        cells = [level if other == name else exp.null() for other in levels]
        groups = [label, level]
        if dialect in ("mysql", "tsql"):  # whose usual collations take different texts for one
            column = exp.column(name, "t")
            groups = [label, column, exact_text(label, dialect), exact_text(column, dialect)]
        selects.append(select(name, exp.Count(this=exp.Star()), cells).group_by(*groups))
    return "\nUNION ALL\n".join(each.sql(dialect, identify=True) for each in selects)


def dialect_names() -> dict[str, str]:
    """sqlglot's name for each dialect that a user may give."""
    from sqlglot import Dialects

    return {each.value or _ANSI: each.value for each in Dialects} | {"mariadb": "mysql"}


def checked_dialect(dialect: str) -> str:
    names = dialect_names()
    check_choice("dialect", dialect, names)
    return names[dialect]


def exact_text(column: "exp.Expression", dialect: str | None) -> "exp.Expression":
    """A column of any type as text that equals only the same text: Pena is not Peña."""
    from sqlglot import exp

    if dialect == "mysql":
        unicode = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="CHAR CHARACTER SET utf8mb4")
        return exp.Collate(this=exp.Cast(this=column.copy(), to=unicode), expression=exp.var("utf8mb4_bin"))
    if dialect == "tsql":
        text = exp.cast(column, "NVARCHAR(MAX)", dialect=dialect)
        return exp.Collate(this=text, expression=exp.var("Latin1_General_100_BIN2"))
    return _as_text(column, dialect)


def _as_text(column: "exp.Expression", dialect: str | None) -> "exp.Expression":
    from sqlglot import exp

    # Oracle's TEXT is a CLOB, which it can neither group by nor compare.
    return exp.cast(column, "VARCHAR(4000)" if dialect == "oracle" else "TEXT")


def _category(column: "exp.Expression", dialect: str) -> "exp.Expression":
    """A cell as text, with a typed number as Python prints it: a DECIMAL of 2.50 is the category 2.5."""
    from sqlglot import exp

    if dialect not in _CATEGORY:
        return _as_text(column, dialect)
    cell, text = (each.sql(dialect, identify=True) for each in (column, _as_text(column, dialect)))
    return exp.var(_CATEGORY[dialect].format(cell=cell, text=text))


def _whole_float32(column: "exp.Expression") -> "exp.Expression":
    """For MySQL: the cell as a DOUBLE if it is a typed number that changes in print, which only a FLOAT does."""
    from sqlglot import exp

    cell = column.sql("mysql", identify=True)
    is_number = f"CHARSET({cell}) = 'binary' AND CAST({cell} AS CHAR) REGEXP '{_MYSQL_NUMERAL}'"
    changes = f"CAST(CAST({cell} AS CHAR) AS DOUBLE) <> CAST({cell} AS DOUBLE)"
    # As it stands, since sqlglot would write REGEXP_LIKE, which MariaDB lacks.
    return exp.var(f"MIN(CASE WHEN {is_number} AND {changes} THEN CAST({cell} AS DOUBLE) END)")


def countable(scenario: Scenario) -> Scenario:
    """Refuse a scenario that needs more of the rows than their counts."""
    keys = list(checked_scenario(scenario).money_columns)
    keys += [name for name in ("weight", "count") if getattr(scenario, name) is not None]
    if keys:
        raise LpgameError(f"Counts cannot give {keys[0]} from a column. Give one number for all rows, or the rows.")
    if scenario.groups:
        raise LpgameError("Counts of single columns cannot serve together or follows. Give the rows.")
    return scenario


def _source(table: str | Iterable[str]) -> "exp.Table":
    from sqlglot import exp

    parts = table.split(".") if isinstance(table, str) else list(table)
    if not 1 <= len(parts) <= 3 or not all(isinstance(part, str) and part for part in parts):
        raise LpgameError(f"The table is {table!r}. Give a name, as in 'loans', 'schema.loans' or ('schema', 'loans').")
    name, *containers = (exp.to_identifier(part, quoted=True) for part in reversed(parts))
    schema, catalog = [*containers, None, None][:2]
    return exp.table_(name, schema, catalog, alias="t")
