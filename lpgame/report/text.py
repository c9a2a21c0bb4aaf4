"""Reports for the terminal. Users' text goes in as plain text, never as markup."""

import io
import itertools
import textwrap
from collections.abc import Iterable

import pandas as pd
import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from lpgame.auditing.audit import Audit
from lpgame.report import findings, tables
from lpgame.report.data import as_data
from lpgame.report.tables import Table
from lpgame.report.wording import DEFAULT_TITLE, Data, Words, printable, row_counts

WIDTH = 100  # characters


def audit_text(audit: Audit | Data, *, full: bool = False) -> str:
    """Give an audit as text, as `lpgame audit` prints it.

    Parameters
    ----------
    audit : Audit or dict
        The result of `audit`, or its data.
    full : bool, default False
        Whether to add the details to the first screen.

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
    '9,340 good rows, 517 bad, 0 left out; 1 attribute'
    """
    data = as_data(audit)
    title = data["about"]["title"]
    heading = [findings.size_of_table(data), findings.origin(data)]
    if title != DEFAULT_TITLE:
        heading.insert(0, printable(title))
    sections = [
        "\n".join(_paragraph(line, indent="") for line in heading),
        "\n".join(f"{each['question']}\n{_paragraph(each['answer'])}" for each in data["answers"]),
        table_text(tables.rules(data)),
        _paragraph(" ".join(data["coordinated"]), indent=""),
    ]
    if full:
        sections += _details(data)
    else:
        sections += [bullets("Notes", [*_stability_in_words(data), *data["cautions"]]), "--full adds the details."]
    return "\n\n".join(filter(None, sections))


def card_text(data: Data) -> str:
    """The card to deploy, with a paragraph for each attribute. It is empty if the advice is no card."""
    table = tables.card(data)
    lines = [
        f"{name}: {'; '.join(f'{level} = {points}' for _, level, points in rows)}"
        for name, rows in itertools.groupby(table.rows, key=lambda row: row[0])
    ]
    return bullets(table.title, lines)


def _details(data: Data) -> list[str]:
    words = Words.of(data["about"])
    moves = []
    for each in sorted(data["attributes"], key=lambda each: -each["moved"]):
        if each["largest_moves"]:
            in_words = "; ".join(findings.move_in_words(move, words) for move in each["largest_moves"])
            moves.append(f"{printable(each['name'])}: {in_words}.")
    against_individuals = [
        tables.card(data),
        tables.check_options(data),
        tables.never_retrained(data),
        tables.cost_to_pass(data["frozen"]),
        tables.attack_columns(data["frozen"]),
        tables.ranking(data),
        tables.stability(data["stability"]),
    ]
    of_the_papers_game = [
        tables.on_rows(data),
        tables.by_model(data),
        tables.attributes_alone(data),
        tables.attributes_faked(data),
        tables.plan_curve(data),
        tables.stress_runs(data),
    ]
    return [
        *map(table_text, against_individuals + of_the_papers_game),
        bullets("The largest moves at the equilibrium, as shares of the players", moves or ["None pays."]),
        bullets("Assumptions", data["assumptions"]),
        bullets("What is proven", data["certainty"]),
        bullets("Notes", data["notes"]),
    ]


def _stability_in_words(data: Data) -> list[str]:
    rows = tables.stability(data["stability"]).rows
    indices = ", ".join(f"{name} {index}" for name, _, index in rows)
    return [f"Population stability index (PSI): {indices}."] if rows else []


def _paragraph(text: str, indent: str = "  ") -> str:
    return textwrap.fill(text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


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
