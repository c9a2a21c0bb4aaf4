"""The commands that work on audits saved as JSON."""

from pathlib import Path
from typing import Annotated

import typer

import lpgame as lg
from lpgame.report.saved import describe_changes, naming_damage
from lpgame.report.text import as_text
from lpgame.report.wording import printable
from lpgame.runtime.output import check_writable

_SAVED = "The output of lpgame audit --json."


def report(
    saved: Annotated[Path, typer.Argument(help=_SAVED, metavar="AUDIT.json")],
    out: Annotated[
        Path | None, typer.Option(help="The page; by default beside the audit, as .html.", metavar="FILE.html")
    ] = None,
) -> None:
    """Make the page of a saved audit again."""
    data = lg.read_audit(saved)
    page = out or saved.with_suffix(".html")
    check_writable(page, inputs=[saved])
    with naming_damage(saved):
        lg.write_report(data, page)
    print(printable(f"Wrote {page}."))


def compare(
    before: Annotated[Path, typer.Argument(help=_SAVED, metavar="BEFORE.json")],
    after: Annotated[Path, typer.Argument(help="A later one.", metavar="AFTER.json")],
) -> None:
    """Show what changed between two saved audits."""
    old, new = lg.read_audit(before), lg.read_audit(after)
    with naming_damage(before, after):
        print(as_text(describe_changes(old, new)))
