"""Reports for the terminal. Users' text goes in as plain text, never as markup."""

import io
import textwrap
from collections.abc import Iterable

import pandas as pd
import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from lpgame.auditing.audit import Audit
from lpgame.report import findings, tables
from lpgame.report.data import audit_data
from lpgame.report.tables import Table
from lpgame.report.wording import printable, row_counts

WIDTH = 100  # characters


def audit_text(audit: Audit) -> str:
    """Give an audit as text, as `lpgame audit` prints it.

    Parameters
    ----------
    audit : Audit
        The result of `audit`.

    Returns
    -------
    str
        Tables and sentences, at most 100 characters wide.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> scenario = lg.Scenario(label="Class", bad="bad", profit=9000, attributes={"term": {"flat": 300}})
    >>> audit = lg.audit(LOANS, scenario, folds=0)
    >>> lg.audit_text(audit).splitlines()[0]
    '9,340 good rows, 517 bad, 0 left out; 1 attributes'
    """
    data = audit_data(audit)
    moves = [
        f"{printable(each.name)}: {'; '.join(map(findings.move_in_words, each.largest_moves))}."
        for each in sorted(audit.attributes, key=lambda each: -each.moved)
        if each.largest_moves
    ]
    sections = [
        f"{row_counts(audit.rows.totals)}; {len(audit.attributes)} attributes",
        table_text(tables.on_rows(data)),
        bullets("Verdict", findings.verdict(audit)),
        table_text(tables.by_model(data)),
        bullets("How sure", findings.certainty(audit)),
        table_text(tables.attributes(audit)),
        bullets(
            "The largest moves at the equilibrium, as shares of the bad applicants who play",
            moves or ["None pays."],
        ),
        table_text(tables.never_retrained(data)),
        table_text(tables.cost_to_pass(data["frozen"])),
        table_text(tables.attack_columns(data["frozen"])),
        table_text(tables.individuals(audit)),
        table_text(tables.stability(audit.stability)),
        bullets("Verification", [findings.plan_in_words(audit)] if audit.plan else []),
        table_text(tables.plan_curve(audit)),
        table_text(tables.stress_runs(audit)),
        bullets("Notes", [*findings.notes(audit), findings.stress_in_words(audit)]),
    ]
    return "\n\n".join(filter(None, sections))


def selection_text(subsets: pd.DataFrame) -> str:
    notes = findings.selection_notes(subsets)
    sections = [
        row_counts(subsets.attrs["rows"]),
        table_text(tables.subsets(subsets)),
        table_text(tables.stability(subsets.attrs["stability"])),
        bullets("Notes", notes),
    ]
    return "\n\n".join(filter(None, sections))


def table_text(table: Table) -> str:
    if not table.rows:
        return ""
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
    for at, name in enumerate(table.header):
        grid.add_column(Text(name), justify="left" if at < table.text_columns else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(Text, row))
    page = io.StringIO()
    Console(file=page, width=WIDTH, color_system=None, force_jupyter=False).print(grid)
    return "\n".join([table.title, *(line.rstrip() for line in page.getvalue().splitlines())])


def bullets(title: str, sentences: Iterable[str]) -> str:
    lines = [
        textwrap.fill(each, WIDTH, initial_indent=" - ", subsequent_indent="   ", break_on_hyphens=False)
        for each in sentences
    ]
    return "\n".join([title, *lines]) if lines else ""
