"""Lays out a description for the terminal. Users' text goes in as plain text, never as markup."""

import io
import textwrap
from collections.abc import Iterable

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from lpgame.auditing.audit import Audit
from lpgame.report.audit import describe_audit
from lpgame.report.blocks import Answers, Block, Bullets, Heading, Paragraph, Table, shown_in
from lpgame.report.data import as_data
from lpgame.report.wording import DEFAULT_TITLE, Data

WIDTH = 100  # characters


def audit_text(audit: Audit | Data, *, full: bool = False) -> str:
    """Give an audit as text, as `lpgame audit` prints it.

    Parameters
    ----------
    audit : Audit or dict
        The result of `audit`, or its data.
    full : bool, default False
        Whether to add the details to the first screen. They include `Audit.plan`, which may have to be found first.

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
    return as_text(describe_audit(as_data(audit, plan=full), full=full))


def as_text(description: Iterable[Block]) -> str:
    """The blocks, with an empty line between them."""
    return "\n\n".join("\n".join(_lines(block)) for block in shown_in("text", description))


def _lines(block: Block) -> list[str]:
    match block:
        case Heading(title, facts):
            lines = facts if title == DEFAULT_TITLE else [title, *facts]
            return [_wrapped(line) for line in lines]
        case Paragraph(text):
            return [_wrapped(text)]
        case Answers(by_question):
            return [f"{question}\n{_wrapped(answer, '  ')}" for question, answer in by_question.items()]
        case Bullets(sentences, title):
            bullets = [_wrapped(sentence, " - ") for sentence in sentences]
            return [title, *bullets] if title else bullets
        case Table():
            return [*map(_wrapped, block.title.split("\n")), *_grid(block)]
    raise TypeError(f"The text has no layout for {type(block).__name__}.")


def _wrapped(text: str, lead: str = "") -> str:
    """The first line starts with `lead`, and the others are indented as far."""
    return textwrap.fill(text, WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)


def _grid(table: Table) -> list[str]:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
    for at, name in enumerate(table.header):
        grid.add_column(Text(name), justify="left" if at < table.text_columns else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(Text, row))
    printed = io.StringIO()
    Console(file=printed, width=WIDTH, color_system=None, force_jupyter=False).print(grid)
    return [line.rstrip() for line in printed.getvalue().splitlines()]
